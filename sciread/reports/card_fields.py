"""What a release's card says of each file and of its fields. Fields with one meaning share a line."""

ROW_MEANINGS = {
    "papers": "A paper that systems wrote about",
    "outputs": "A text that a system wrote for a paper",
    "labels": "One annotator's answer to one question about one unit, in one round",
    "scores": "One automatic metric's value for one output",
}

KIND_MEANINGS = {
    "independent": "An annotator's own answer",
    "adjudication": "A person's decision on a unit, which overrules the others' answers",
    "review": "A person's answer to a claim that was flagged or drawn for review",
    "model": "A model's answer. No person gave it, and it counts in no figure about people",
    "practice": "An answer to a practice item, which is in no result",
    "check": "An answer to a check item, which is in no result",
}

FIELD_MEANINGS = {
    "papers": {
        "id": "The paper's id",
        "title authors keywords venue year submitted era": "What is known of it, where that was given",
        "abstract source introduction contributions tldr": "Its parts. source is the full text",
        "reference": "The texts that outputs are compared with",
        "related bibliography": "The related papers that systems were given, and the works that it cites",
        "sections pages doubts": "Where sections and pages start in source, and what its parser was unsure of",
        "points": "Its key points, where they were given",
    },
    "outputs": {
        "id": "The output's id",
        "paper": "The id of its paper",
        "system task": "What wrote it, and what was to be written",
        "output": "Its text",
        "reference": "Its own references, which go before the paper's",
        "verdict": "What people's labels say of its claims' support, taken together",
        "claims": "Its claims, numbered from 1. start and end count code points of the text",
        "listed": "Whether it was given as a list, with an item on each line",
        "copy_of": "The paper's field, if it is the authors' own text",
        "inputs generation": "The fields that its system saw, and how it was made, where that is known",
        "sciread_role sciread_release": (
            "What a report needs beside the rows: practice and check items, samples, key points, automatic flags, "
            "and in the first row the earlier protocols"
        ),
    },
    "labels": {
        "id": "The row's number",
        "output": "The id of the output, or in a pair of the one shown as A",
        "other system_a system_b": "For a pair, the id of the output shown as B, and the two systems",
        "claim claim_text claim_stem claim_is_reference": (
            "For a claim: its number, its words, the words that it completes, and whether it is an entry of a "
            "reference list"
        ),
        "point point_text": "For a key point, its number and words",
        "annotator kind": "The person or model that answered, and the kind of label",
        "question": "Its name in the protocol",
        "value": (
            "An option, several as a JSON list, free text, NA (can't tell) or NC (nothing to check). Null if it was "
            "taken back, or there is only a comment"
        ),
        "note spans evidence": "A comment, the marked words of the output, and the passages that were cited",
        "true_in_paper": "Whether the claim was found true in the paper, though not in what the system was given",
        "round redo": "The round, and why the unit was asked again: disputed or all",
        "superseded": "Whether a later answer has taken its place: one of a later round, or after seeing another's",
        "repeated": "Whether its annotator took it over from their answer to the same sentence in another output",
        "set_aside": "Whether its annotator was left out of the results",
        "scores_seen others_seen": "Whether automatic scores, or another's answer, had been in view",
        "value_before_others scores_seen_before_others": (
            "The answer before another's was seen. Agreement uses it in place of value"
        ),
        "wording shown paper_at_hand related_papers related_abstracts": "The prompt and the source that were shown",
        "guidelines_hash options_hash": "Which version of the guidelines, and of the options, was shown",
        "seconds time revision": "How long it took, when it was given, and how many entries its answer has had",
    },
    "scores": {
        "output": "The id of the output",
        "metric title signature": "The metric, and every setting that changes its value",
        "value note": "Null where the output could not be scored, and a remark",
        "direction low high": "Whether higher or lower is better, and the range",
        "reads share_read inputs_hash": "The fields that it read, how much of them, and a hash of its inputs",
    },
}
