"""Protocols as YAML: the built-in ones and users' own."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from sciread.errors import SciReadError
from sciread.records.labels import ABSTENTIONS, ERROR_KINDS, PAIR_OPTIONS, TIE
from sciread.records.protocol import (
    NONE_OF_THESE,
    Dimension,
    Protocol,
    Question,
    SourceChoice,
    Support,
    support_by_name,
)
from sciread.records.units import UnitKind

BUILT_IN = ("support", "summary", "introduction", "sciig", "preference", "coverage")
MAX_ERROR_KINDS = 10
"""Each has a digit as its key."""
MAX_BYTES = 1_000_000
"""The limit on a file, also with its aliases expanded and `_VALUE_OVERHEAD_BYTES` added for each value."""
_VALUE_OVERHEAD_BYTES = 20
MAX_DEPTH = 20
_TOO_LARGE = f"over the limit of {MAX_BYTES:,} bytes, aliases expanded, or {MAX_DEPTH} levels for a protocol"

_Name = Annotated[str, Field(min_length=1)]


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class _QuestionModel(_StrictModel):
    name: _Name
    unit: Annotated[UnitKind, BeforeValidator(lambda text: str(text).strip().lower())]
    prompt: str = ""
    options: Annotated[list[_Name], Field(max_length=101)] = []
    ordered: bool = True
    optional: bool = False
    anchors: dict[str, str] | list[str] = {}
    support: dict[str, str] = {}
    multiple: bool = False
    text: bool = False
    ties: bool = True


class _DimensionModel(_StrictModel):
    question: _Name
    judge: str = ""
    metrics: list[str] = []


class _ProtocolModel(_StrictModel):
    name: str = ""
    guidelines: str = ""
    contact: str = ""
    blind: bool = False
    source: Annotated[SourceChoice, BeforeValidator(lambda text: str(text).strip().lower())] = "inputs"
    error_kinds: Annotated[list[_Name], Field(min_length=1, max_length=MAX_ERROR_KINDS)] = list(ERROR_KINDS)
    questions: Annotated[list[_QuestionModel], Field(min_length=1, max_length=200)]
    dimensions: dict[str, _DimensionModel] = {}


def read_protocol(name_or_file: str) -> Protocol:
    """Read and check a built-in protocol or a YAML file. A file wins over a built-in of its name."""
    path = Path(name_or_file)
    if name_or_file.lower() in BUILT_IN and not path.is_file():
        path = Path(__file__).with_name("protocols") / f"{name_or_file.lower()}.yaml"
    if not path.is_file():
        raise SciReadError(
            f"There is no protocol {name_or_file}. Give a YAML file or one of: {', '.join(BUILT_IN)}."
        )
    if path.stat().st_size > MAX_BYTES:
        raise SciReadError(f"{path} is over {MAX_BYTES:,} bytes, the limit for a protocol.")
    try:
        given = _ProtocolModel.model_validate(_load(path.read_bytes()))
        return _to_protocol(given, path.stem)
    except yaml.MarkedYAMLError as error:
        # The scanner reads ahead and may meet its own limit first, which only its message tells.
        if "nesting depth" in str(error.problem):
            raise SciReadError(f"{path}: {_TOO_LARGE}.") from None
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise SciReadError(
            f"{path}{line}: not valid YAML ({error.problem}). "
            "Indent with spaces, and quote text that has a colon."
        ) from None
    except yaml.YAMLError:
        raise SciReadError(
            f"{path} is not UTF-8 text, or has a control character. Save it as UTF-8."
        ) from None
    except ValidationError as error:
        raise SciReadError(
            f"{path}: " + "; ".join(map(_describe_problem, error.errors()[:5])) + "."
        ) from None
    except ValueError as error:
        raise SciReadError(f"{path}: {error}.") from None


def write_protocol(protocol: Protocol) -> str:
    """YAML that `read_protocol` reads back as the same protocol."""
    model = _ProtocolModel.model_validate(protocol, from_attributes=True)
    for question in model.questions:  # Without what follows from the rest.
        question.ordered |= question.multiple or question.text or question.unit is UnitKind.PAIR
        question.options = [] if question.unit is UnitKind.PAIR else question.options
    return yaml.safe_dump(
        model.model_dump(mode="json", exclude_defaults=True), sort_keys=False, allow_unicode=True, width=100
    )


class _Loader(yaml.CBaseLoader):
    """A YAML loader that reads every scalar as text, so that `No` stays No and `1.0` stays 1.0.

    It is libyaml's, because PyYAML's own parser refuses a question mark in {prompt: Is it clear?}.
    """

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        for name, times in Counter(key.value for key, _ in node.value).most_common(1):
            if times > 1:
                line = [key.start_mark.line + 1 for key, _ in node.value if key.value == name][1]
                raise ValueError(f"line {line} gives {name} a second time. Is a - missing before it?")
        merged = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
        return {**merged, **mapping}


def _check_size(data: bytes) -> None:
    """Refuse YAML that is too deep or that its aliases make too large, without expanding them."""
    anchor_sizes: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    total = 0
    for event in yaml.parse(data, Loader=_Loader):
        total += _VALUE_OVERHEAD_BYTES
        if isinstance(event, yaml.AliasEvent):
            total += anchor_sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            total += len(event.value)
            anchor_sizes[event.anchor] = len(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_collections.pop()
            anchor_sizes[anchor] = total - before
        if total > MAX_BYTES or len(open_collections) > MAX_DEPTH:
            raise ValueError(_TOO_LARGE)


def _load(data: bytes) -> Any:
    _check_size(data)
    loaded = yaml.load(data, Loader=_Loader)
    if not isinstance(loaded, dict):
        raise ValueError('a protocol needs a line "questions:" with a list of questions below it')
    return loaded


def _describe_problem(error: Any) -> str:
    """One of pydantic's errors in the user's terms: "question 2 options is missing"."""
    place = " ".join(str(part + 1) if isinstance(part, int) else part for part in error["loc"])
    text = {"missing": "is missing", "extra_forbidden": "is not a known setting"}.get(error["type"])
    return f"{place.replace('questions ', 'question ')} {text or '- ' + error['msg'].lower()}"


def _to_protocol(given: _ProtocolModel, default_name: str) -> Protocol:
    questions = tuple(map(_to_question, given.questions))
    names = [question.name for question in questions]
    if len({name.casefold() for name in names}) < len(names):
        raise ValueError("two questions have the same name")
    if len(marked := [question.name for question in questions if question.support]) > 1:
        raise ValueError(f"only one question can be support, and both {marked[0]} and {marked[1]} say so")
    for name, dimension in given.dimensions.items():
        if dimension.question not in names:
            raise ValueError(f"dimension {name} names the question {dimension.question}, which is not there")
    dimensions = {n: Dimension(d.question, d.judge, tuple(d.metrics)) for n, d in given.dimensions.items()}
    name, kinds = given.name or default_name, tuple(given.error_kinds)
    if len({kind.casefold() for kind in kinds}) < len(kinds):
        raise ValueError("error_kinds has the same kind twice")
    return Protocol(
        questions, name, given.guidelines, given.blind, dimensions, given.source, given.contact, kinds
    )


def _options(given: _QuestionModel, where: str) -> tuple[str, ...]:
    """A question's options, once its form of answer is known to make sense."""
    is_choice_of_pair = given.unit is UnitKind.PAIR and not given.text
    if given.text and (given.options or given.multiple):
        raise ValueError(f"{where} has text: true, so it cannot have options, or multiple: true")
    if not given.ties and not is_choice_of_pair:
        raise ValueError(f"{where}: ties is a setting of a choice between two outputs, with unit: pair")
    if is_choice_of_pair:
        if given.multiple or tuple(given.options) not in ((), PAIR_OPTIONS, PAIR_OPTIONS[:2]):
            raise ValueError(f"{where}: a pair is answered A, B or Tie, so leave out options and multiple")
        return PAIR_OPTIONS
    if len(given.options) < 2 and not given.text:
        raise ValueError(f"{where} needs at least 2 options, or text: true")
    return tuple(given.options)


def _to_question(given: _QuestionModel) -> Question:
    where = f"question {given.name}"
    options, anchors, is_pair = _options(given, where), given.anchors, given.unit is UnitKind.PAIR
    question = Question(
        given.name,
        given.unit,
        given.prompt or given.name,
        options,
        given.ordered and not (is_pair or given.multiple or given.text),
        given.optional,
        multiple=given.multiple,
        text=given.text,
        ties=given.ties and not (is_pair and given.options and TIE not in given.options),
    )
    if isinstance(anchors, list):
        if len(anchors) != len(question.choices):
            raise ValueError(f"{where} has {len(question.choices)} options and {len(anchors)} anchors")
        anchors = dict(zip(question.choices, anchors, strict=True))
    question = replace(question, anchors=anchors)
    spellings = {"".join(option.casefold().split()) for option in options}
    if len(spellings) < len(options) or len(set(question.values)) < len(options):
        raise ValueError(f"{where} has the same option twice")
    if reserved := [option for option in options if option.upper() in ABSTENTIONS]:
        raise ValueError(
            f"{where}: {reserved[0]} is always offered (keys x and -), so leave it out of the options"
        )
    if given.multiple and (
        none := [each for each in options if each.casefold() in ("none", NONE_OF_THESE.casefold())]
    ):
        raise ValueError(
            f"{where}: choosing no option is always offered, so leave {none[0]} out of the options"
        )
    if stray := [option for option in anchors if option not in options]:
        raise ValueError(f"{where} has an anchor for {stray[0]}, which is not one of its options")
    if given.support:
        return _as_support(question, given.support)
    if question.ordered and list(question.values) != sorted(question.values):
        raise ValueError(f"{where}: options run worst to best, so numbers must rise")
    if question.ordered and support_by_name(options) == tuple(reversed(Support)):
        raise ValueError(f"{where}: options run worst to best, so write Unsupported, Partial, Supported")
    return question


def _as_support(question: Question, mapping: dict[str, str]) -> Question:
    """The question with its `support` setting, and its options put worst to best by that."""
    where, words = f"question {question.name}", [meaning.word for meaning in reversed(Support)]
    if question.unit is not UnitKind.CLAIM:
        raise ValueError(f"{where}: support is a question about claims, so it needs unit: claim")
    if question.form != "one option":
        raise ValueError(f"{where}: support takes one option, so leave out multiple and text")
    if stray := [option for option in mapping if option not in question.options]:
        raise ValueError(f"{where}: support names {stray[0]}, which is not one of its options")
    for option in question.options:
        if mapping.get(option, "").capitalize() not in words:
            raise ValueError(f"{where}: support must say whether {option} means {' or '.join(words)}")
    meanings = {option: Support[word.upper()] for option, word in mapping.items()}
    if Support.SUPPORTED not in meanings.values() or len(set(meanings.values())) == 1:
        raise ValueError(f"{where}: support needs an option that means Supported, and one that does not")
    listed = question.options
    if meanings[listed[0]] > meanings[listed[-1]]:
        listed = listed[::-1]  # So that options with one meaning are turned round too.
    options = tuple(sorted(listed, key=meanings.__getitem__))
    question = replace(question, options=options, support={o: meanings[o].word for o in options})
    if question.ordered and sorted(question.values) not in ([*question.values], [*question.values[::-1]]):
        raise ValueError(f"{where}: its numbers must rise or fall with support")
    return question
