"""The JSON object in a model's reply: found in the text, and validated by pydantic against the schema."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic_core import CoreSchema, SchemaValidator, ValidationError, core_schema

from sciread.conversation import Schema
from sciread.text.surrogates import replace_surrogates

_MAX_BRACES = 200
_COMPLAINTS = {
    "missing": "is missing",
    "literal_error": "is not one of the options",
    "greater_than_equal": "is out of range",
    "less_than_equal": "is out of range",
}


def read_json(text: str, schema: Schema) -> Any:
    """The one object in the text that fits the schema, with or without fences and chatter around it."""
    validator = SchemaValidator(_core_schema(schema))
    answers: list[Any] = []
    complaint = "no JSON object"
    for candidate in _objects(text):
        try:
            answer = validator.validate_python(candidate, strict=True)
        except ValidationError as error:
            first = error.errors()[0]
            name = ".".join(map(str, first["loc"]))
            complaint = f'"{name}" {_COMPLAINTS.get(first["type"], "is not valid")}'
            continue
        if answer not in answers:
            answers.append(answer)
    if len(answers) != 1:
        # A second object may be one that the judged text planted and the model repeated.
        raise ValueError("several different answers" if answers else complaint)
    return answers[0]


def _objects(text: str) -> Iterator[Any]:
    """Each outermost JSON object in the text, with all keys in lower case."""
    decoder = json.JSONDecoder(
        strict=False, object_hook=lambda found: {key.casefold(): value for key, value in found.items()}
    )
    position = 0
    for _ in range(_MAX_BRACES):
        start = text.find("{", position)
        if start < 0:
            return
        try:
            found, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            position = start + 1
        else:
            yield found


def _core_schema(schema: Schema) -> CoreSchema:
    """A JSON schema in pydantic's terms. Largest sizes only guide the server."""
    if schema["type"] == "object":
        fields = {
            key: core_schema.typed_dict_field(_core_schema(part), validation_alias=key.casefold())
            for key, part in schema["properties"].items()
        }
        return core_schema.typed_dict_schema(fields)
    if schema["type"] == "array":  # A list that is too short will do, unless it is empty.
        return core_schema.list_schema(
            _core_schema(schema["items"]), min_length=1 if schema.get("minItems") else 0
        )
    low, high, options = schema.get("minimum"), schema.get("maximum"), schema.get("enum")
    scalars: dict[str, CoreSchema] = {
        "boolean": core_schema.bool_schema(),
        "integer": core_schema.int_schema(ge=low, le=high),
        "number": core_schema.float_schema(ge=low, le=high, allow_inf_nan=False),
        "string": core_schema.str_schema(min_length=schema.get("minLength")),
    }
    scalar = scalars[schema["type"]]
    if options:
        scalar = core_schema.chain_schema([scalar, core_schema.literal_schema(options)])
    return core_schema.no_info_before_validator_function(partial(_coerce, schema), scalar)


def _coerce(schema: Schema, value: Any) -> Any:
    """The value as the model meant it. Forgives quotation marks and letter case; never guesses a scale."""
    if type(value) not in (str, int, float):
        return value
    text = replace_surrogates(str(value))
    if schema["type"] in ("integer", "number"):
        number = float(text)
        return int(number) if schema["type"] == "integer" and number.is_integer() else number
    if "enum" in schema:
        text = text.strip() if isinstance(value, str) else text.removesuffix(".0")
        matches = [option for option in schema["enum"] if option.casefold() == text.casefold()]
        return matches[0] if len(matches) == 1 else text
    # Spaces at the ends are kept, but do not count towards the length.
    return text if len(text.strip()) >= schema.get("minLength", 0) else text.strip()
