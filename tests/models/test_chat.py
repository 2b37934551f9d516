import asyncio
import json
import threading
import time
import traceback

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import ROUTES, Fail, Raw, Say, ScriptedModel, ScriptedServer, call

from greplore.errors import InputError
from greplore.models import (
    CancelledError,
    DeadlineError,
    IncompleteReplyError,
    Message,
    ModelError,
    PromptTooLongError,
    ToolCall,
    ToolSpec,
    UnavailableError,
    estimate_tokens,
    load_model,
    notices,
)
from greplore.models.adapter import arguments_to_echo

HELLO = [Message("system", "Be brief."), Message("user", "你好")]
GREP = ToolSpec("grep", "Search.", {"type": "object", "properties": {"pattern": {}}})
every_route = pytest.mark.parametrize("route", ROUTES)


@pytest.fixture
def server():
    with ScriptedServer() as server:
        yield server


def wait_for(condition):
    end = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.01)


@every_route
def test_a_reply_comes_with_its_usage_and_is_not_streamed_unasked(server, route):
    server.script(Say("<think>Hm.</think>\n世界", prompt_tokens=21))
    reply = load_model(f"{route}:m:7b").chat(HELLO)
    assert (reply.text, reply.model, reply.usage.input_tokens) == ("世界", f"{route}:m:7b", 21)
    [heard] = server.heard
    assert (heard.messages, heard.model) == (HELLO, "m:7b")
    assert not heard.body.get("stream")


@every_route
@pytest.mark.parametrize("stream", [False, True])
def test_tool_calls_and_their_results_make_the_round_trip(server, route, stream):
    text = "I will look\u2028for both of them."
    server.script(Say(text, (call("grep", pattern="黄耆"), call("grep", '{"pattern": '))), "Done.")
    model, pieces = load_model(f"{route}:m"), []
    reply = model.chat(HELLO, tools=[GREP], on_text=pieces.append if stream else None)
    good, broken = reply.tool_calls
    assert (reply.text, good.parse()) == (text, {"pattern": "黄耆"})
    assert "".join(pieces) == (text if stream else "")
    assert not reply.usage.estimated
    with pytest.raises(InputError, match="not valid JSON"):
        broken.parse()
    results = [Message("tool", f"result {c.id}", tool_call_id=c.id) for c in reply.tool_calls]
    assert model.chat([*HELLO, reply.message, *results], tools=[GREP]).text == "Done."
    *_, asked, first, second = server.heard[1].messages
    assert [c.parse() for c in asked.tool_calls] == [{"pattern": "黄耆"}, {}]
    assert [first, second] == results
    assert server.heard[1].tools == ["grep"]


@every_route
def test_a_429_and_a_500_are_retried_a_bounded_number_of_times(server, route):
    server.script(Fail(429), "Yes.", Fail(500, "out of memory"))
    model = load_model(f"{route}:m", retries=1)
    assert model.chat(HELLO).text == "Yes."
    with pytest.raises(ModelError, match="HTTP 500: out of memory"):
        model.chat(HELLO)
    assert len(server.heard) == 4


def test_retry_after_is_honoured_unless_it_is_long(server):
    server.script(
        Fail(429, headers={"Retry-After": "1"}), "Yes.", Fail(429, headers={"Retry-After": "9999"})
    )
    model, start = load_model("ollama:m"), time.monotonic()
    model.chat(HELLO)
    assert time.monotonic() - start >= 1
    with pytest.raises(ModelError, match="429"):
        model.chat(HELLO)
    assert len(server.heard) == 3


@every_route
def test_a_time_out_a_deadline_and_a_cancel_each_close_the_connection(server, route):
    model = load_model(f"{route}:m", fallback=ScriptedModel("never asked"))
    model.chat(HELLO)
    server.script(Say("late", delay=60))
    with pytest.raises(ModelError, match="timed out"):
        load_model(f"{route}:m", timeout=0.7, retries=0).chat(HELLO)
    with pytest.raises(DeadlineError):
        model.chat(HELLO, deadline=time.monotonic() + 0.7)
    cancel = threading.Event()
    server.script(lambda heard: cancel.set() or Say("late", delay=60))
    with pytest.raises(CancelledError):
        model.chat(HELLO, cancel=cancel)
    wait_for(lambda: server.hang_ups == len(server.heard) - 1 > 0)


@every_route
@pytest.mark.parametrize("step", [Say("Half a", cut=True), Say(" "), Say("<think>and on")])
def test_a_cut_or_empty_reply_is_an_error(server, route, step):
    server.script(step)
    with pytest.raises(IncompleteReplyError) as caught:
        load_model(f"{route}:m").chat(HELLO)
    assert caught.value.usage.input_tokens > 0


@pytest.mark.parametrize("on_text", [None, print])
def test_null_content_from_an_anthropic_route_is_an_empty_reply(server, on_text):
    usage = {"input_tokens": 9, "output_tokens": 1}
    body = {"id": "1", "type": "message", "role": "assistant", "model": "m", "content": None}
    server.script(*[Raw(json.dumps({**body, "stop_reason": "end_turn", "usage": usage}))] * 2)
    with pytest.raises(IncompleteReplyError, match="was empty"):
        load_model("anthropic:m").chat(HELLO, on_text=on_text)


@every_route
def test_a_long_prompt_is_refused_and_a_low_count_is_a_cut(server, route):
    prompt = [Message("user", "the dark night of the soul " * 1000)]
    with pytest.raises(PromptTooLongError, match="context window of 4,096"):
        load_model(f"{route}:m", context_window=4096).chat(prompt)
    assert not server.heard
    for count in (500, 4095):
        server.script(Say("Fine.", prompt_tokens=count))
        with pytest.raises(PromptTooLongError, match="cut the prompt"):
            load_model(f"{route}:m").chat(prompt)
    server.script(Say("Fine.", prompt_tokens=0))
    assert load_model(f"{route}:m").chat(prompt).usage.estimated


@every_route
def test_a_key_is_in_no_message_or_traceback(server, route):
    keys = f"{server.env['OPENAI_API_KEY']} {server.env['ANTHROPIC_API_KEY']}"
    server.script(Fail(401, f"Incorrect key: {keys}"))
    with pytest.raises(UnavailableError, match="Check the API key") as caught:
        load_model(f"{route}:m").chat(HELLO)
    assert "sk-test" not in "".join(traceback.format_exception(caught.value))
    assert len(server.heard) == 1


@every_route
@pytest.mark.parametrize("body", ["<html>Log in</html>", "[]", "{}", '{"error": "boom"}', ""])
def test_a_body_of_another_protocol_is_a_model_error(server, route, body):
    server.script(Raw(body))
    with pytest.raises(ModelError):
        load_model(f"{route}:m", retries=0).chat(HELLO)


@every_route
def test_a_local_server_needs_no_key_and_is_never_reached_through_a_proxy(
    server, route, monkeypatch
):
    with ScriptedServer() as proxy, monkeypatch.context() as patch:
        for name, value in {**server.env, "http_proxy": proxy.url, "no_proxy": ""}.items():
            patch.setenv(name, "" if name.endswith("KEY") else value)
        assert load_model(f"{route}:m").chat(HELLO).text == "OK"


def test_plain_json_is_accepted_when_a_stream_was_asked_for(server):
    server.script(Raw(json.dumps({"choices": [{"message": {"content": "Hi."}}]}, indent=2)))
    pieces = []
    assert load_model("openai:m").chat(HELLO, on_text=pieces.append).text == "Hi."
    assert pieces == ["Hi."]


def test_a_stream_that_breaks_off_is_not_an_answer(server):
    server.script(Raw('data: {"choices": [{"delta": {"content": "Ha"}}]}\n\n', "text/event-stream"))
    with pytest.raises(IncompleteReplyError):
        load_model("openai:m").chat(HELLO, on_text=print)


def test_a_field_that_a_server_refuses_is_replaced_or_left_out(server):
    server.script(
        Fail(400, "'max_tokens' is not supported. Use 'max_completion_tokens'."),
        Fail(400, "'temperature' does not support 0."),
        "Yes.",
    )
    assert load_model("openai:m").chat(HELLO, max_tokens=99).text == "Yes."
    body = server.heard[-1].body
    assert body["max_completion_tokens"] == 99
    assert not {"max_tokens", "temperature"} & set(body)


def test_ollama_is_told_its_window_and_not_to_cut(server):
    server.description = {"model_info": {"general.architecture": "x", "x.context_length": 8192}}
    load_model("ollama:m").chat(HELLO)
    body = server.heard[0].body
    assert (body["options"]["num_ctx"], body["truncate"], body["shift"]) == (8192, False, False)


def test_a_cloud_model_is_known_by_its_name_or_its_remote_host(server):
    assert notices(load_model("ollama:m")) == []
    [notice] = notices(load_model("ollama:m", fallback="ollama:big:120b-cloud"))
    assert "big:120b-cloud is a cloud model" in notice
    server.description = {"remote_host": "https://example.com"}
    assert notices(load_model("ollama:alias"))


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("OLLAMA_HOST", "127.0.0.1:{}"),
        ("OLLAMA_HOST", ":{}"),
        ("OLLAMA_HOST", "0.0.0.0:{}"),
        ("OLLAMA_URL", "http://127.0.0.1:{}/"),
        ("OLLAMA_URL", "http://127.0.0.1:{}/api/generate"),
    ],
)
def test_ollama_is_found_from_either_variable(server, name, form):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("OLLAMA_HOST")
        patch.setenv(name, form.format(server.url.rpartition(":")[2]))
        patch.setenv("GREPLORE_MODEL", "ollama:m")
        assert load_model().chat(HELLO).text == "OK"


def test_a_server_that_is_down_is_named_with_the_next_step():
    with ScriptedServer():
        model = load_model("ollama:m", retries=0)
    with pytest.raises(UnavailableError, match="ollama serve"):
        model.chat(HELLO)


@pytest.mark.parametrize("step", [Fail(400), Say("Half", cut=True), Say("")])
def test_a_chain_moves_on_after_an_error_or_a_cut_or_empty_reply(server, step):
    server.script(step)
    second = ScriptedModel("Second.", name="second", context_window=2048)
    chain = load_model("ollama:first", fallback=second)
    reply = chain.chat(HELLO)
    assert (reply.text, reply.model, chain.context_window) == ("Second.", "second", 2048)


def test_a_chain_that_fails_gives_every_reason():
    chain = load_model(ScriptedModel(Fail(500, "one")), fallback=[ScriptedModel(Fail(500, "two"))])
    with pytest.raises(ModelError, match=r"one.*two"):
        chain.chat(HELLO)


def test_chat_works_inside_a_running_event_loop(server):
    async def notebook():
        return load_model("ollama:m").chat(HELLO).text

    assert asyncio.run(notebook()) == "OK"


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        (None, {}, "ollama pull"),
        ("qwen3", {}, "ollama:NAME"),
        ("olama:qwen3", {}, 'Did you mean "ollama:qwen3"'),
        ("openai:m", {}, "OPENAI_API_KEY"),
        ("anthropic:m", {}, "ANTHROPIC_API_KEY"),
        ("gemini:m", {}, "GEMINI_API_KEY"),
        ("openrouter:m", {}, "OPENROUTER_API_KEY"),
        ("ollama:m", {"max_reply_tokens": 1}, "A reply must"),
        ("ollama:m", {"timeout": float("nan")}, "time-out"),
        ("ollama:m", {"context_window": 0}, "context window"),
        (object(), {}, "an object with"),
    ],
)
def test_a_model_that_cannot_be_used_says_what_to_do(spec, options, message, monkeypatch):
    for provider in ("OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE", "GOOGLE_GEMINI", "OPENROUTER"):
        for name in ("API_KEY", "BASE_URL", "AUTH_TOKEN"):
            monkeypatch.delenv(f"{provider}_{name}", raising=False)
    with pytest.raises(InputError, match=message):
        load_model(spec, **options)


def test_chinese_counts_as_a_token_or_more_for_each_character():
    assert 100 <= estimate_tokens("黄" * 100) <= 150
    assert 100 <= estimate_tokens("the " * 100) <= 130


@given(st.text())
def test_any_arguments_parse_to_an_object_or_an_input_error(text):
    try:
        assert isinstance(ToolCall("1", "grep", text).parse(), dict)
    except InputError as error:
        assert "JSON" in str(error)


def test_half_a_character_in_a_calls_arguments_is_not_sent_back():
    assert arguments_to_echo(ToolCall("1", "grep", r'{"query": "\ud800"}')) == {}
