"""Rows from a Parquet file."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sciread.errors import MissingExtraError, SciReadError
from sciread.readers.formats.memory_limit import within_memory_limit
from sciread.readers.formats.rows import (
    MAX_COLUMNS,
    MAX_ROW_CHARS,
    ClassName,
    InputRow,
    InputTable,
    RowError,
    row_too_long,
    to_json_value,
    too_many_columns,
)

_MAX_COMPRESSION_RATIO = 1_000
"""How many times its size a file may unpack to. High, because a source that is repeated is stored once."""
_MIN_ALLOWED_BYTES = 100_000_000
"""What even the smallest file may unpack to."""
_ROW_OVERHEAD_BYTES = 100
"""What even an empty row counts for."""


def _check_row_sizes(batch: Any, file_name: str, first_number: int) -> None:
    if batch.nbytes <= MAX_ROW_CHARS:
        return
    for index in range(len(batch)):
        if batch.slice(index, 1).nbytes > MAX_ROW_CHARS:
            raise row_too_long(file_name, f"row {first_number + index}")


def _features(schema: Any) -> Any:
    """The types that Hugging Face's `datasets` noted for the columns. None in any other file."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        noted = schema.metadata[b"huggingface"]
        if b"ClassLabel" in noted:
            return json.loads(noted)["info"]["features"]
    return None


def _with_class_names(value: Any, feature: Any) -> Any:
    """A value with the names of its `ClassLabel`s in place of their numbers, of which -1 is no label."""
    if isinstance(feature, list) and feature:
        feature = {"_type": "List", "feature": feature[0]}
    if not isinstance(feature, dict):
        return value
    names = feature.get("names")
    if feature.get("_type") == "ClassLabel" and isinstance(value, int) and isinstance(names, list):
        if not 0 <= value < len(names):
            return None if value == -1 else value
        name = ClassName(names[value])
        name.code, name.names = value, names
        return name
    inner = feature.get("feature", feature) if "_type" in feature else feature
    if isinstance(value, list):
        return [_with_class_names(item, inner) for item in value]
    if isinstance(value, dict) and isinstance(inner, dict):
        return {key: _with_class_names(item, inner.get(key)) for key, item in value.items()}
    return value


def parquet_table(path: Path) -> InputTable:
    """A Parquet file as a table. It needs the `parquet` extra."""
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise MissingExtraError("parquet", "Reading Parquet") from None
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())  # Arrow's own keeps what it has freed.
    max_bytes = max(_MIN_ALLOWED_BYTES, _MAX_COMPRESSION_RATIO * path.stat().st_size)

    def rows() -> Iterator[InputRow]:
        number = 0
        try:
            with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
                table.total = file.metadata.num_rows
                if len(file.schema_arrow) > MAX_COLUMNS:
                    raise too_many_columns(table.name)
                features = _features(file.schema_arrow)
                unpacked_bytes = _ROW_OVERHEAD_BYTES * file.metadata.num_rows
                for group in range(file.num_row_groups):  # One reader for all would keep each in memory.
                    for batch in file.iter_batches(batch_size=32, row_groups=[group], use_threads=False):
                        _check_row_sizes(batch, table.name, number + 1)
                        unpacked_bytes += batch.nbytes
                        if unpacked_bytes > max_bytes:
                            raise SciReadError(
                                f"{path} unpacks to more than {_MAX_COMPRESSION_RATIO:,} times its size, which is the "
                                "limit. Save it as JSONL."
                            )
                        for cells in batch.to_pylist(maps_as_pydicts="lossy"):
                            number += 1
                            yield InputRow(f"row {number}", _with_class_names(to_json_value(cells), features))
        except RowError as error:
            raise SciReadError(f"{path}, row {number}: {error}") from None
        except MemoryError:  # Arrow's is an ArrowException too.
            raise
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise SciReadError(f"{path} cannot be read as Parquet: {error}") from None

    table = InputTable(str(path), lambda: within_memory_limit(str(path), rows()))
    return table
