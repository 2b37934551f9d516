"""Each provider's route, against a loopback server that enforces its rules."""

import json
import multiprocessing
from dataclasses import replace

import pytest
from scripted import Fail, Say, ScriptedServer, call
from strict_servers import SPECS, Refuse, StrictServer

from greplore import Agent
from greplore.models import (
    IncompleteReplyError,
    Message,
    ModelError,
    RefusedError,
    ToolSpec,
    load_model,
)

HELLO = [Message("system", "Be brief."), Message("user", "Hello")]
GREP = ToolSpec("grep", "Search.", {"type": "object", "properties": {"q": {"type": "string"}}})
every_spec = pytest.mark.parametrize("spec", SPECS)


@pytest.fixture
def server():
    with StrictServer() as server:
        yield server


@pytest.fixture
def stones(make_corpus):
    filler = "\n".join(f"Line {n} tells of rain and wind upon the hills." for n in range(60))
    return make_corpus({f"{n}.txt": f"The key lies under stone {n}.\n{filler}" for n in range(5)})


@every_spec
def test_a_tool_call_a_sent_back_answer_an_eviction_and_a_follow_up(server, stones, spec):
    reads = [call("read_file_lines", path=f"{n}.txt") for n in range(5)]
    wrong, right = '"The key is lost" [0.txt:1]', '"The key lies under stone 0" [0.txt:1]'
    server.script(Say("Looking.", (reads[0],)), wrong, reads[1:3], *reads[3:], right)
    agent, events = Agent(stones, load_model(spec, context_window=6_500), start_with=1), []
    answer = agent.ask("Where is the key?", on_event=events.append)
    assert server.broken == []
    assert (answer.accepted, answer.rounds, answer.usage.estimated) == (True, 2, False)
    assert "evicted" in {event.type for event in events}
    assert agent.ask("Say it again.", history=[answer]).accepted
    assert (server.broken, server.connections) == ([], 1)


@every_spec
def test_the_server_refuses_an_invented_turn(server, spec):
    invented = Message("assistant", "", (made_up := call("grep", q="a"),))
    result = Message("tool", "none", tool_call_id=made_up.id)
    with pytest.raises(ModelError, match="HTTP 400"):
        load_model(spec).chat([*HELLO, invented, result], tools=[GREP])


@pytest.mark.parametrize("spec", [spec for spec in SPECS if "claude" in spec])
def test_claudes_thinking_is_dropped_only_after_the_edit(server, spec):
    server.script(call("grep", q="a"), call("grep", q="b"), "Done.")
    model, messages = load_model(spec), list(HELLO)
    for _ in range(2):
        reply = model.chat(messages, tools=[GREP])
        messages += [reply.message, Message("tool", "found", tool_call_id=reply.tool_calls[0].id)]
    messages[3] = replace(messages[3], content="Removed.")
    model.chat(messages, tools=[GREP])
    sent = json.dumps(server.heard[-1].body)
    assert [signature in sent for signature in server.thoughts] == [True, False, False]
    assert "cache_control" in sent


@pytest.mark.parametrize("spec", [spec for spec in SPECS if not spec.startswith("anthropic")])
def test_a_streamed_turn_goes_back_with_its_reasoning(server, spec):
    server.script(Say("Looking.", (call("grep", q="黄耆"),)), "Done.")
    model, pieces = load_model(spec), []
    reply = model.chat(HELLO, tools=[GREP], on_text=pieces.append)
    assert ("".join(pieces), reply.tool_calls[0].parse()) == ("Looking.", {"q": "黄耆"})
    result = Message("tool", "found", tool_call_id=reply.tool_calls[0].id)
    assert model.chat([*HELLO, reply.message, result], tools=[GREP]).text == "Done."


@pytest.mark.parametrize("spec", SPECS[:-1])
def test_a_refusal_is_called_one(server, spec):
    server.script(Refuse())
    with pytest.raises(RefusedError, match="refused"):
        load_model(spec).chat(HELLO)


@every_spec
def test_the_cap_on_a_reply_can_be_raised_and_a_cut_reply_says_how(server, spec):
    server.script(Say("Half a", cut=True))
    with pytest.raises(IncompleteReplyError, match="--max-reply-tokens"):
        load_model(spec, context_window=100_000, max_reply_tokens=54_321).chat(HELLO)
    assert "54321" in json.dumps(server.heard[0].body)


@every_spec
def test_an_error_shows_the_providers_own_words_and_no_key(server, spec):
    server.script(Fail(400, "Tool names are too odd for test-key-of-GEMINI"))
    with pytest.raises(ModelError, match=r"HTTP 400: Tool names are too odd for \[key\]\.$"):
        load_model(spec).chat(HELLO)
    server.script(Fail(503, "Overloaded"))
    with pytest.raises(ModelError, match="HTTP 503: Overloaded"):
        load_model(spec, retries=0).chat(HELLO)
    assert len(server.heard) == 2


@pytest.mark.parametrize(
    ("url", "protocol"),
    [
        ("", "openai-responses"),
        ("https://api.openai.com/v1/", "openai-responses"),
        ("http://127.0.0.1:8000/v1", "openai"),
    ],
)
def test_only_openais_own_servers_get_the_responses_api(monkeypatch, url, protocol):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    assert load_model("openai:gpt-6").protocol == protocol


def test_a_server_that_refuses_prompt_caching_is_asked_without(server):
    server.script(Fail(400, "cache_control: Extra inputs are not permitted"), "Yes.")
    assert load_model("anthropic:open-model").chat(HELLO).text == "Yes."
    assert "cache_control" not in json.dumps(server.heard[-1].body)


def test_anthropics_token_is_sent_as_a_bearer_and_not_as_a_key():
    with ScriptedServer() as server, pytest.MonkeyPatch.context() as patch:
        patch.delenv("ANTHROPIC_API_KEY")
        patch.setenv("ANTHROPIC_AUTH_TOKEN", "a-token")
        load_model("anthropic:m").chat(HELLO)
    headers = server.heard[0].headers
    assert (headers["authorization"], headers.get("x-api-key")) == ("Bearer a-token", None)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_makes_its_own_connection(server):
    model = load_model("ollama:m")
    model.chat(HELLO)
    child = multiprocessing.get_context("fork").Process(target=model.chat, args=(HELLO,))
    child.start()
    child.join(20)
    child.kill()
    assert (child.exitcode, server.connections) == (0, 2)
