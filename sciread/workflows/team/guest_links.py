"""The secrets in annotators' links.

They are kept in the state folder of the account that serves, not in the study: a study gets mailed,
shared with a group and restored from backups, and none of that may leak or revive a link.
"""

import hmac
import json
import secrets
from collections.abc import Iterable
from typing import Any

from sciread.errors import SciReadError
from sciread.platform.files import state_folder
from sciread.records.keys import key_of_text
from sciread.workflows.result_files import save_text


class GuestLinks:
    """The links of one study's guests.

    Each person has a small file, so that making one link can never undo the revoking of another.
    """

    def __init__(self, study_key: str) -> None:
        self.folder = state_folder() / "links" / key_of_text(study_key)

    def secret_by_name(self) -> dict[str, str | None]:
        """Each person's secret, or None if it was revoked."""
        return dict(sorted((entry["name"], entry["secret"]) for entry in self._entries()))

    def was_revoked(self, secret: str) -> bool:
        """Whether a link had this secret. Only hashes of such secrets are kept."""
        return any(key_of_text(secret) in entry.get("revoked", ()) for entry in self._entries())

    def guest_of(self, secret: str) -> str | None:
        """The name of the person whose link has this secret. None if no working link has it."""
        given = secret.encode(errors="replace")
        for name, own in self.secret_by_name().items():
            if own and hmac.compare_digest(own.encode(), given):
                return name
        return None

    def grant(self, names: Iterable[str]) -> None:
        """Give a link to each of these people who has none that works."""
        known = self.secret_by_name()
        for name in self._canonical_names(names):
            if not known.get(name):
                self._save(name, secrets.token_urlsafe(24))

    def revoke(self, names: Iterable[str]) -> None:
        """End these people's links. If one of them never had a link, none is ended."""
        known, listed = self.secret_by_name(), self._canonical_names(names)
        if unknown := [name for name in listed if name not in known]:
            raise SciReadError(
                f"This account has made no link for {', '.join(unknown)}. "
                f"It has links for: {', '.join(name for name in known if known[name]) or 'no one'}."
            )
        for name in listed:
            self._save(name, None)

    def _canonical_names(self, names: Iterable[str]) -> list[str]:
        """The names as the links already spell them, whatever their capitals."""
        known = self.secret_by_name()
        folded = {name.casefold(): name for name in known}
        return [name if name in known else folded.get(name.casefold(), name) for name in names]

    def _save(self, name: str, secret: str | None) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        old = next((entry for entry in self._entries() if entry["name"] == name), {})
        revoked = [*old.get("revoked", ()), *([key_of_text(old["secret"])] if old.get("secret") else [])]
        entry = {"name": name, "secret": secret, "revoked": revoked}
        save_text(self.folder / f"{key_of_text(name)}.json", json.dumps(entry))

    def _entries(self) -> list[dict[str, Any]]:
        return [json.loads(path.read_text(encoding="utf-8")) for path in self.folder.glob("[!.]*.json")]
