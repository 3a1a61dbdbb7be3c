"""Renamed options: telling a rename from another change, and carrying former texts into the next protocol."""

from dataclasses import replace

from sciread.records.option_words import apparent_direction
from sciread.records.protocol import Protocol, Question, Support, support_by_name


def renames(before: Question, after: Question) -> dict[str, str]:
    """The new text of each option whose text has changed while its place has not."""
    old, new = before.options, after.options
    changed = {was: now for was, now in zip(old, new, strict=False) if was != now}
    if not (changed and before.is_like(after)) or any(
        was in new or now in old for was, now in changed.items()
    ):
        return {}  # Something has moved.
    if len(old) != len(new) and old[min(len(old), len(new)) - 1] in changed:
        return {}  # An option came or went beside it, so there is no telling which one it was.
    if before.has_numbers and after.has_numbers:  # Another number is another point of the scale.
        return {was: now for was, now in changed.items() if float(was) == float(now)}
    if before.is_support and after.is_support:
        return {was: now for was, now in changed.items() if before.meaning(was) == after.meaning(now)}
    directions = _direction(before) * _direction(after)
    # Where every text is new, only the words can show that the scale was not turned round.
    return {} if directions < 0 or (not directions and len(changed) == len(old)) else changed


def _direction(question: Question) -> int:
    return apparent_direction(question) or int(question.is_support or question.has_numbers)


def with_texts_of(question: Question, earlier: Question, renamed: dict[str, str] | None = None) -> Question:
    """`question`, able to read the texts that its options have or had in an `earlier` form of it."""
    former: dict[str, str] = {}
    for option in earlier.options:
        texts = earlier.texts(option)
        today = (renamed or {}).get(option) or next(filter(None, map(question.option_for, texts)), None)
        if today:
            former |= {text: today for text in texts if text not in question.options}
    return replace(question, former=former | dict(question.former))


def succeed(old: Protocol, new: Protocol) -> Protocol:
    """`new` as the successor of `old`: a renamed option keeps its former texts, and its degree of support."""
    questions = []
    for after in new.questions:
        before = old.question(after.name)
        if before and before.is_like(after):
            after = with_texts_of(after, before, renames(before, after))
            if before.is_support and not after.is_support and not any(q.support for q in new.questions):
                after = _with_support_by_former_names(after)
        questions.append(after)
    return replace(new, questions=tuple(questions))


def _with_support_by_former_names(question: Question) -> Question:
    """A question that was support by its options' names stays so once they are renamed."""
    meanings = [
        next(
            (meaning for meaning in support_by_name(tuple(question.texts(option))) if meaning is not None),
            None,
        )
        for option in question.options
    ]
    if meanings != list(Support):
        return question
    return replace(question, support={o: m.word for o, m in zip(question.options, Support, strict=True)})
