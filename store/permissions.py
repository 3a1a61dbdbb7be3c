"""Why a study cannot be written, or could not be by a colleague, and the command that mends it.

SQLite writes a journal beside the file, so the folder must be writable too. The journal takes the
file's mode but its creator's group, unless the folder is setgid; and whoever opens the study after a
crash must be able to play that journal back and delete it, which a sticky folder forbids.
"""

from __future__ import annotations

import os
import shlex
import stat
from pathlib import Path


def explain(path: Path) -> str | None:
    """What keeps this user from writing the study, with the mend. None if permissions are not the cause."""
    if os.name != "posix":
        return None
    path = Path(os.path.realpath(path))
    folder, journal = path.parent, path.with_name(path.name + "-journal")
    for ancestor in reversed(path.parents):
        if not os.access(ancestor, os.F_OK):
            return None
        if not os.access(ancestor, os.X_OK):
            return f"You may not enter the folder {ancestor}. {_mend(ancestor, 'x')}"
    if os.statvfs(folder).f_flag & os.ST_RDONLY:
        return f"{folder} is on a read-only file system. Work on a copy: cp {_quoted(path)} ~/"
    faults = []
    if path.exists() and not os.access(path, os.R_OK | os.W_OK):
        verb = "write" if os.access(path, os.R_OK) else "read"
        faults.append(f"You may not {verb} {path}. {_mend(path, 'rw')}")
    if not os.access(folder, os.W_OK):
        faults.append(
            f"You may not write in the folder {folder}, where the study keeps its journal. {_mend(folder, 'rwxs')}"
        )
    if not faults and _is_stuck(journal):
        faults.append(
            f"{journal} holds a write that {_owner(journal)} left unfinished, and you may not clear it. "
            f"Never delete it. Ask {_owner(journal)} to run: sciread check {_quoted(path)}"
        )
    return " ".join(faults) or None


def sharing_advice(path: Path) -> str | None:
    """What would stop another Unix user in the file's group from annotating, with the mend."""
    if os.name != "posix":
        return None
    path = path.resolve()
    folder = path.parent
    file, home = path.stat(), folder.stat()
    mine = _quoted(path), _quoted(folder)
    if home.st_mode & stat.S_ISVTX or folder == Path.home():
        place = _quoted(Path("/SHARED/FOLDER"))
        return (
            f"Other Unix users cannot safely share a study in {folder}. Give it a folder of its own, with a GROUP "
            f"that you are all in: install -d -m 2775 -g GROUP {place} && mv {mine[0]} {place} "
            f"&& chgrp GROUP {place}/{_quoted(Path(path.name))} && chmod g+rw {place}/{_quoted(Path(path.name))}"
        )
    if _allows(file, stat.S_IROTH | stat.S_IWOTH) and _allows(home, stat.S_IRWXO):
        steps = []
    elif _group(folder) == _owner(folder) or file.st_gid != home.st_gid:
        # A group named after a user holds that user alone.
        group = "GROUP" if _group(folder) == _owner(folder) else shlex.quote(_group(folder))
        steps = [f"chgrp {group} {mine[1]} {mine[0]}", f"chmod g+rwxs {mine[1]}", f"chmod g+rw {mine[0]}"]
    else:
        steps = [] if _allows(home, stat.S_IRWXG | stat.S_ISGID) else [f"chmod g+rwxs {mine[1]}"]
        steps += [] if _allows(file, stat.S_IRGRP | stat.S_IWGRP) else [f"chmod g+rw {mine[0]}"]
    for ancestor in folder.parents:
        above = ancestor.stat()
        if not _allows(above, stat.S_IXOTH) and not (
            above.st_gid == home.st_gid and _allows(above, stat.S_IXGRP)
        ):
            steps.append(f"chmod a+x {_quoted(ancestor)}")
    if not steps:
        return None
    which = ", with a GROUP that you are all in" if steps[0].startswith("chgrp GROUP") else ""
    return f"Other Unix users cannot annotate this file yet. To let them, run{which}: {' && '.join(steps)}"


def _is_stuck(journal: Path) -> bool:
    try:
        owners = (0, journal.stat().st_uid, journal.parent.stat().st_uid)
    except FileNotFoundError:
        return False
    undeletable = _allows(journal.parent.stat(), stat.S_ISVTX) and os.geteuid() not in owners
    return undeletable or not os.access(journal, os.R_OK | os.W_OK)


def _mend(path: Path, rights: str) -> str:
    status, name = path.stat(), _quoted(path)
    if status.st_uid == os.geteuid():
        return f"Run: chmod u+{rights.removesuffix('s')} {name}"
    ask = f"Ask {_owner(path)} to run"
    if status.st_gid in (os.getegid(), *os.getgroups()):
        return f"{ask}: chmod g+{rights} {name}"
    if rights == "x":
        return f"{ask}: chmod a+x {name}"
    if group := _common_group(status.st_uid):
        return f"{ask}: chgrp {shlex.quote(group)} {name} && chmod g+{rights} {name}"
    return f"{ask}, with a GROUP that you are both in: chgrp GROUP {name} && chmod g+{rights} {name}"


def _common_group(owner: int) -> str | None:
    import grp
    import pwd

    try:
        user = pwd.getpwuid(owner)
        common = set(os.getgrouplist(user.pw_name, user.pw_gid)) & {os.getegid(), *os.getgroups()}
        return grp.getgrgid(max(common)).gr_name if common else None
    except KeyError:
        return None


def _allows(status: os.stat_result, bits: int) -> bool:
    return status.st_mode & bits == bits


def _quoted(path: Path) -> str:
    return shlex.quote(str(path))


def _owner(path: Path) -> str:
    try:
        return path.owner()
    except KeyError:
        return f"user {path.stat().st_uid}"


def _group(path: Path) -> str:
    try:
        return path.group()
    except KeyError:
        return str(path.stat().st_gid)
