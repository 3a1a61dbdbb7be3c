guidelines: |
  For each key point of the paper, judge whether a reader of the output alone would learn it.
  Other words will do, and so will several sentences together. Whether the rest of the output is
  true does not matter here.

  The marked passage is a suggestion: if it does not settle the point, read on. Use "nothing to
  check" for a point that says nothing about the paper, such as signposting.
questions:
  - name: covered
    unit: point
    prompt: Does the output say this?
    options: [Missing, Partly, Covered]
    anchors:
      Missing: It does not say it, or says otherwise.
      Partly: It says some of it, or says it without the detail that matters.
      Covered: It says all that matters in it.
