"""One made-up paper, set by LaTeX in many layouts, so that every word of the right parse is known."""

import random
import subprocess

TITLE = "Efficient Pruning of Sparse Experts with Difficult Offline Workflows"
AUTHORS = ("Ada Lovelace", "Paul Erdős", "Charles Babbage")
_TEX_AUTHORS = ("Ada Lovelace", r"Paul Erd\H{o}s", "Charles Babbage")
WORKS = (
    ("Long short-term memory", 'Sepp Hochreiter and J{\\"u}rgen Schmidhuber', 1997),
    ("Deep residual learning for image recognition", "Kaiming He and Xiangyu Zhang and Shaoqing Ren", 2016),
    ("Identity mappings in deep residual networks", "Kaiming He and Xiangyu Zhang and Shaoqing Ren", 2016),
    ("Adam: A method for stochastic optimization", "Diederik P. Kingma and Jimmy Ba", 2015),
    ("Visualizing data using t-SNE", "Laurens van der Maaten and Geoffrey E. Hinton", 2008),
    (
        "Do ImageNet classifiers generalize to ImageNet?",
        "Benjamin Recht and Rebecca Roelofs and others",
        2019,
    ),
    ("Random forests", "Leo Breiman", 2001),
)
CITED = 6
"""The introduction cites all the works but the last."""

_SUBJECTS = (
    "The router",
    "Each specialised expert",
    "Our state-of-the-art classifier",
    "A sufficient budget",
)
_VERBS = (
    "significantly reduces",
    "efficiently approximates",
    "consistently outperforms",
    "hardly influences",
)
_OBJECTS = ("the computational requirements", "the fine-tuned baseline", "intermediate representations")
_ENDS = (
    "on difficult benchmarks",
    "in 12 of 20 configurations",
    "throughout the optimization",
    "at little cost",
)


def paragraph(seed, sentences=7):
    pick = random.Random(seed).choice
    return " ".join(
        f"{pick(_SUBJECTS)} {pick(_VERBS)} {pick(_OBJECTS)} {pick(_ENDS)}." for _ in range(sentences)
    )


ABSTRACT = "We summarise everything here. " + paragraph("abstract", 6) + " That concludes the summary."
FOOTNOTE = "This remark belongs at the foot of its page."
CAPTION = "A caption that must stay out of the sentences around it, however many lines it takes."

_TIMES = r"\usepackage{times}"
_PLAIN_HEAD = (
    r"\title{TITLE}\author{A1\\Some University \and A2\\Other Institute \and A3\\Some University}\date{}"
)
_ABSTRACT = r"\begin{abstract}ABSTRACT\end{abstract}"
_PLAIN_FRONT = _PLAIN_HEAD + r"\maketitle" + _ABSTRACT
_HEADS = r"\usepackage{fancyhdr}\pagestyle{fancy}\fancyhead{}\lhead{Under review as a conference paper}"
_SECTION = r"\makeatletter\renewcommand\section{\@startsection{section}{1}{0pt}{-2ex}{1.5ex}{%s}}\makeatother"
_NATBIB = r"\usepackage[round]{natbib}\let\cite\citep"
_IEEE_FRONT = (
    r"\title{TITLE}\author{\IEEEauthorblockN{A1}\IEEEauthorblockA{Some University\\London, England}\and"
    r"\IEEEauthorblockN{A2}\IEEEauthorblockA{Other Institute\\Budapest, Hungary}\and\IEEEauthorblockN{A3}"
    r"\IEEEauthorblockA{Some University}}\maketitle" + _ABSTRACT + r"\begin{IEEEkeywords}pruning, experts"
    r"\end{IEEEkeywords}"
)
_IEEE_JOURNAL_FRONT = (
    r"\title{TITLE}\author{A1,~\IEEEmembership{Member,~IEEE,} A2, and A3\thanks{Manuscript received in May.}}"
    r"\markboth{Journal of Examples, Vol. 14, No. 8}{Lovelace et al.: Pruning}\maketitle"
    + _ABSTRACT
    + r"\def\Opening{\IEEEPARstart{P}{runing}}"
)
_TWO_COLUMNS = (
    r"\documentclass[twocolumn]{article}\usepackage[margin=0.8in,columnsep=0.25in]{geometry}" + _TIMES
)
_BANNER = (
    r"\twocolumn[\centering{\Large\bfseries TITLE\par}\bigskip"
    r"\textbf{A1$^1$\quad A2$^2$\quad A3$^1$}\par\bigskip %s]"
)
_INSET_ABSTRACT = r"\centerline{\large\bfseries Abstract}\begin{quote}%s ABSTRACT\end{quote}"
_NOTICE = (
    r"\makeatletter\def\Notice{{\let\@makefnmark\relax\footnotetext{Some University, London. Correspondence to: "
    r"Ada Lovelace. Proceedings of the 41st Conference on Examples. Copyright 2024 by the authors.}}}\makeatother"
)
_SIDE_BAR = (
    r"\suppressfloats\noindent\llap{\smash{\parbox[t]{4.2cm}{\scriptsize\raggedright\vspace{3cm}"
    r"\textbf{Citation:} Lovelace A, Babbage C (2024) Pruning of sparse experts. Journal of Examples."
    r"\endgraf\medskip\textbf{Received:} 1 May 2024\endgraf\medskip\textbf{Copyright:} "
    + "This is an open access article under the usual licence. " * 12
    + r"}}\hspace{0.5cm}}"
)

LAYOUTS = {
    # name: (class and preamble, front matter, bibliography style)
    "article": (r"\documentclass[11pt]{article}", _PLAIN_FRONT, "plain"),
    "alpha-keys": (r"\documentclass[12pt,twoside]{article}\pagestyle{headings}", _PLAIN_FRONT, "alpha"),
    "neurips-review": (
        r"\documentclass{article}\usepackage[textwidth=5.5in,textheight=9in]{geometry}\usepackage{parskip,lineno}"
        r"\usepackage[numbers,sort&compress]{natbib}\linenumbers" + _TIMES + _SECTION % r"\large\bfseries",
        _PLAIN_FRONT,
        "unsrtnat",
    ),
    "iclr": (
        r"\documentclass{article}\usepackage[textwidth=5.5in,textheight=9in]{geometry}\usepackage{parskip}"
        + _TIMES
        + _NATBIB
        + _HEADS
        + _SECTION % r"\large\scshape",
        _PLAIN_FRONT.replace("TITLE", r"\scshape TITLE"),
        "plainnat",
    ),
    "two-column-review": (
        r"\documentclass[11pt,twocolumn,a4paper]{article}\usepackage[margin=2.5cm,columnsep=0.6cm]{geometry}"
        r"\usepackage[switch]{lineno}\linenumbers\renewcommand\linenumberfont{\sffamily\bfseries\scriptsize}"
        + _TIMES
        + _NATBIB,
        _PLAIN_FRONT,
        "apalike",
    ),
    "ragged-unnumbered": (
        r"\documentclass[12pt]{article}\usepackage[margin=1in]{geometry}\usepackage{setspace}\doublespacing"
        r"\setcounter{secnumdepth}{0}\raggedright\parindent=2em" + _TIMES + _NATBIB + _SECTION % r"\bfseries",
        _PLAIN_FRONT,
        "apalike",
    ),
    "superscripts": (
        r"\documentclass[twocolumn]{article}\usepackage[super]{cite}\renewcommand\thefootnote{\fnsymbol{footnote}}"
        + _TIMES,
        _PLAIN_FRONT,
        "unsrt",
    ),
    "ieee-conference": (r"\documentclass[conference]{IEEEtran}\usepackage{cite}", _IEEE_FRONT, "IEEEtran"),
    "ieee-journal": (r"\documentclass[journal]{IEEEtran}", _IEEE_JOURNAL_FRONT, "IEEEtran"),
    "lncs": (
        r"\documentclass[runningheads]{llncs}",
        r"\title{TITLE}\titlerunning{Pruning}\author{A1\inst{1} \and A2\inst{2} \and A3\inst{1}}"
        r"\authorrunning{A. Lovelace et al.}\institute{Some University, London \and Other Institute}\maketitle"
        r"\begin{abstract}ABSTRACT \keywords{Pruning \and Experts}\end{abstract}",
        "splncs04",
    ),
    "elsevier-review": (
        r"\documentclass[review]{elsarticle}\usepackage{lineno}\modulolinenumbers[5]\linenumbers",
        r"\begin{frontmatter}\title{TITLE}\author{A1}\author{A2}\author{A3}\address{Some University}"
        + _ABSTRACT
        + r"\begin{keyword}pruning \sep experts\end{keyword}\end{frontmatter}",
        "elsarticle-num",
    ),
    "ams": (
        r"\documentclass{amsart}",
        r"\title[Pruning]{TITLE}\author{A1}\author{A2}\author{A3}" + _ABSTRACT + r"\maketitle",
        "amsplain",
    ),
    "icml": (
        _TWO_COLUMNS + _NATBIB + _HEADS + _NOTICE + r"\usepackage{parskip}" + _SECTION % r"\large\bfseries",
        _BANNER % "" + _INSET_ABSTRACT % "" + r"\def\Opening{Pruning\Notice}",
        "plainnat",
    ),
    "centred-unnumbered": (
        _TWO_COLUMNS
        + _NATBIB
        + _NOTICE
        + r"\setcounter{secnumdepth}{0}"
        + _SECTION % r"\large\bfseries\centering",
        _BANNER % "" + _INSET_ABSTRACT % r"\small" + r"\def\Opening{Pruning\Notice}",
        "apalike",
    ),
    "teaser": (
        _TWO_COLUMNS + r"\usepackage{cite}" + _SECTION % r"\large\bfseries",
        _BANNER
        % r"\fbox{\parbox{12cm}{Hidden label\\[3cm]}}\par{\small Figure 9. What our method does.}\bigskip"
        + r"\centerline{\large\bfseries Abstract}\medskip{\itshape ABSTRACT\par}",
        "abbrv",
    ),
    "physics": (
        r"\documentclass[aps,prb,reprint,nofootinbib]{revtex4-2}",
        r"\title{TITLE}\author{A1}\author{A2}\author{A3}\affiliation{Some University}\date{May 1, 2024}"
        + _ABSTRACT
        + r"\maketitle",
        "unsrt",
    ),
    "side-bar": (
        r"\documentclass{article}\usepackage[left=6.3cm,right=1.5cm,top=2.5cm,bottom=2.5cm]{geometry}"
        r"\setcounter{secnumdepth}{0}" + _TIMES + _SECTION % r"\large\sffamily\bfseries",
        _SIDE_BAR
        + r"{\LARGE\sffamily TITLE\par}\bigskip\noindent\textbf{A1, A2, A3}\section{Abstract}ABSTRACT",
        "unsrt",
    ),
    "title-page": (
        r"\documentclass[12pt]{article}\usepackage[margin=1in]{geometry}\usepackage{setspace,lineno}\doublespacing"
        r"\linenumbers\setcounter{secnumdepth}{0}" + _TIMES + _NATBIB + _SECTION % r"\bfseries\centering",
        r"\begin{center}\textbf{TITLE}\par\bigskip A1, A2 and A3\par Some University\end{center}"
        r"\section{Author Note}We have no conflicts to disclose.\newpage\section{Abstract}ABSTRACT\newpage",
        "apalike",
    ),
    "roman-capitals": (
        r"\documentclass[11pt]{article}\renewcommand\thesection{\Roman{section}}"
        + _SECTION % r"\centering\MakeUppercase",
        _PLAIN_FRONT,
        "ieeetr",
    ),
    "sans-headings": (r"\documentclass[twocolumn,abstract=true]{scrartcl}", _PLAIN_FRONT, "abbrv"),
}

_FIGURE = (
    r"\begin{figure}[t]\centering\fbox{\parbox{4cm}{\centering Input layer\\[2cm]Hidden label}}"
    rf"\caption{{{CAPTION}}}\end{{figure}}"
)
_TABLE = (
    r"\begin{table*}[t]\centering\caption{Accuracy of all the systems on each of the three benchmarks, in percent.}"
    r"\begin{tabular}{lrrr}System name & First set & Second set & Third set\\\hline"
    r" Dense baseline & 71.3 & 64.8 & 90.1\\ Pruned experts & 70.9 & 66.2 & 88.4\end{tabular}\end{table*}"
)


def introduction():
    """Its paragraphs, with CITE where a citation stands."""
    return [
        f"Pruning has a long history CITE and many uses CITE today. {paragraph(0)}",
        *(paragraph(seed) for seed in range(1, 8)),
        "We make two contributions:",
        "ITEM We prune half of the experts and lose almost nothing on any of the benchmarks that we tried.",
        "ITEM We release the code.",
        f"{paragraph(8)} This sentence ends the introduction.",
    ]


def typeset(folder, layout, second="Method", first=r"\section{Introduction}", title=TITLE, abstract=ABSTRACT):
    """The path of the PDF. `first` stands before the introduction, and `second` is the heading after it."""
    preamble, front, style = layout
    parts = introduction()
    parts[0] = parts[0].replace("Pruning", r"\Opening{}", 1).replace("CITE", r"\cite{w0}", 1)
    parts[0] = parts[0].replace("CITE", r"\cite{w1,w2,w3,w4,w5}") + rf"\footnote{{{FOOTNOTE}}}"
    parts[2] += _FIGURE
    parts[3] += _TABLE
    parts[9:11] = [rf"\begin{{itemize}}{' '.join(parts[9:11])}\end{{itemize}}".replace("ITEM", r"\item")]
    later = "\n\n".join(paragraph(seed) for seed in range(10, 16))
    body = "\n\n".join(
        [
            r"\providecommand\Opening{Pruning}" + first,
            *parts,
            rf"\section{{{second}}}\subsection{{Setting}}",
            rf"We follow \cite{{w6}} and minimise \begin{{equation}}\sum_i \alpha_i x_i^2\end{{equation}} {later}",
            rf"\section{{Conclusion}}{paragraph(20)} This sentence ends the body.",
            rf"\bibliographystyle{{{style}}}\bibliography{{works}}",
            rf"\appendix\section{{Further proofs}}Only the appendix says this. {paragraph(30)}",
        ]
    )
    for word, value in {
        "TITLE": title,
        "ABSTRACT": abstract,
        **dict(zip(("A1", "A2", "A3"), _TEX_AUTHORS, strict=True)),
    }.items():
        front = front.replace(word, value)
    (folder / "paper.tex").write_text(
        f"{preamble}\n\\begin{{document}}\n{front}\n{body}\n\\end{{document}}\n"
    )
    venues = (
        "article{w%d,journal={Journal of Examples},volume=9",
        "inproceedings{w%d,booktitle={Proceedings of ICML}",
    )
    (folder / "works.bib").write_text(
        "\n".join(
            f"@{venues[n % 2] % n},pages={{1735--1780}},title={{{title}}},author={{{authors}}},year={year}}}"
            for n, (title, authors, year) in enumerate(WORKS)
        )
    )
    latex = ["pdflatex", "-interaction=nonstopmode", "paper"]
    for command in ([*latex, "-draftmode"], ["bibtex", "paper"], [*latex, "-draftmode"], latex):
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]
    return folder / "paper.pdf"
