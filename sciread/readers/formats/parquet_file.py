"""Rows from a Parquet file."""

from collections.abc import Iterator
from pathlib import Path

from sciread.errors import MissingExtraError, SciReadError
from sciread.readers.formats.memory_limit import bounded
from sciread.readers.formats.rows import (
    MAX_COLUMNS,
    MAX_ROW,
    InputRow,
    InputTable,
    RowError,
    plain,
    too_long,
    too_wide,
)

MAX_RATIO = 1_000
"""High, because a source that stands beside each of its outputs is stored once."""
_ANY_FILE, _A_ROW = 100_000_000, 100
"""Bytes that even the smallest file may unpack to, and that even an empty row counts for."""


def parquet_table(path: Path) -> InputTable:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise MissingExtraError("parquet", "Reading Parquet") from None
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())  # Arrow's own keeps what it has freed.
    most = max(_ANY_FILE, MAX_RATIO * path.stat().st_size)

    def rows() -> Iterator[InputRow]:
        number = 0
        try:
            with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
                table.total = file.metadata.num_rows
                if len(file.schema_arrow) > MAX_COLUMNS:
                    raise too_wide(table.name)
                size = _A_ROW * file.metadata.num_rows
                for group in range(file.num_row_groups):  # One reader for all would keep each in memory.
                    for batch in file.iter_batches(batch_size=32, row_groups=[group], use_threads=False):
                        for index in range(len(batch) if batch.nbytes > MAX_ROW else 0):
                            if batch.slice(index, 1).nbytes > MAX_ROW:
                                raise too_long(table.name, f"row {number + index + 1}")
                        if (size := size + batch.nbytes) > most:
                            raise SciReadError(
                                f"{path} unpacks to more than {MAX_RATIO:,} times its size, which is the "
                                "limit. Save it as JSONL."
                            )
                        for cells in batch.to_pylist(maps_as_pydicts="lossy"):
                            number += 1
                            yield InputRow(f"row {number}", plain(cells))
        except RowError as error:
            raise SciReadError(f"{path}, row {number}: {error}") from None
        except MemoryError:  # Arrow's is an ArrowException too.
            raise
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise SciReadError(f"{path} cannot be read as Parquet: {error}") from None

    table = InputTable(str(path), lambda: bounded(str(path), rows()))
    return table
