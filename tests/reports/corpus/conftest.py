import json
from random import Random

import pytest

from sciread.records.papers import Paper
from tests.support.builders import make_study

FILLER = "we study models of data and train them on text with small networks for many tasks"


def abstract(random, *inserted, length=40):
    words = random.choices(FILLER.split(), k=length)
    return " ".join([*words[: length // 2], *inserted, *words[length // 2 :]]) + "."


@pytest.fixture(scope="session")
def two_eras(tmp_path_factory):
    """120 papers. The later ones hedge less, and half of them delve."""
    random, papers = Random(0), []
    for number in range(120):
        late = number >= 60
        inserted = ["may,"] * (number % (6 if late else 2) == 0) + ["we delve into"] * (
            late and number % 2 == 0
        )
        papers.append(
            Paper(
                f"p{number}",
                abstract=abstract(random, "shows,", *inserted),
                venue=["ICLR", "NeurIPS"][number // 2 % 2],
                year=(2024 if late else 2021) + number % 5 // 3,
                tldr="We train small models." * (number % 4 == 0),
            )
        )
    return make_study(tmp_path_factory.mktemp("corpus") / "eras.db", papers)


@pytest.fixture
def corpus_json(cli):
    return lambda study, *options: json.loads(cli("corpus", study, "--format", "json", *options).stdout)


def one(rows, **keys):
    (found,) = [row for row in rows if all(row[key] == value for key, value in keys.items())]
    return found
