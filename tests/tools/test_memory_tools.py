import json
import re
from datetime import datetime

import pytest
from mcp_support import follow

from greplore import Memory, Toolbox


@pytest.fixture
def box(tmp_path):
    return Toolbox(memory=Memory(tmp_path / "notes"))


def test_a_new_fact_takes_the_place_of_the_old(box):
    tools = box.functions()
    old = tools["remember"]("The port is 8080.").split()[-1]
    tools["remember"]("The port is 9090.", supersedes=old, author="ops", tags="infra")
    text = tools["recall"]("port")
    assert "9090" in text and "8080" not in text and "by ops" in text and "tags infra" in text
    assert "No matches" in tools["recall"]("port", author="someone")
    assert "floor" not in tools["recall"]("zebra")


def test_wrong_calls_are_errors_that_say_what_to_do(box):
    assert "one of: manual, procedure" in box.call("remember", {"text": "x", "kind": "fact"}).text
    assert box.call("forget", {"id": "../nothing"}).is_error
    assert box.call("grep_memory", {"pattern": "("}).is_error
    assert "No events. Try" in box.call("timeline").text


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("recall", {"query": "walk"}), ("grep_memory", {"pattern": "walk"}), ("timeline", {})],
)
def test_cut_replies_continue_to_every_turn(box, name, arguments):
    turns = [{"role": "user", "content": f"I took walk n{n:03} yesterday."} for n in range(250)]
    box.memory.add_conversation("chat", turns, at=datetime(2024, 3, 5))
    replies = [reply.text for reply in follow(box, name, **arguments)]
    assert len(replies) > 1 and "2024-03-04" in replies[0]
    lines = [line for line in "\n".join(replies).split("\n") if "(recorded)" not in line]
    assert sorted(re.findall(r"walk n(\d+)", " ".join(lines))) == [f"{n:03}" for n in range(250)]


def test_a_long_memory_can_be_read_in_full(box):
    text = "quince " + "味甘 long note. " * 3000 + "end"
    box.memory.add(text)
    found = box.call("recall", {"query": "quince"}).text
    arguments = json.loads(re.search(r"all of it: recall\((\{.*?\})\)", found)[1])
    assert "".join(r.text.split("\n")[1] for r in follow(box, "recall", **arguments)) == text
