import re
import subprocess
from random import Random

import pytest

from sciread.reports.document import Cell, Report, ReportSection, Table
from sciread.reports.renderers import RenderOptions, render
from sciread.reports.renderers.latex import table_files
from sciread.reports.renderers.latex_text import escape
from sciread.workflows.annotating import demo
from sciread.workflows.reporting.publish import Destination, render_for, save_plots, save_tables
from tests.support import sample_reports as samples

# The page of the ACL style, with no package but the one that the tables ask for.
PAPER = r"""\documentclass[11pt,a4paper,twocolumn]{article}
\setlength{\textwidth}{16cm}\setlength{\columnsep}{0.6cm}\setlength{\textheight}{24.7cm}
\setlength{\topmargin}{-1.5cm}
\usepackage{booktabs}
\begin{document}\sloppy
%s
\end{document}
"""


def compile_tex(folder, name, body=None):
    """The text of the PDF. Fails on any error, and on anything that sticks out of a column or page."""
    if body is not None:
        (folder / f"{name}.tex").write_text(PAPER % body)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    log = (folder / f"{name}.log").read_text(errors="replace")
    assert not re.findall(r"Overfull.*|Float too large.*|Missing character.*|.*multiply.defined.*", log)
    return subprocess.check_output(["pdftotext", "-raw", f"{name}.pdf", "-"], cwd=folder, text=True)


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("a_b 5% #1 & {c}", r"a\_b 5\% \#1 \& \{c\}"),
        (r"\input ~^", r"\textbackslash{}input \textasciitilde{}\textasciicircum{}"),
        ("[sic] -0.5 gpt-4", "{}[sic] $-$0.5 gpt-4"),
        ('κ ≥ "ﬁne" Müller', r"""$\kappa$ $\geq$ ``fine'' M\"{u}ller"""),
        ("--by", "-{}-{}by"),
    ],
)
def test_escaping(text, latex):
    assert escape(text) == latex


def test_each_table_gets_a_safe_file_of_its_own_with_the_notices():
    files = table_files(samples.awkward())
    assert list(files) == ["names.tex", "headings.tex", "long.tex", "names-2.tex", "empty.tex"]
    assert all("Only examples." in text and r"\toprule" in text for text in files.values())
    assert all(f"worker {n} " in files["long.tex"] for n in range(200))


def latex_of(table):
    (text,) = table_files(Report("R", {}, [ReportSection("s", "S", [table])])).values()
    return text


def test_an_agreement_table_is_one_tabular_with_its_constant_n_in_the_caption():
    figures = [Cell("1,600"), Cell("34.6%", "[0.5, 36.2]"), *[Cell("0.15", "[0.13, 0.17]")] * 4]
    columns = ["Question", "n", "Raw", "Fleiss's κ", "Ordinal α", "AC1", "AC2"]
    text = latex_of(Table("t", "T", columns, [[Cell(name), *figures] for name in ("consistency", "fluency")]))
    assert text.count(r"\toprule") == 1
    assert "In every row, n is 1,600." in text
    assert "[0.5," in text


def test_no_word_of_a_long_text_is_lost_and_its_floats_share_one_number():
    words = [f"w{number}" for number in range(3000)]
    text = latex_of(Table("t", "T", ["Item", "Answer"], [[Cell("Rules"), Cell(" ".join(words))]], prose=True))
    assert re.findall(r"w\d+", text) == words
    assert text.count(r"\begin{table}") - 1 == text.count(r"\addtocounter{table}{-1}") > 1


@pytest.mark.full
@pytest.mark.parametrize("make", [samples.ordinary, samples.awkward])
def test_tables_fit_an_acl_column_one_by_one(tmp_path, make):
    paths = save_tables(make(), tmp_path / "tables")
    text = compile_tex(tmp_path, "paper", "\n".join(rf"\input{{tables/{p.stem}}}\clearpage" for p in paths))
    tables = [block for block in make().sections[-1].blocks if isinstance(block, Table) and not block.prose]
    for cell in (cell for table in tables for row in table.rows for cell in row[1:]):
        assert cell.text.removeprefix("-") in text


@pytest.mark.full
def test_records_whose_fields_run_just_past_a_line_fit_the_page(tmp_path):
    field = Cell("the measured value is lower than the one in the table")
    rows = [[Cell(f"claim {n}"), *[field] * 4, Cell("and then " * 30)] for n in range(20)]
    text = latex_of(Table("t", "T", ["Item", *"ABCDE"], rows, prose=True))
    assert "claim 19" in compile_tex(tmp_path, "paper", text)


@pytest.mark.full
def test_special_characters_are_printed_not_obeyed(tmp_path):
    (tmp_path / "report.tex").write_text(render(samples.awkward(), "latex"))
    text = compile_tex(tmp_path, "paper", r"\input{report} The paper goes on.")
    for shown in (
        "b%c&d#e",
        "{x}\\y",
        "w$1$",
        "[sic] [/INST] *x*",
        "<b>bold</b> |pipe|",
        "[U+6A21]",
        "goes on",
    ):
        assert shown in text


@pytest.mark.full
def test_the_report_compiles_alone_with_its_plots(tmp_path):
    report, target = samples.ordinary(), Destination("latex", tmp_path / "report.tex")
    plots = save_plots(report, tmp_path / "my plots", "pdf")
    target.output.write_text(render_for(report, target, plots, RenderOptions()))
    text = compile_tex(tmp_path, "report")
    assert "Figure 4: ROUGE-L against people." in text
    assert "Type 3" not in subprocess.check_output(["pdffonts", plots["forest"]], text=True)


@pytest.mark.full
def test_the_real_reports_of_the_demo_compile(tmp_path, cli):
    demo.prepare(tmp_path / "demo.db")
    cli("report", tmp_path / "demo.db", "--resamples", 50, "--tables", tmp_path / "tables")
    cli("corpus", tmp_path / "demo.db", "-o", tmp_path / "corpus.tex")
    inputs = [rf"\input{{tables/{path.stem}}}\clearpage" for path in (tmp_path / "tables").glob("*.tex")]
    text = compile_tex(tmp_path, "paper", "\n".join([*inputs, r"\input{corpus}"]))
    assert "careful-small" in text
    assert "The corpus has 3 papers" in text


@pytest.mark.full
def test_random_tables_fit(tmp_path):
    random = Random(0)
    words = [
        *samples.NAMES,
        *samples.SYSTEMS,
        *["a", "share", "of", "claims", "that", "the", "annotators", "rated", "Supported"],
    ]

    def phrase(most):
        return " ".join(random.choices(words, k=random.randint(1, most)))

    def figure():
        value = f"{random.uniform(-1, 1) * 10 ** random.randint(0, 5):,.2f}"
        return Cell(
            value, random.choice(["", f"[{value}, {value}]"]), random.choice([None, "best", "second"])
        )

    tables = []
    for number in range(60):
        keys, columns, prose = random.randint(1, 3), random.randint(1, 6), random.random() < 0.2
        rows = [
            [Cell(phrase(1)) for _ in range(keys)]
            + [Cell(phrase(9)) if prose else figure() for _ in range(columns)]
            for _ in range(random.randint(1, 12))
        ]
        headings = [phrase(2) for _ in range(keys + columns)]
        groups = [(phrase(1), 1), (phrase(1), columns - 1)] if columns > 1 and number % 3 == 0 else ()
        tables.append(Table(f"t{number}", phrase(3), headings, rows, phrase(9), keys, prose, groups))
    (tmp_path / "report.tex").write_text(render(Report("R", {}, [ReportSection("s", "S", tables)]), "latex"))
    assert "Table 60:" in compile_tex(tmp_path, "paper", r"\input{report}")
