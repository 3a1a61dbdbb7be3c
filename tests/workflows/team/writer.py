"""An annotator's process for the crowd test: answers what is left of its share, and prints each saved id."""

import os
import sys
import threading
import time
from itertools import islice
from pathlib import Path

from sciread.records.labels import Label
from sciread.store import labels, outputs, settings
from sciread.workflows.annotating.saver import LabelSaver
from sciread.workflows.study import connect


def main(study, name, total, pause):
    with connect(study) as store:
        keys = [heading.key for heading in islice(outputs.headers(store), total)]
        done = {label.output for label in labels.current(store, name)}
        saver, changed = LabelSaver(study, settings.get(store, "key"), name), threading.Event()
    saver.on_change = changed.set
    for key in keys:
        if key not in done:
            label = Label(key, 1, name, "support", "Supported")
            changed.clear()
            saver.save(label)
            changed.wait()
            if saver.problem:
                sys.exit(saver.problem)
            assert label.id not in saver.waiting
            os.write(1, f"{label.id}\n".encode())
            time.sleep(pause)
    saver.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), float(sys.argv[4]))
