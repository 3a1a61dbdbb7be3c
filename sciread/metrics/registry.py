"""Every metric by name, and the names that stand for several."""

import difflib
from collections.abc import Sequence
from functools import cache

from sciread.errors import SciReadError
from sciread.metrics import (
    bartscore,
    bertscore,
    bleu,
    bleurt,
    cider,
    citations,
    hierarchy,
    judge,
    keyphrases,
    meteor,
    perplexity,
    plugins,
    rouge,
    similarity,
    summac,
    surface,
)
from sciread.metrics.base import Metric

BUILT_IN = {
    metric.name: metric
    for metric in (
        *rouge.METRICS,
        *bleu.METRICS,
        *meteor.METRICS,
        *cider.METRICS,
        *surface.METRICS,
        *bertscore.METRICS,
        *bleurt.METRICS,
        *bartscore.METRICS,
        *similarity.METRICS,
        *keyphrases.METRICS,
        *summac.METRICS,
        *hierarchy.METRICS,
        *citations.METRICS,
        *perplexity.METRICS,
        *judge.METRICS,
    )
}

_BOTH_PAPERS = ("rouge1", "rouge2", "rougeL", "bleu", "meteor", "bertscore")
PRESETS = {
    "default": ("rouge", "bleu", "surface"),
    "rouge": tuple(metric.name for metric in rouge.METRICS if not metric.by_name_only),
    "sciig": (
        *_BOTH_PAPERS,
        *("bleurt", "contextual_relevance", "coverage", "faithfulness", "citations", "narrative", "judge"),
    ),
    "sciig_code": (
        *("rouge1_sciig", "rouge2_sciig", "rougeL_sciig", "bleu_corpus", "meteor_sciig", "bertscore_sciig"),
        *("bleurt_sciig", "contextual_relevance_sciig", "coverage_reference_sciig", "coverage_source_sciig"),
        *("keyphrase_faithfulness_sciig", "keyphrase_consistency_sciig", "perplexity_sciig"),
    ),
    "scizoom": (*_BOTH_PAPERS, "cider", "scibertscore", "bartscore", "embedding_similarity", "hierarchy"),
}
"""Names for sets of metrics, families and other presets."""
FAMILIES = {
    family: tuple(m.name for m in BUILT_IN.values() if m.family == family and not m.by_name_only)
    for family in dict.fromkeys(metric.family for metric in BUILT_IN.values())
}
"""The metrics that each family's name selects."""
_GROUPS = {**FAMILIES, **PRESETS}


def fold_name(name: str) -> str:
    """The name without case or punctuation, and so the same for ROUGE-L, rouge_l and rougeL."""
    return "".join(filter(str.isalnum, name.casefold()))


_BUILT_IN_NAMES = {fold_name(name): name for name in (*BUILT_IN, *_GROUPS)}


def plugin_names() -> list[str]:
    """The metrics of other packages. None can take a built-in name."""
    return [name for name in plugins.names() if fold_name(name) not in _BUILT_IN_NAMES]


@cache
def find(name: str) -> Metric:
    """The built-in or plug-in metric of exactly this name."""
    return BUILT_IN.get(name) or plugins.load(name)


def windowed_name(name: str) -> str:
    """The name of the metric's windowed variant, or "" if it has none."""
    return f"{name}_windowed" if f"{name}_windowed" in BUILT_IN else ""


def is_preset(name: str) -> bool:
    return _BUILT_IN_NAMES.get(fold_name(name)) in PRESETS


def expand(names: Sequence[str]) -> list[str]:
    """The names of the metrics that some names of metrics, families and presets stand for, each once."""
    found = []
    for given in names:
        name = _BUILT_IN_NAMES.get(fold_name(given)) or _plugin_name(given)
        found += expand(_GROUPS[name]) if name in _GROUPS else [name]
    return list(dict.fromkeys(found))


def select(names: Sequence[str]) -> list[Metric]:
    """The metrics of `expand`."""
    return list(map(find, expand(names)))


def _plugin_name(given: str) -> str:
    known = {**_BUILT_IN_NAMES, **{fold_name(name): name for name in plugin_names()}}
    if fold_name(given) in known:
        return known[fold_name(given)]
    close = difflib.get_close_matches(fold_name(given), known, 1)
    hint = f" Did you mean {known[close[0]]}?" if close else ""
    raise SciReadError(f"There is no metric, family or preset {given}.{hint} List them with: sciread metrics")
