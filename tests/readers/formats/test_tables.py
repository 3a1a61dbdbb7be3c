"""Files as programs and people save them give the same rows, or a message that names the cause."""

import io
import json
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.errors import SciReadError
from sciread.readers.formats import rows as limits
from sciread.readers.formats import xlsx_file
from sciread.readers.formats.memory_limit import MAX_UNPACKED_BYTES, within_memory_limit
from sciread.readers.formats.opening import FileOptions, open_table
from sciread.readers.mapping.outputs import OutputRows

ROWS = [
    {"id": "007", "system": "Zoë", "output": 'It "works", mostly; yes.'},
    {"id": "1e5", "system": "b", "output": "Two\nlines."},
]
CSV = 'id,system,output\n007,Zoë,"It ""works"", mostly; yes."\n1e5,b,"Two\nlines."\n'
SEMICOLONS = 'id;system;output\r\n007;Zoë;"It ""works"", mostly; yes."\r\n1e5;b;"Two\nlines."\r\n'
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    table = open_table(path, OutputRows.known(()), FileOptions(**options))
    return [
        {name: value for name, value in row.cells.items() if name != limits.PANDAS_INDEX}
        for row in table.rows()
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("a.csv", "\ufeff" + CSV),
        ("a.csv", SEMICOLONS),
        ("a.csv", "sep=;\r\n" + SEMICOLONS),
        ("a.csv", "Summary, second run\n\n" + CSV + ",,\n\n"),
        ("a.csv", "Summary;;\r\n;;\r\n" + SEMICOLONS),
        ("a.csv", CSV.replace("\n1e5", "\n\ufeffid,system,output\n1e5")),
        ("a.csv", 'id, system, output\n007, Zoë, "It ""works"", mostly; yes."\n1e5, b, "Two\nlines."'),
        ("a.txt", 'id\tsystem\toutput\r007\tZoë\tIt "works", mostly; yes.\r1e5\tb\t"Two\nlines."\r'),
        ("a.jsonl", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("a.json", LINES),
        ("a.txt", LINES),
        ("a.jsonl", json.dumps(ROWS, indent=2)),
        ("a.json", json.dumps({"version": 2, "data": ROWS})),
        ("a.json", json.dumps({name: [row[name] for row in ROWS] for name in ROWS[0]})),
        (
            "a.json",
            json.dumps({row["id"]: {"system": row["system"], "output": row["output"]} for row in ROWS}),
        ),
    ],
)
def test_each_way_of_saving_gives_the_same_rows(tmp_path, name, content):
    assert read(tmp_path / name, content) == ROWS


def test_files_as_pandas_saves_them(tmp_path):
    import pandas

    frame = pandas.DataFrame(ROWS)
    frame.to_csv(tmp_path / "a.csv")
    frame.to_excel(tmp_path / "a.xlsx", startrow=2)
    frame.to_parquet(tmp_path / "a.parquet")
    for layout in ("columns", "records", "split"):
        frame.to_json(tmp_path / f"{layout}.json", orient=layout)
    assert {path.name: read(path) for path in tmp_path.iterdir()} == {
        p.name: ROWS for p in tmp_path.iterdir()
    }


def test_one_row_with_a_list_of_objects_is_not_taken_for_a_wrapper(tmp_path):
    row = {"output": "A.", "related": [{"title": "T", "abstract": "B."}]}
    assert read(tmp_path / "a.json", json.dumps(row)) == [row]


def test_a_tsv_without_quoting_keeps_its_quotation_marks_and_its_rows(tmp_path):
    content = 'id\toutput\n1\t"Opens a quote\n2\tends one"\n'
    assert [row["output"] for row in read(tmp_path / "a.tsv", content)] == ['"Opens a quote', 'ends one"']


def test_nan_is_a_missing_value_and_half_a_character_is_replaced(tmp_path):
    content = '[{"output": "cut \\ud83d", "year": NaN, "title": "\\ud83d\\ude00"}]'
    assert read(tmp_path / "a.json", content) == [{"output": "cut \ufffd", "year": None, "title": "😀"}]


def test_long_cells_and_rows_across_the_read_buffer(tmp_path):
    rows = [{"output": "é" * 100_000, "n": 1234567.5 + n} for n in range(12)]
    assert read(tmp_path / "a.json", json.dumps(rows)) == rows
    assert read(tmp_path / "a.csv", "output\n" + "x" * 200_000) == [{"output": "x" * 200_000}]


def test_another_encoding_is_named_as_the_cause_and_can_be_given(tmp_path):
    for encoding in ("cp1252", "utf-16"):
        with pytest.raises(SciReadError, match=f"--encoding {encoding}"):
            read(tmp_path / "a.csv", CSV.encode(encoding))
        assert read(tmp_path / "a.csv", encoding=encoding) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "has no rows"),
        ("a.csv", "id,output\n", "has no rows"),
        ("a.csv", "id,output\n1,Good.\n2,One, two.\n", "row 3: it has more cells"),
        ("a.csv", 'id,output\n1,"Cut sho', "row 2: a cell starts with a quotation mark"),
        ("a.jsonl", LINES + '{"output": "Cut\n' + LINES, "line 3: not valid JSON"),
        ("a.jsonl", LINES + '"text"', "line 3: a row must be an object"),
        ("a.jsonl", '{"output": "a", "output": "b"}\n' + LINES, "the key .output. stands twice"),
        ("a.json", json.dumps(ROWS)[:-1], "cut short"),
        ("a.json", '{"id": [1, 2], "output": ["a"]}', "columns differ in length"),
        ("a.json", "[" * 100_000, "nested more than 50 deep"),
        ("a.jsonl", '{"output": ' + "[" * 60 + "]" * 60 + "}", "nested more than 50 deep"),
        ("a.csv", ",".join(f"c{n}" for n in range(3000)) + "\n1\n", "more than 2,000 columns"),
        ("a.csv", "id,output\n" + "," * 1_000_001 + "x", "row 2: it holds more than 1,000,000 values"),
        ("a.jsonl", LINES + '{"a": [' + "[]," * 500_000 + "1]}", "line 3: it holds more than 1,000,000"),
        ("a.xlsx", b"PK\x03\x04 cut short", "cannot be read as an Excel workbook"),
        ("a.parquet", b"PAR1 cut short", "cannot be read as Parquet"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(SciReadError, match=message):
        read(tmp_path / name, content)


@pytest.mark.parametrize(("name", "start"), [("a.jsonl", '{"output": "'), ("a.csv", "output\n")])
def test_a_row_past_the_limit_is_refused(tmp_path, name, start):
    with pytest.raises(SciReadError, match="more than 16,000,000 characters"):
        read(tmp_path / name, start + "x" * (limits.MAX_ROW_CHARS + 1))


def workbook(sheets):
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file) as book:
        for title, cells in sheets.items():
            sheet = book.add_worksheet(title)
            for place, value in cells.items():
                sheet.write(place, value)
    return file.getvalue()


def with_sheet(change):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook({"s": {"A1": "output", "A2": "x"}}))) as old,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith("sheet1.xml") else old.read(name))
    return file.getvalue()


def test_the_sheet_with_our_columns_is_read_and_two_such_need_a_choice(tmp_path):
    table = {"A1": "id", "B1": "output", "A2": 7, "B2": "Text."}
    content = workbook({"About": {"A1": "Fill in the next sheet."}, "ana": table})
    assert read(tmp_path / "a.xlsx", content) == [{"id": 7, "output": "Text."}]
    with pytest.raises(SciReadError, match=r"ana, ben\. Name one with --sheet"):
        read(tmp_path / "a.xlsx", workbook({"ana": table, "ben": table | {"A2": 8}}))
    assert read(tmp_path / "a.xlsx", sheet="BEN") == [{"id": 8, "output": "Text."}]


def test_a_text_that_pandas_saved_as_a_formula_is_not_lost_and_a_cut_cell_is_told(tmp_path):
    path = tmp_path / "a.xlsx"
    assert read(path, workbook({"s": {"A1": "output", "A2": "== Intro"}})) == [{"output": "== Intro"}]
    path.write_bytes(workbook({"s": {"A1": "output", "A2": "x" * 32_767}}))
    assert "Were they cut" in open_table(path, OutputRows.known(()), FileOptions()).notes[0]


def test_parquet_files_that_expand_are_refused(tmp_path):
    import pyarrow
    from pyarrow import parquet

    for column, message in [
        (pyarrow.repeat("a", 1_100_000), "1,000 times its size"),
        (["a", "x" * (limits.MAX_ROW_CHARS + 1)], "row 2: the row has more than"),
    ]:
        parquet.write_table(pyarrow.table({"output": column}), tmp_path / "a.parquet")
        with pytest.raises(SciReadError, match=message):
            read(tmp_path / "a.parquet")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the bound")
def test_unpacking_is_bounded_but_its_caller_is_not():
    steps = within_memory_limit("a.xlsx", (len(bytes(size)) for size in (1_000, MAX_UNPACKED_BYTES * 2)))
    assert next(steps) == 1_000
    assert len(bytes(MAX_UNPACKED_BYTES * 2))  # Never touched, so it takes no real memory.
    with pytest.raises(SciReadError, match=r"a\.xlsx takes more than 700 MB"):
        next(steps)


def test_workbooks_that_expand_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx_file, "MAX_SHEET_ROWS", 1_000)
    entities = b'<!DOCTYPE w [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><worksheet '
    for content, message in [
        (
            with_sheet(lambda xml: xml.replace(b"<sheetData>", b"<sheetData>" + b" " * 20_000_000)),
            "200 times",
        ),
        (with_sheet(lambda xml: xml.replace(b"<worksheet ", entities)), "EntitiesForbidden"),
        (with_sheet(lambda xml: xml.replace(b'<row r="2"', b'<row r="999999999999"')), "1,000 rows"),
        (workbook({"s": {"A1": "output", "A2": "x", "XFD900": "far"}}), "row 900: it has more cells"),
    ]:
        with pytest.raises(SciReadError, match=message):
            read(tmp_path / "a.xlsx", content)


@given(st.sampled_from(["a.csv", "a.json"]), st.text('{}[]",:;\t\n\\ a1é\x00', max_size=40))
def test_any_text_gives_rows_or_a_refusal(tmp_path, name, text):
    try:
        rows = read(tmp_path / name, text)
    except SciReadError as error:
        assert name in str(error)
    else:
        assert rows
