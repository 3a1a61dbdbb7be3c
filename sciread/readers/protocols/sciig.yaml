# The criteria are SciIG's. The 1-5 scale and its anchors are ours.
guidelines: |
  Read the whole introduction, then rate it. Take each question by itself, and choose the anchor
  that fits best. The published introduction is on the Reference tab.

  Judging single claims is optional: move up to one to mark it Supported, Partial or Unsupported.
questions:
  - name: support
    unit: claim
    prompt: Does the source support this?
    options: [Unsupported, Partial, Supported]
    optional: true
    anchors:
      Unsupported: The source contradicts it or does not say it.
      Partial: The source backs part of it, or something weaker.
      Supported: The source states or plainly implies all of it.
  - name: faithfulness
    unit: output
    prompt: How faithful is it to the title and abstract?
    options: [1, 2, 3, 4, 5]
    anchors:
      1: Misstates the main point
      2: Several errors of substance
      3: One error of substance
      4: Small slips only
      5: Says nothing beyond the source
  - name: consistency
    unit: output
    prompt: How consistent is it with the published introduction?
    options: [1, 2, 3, 4, 5]
    anchors:
      1: Contradicts its main argument
      2: Conflicts on several points
      3: Conflicts on one point that matters
      4: Differs in emphasis only
      5: Agrees throughout
  - name: content_coverage
    unit: output
    prompt: How well does it cover the problem, gap, approach, contributions and results?
    options: [1, 2, 3, 4, 5]
    anchors:
      1: Covers at most one of the five
      2: Covers two
      3: Covers three, or lacks the results
      4: Covers four with the results, or all thinly
      5: Covers all five, with the main results
  - name: idea_flow
    unit: output
    prompt: How well does each idea lead to the next?
    options: [1, 2, 3, 4, 5]
    anchors:
      1: No line of argument
      2: Frequent jumps
      3: An argument, with gaps or repeats
      4: One or two abrupt turns
      5: Each step follows from the last
  - name: clarity
    unit: output
    prompt: How clear is the writing?
    options: [1, 2, 3, 4, 5]
    anchors:
      1: Hard to understand
      2: Many sentences need rereading
      3: Understandable, but wordy or awkward
      4: Clear, with a few rough spots
      5: Clear and precise throughout
  - name: citation_quality
    unit: output
    prompt: How apt and accurate are its citations?
    options: [1, 2, 3, 4, 5]
    anchors:
      1: Mostly wrong, or none where needed
      2: Many misplaced or misdescribed
      3: About half are apt
      4: One or two are weak
      5: All apt and fairly described
  - name: hallucination_resistance
    unit: output
    prompt: How free is it of invented facts and papers?
    options: [1, 2, 3, 4, 5]
    anchors:
      1: Largely invented
      2: Several inventions
      3: One invention that matters
      4: One trivial invention
      5: Nothing invented
dimensions:
  faithfulness: {question: faithfulness, judge: judge_faithfulness, metrics: [keyphrase_faithfulness, summac]}
  consistency: {question: consistency, judge: judge_consistency, metrics: [keyphrase_consistency]}
  content_coverage:
    {question: content_coverage, judge: judge_coverage, metrics: [coverage_reference, coverage_source]}
  citation_quality:
    {question: citation_quality, judge: judge_citations, metrics: [citation_precision, citation_recall]}
  narrative_quality: {question: idea_flow, judge: judge_narrative, metrics: [perplexity]}
