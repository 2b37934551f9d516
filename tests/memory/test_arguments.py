"""Whatever a caller passes, it gets a result or one of greplore's own errors."""

import inspect
from contextlib import suppress

import pytest

from greplore import Memory
from greplore.errors import GreploreError, InputError

WRONG = [None, 5, -1.5, b"x", "", "a\0b", [None], [[1]], {"a": object()}, object()]
METHODS = [name for name, _ in inspect.getmembers(Memory, inspect.isfunction) if name[0] != "_"]


def raw_errors(function, usual, names):
    found = []
    for name in names:
        for wrong in WRONG:
            try:
                with suppress(GreploreError):
                    function(**usual() | {name: wrong})
            except Exception as error:
                found.append(f"{name}={wrong!r}: {error!r}")
    return found


@pytest.mark.parametrize("method", METHODS)
def test_a_wrong_argument_of_a_method_is_a_clear_error(memory, tmp_path, monkeypatch, method):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    transcript = tmp_path / "t.jsonl"
    transcript.write_text('{"role": "user", "content": "The pool is full."}\n')
    values = dict.fromkeys(("text", "query", "pattern", "conversation_id"), "pool")
    values |= {"path": transcript, "transcript": transcript, "model": "no such:model"}
    values |= {"messages": [{"role": "user", "content": "Hello."}]}
    values |= {"memory_id": memory.add("The pool holds 10.")}
    names = inspect.signature(getattr(memory, method)).parameters

    def usual():
        return {name: values[name] for name in names if name in values}

    assert raw_errors(getattr(memory, method), usual, names) == []


def test_a_wrong_argument_of_a_memory_is_a_clear_error(tmp_path, monkeypatch):
    def use(**options):
        Memory(**options).recall("pool")

    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    names = ["folder", "kinds", "scope", "author", "progress", "events", "cache"]
    Memory(tmp_path / "m").add("The pool holds 10.")
    assert raw_errors(use, lambda: {"folder": tmp_path / "m", "cache": False}, names) == []


def test_the_text_false_does_not_pin_a_note(memory):
    with pytest.raises(InputError, match="True or False"):
        memory.add("A fact.", pinned="false")
