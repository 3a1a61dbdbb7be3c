"""Ctrl-C at the worst moments: it is never lost, prints no traceback and drops no reply."""

import dis
import gc
import sys
import threading

import pytest

from sciread.conversation import ChatRequest, ChatSettings
from sciread.records.outputs import Output
from sciread.workflows.chat import open_chat
from sciread.workflows.pipeline.generate import add_output
from sciread.workflows.study import connect
from tests.support.marked_papers import outputs_in, paper, papers_in, study_of


class Interrupter:
    """A trace function that raises where Python delivers a signal, on entering a function, once a call site."""

    def __init__(self):
        self.sites = set()

    def __call__(self, frame, event, argument):
        site = frame.f_code, frame.f_back.f_code, frame.f_back.f_lasti
        if site not in self.sites and dis.opname[frame.f_code.co_code[frame.f_lasti]] == "RESUME":
            self.sites.add(site)
            raise KeyboardInterrupt


@pytest.fixture
def no_collections():
    """Python itself discards an interrupt that lands in the finalizer of another test's garbage."""
    gc.collect()
    gc.disable()
    yield
    gc.enable()


def test_an_interrupt_anywhere_in_saving_a_first_output_is_raised_and_quiet(
    tmp_path, monkeypatch, no_collections
):
    def save(study, trace):
        key = papers_in(study)[0].key
        output = Output(id="o", paper=key, system="s", task="introduction", text="Text.", claims=())
        with connect(study) as store:
            before = sys.gettrace()
            sys.settrace(trace)
            try:
                add_output(store, output)
            finally:
                sys.settrace(before)

    study, interrupter, ignored = study_of(tmp_path, paper(0)), Interrupter(), []
    empty = study.read_bytes()
    save(study, None)  # Loads what is imported on first use.
    monkeypatch.setattr(sys, "unraisablehook", ignored.append)
    raised = 0
    while True:
        study.write_bytes(empty)
        try:
            save(study, interrupter)
            break
        except KeyboardInterrupt:
            raised += 1
    assert raised == len(interrupter.sites) > 50
    assert not ignored and len(outputs_in(study)) == 1


def test_a_transaction_that_an_interrupt_left_open_keeps_no_reply_from_the_cache(
    mock_chat, tmp_path, monkeypatch
):
    monkeypatch.setattr("sciread.store.connection.BUSY_TIMEOUT", 5)
    arrived, locked = threading.Event(), threading.Event()
    mock_chat.answer = lambda body: arrived.set() or (locked.wait(60) and "Paid for.")
    study, settings = study_of(tmp_path), ChatSettings(mock_chat.url, ("mock",))
    with connect(study) as store, open_chat(store, settings, print) as chat:
        threading.Thread(target=chat, args=(ChatRequest("Hello?"),)).start()
        assert arrived.wait(60)
        cut_short = store.write()
        cut_short.__enter__()
        locked.set()
    with connect(study) as store, open_chat(store, settings, print) as chat:
        assert chat(ChatRequest("Hello?")).text == "Paid for." and len(mock_chat.requests) == 1
