"""Random texts made of the marks of every notation, well formed or not."""

from hypothesis import strategies as st

PIECES = [
    *"aA1 .:\n*_`$\\{}[]()<>|#-%&~^\r\t\x00\x1b•¹。é\u2028",
    *("**", "~~", "$$", "```", "\n\n", "\n- ", "\n  - ", "\n1. ", "\n2. ", "\n> ", "\n# ", "\n---\n", "\n```py\n"),
    *("moss ", "We prune. ", "It works:", "Results", "(1) ", "(2) ", "[1] ", "[^1]", ".4 ", "Lee, A. (2020). "),
    *("](http://x.org)", "![", "<http://x.org>", "&amp;", "&#27;", "\n| a | b |\n|-|-|\n", "| c | d |\n"),
    *("<p>", "</p>", "<br>", "<b>", "</b>", "<li>", "<tr>", "<td>", "<sup>", "</sup>", "<!--", "-->"),
    *("<think>", "</think>", "<n>", "</s>", "<|im_end|>", "Sure! ", "Let me know if you want more.", "References\n"),
    *(r"\(", r"\)", r"\[", r"\]", "\\\\", r"\textbf{", r"\cite{", r"\item ", r"\item[", r"\section{", r"\frac",
    r"\alpha"),
    *(r"\begin{itemize}", r"\end{itemize}", r"\begin{tabular}", r"\end{tabular}", r"\label{x}", r"\bibitem{k}"),
    *(r"\begin{equation}", r"\end{equation}", r"\caption{", r"\footnote{", r"\href{u}{", r"{\bf ", "``", "''"),
]  # fmt: skip
marked_up_texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
