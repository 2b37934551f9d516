import json
from contextlib import ExitStack, suppress

import httpx2
import openai
import pytest
from scripted import Fail, Say, ScriptedModel, ScriptedServer, call, real_ollama
from serving import GARDEN, INVENTED, TRUE, TRUE_ZH, events_of, eventually, honest, refusal
from support import write_files

QUESTION = {"question": "When do I prune?", "persona": "ada"}
DEBATE = {"question": "What matters most?", "personas": ["ada", "sun"]}
CHAT = {"model": "ada", "messages": [{"role": "user", "content": "When do I prune?"}]}
MENDS = (INVENTED, call("knowledge_search", query="prune roses"), TRUE)


def openai_client(client, key="unused"):
    return openai.OpenAI(base_url=f"{client.url}/v1", api_key=key, max_retries=0)


def test_ask_streams_progress_and_never_a_draft(serve):
    with serve(model=ScriptedModel(*MENDS)).stream("POST", "/api/ask", json=QUESTION) as response:
        *progress, answer = events_of(response)
    kinds = ["question", "check", "tool_call", "tool_result", "check"]
    assert [event["type"] for event in progress] == kinds
    assert progress[3]["citations"][0]["path"] == GARDEN
    assert (answer["type"], answer["answer"], answer["accepted"]) == ("answer", TRUE, True)
    assert "vinegar" not in json.dumps([progress, answer])


def test_progress_arrives_while_the_model_still_works(serve):
    client = serve(model=ScriptedModel(MENDS[1], Say(TRUE, delay=600)))
    with client.stream("POST", "/api/ask", json=QUESTION) as response:
        assert any(event["type"] == "tool_result" for event in events_of(response))


def test_ask_without_a_stream_gives_the_answer_as_json(serve):
    reply = serve(model=ScriptedModel(honest)).post("/api/ask", json=QUESTION | {"stream": False})
    assert reply.json().items() >= {"answer": TRUE, "accepted": True, "tool_calls": 1}.items()


def test_a_debate_streams_each_statement_of_each_round(serve):
    with serve(model=ScriptedModel(honest)).stream("POST", "/api/debate", json=DEBATE) as response:
        *events, whole = events_of(response)
    said = {(e["debate_round"], e["persona"]): e["answer"] for e in events if e["type"] == "answer"}
    assert said == {(1, "ada"): TRUE, (1, "sun"): TRUE_ZH, (2, "ada"): TRUE, (2, "sun"): TRUE_ZH}
    assert (whole["type"], whole["accepted"]) == ("debate", True)


def test_a_bad_question_is_refused_before_any_stream(serve):
    client = serve(model=ScriptedModel())
    for route, body, status, cause in [
        ("/api/ask", {"question": " "}, 400, "empty"),
        ("/api/ask", QUESTION | {"persona": "adda"}, 404, 'Did you mean "ada"?'),
        ("/api/ask", {"question": "Why?", "collection": "nowhere"}, 404, "No collection"),
        ("/api/debate", DEBATE | {"personas": ["ada", "ada"]}, 400, "different personas"),
        ("/api/debate", DEBATE | {"rounds": 1000}, 400, "rounds"),
        ("/v1/chat/completions", CHAT | {"n": 2}, 400, "n: "),
        ("/v1/chat/completions", CHAT | {"messages": [{"role": "system"}]}, 400, "question"),
    ]:
        got, message = refusal(client.post(route, json=body))
        assert got == status and cause in message


RUNS = [
    ("/api/ask", QUESTION, 1),
    ("/api/ask", QUESTION | {"stream": False}, 1),
    ("/api/debate", DEBATE, 2),
    ("/v1/chat/completions", CHAT, 1),
    ("/v1/chat/completions", CHAT | {"stream": True}, 1),
]


@pytest.mark.parametrize(("route", "body", "calls"), RUNS)
def test_a_client_that_leaves_stops_its_model_calls(serve, route, body, calls):
    with ScriptedServer(Say("Late.", delay=600)) as upstream:
        client = serve(model="ollama:slow", max_runs=1)
        while len(upstream.heard) < calls:
            with suppress(httpx2.ReadTimeout):
                reply = client.post(route, json=body, timeout=httpx2.Timeout(30, read=1.5))
                assert reply.status_code == 429  # the last try may still be ending
        eventually(lambda: upstream.hang_ups == len(upstream.heard))
        upstream.script(honest)
        eventually(lambda: client.post("/v1/chat/completions", json=CHAT).status_code == 200)


def test_runs_past_the_limit_get_429_and_search_goes_on(serve):
    client = serve(model=ScriptedModel(Say("Late.", delay=600)), max_runs=3)
    with ExitStack() as going:
        going.enter_context(client.stream("POST", "/api/ask", json=QUESTION))
        going.enter_context(client.stream("POST", "/api/debate", json=DEBATE))
        for route, body, _ in RUNS:
            refused = client.post(route, json=body)
            assert refused.status_code == 429 and "limit of" in refusal(refused)[1]
            assert int(refused.headers["retry-after"]) > 0
        assert client.get("/api/search?q=roses").json()["passages"]


def test_without_a_model_only_the_chat_is_refused(serve):
    client = serve()
    assert [each["name"] for each in client.get("/api/personas").json()["personas"]] == [
        "ada",
        "sun",
    ]
    for route, body, _ in RUNS:
        status, message = refusal(client.post(route, json=body))
        assert status == 400 and "no language model" in message


def test_the_openai_client_holds_a_conversation_with_a_persona(serve):
    model = ScriptedModel(honest)
    chat = openai_client(serve(model=model, token="sesame"), "sesame").chat
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Do you keep bees?"},
        {"role": "assistant", "content": "Only roses."},
        {"role": "user", "content": [{"type": "text", "text": "When do I prune?"}]},
    ]
    reply = chat.completions.create(model="ada", messages=messages, temperature=0.2)
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == (TRUE, "stop")
    assert reply.usage.total_tokens > 0 and reply.greplore["accepted"]
    system, *turns = model.heard[0].messages
    assert "You are Ada" in system.content and "Be brief." in system.content
    assert [m.content for m in turns] == ["Do you keep bees?", "Only roses.", "When do I prune?"]


def test_the_openai_stream_tells_progress_first_and_only_checked_text(serve):
    chat = openai_client(serve(model=ScriptedModel(*MENDS))).chat
    options = {"stream": True, "stream_options": {"include_usage": True}}
    *chunks, last = chat.completions.create(**CHAT, **options)
    deltas = [chunk.choices[0].delta for chunk in chunks]
    assert [delta.content for delta in deltas if delta.content] == [TRUE] == [deltas[-2].content]
    assert any("prune roses" in getattr(delta, "reasoning_content", "") for delta in deltas)
    assert chunks[-1].choices[0].finish_reason == "stop" and last.usage.total_tokens > 0
    assert not any("vinegar" in chunk.to_json() for chunk in chunks)


def test_an_answer_that_never_passes_says_so_in_its_text(serve):
    reply = openai_client(serve(model=ScriptedModel(INVENTED))).chat.completions.create(**CHAT)
    text = reply.choices[0].message.content
    assert 'vinegar" [unverified]' in text and "Not accepted" in text


def test_a_model_that_fails_is_an_error_with_its_cause(serve):
    chat = openai_client(serve(model=ScriptedModel(Fail(503, "out of memory")))).chat
    with pytest.raises(openai.APIStatusError, match="out of memory") as raised:
        chat.completions.create(**CHAT)
    assert raised.value.status_code == 502
    with pytest.raises(openai.APIError, match="out of memory"):
        list(chat.completions.create(**CHAT, stream=True))


def test_a_new_persona_is_served_without_a_restart(serve, root):
    model = ScriptedModel("The sources do not say.")
    client = openai_client(serve(model=model))
    with pytest.raises(openai.NotFoundError, match="The personas are: ada, sun"):
        client.chat.completions.create(**CHAT | {"model": "李"})
    write_files(root, {"tcm/李/李.soul.md": "You are Li.", "tcm/李/herbs.txt": "Herbs."})
    assert [each.id for each in client.models.list()] == ["ada", "sun", "李"]
    assert client.models.retrieve("李").id == "李"
    assert client.chat.completions.create(**CHAT | {"model": "李"}).model == "李"
    assert "You are Li." in model.heard[0].text


@pytest.mark.parametrize("base", ["/v1", "/v1/unchecked"])
def test_a_clients_own_task_takes_one_call_and_is_never_called_checked(serve, base):
    title = '{"title": "Pruning roses"}'
    server = serve(model=(model := ScriptedModel(title)))
    client = openai.OpenAI(base_url=f"{server.url}{base}", api_key="unused", max_retries=0)
    task = CHAT | {"model": "greplore-unchecked"}
    reply = client.chat.completions.create(**task)
    assert (reply.choices[0].message.content, reply.model) == (title, "greplore-unchecked")
    assert reply.greplore == {"checked": False, "accepted": False, "verified": False}
    [heard] = model.heard
    assert (heard.tools, heard.text) == ([], "When do I prune?")
    chunks = client.chat.completions.create(**task, stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == title


def test_the_unchecked_address_lists_and_serves_no_persona(serve):
    client = serve(model=ScriptedModel())
    assert [m["id"] for m in client.get("/v1/unchecked/models").json()["data"]] == [
        "greplore-unchecked"
    ]
    assert client.post("/v1/unchecked/chat/completions", json=CHAT).status_code == 400


def test_a_mention_is_marked_in_a_completion(serve):
    client = openai_client(
        serve(model=ScriptedModel(MENDS[1], f'You ask "When do I prune?" {TRUE}'))
    )
    reply = client.chat.completions.create(**CHAT)
    assert '"When do I prune?" [unchecked]' in reply.choices[0].message.content


def test_a_folder_with_no_persona_is_one_model(serve, root):
    client = openai_client(serve(model=ScriptedModel(honest)))
    for prompt in list(root.rglob("*.soul.md")):
        prompt.unlink()
    [only] = client.models.list()
    reply = client.chat.completions.create(**CHAT | {"model": only.id})
    assert reply.choices[0].message.content == TRUE


def test_the_openai_client_reaches_a_real_model_through_a_persona(serve, monkeypatch):
    from greplore.models import load_model

    model = load_model(f"ollama:{real_ollama(monkeypatch)}", context_window=4096)
    chat = openai_client(serve(model=model, max_rounds=1, max_calls=1)).chat
    asked = [{"role": "user", "content": "Search for roses."}]
    *_, last = chat.completions.create(model="ada", messages=asked, stream=True)
    assert last.greplore["tool_calls"] == 1
