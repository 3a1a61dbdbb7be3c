"""Draw the manual's pictures from the real app on invented studies: python -m docs.screenshots"""

import asyncio
import json
import os
import re
import tempfile
from pathlib import Path

import yaml

from sciread.cli import application
from sciread.readers.protocol import read_protocol
from sciread.records.scope import Scope
from sciread.store import protocols
from sciread.workflows.annotating import demo
from sciread.workflows.study import connect
from tests.support.driving import annotating

IMAGES = Path(__file__).with_name("images")


def save(user, name):
    picture = user.app.export_screenshot(title="sciread", simplify=True)
    # The picture would load a font from the web.
    picture = re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    picture = picture.replace("⚑", '<tspan font-size="70%">⚑</tspan>')  # Browsers draw it wider than a cell.
    (IMAGES / f"{name}.svg").write_text(picture, encoding="utf-8")


async def follow_the_flag(user):
    """Answer the question at the cursor as the flags suggest."""
    flags = user.session.item.flags
    if flag := flags.get(user.session.claim):
        await user.press("u" if flag.flagged else "s")
    else:
        await user.press(str(max(1, 5 - sum(each.flagged for each in flags.values()))))


async def reach_a_flag(user):
    """Answer as the flags suggest, up to a changed number that is not its output's first claim."""
    session = user.session
    while True:
        flag = session.item.flags.get(session.claim)
        if flag and flag.flagged and flag.reasons[0].kind == "number" and flag.claim > 1:
            return await user.until(lambda: "evidence 1 of" in user.text and not session.saver.waiting)
        await follow_the_flag(user)


def study_of_introductions(folder):
    """Import, score and flag the introductions of `pictured_paper.yaml`."""
    paper = yaml.safe_load(Path(__file__).with_name("pictured_paper.yaml").read_text(encoding="utf-8"))
    texts = paper.pop("outputs")
    rows, study = Path(folder, "intros.jsonl"), Path(folder, "intros.db")
    lines = (
        json.dumps({**paper, "task": "introduction", "system": name, "output": texts[name]}) for name in texts
    )
    rows.write_text("\n".join(lines), encoding="utf-8")
    for words in (["import", "outputs", study, rows], ["score", study], ["flag", study]):
        application()(list(map(str, words)), standalone_mode=False)
    return study


async def main():
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        async with annotating(
            study_of_introductions(folder), "ana", (140, 38), scope=Scope((("system", "fluent-large"),))
        ) as user:
            await user.press(*"sssps")
            await user.until(lambda: "evidence 1 of" in user.text and not user.session.saver.waiting)
            await user.press()
            save(user, "annotate")
        study = Path(folder, "demo.db")
        demo.prepare(study)
        async with annotating(study, "ana", (140, 34)) as user:
            await reach_a_flag(user)
            await user.press("t", "m", *["right"] * 13)
            save(user, "annotate-light")
            await user.press("escape", "t")
            while user.session.place:
                await follow_the_flag(user)
            await user.until(lambda: not user.session.saver.waiting)
            await user.press("r")
            await user.sees("κ")
            save(user, "results")
        for name, keys in (("preference", ["tab"]), ("coverage", ["3"])):
            with connect(study) as store:
                protocols.put(store, read_protocol(name))
            async with annotating(study, "ana", (140, 24)) as user:
                await user.press(*keys)
                await user.until(
                    lambda: not user.session.saver.waiting and not user.session.view.lacks_evidence
                )
                await user.press()
                save(user, name)


if __name__ == "__main__":
    asyncio.run(main())
