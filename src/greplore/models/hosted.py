"""Hosted models, through pydantic-ai, which keeps up with each provider's rules."""

import re
from dataclasses import replace
from typing import Any

import pydantic_ai as ai
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.providers import infer_provider_class

from greplore.errors import require
from greplore.models.adapter import Adapter, ChatRequest, arguments_to_echo, as_text
from greplore.models.chat import Reply, ToolCall, Usage
from greplore.models.providers import default_window
from greplore.models.transport import Endpoint, api_key

_CLASSES = {
    "openai": ("openai", "OpenAIChatModel"),
    "openai-responses": ("openai", "OpenAIResponsesModel"),
    "anthropic": ("anthropic", "AnthropicModel"),
    "gemini": ("google", "GoogleModel"),
    "openrouter": ("openrouter", "OpenRouterModel"),
}
_NEWER_LIMIT = "openai_chat_supports_max_completion_tokens"
_ENDINGS = {"stop": "stop", "tool_call": "stop", "content_filter": "refusal"}
# Settings that a request can do without, by the name that a server gives in refusing them.
_OPTIONAL = {"temperature": "temperature", "cache_control": "cache", "max_tokens": "max_tokens"}


class _Lenient:
    """Fills in the fields that small servers leave out, and that nothing here reads."""

    def validate_completion(self, reply: Any) -> Any:
        reply.id, reply.model, reply.object = reply.id or "", reply.model or "", "chat.completion"
        for name in ("prompt_tokens", "completion_tokens", "total_tokens") if reply.usage else ():
            setattr(reply.usage, name, getattr(reply.usage, name) or 0)
        for choice in reply.choices or ():
            choice.index, choice.message.role = 0, "assistant"
        return super().validate_completion(reply)  # type: ignore[misc]


class _LenientMessages:
    """Ollama's Anthropic route gives null for the content of an empty reply."""

    def _process_response(self, reply: Any, *args: Any, **options: Any) -> Any:
        reply.content = reply.content or []
        return super()._process_response(reply, *args, **options)  # type: ignore[misc]


class HostedModel(Adapter):
    """A model at OpenAI, Anthropic, Google or OpenRouter, or at a server that imitates one."""

    def __init__(self, endpoint: Endpoint, context_window: int | None, reply_cap: int) -> None:
        provider, _, model = endpoint.name.partition(":")
        window = context_window or default_window(provider, model, endpoint.host)
        super().__init__(endpoint, window, reply_cap)
        at_openai = provider == "openai" and endpoint.host.endswith(".openai.com")
        self.protocol = "openai-responses" if at_openai else provider
        # Retries are left to `Endpoint`.
        self._settings = {"cache": True, "timeout": endpoint.timeout, "max_retries": 0}
        self._profile: dict[str, Any] = {}
        if self.protocol == "openai-responses":
            self._settings["openai_store"] = False
            # A model that is newer than the library reasons too, and needs its reasoning back.
            reasons = not re.search(r"gpt-[34]|chat", model)
            self._profile = {"openai_supports_encrypted_reasoning_content": reasons}
        elif self.protocol == "openai":
            self._settings["temperature"] = 0
            self._profile = {
                _NEWER_LIMIT: False,  # Ollama would ignore it
                "openai_supports_strict_tool_definition": False,
                # Reasoning in the text goes back as it came. `without_thinking` hides it.
                "thinking_tags": ("<\0>", "</\0>"),
            }
        self._refused: set[str] = set()
        # Claude signs its thinking over all that came before. Other models want theirs back always.
        self._signs_prefix = provider == "anthropic" or "claude" in model
        # The SDK is imported here, so that this does not hold up other models' calls.
        self._connect()

    def _connect(self) -> Any:
        """The library's model for this protocol, on this process's connections."""
        family, model_class = _CLASSES[self.protocol]
        to = self._endpoint
        model = getattr(require(f"pydantic_ai.models.{family}", "models"), model_class)
        provider_class: Any = infer_provider_class(family)
        provider = provider_class(api_key=to.key or "none", base_url=to.url, http_client=to.client)
        if family == "anthropic" and to.key and not api_key("ANTHROPIC_API_KEY"):
            provider.client.api_key, provider.client.auth_token = None, to.key
        if self.protocol == "openai":
            model = type("Compatible", (_Lenient, model), {})
        elif self.protocol == "anthropic":
            model = type("Compatible", (_LenientMessages, model), {})
        return model(self._model, provider=provider, profile=self._profile or None)

    async def _send(self, request: ChatRequest) -> tuple[Reply, str | None]:
        try:
            response = await self._ask(self._connect(), request)
        except ai.ModelHTTPError as error:
            if error.status_code not in (400, 422) or not self._adapt(str(error.body)):
                raise
            return await self._send(request)
        except ai.exceptions.ModelEmptyResponseError:
            # A server that cannot stream sends plain JSON, which reads as an empty stream.
            if not request.on_text:
                return Reply(""), "stop"
            whole, ending = await self._send(replace(request, on_text=None))
            request.on_text(whole.text)
            return whole, ending
        except ai.exceptions.ContentFilterError as error:
            return Reply(error.message), "refusal"
        details = response.provider_details or {}
        ending = _ENDINGS.get(response.finish_reason or "") or details.get("finish_reason")
        if self.protocol == "openai" and "refusal" not in details:
            # The library takes a stream that broke off for one that ended.
            said = details.get("finish_reason")
            ending = "stop" if said in ("eos", "eos_token") else ending
            ending = None if request.on_text and not said else ending
        # Arguments that came as text stay as the model wrote them, even if they are not JSON.
        calls = tuple(
            ToolCall(c.tool_call_id, c.tool_name, as_text(c.args or {}))
            for c in response.tool_calls
        )
        stored = [request.digest(), ai.ModelMessagesTypeAdapter.dump_json([response]).decode()]
        usage = Usage(response.usage.input_tokens, response.usage.output_tokens)
        text = details.get("refusal") or response.text or ""
        return Reply(text, calls, usage, self.name, {self.name: stored}), ending

    async def _ask(self, model: Any, request: ChatRequest) -> ai.ModelResponse:
        settings = {**self._settings, "max_tokens": request.max_tokens}
        tools = [
            ai.ToolDefinition(
                name=t.name, description=t.description, parameters_json_schema=dict(t.parameters)
            )
            for t in request.tools
        ]
        options: dict[str, Any] = {
            "model_settings": {k: v for k, v in settings.items() if k not in self._refused},
            "model_request_parameters": ModelRequestParameters(function_tools=tools),
            "instrument": False,
        }
        if not request.on_text:
            return await model_request(model, self._history(request), **options)
        async with model_request_stream(model, self._history(request), **options) as stream:
            async for event in stream:
                match event:
                    case ai.PartStartEvent(part=ai.TextPart(content=text)) if text:
                        request.on_text(text)
                    case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text)):
                        request.on_text(text)
            return stream.get()

    def _adapt(self, complaint: str) -> bool:
        """Change a setting that the server named in its refusal. False if it named none."""
        if "max_completion_tokens" in complaint and self._profile.get(_NEWER_LIMIT) is False:
            self._profile[_NEWER_LIMIT] = True
            return True
        named = {setting for name, setting in _OPTIONAL.items() if name in complaint}
        # Only Chat Completions can do without a limit on the reply.
        named &= {*self._settings, *(["max_tokens"] if self.protocol == "openai" else [])}
        is_new, self._refused = bool(named - self._refused), self._refused | named
        return is_new

    def _history(self, request: ChatRequest) -> list[ai.ModelMessage]:
        history: list[ai.ModelMessage] = []
        names = {call.id: call.name for m in request.messages for call in m.tool_calls}
        part: Any
        for position, message in enumerate(request.messages):
            if message.role == "assistant":
                history.append(self._assistant_turn(request, position))
                continue
            if message.role == "tool":
                call_id = message.tool_call_id or ""
                part = ai.ToolReturnPart(names.get(call_id, ""), message.content, call_id)
            else:
                kind = ai.SystemPromptPart if message.role == "system" else ai.UserPromptPart
                part = kind(message.content)
            # The results of one round of calls must share a turn.
            earlier = history.pop().parts if history and history[-1].kind == "request" else []
            history.append(ai.ModelRequest([*earlier, part]))
        return history

    def _assistant_turn(self, request: ChatRequest, position: int) -> ai.ModelResponse:
        """The turn as this model sent it, or in plain form if another one wrote it."""
        message = request.messages[position]
        if self.name not in message.provider_data:
            texts = [ai.TextPart(message.content)] if message.content.strip() else []
            uses = [ai.ToolCallPart(c.name, arguments_to_echo(c), c.id) for c in message.tool_calls]
            return ai.ModelResponse([*texts, *uses])
        prefix, stored = message.provider_data[self.name]
        [response] = ai.ModelMessagesTypeAdapter.validate_json(stored)
        assert isinstance(response, ai.ModelResponse)
        is_edited = prefix != request.digest(position)
        calls, parts = iter(message.tool_calls), []
        for part in response.parts:
            if isinstance(part, ai.ToolCallPart) and (call := next(calls, None)):
                args: Any = part.args if arguments_to_echo(call) else {}
                part = replace(part, tool_call_id=call.id, args=args)
            if not (isinstance(part, ai.ThinkingPart) and is_edited and self._signs_prefix):
                parts.append(part)
        return replace(response, parts=parts)
