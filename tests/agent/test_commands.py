import json
import re

import pytest
from scripted import ROUTES, Fail, ScriptedModel, ScriptedServer, call, real_ollama
from support import PROJECT

from greplore.cli import main

SEARCH = call("knowledge_search", query="silence")
INVENTED = 'He says "Bells are wiser than their ringers".'

pytestmark = pytest.mark.usefixtures("books")


@pytest.fixture
def run(capsys, root):
    def run(command, question, *flags):
        status = main([command, question, str(root), "--model", "ollama:x", *map(str, flags)])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize("route", ROUTES)
def test_ask_prints_the_contracts_json_on_every_route(run, good, route):
    with ScriptedServer(INVENTED, SEARCH, good) as server:
        status, out, _ = run("ask", "Silence?", "--model", f"{route}:x", "--json")
    result = json.loads(out)
    expected = {"answer": good, "accepted": True, "abstained": False, "verified": True}
    assert result.items() >= {**expected, "rounds": 2, "tool_calls": 1}.items()
    assert (status, len(server.heard), result["quotes"][0]["status"]) == (0, 3, "normalized")
    assert result["usage"]["input_tokens"] > 0


def test_ask_shows_the_searches_and_the_real_chapter_but_no_draft(run, good):
    with ScriptedServer(INVENTED, SEARCH, f"In chapter 9: {good}"):
        _, out, err = run("ask", "Silence?")
    assert 'knowledge_search "silence"' in err and "Bells" not in out + err
    assert 'silent" [✓1]' in out
    assert "✓1 [spirit/thomas/the_quiet_life.txt:5-6] · CHAPTER I. OF SILENCE" in out


def test_a_model_that_never_mends_exits_1(cli, root):
    with ScriptedServer(INVENTED) as server:
        done = cli("ask", "Silence?", root, "--model", "ollama:x")
    assert (done.returncode, len(server.heard)) == (1, 3)
    assert "[✗1]" in done.stdout and "Not accepted" in done.stdout and "✓" not in done.stdout


def test_a_failing_server_exits_2(run):
    with ScriptedServer(Fail(401)):
        status, out, err = run("ask", "Silence?")
    assert (status, out) == (2, "") and "401" in err


def test_the_trace_holds_every_step_and_is_no_source(run, root, good):
    trace = root / "trace.jsonl"
    with ScriptedServer("Bells are wiser than their ringers.", INVENTED, SEARCH, good):
        run("ask", "Silence?", "--trace", trace)
    steps = [json.loads(line) for line in trace.read_text("utf-8").splitlines()]
    assert [step["type"] for step in steps] == [
        *("question", "model", "check", "model", "check"),
        *("model", "tool_call", "tool_result", "model", "check", "answer"),
    ]
    assert "absent" in steps[4]["feedback"][0] and "trace.jsonl" not in steps[7]["text"]


def test_a_trace_never_overwrites_another_kind_of_file(run, root):
    book = root / "tcm/sun/diet.txt"
    with ScriptedServer():
        assert run("ask", "Silence?", "--trace", book)[0] == 2
    assert "Ginger" in book.read_text()


def test_with_no_question_it_holds_a_conversation(cli, root, good):
    with ScriptedServer(SEARCH, good) as server:
        done = cli("ask", root, "--model", "ollama:x", "--json", stdin="静默?\n\nAgain?\nexit\nNo")
    assert [json.loads(line)["accepted"] for line in done.stdout.splitlines()] == [True, True]
    assert "静默?" in server.heard[-1].text and done.returncode == 0


def test_flags_reach_the_agent(run, good, tmp_path):
    flags = ["--persona", "thomas", "--delivery", "file", "--memory", tmp_path / "memory"]
    with ScriptedServer(call("read_results"), good, "ACCEPT") as server:
        flags += ["--start-with", 2, "--judge", "ollama:j", "--cite-glob", "*.txt", "--find"]
        status, out, _ = run("ask", "silence", *flags)
    assert status == 0 and "devout soul" in out
    assert {"recall", "read_results"} <= set(server.heard[0].tools)
    assert "You are Thomas" in server.heard[0].text and server.heard[-1].model == "j"


def test_a_mention_and_a_false_figure_are_marked_in_place(run, good):
    text = f'You ask of "holy hush". {good} It takes 40 days [spirit/thomas/the_quiet_life.txt:5].'
    with ScriptedServer(SEARCH, text):
        status, out, _ = run("ask", "What is holy hush?", "--max-rounds", 1)
    assert status == 1 and '"holy hush" [unchecked]' in out and "40 days [unverified]" in out


def test_confirming_a_deletion_needs_a_terminal(run):
    with ScriptedServer():
        status, _, error = run("ask", "Forget it all.", "--forget", "confirm")
    assert status == 2 and "needs a terminal" in error


def test_debate_prints_each_statement_under_its_speaker(run, tmp_path):
    flags = ["--persona", "sun", "--persona", "thomas", "--rounds", 2]
    flags += ["--start-with", 1]
    with ScriptedServer("I could not find it.") as server:
        status, out, _ = run("debate", "What heals?", *flags, "--trace", tmp_path / "t.jsonl")
        assert status == 0
        assert re.findall(r"Round (\d): (\w+)", out)[1:3] == [("1", "thomas"), ("2", "sun")]
        server.script(INVENTED)
        status, out, _ = run("debate", "What heals?", *flags, "--json", "--max-rounds", 1)
    assert (status, json.loads(out)["accepted"]) == (1, False)
    assert (tmp_path / "t.jsonl").read_text("utf-8").count('"type": "answer"') == 4


def test_the_examples_in_the_docs_run(root, monkeypatch, good, capsys):
    both = f'{good} And "Ginger warms the stomach" [tcm/sun/diet.txt:1].'

    def step(heard):
        if heard.messages[-1].role == "tool":
            return good
        if "two different files" in heard.messages[-1].content:
            return both
        grams = [call("liang_to_grams", liang=2)] * ("liang_to_grams" in heard.tools)
        return [call("knowledge_search", query="silence ginger"), *grams]

    model = ScriptedModel(step)
    monkeypatch.setattr("greplore.models.ollama.OllamaModel", lambda *_: model)
    monkeypatch.chdir(root.parent)
    names = {}
    page = (PROJECT / "docs/agent.md").read_text("utf-8")
    for example in re.findall(r"(?s)```python\n(.*?)```", page):
        exec(example, names)
    assert (names["broad"].answer, names["broad"].accepted) == (both, True)
    assert any("27.6 g" in heard.text for heard in model.heard)
    assert "CHAPTER I. OF SILENCE" in capsys.readouterr().out


@pytest.mark.parametrize("route", ROUTES)
def test_ask_completes_a_real_tool_call(run, monkeypatch, tmp_path, route):
    model, trace = f"{route}:{real_ollama(monkeypatch)}", tmp_path / "trace.jsonl"
    flags = ["--context-window", 4096, "--max-rounds", 1, "--max-calls", 2, "--trace", trace]
    question = "Find the word ginger in my files."
    status, out, err = run("ask", question, "--model", model, "--json", *flags)
    # The model is too small to answer well, so only the exchange is checked.
    assert status in (0, 1), err
    assert json.loads(out)["tool_calls"] >= 1
    steps = [json.loads(line) for line in trace.read_text("utf-8").splitlines()]
    assert [step["type"] for step in steps[1:5]] == ["model", "tool_call", "tool_result", "model"]
    assert "warms the stomach" in steps[3]["text"]
