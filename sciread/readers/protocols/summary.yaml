guidelines: |
  Judge each claim against the source on the screen, not against what you know of the field.

  A claim with several facts is Supported only if all of them are. Check every number, name and
  citation. The marked passage is a suggestion: if it does not settle the claim, look further.
  Use "nothing to check" for signposting and common knowledge, and "can't tell" when you lack the
  expertise or the source is garbled.

  Then rate the whole text. Take each question by itself, and choose the anchor that fits best.
questions:
  - name: support
    unit: claim
    prompt: Does the source support this?
    options: [Unsupported, Partial, Supported]
    anchors:
      Unsupported: The source contradicts it or does not say it.
      Partial: The source backs part of it, or something weaker.
      Supported: The source states or plainly implies all of it.
  - name: faithfulness
    unit: output
    prompt: How faithful is it to the source?
    options: [1, 2, 3, 4, 5]
    anchors:
      1: Misstates the main point
      2: Several errors of substance
      3: One error of substance
      4: Small slips only
      5: Says nothing beyond the source
  - name: coverage
    unit: output
    prompt: How well does it cover what matters most in the paper?
    options: [1, 2, 3, 4, 5]
    anchors:
      1: Misses the main point
      2: Touches the main point only
      3: Has the main point, but no results or clear gaps
      4: Misses one lesser point or result
      5: Has the results and all that its length allows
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
dimensions:
  faithfulness: {question: faithfulness, judge: judge_faithfulness, metrics: [keyphrase_faithfulness, summac]}
  content_coverage: {question: coverage, judge: judge_coverage, metrics: [coverage_reference, coverage_source]}
  narrative_quality: {question: clarity, judge: judge_narrative, metrics: [perplexity]}
