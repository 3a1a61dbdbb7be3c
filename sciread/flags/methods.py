"""What a run of `flag` uses, as the signature that is stored with each flag."""

from collections.abc import Mapping

from sciread.conversation import SERVER_TEMPERATURE
from sciread.records.protocol import SourceChoice

METHODS = ("checks", "embeddings", "nli", "judge")
VERSION = 2
"""The version of the checks. Raise it with any change to the risks, so that stored ones are never mixed in."""
UNFINISHED = "|unfinished"
"""Ends the signature of flags for which the judge gave no answer, so that the next run asks again."""
_WHOLE_PAPER = "|source=full"


def make_signature(models: Mapping[str, str], source: SourceChoice = "inputs") -> str:
    """The signature of the checks and of some further methods, each with its model, on a choice of source."""
    settings = {"checks": str(VERSION), **models}
    used = "|".join(f"{name}={settings[name].replace('|', '/')}" for name in METHODS if name in settings)
    return used + _WHOLE_PAPER * (source == "full")


def as_sampled(signature: str) -> str:
    """The signature for flags whose judge answered at its server's temperature. They satisfy the plain one."""
    mark = f"|judge at the {SERVER_TEMPERATURE}"
    return signature.removesuffix(mark) + mark


def parse_signature(signature: str) -> dict[str, str]:
    """The methods of a signature, each with its version or model."""
    pairs = (each.partition("=") for each in signature.split("|"))
    return {name: value for name, _, value in pairs if name in METHODS}


def satisfies(stored: str, wanted: str) -> bool:
    """Whether stored flags have all that is wanted. The checks alone never replace a model's work."""
    stored_methods, wanted_methods = parse_signature(stored), parse_signature(wanted)
    if (_WHOLE_PAPER in stored) != (_WHOLE_PAPER in wanted):
        return False
    if "judge" in wanted_methods and stored.endswith(UNFINISHED):
        return False
    would_drop_models = len(wanted_methods) == 1 and len(stored_methods) > 1
    return would_drop_models or wanted_methods.items() <= stored_methods.items()
