"""Rows from a Parquet file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sciread.errors import MissingExtraError, SciReadError
from sciread.readers.formats.memory_limit import within_memory_limit
from sciread.readers.formats.rows import (
    MAX_COLUMNS,
    MAX_ROW_CHARS,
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
                            yield InputRow(f"row {number}", to_json_value(cells))
        except RowError as error:
            raise SciReadError(f"{path}, row {number}: {error}") from None
        except MemoryError:  # Arrow's is an ArrowException too.
            raise
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise SciReadError(f"{path} cannot be read as Parquet: {error}") from None

    table = InputTable(str(path), lambda: within_memory_limit(str(path), rows()))
    return table
