"""From real PDFs to a report, with each step that asks the chat model killed once."""

import csv
import json
import signal
import subprocess
import sys
import threading
from collections import Counter

import httpx
import pytest

from sciread.generation.withholding import share_within
from tests.support.chat_servers import Http
from tests.support.marked_papers import outputs_in, paper, papers_in, study_of

STATES_A_LIST, STATES_NONE = "2021.eacl-main.310", "2020.acl-main.207"


class Relay:
    """Stands before a server, counts the requests that it finished, and can stop a command in mid-run."""

    def __init__(self, mock_chat, forward):
        self.options = ("--endpoint", mock_chat.url, "--model", "smollm2", "--concurrency", "1")
        self.finished, self.allowed = Counter(), None
        self.reached, self.stopped = threading.Event(), threading.Event()
        self.forward, mock_chat.answer = forward, self.answer

    def answer(self, body):
        if self.allowed == 0:
            self.reached.set()
            self.stopped.wait(120)
            return Http(0)
        answer = self.forward(body)
        if getattr(answer, "status", 200) == 200:
            self.finished[json.dumps(body)] += 1
            self.allowed = self.allowed and self.allowed - 1
        return answer

    def stop_after_one_reply(self, *arguments, how=signal.SIGKILL):
        self.allowed, self.reached, self.stopped = 1, threading.Event(), threading.Event()
        command = [sys.executable, "-m", "sciread", *map(str, arguments), *self.options]
        with subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Ignored in a background job.
        ) as run:
            while not self.reached.wait(0.1):
                assert run.poll() is None, run.stdout.read()
            run.send_signal(how)
            self.stopped.set()
            said = run.communicate(timeout=120)[0]
        self.allowed = None
        return run.returncode, said


def test_ctrl_c_stops_quietly_and_the_next_run_goes_on(cli, mock_chat, tmp_path):
    study, relay = study_of(tmp_path, *map(paper, range(3))), Relay(mock_chat, lambda body: "Text.")
    code, said = relay.stop_after_one_reply("generate", study, how=signal.SIGINT)
    assert code == 130 and "Traceback" not in said and "same command" in said, said
    cli("generate", study, *relay.options)
    assert len(outputs_in(study)) == 3 and list(relay.finished.values()) == [1, 1, 1]


def terse(value):
    """A request whose schema allows only short texts. So small a model may otherwise ramble up to its cap."""
    if not isinstance(value, dict):
        return value
    limits = {"maxLength": 30, "maxItems": 2}
    return {key: limits.get(key) or terse(inner) for key, inner in value.items()}


@pytest.mark.full
def test_from_pdfs_to_a_report(cli, shared, llama_server, mock_chat, tmp_path):
    def forward(body):
        url = f"{llama_server.url}/chat/completions"
        response = httpx.post(url, json=terse(body), timeout=900, trust_env=False)
        return Http(response.status_code, response.json())

    def killed_then_finished(*arguments):
        assert relay.stop_after_one_reply(*arguments)[0] == -signal.SIGKILL
        cli(*arguments, *relay.options)
        before = relay.finished.total()
        cli(*arguments, *relay.options)
        assert relay.finished.total() == before and set(relay.finished.values()) == {1}

    study, relay = tmp_path / "study.db", Relay(mock_chat, forward)
    cli(
        "import",
        "papers",
        study,
        *(shared / f"data/pdfs/{name}.pdf" for name in (STATES_A_LIST, STATES_NONE)),
    )
    cli("resolve", study, "--offline")

    killed_then_finished("contributions", study)
    listed, unlisted = papers_in(study)
    assert listed.extra["contrib_source"] in ("rule_validated", "llm_generated") and listed.contributions
    assert unlisted.extra["contrib_source"] == "llm_generated" and unlisted.contributions

    short = ("--max-tokens", "24")
    killed_then_finished("generate", study, "--strategy", "short,medium", "--inputs", "abstract", *short)
    # The server's own complaint, not --context, sets this cut.
    killed_then_finished("generate", study, "--task", "tldr", *short)
    made = outputs_in(study)
    assert Counter(output.task for output in made) == {"introduction": 4, "tldr": 2}
    for output in made:
        own = listed if output.paper == listed.key else unlisted
        if output.task == "introduction":
            assert share_within(own.introduction, output.generation["prompt"]) < 0.2
        else:
            assert 0 < output.generation["truncation"]["share_kept"] < 0.2
            assert 0.8 < output.generation["prompt_tokens"] / llama_server.context < 1

    cli("score", study)
    killed_then_finished("score", study, "--metrics", "judge_narrative", "--where", "task=tldr")
    cli("flag", study)
    killed_then_finished("flag", study, "--using", "checks,judge", "--where", "task=tldr", "--context", "600")
    flags = [json.loads(line) for line in cli("export", "flags", study).stdout.splitlines()]
    assert len(flags) == sum(len(output.claims) for output in made)

    # Made-up answers: they only have to reach the report.
    with (tmp_path / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("output", "claim", "annotator", "question", "value")]
            + [
                (output.id, 1, annotator, "support", "Supported" if number % step else "Partial")
                for annotator, step in (("a", 2), ("b", 3))
                for number, output in enumerate(made)
            ]
        )
    cli("import", "labels", study, tmp_path / "labels.csv")
    report = json.loads(cli("report", study, "--format", "json", "--resamples", "100").stdout)
    agreement = {row["value"] for row in report["agreement"] if row["statistic"] == "observed_agreement"}
    assert agreement == {0.5}
    means = {(row["system"], row["measure"]) for row in report["systems"] if row["value"] is not None}
    assert {("smollm2/short/abstract", "rouge1"), ("smollm2", "judge_narrative")} <= means
    grouped = json.loads(
        cli("report", study, "--format", "json", "--by", "strategy", "--resamples", "100").stdout
    )
    assert {"short", "medium", "zero-shot"} <= {row["group"] for row in grouped["labels"]}
