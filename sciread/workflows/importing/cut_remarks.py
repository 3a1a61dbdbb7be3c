"""What an import says of the text that it leaves out of the claims."""

from sciread.platform import shell
from sciread.records.outputs import Output
from sciread.text.display import one_line
from sciread.text.markup.parsing import has_markup, parse_text
from sciread.text.markup.set_aside import answer_text, find_set_aside
from sciread.workflows.importing.run import ImportRun

_MAX_SEARCHED_FOR_MARKUP = 1_000
"""Later outputs are only searched for text between their claims, which is quicker."""
_MAX_EXAMPLE_CHARS = 30


class CutRemarks:
    """Looks at each output that an import adds, just after it was cut."""

    def __init__(self, run: ImportRun) -> None:
        self._run = run
        self._seen_count = 0
        self._has_named_command = False

    def note(self, output: Output) -> None:
        self._note_set_aside(output)
        self._seen_count += 1
        if not self._has_named_command and self._is_worth_a_look(output):
            self._has_named_command = True
            command = shell.command("claims", self._run.store.path)
            self._run.notes.append(
                f"To see the claims as they will be read, and what was left out: {command}"
            )

    def _note_set_aside(self, output: Output) -> None:
        found = find_set_aside(output.text)
        if not found:
            return
        run, text = self._run, output.text
        reasoning = [each for each in found if each.kind == "reasoning"]
        if reasoning and any(map(str.isalnum, answer_text(text))):
            words = one_line(text[reasoning[0].start : reasoning[0].end], _MAX_EXAMPLE_CHARS)
            if any(a < each.end and b > each.start for each in reasoning[:9] for a, b in output.claims):
                heading, advice = "Reasoning is not scored, but lies within claims", ""
            else:
                heading, advice = "Reasoning set aside", "It is neither judged nor scored."
            run.remark("output", heading, f'{output.id} has "{words}"', advice)
        elif reasoning:
            run.remark(
                "output",
                "Warning: nothing but reasoning",
                output.id,
                "There is no answer to judge or score. The model may have run out of tokens.",
            )
        if token := next((each for each in found if each.kind == "token"), None):
            example = f"{output.id} has {text[token.start : token.end]}"
            run.remark("output", "Tokens set aside", example, "They are neither judged nor scored.")

    def _is_worth_a_look(self, output: Output) -> bool:
        """Whether some of an output is in no claim, or is not shown as it is stored."""
        text, position = output.text, 0
        for start, end in (*output.claims, (len(text), len(text))):
            if start > position + 1 and any(map(str.isalpha, text[position:start])):
                return True
            position = end
        return (
            self._seen_count <= _MAX_SEARCHED_FOR_MARKUP
            and not output.listed
            and has_markup(text)
            and not parse_text(text).is_plain
        )
