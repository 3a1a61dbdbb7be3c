guidelines: |
  Judge each claim against the source on the screen, not against what you know of the field.

  A claim with several facts is Supported only if all of them are. Check every number, name and
  citation. The marked passage is a suggestion: if it does not settle the claim, look further.
  Use "nothing to check" for signposting and common knowledge, and "can't tell" when you lack the
  expertise or the source is garbled.
questions:
  - name: support
    unit: claim
    prompt: Does the source support this?
    options: [Unsupported, Partial, Supported]
    anchors:
      Unsupported: The source contradicts it or does not say it.
      Partial: The source backs part of it, or something weaker.
      Supported: The source states or plainly implies all of it.
