"""The examples of docs/frameworks.md, with the real libraries and a scripted model."""

import asyncio
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import pytest
from support import PROJECT, lacking, write_files

MANUAL = (PROJECT / "docs/frameworks.md").read_text(encoding="utf-8")
PATH = "tcm/diet.md"
# For each tool, a call and a piece of its reply.
CALLS = {
    "knowledge_search": ({"query": "ginger", "mode": "phrase"}, f"[{PATH}:"),
    "list_directory": ({}, "tcm/ (1 file)"),
    "search_files": ({"pattern": "*.md"}, "1 file found"),
    "search_in_file": ({"path": PATH, "pattern": "Ginger"}, "1 match."),
    "batch_search_in_files": ({"searches": [{"path": PATH, "pattern": "warms"}]}, "1 match for"),
    "read_file_lines": ({"path": PATH, "offset": -1}, "of 2 lines"),
    "outline": ({"path": PATH}, "1 heading"),
    "verify_quotes": ({"text": '"Ginger warms the stomach"'}, "1 of 1"),
    "grep": ({"pattern": "st[a-z]+", "output": "values"}, "2: stomach"),
}
CALLED = [(name, arguments) for name, (arguments, _) in CALLS.items()]


def examples(heading):
    section = MANUAL.partition(f"# {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"(?s)```python\n(.*?)```", section)


def needs(module):
    if not find_spec(module):
        lacking('install the frameworks with: pip install ".[frameworks]"')


@pytest.fixture
def run(root, monkeypatch):
    write_files(root, {PATH: "# Roots\nGinger warms the stomach.\n", "en/a.txt": "stomach"})
    monkeypatch.chdir(root.parent)
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")

    def run(example, model=None):
        names = {"model": model}
        exec(examples("Agent frameworks")[0] + example, names)
        assert names["toolbox"].names == list(CALLS)
        return names

    return run


@pytest.fixture
def openai_client():
    """The real client, of a server that calls every tool and then says their replies."""
    from openai import AsyncOpenAI

    class Scripted(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            replies = [each["content"] for each in request["messages"] if each["role"] == "tool"]
            functions = [{"name": name, "arguments": json.dumps(given)} for name, given in CALLED]
            calls = [{"id": f["name"], "type": "function", "function": f} for f in functions]
            message = {"content": "\n".join(replies)} if replies else {"tool_calls": calls}
            choice = {"index": 0, "message": {"role": "assistant", **message}}
            body = {"id": "1", "object": "chat.completion", "created": 1, "model": "scripted"}
            body["choices"] = [choice | {"finish_reason": "stop" if replies else "tool_calls"}]
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield AsyncOpenAI(base_url=f"http://127.0.0.1:{server.server_port}", api_key="none")
        server.shutdown()


def check(answer):
    assert [name for name, (_, piece) in CALLS.items() if piece not in answer] == [], answer


def test_langchain(run):
    needs("langchain")
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult
    from langchain_core.utils.function_calling import convert_to_openai_tool

    class Scripted(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, tools, **_):
            search = convert_to_openai_tool(tools[0])["function"]["parameters"]
            assert "keywords" in search["properties"]["query"]["description"]
            return self

        def _generate(self, messages, *_, **__):
            replies = [each.content for each in messages if each.type == "tool"]
            calls = [{"id": name, "name": name, "args": given} for name, given in CALLED]
            message = AIMessage("\n".join(replies), tool_calls=[] if replies else calls)
            return ChatResult(generations=[ChatGeneration(message=message)])

    with_agent, with_retriever = examples("LangChain")
    names = run(with_agent, Scripted())
    check(names["answer"])
    check(asyncio.run(names["agent"].ainvoke({"messages": "Why?"}))["messages"][-1].content)
    names = run(with_retriever)
    [document] = asyncio.run(names["retriever"].ainvoke("What warms the stomach?"))
    assert names["found"] == [document] and "Ginger warms" in document.page_content
    assert names["citation"].startswith(f"[{PATH}:") and document.metadata["source"] == PATH


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_llamaindex(run):
    needs("llama_index")
    from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
    from llama_index.core.llms.mock import MockFunctionCallingLLM

    def respond(messages, **_):
        if replies := [each.content for each in messages if each.role == "tool"]:
            return ChatMessage(role="assistant", content="\n".join(replies))
        blocks = [ToolCallBlock(tool_call_id=n, tool_name=n, tool_kwargs=a) for n, a in CALLED]
        return ChatMessage(role="assistant", blocks=blocks)

    with_agent, with_retriever = examples("LlamaIndex")
    names = run(with_agent, MockFunctionCallingLLM(response_generator=respond))
    check(names["answer"])
    for tool, spec in zip(names["agent"].tools, names["toolbox"].specs(), strict=True):
        offered = tool.metadata.to_openai_tool()["function"]["parameters"]
        assert list(offered["properties"]) == list(spec.parameters["properties"])
    names = run(with_retriever)
    [found] = asyncio.run(names["retriever"].aretrieve("What warms the stomach?"))
    assert names["found"] == [found] and "Ginger warms" in found.text and found.score > 0
    assert names["citation"] in found.node.get_content("llm")


def test_pydantic_ai(run, openai_client):
    needs("pydantic_ai")
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("scripted", provider=OpenAIProvider(openai_client=openai_client))
    names = run(*examples("pydantic-ai"), model)
    check(names["answer"])
    check(asyncio.run(names["agent"].run("Why?")).output)


def test_openai_agents(run, openai_client):
    needs("agents")
    from agents import OpenAIChatCompletionsModel

    names = run(*examples("OpenAI Agents SDK"), OpenAIChatCompletionsModel("m", openai_client))
    check(names["answer"])
    check(asyncio.run(names["Runner"].run(names["agent"], "Why?")).final_output)
    assert all(tool.strict_json_schema for tool in names["wrapped"])
