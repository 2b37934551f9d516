"""How requests and replies are written, and the one shape of an error."""

import json
import logging
import re
from typing import Annotated, Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from greplore.backend import FileChangedError
from greplore.errors import GreploreError, InputError, NotFoundError, without_flags
from greplore.models import DeadlineError, ModelError, PromptTooLongError

_MAX_PROBLEMS_NAMED = 5
_STATUSES: dict[type[Exception], int] = {
    NotFoundError: 404,
    InputError: 400,
    PromptTooLongError: 400,
    FileChangedError: 409,
    DeadlineError: 504,
    ModelError: 502,
    GreploreError: 500,
}
_TYPES = {404: "not_found_error", 429: "rate_limit_error", 502: "model_error", 504: "model_error"}

_log = logging.getLogger("greplore.web")


def _with_stray_bytes(name: str) -> str:
    """No URL can hold the lone surrogate that stands for a byte of a name that is not UTF-8."""
    return re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda found: chr(int(found[1], 16)), name)


# A path or a name in the corpus. It may spell such a surrogate as JSON does.
Place = Annotated[str, StringConstraints(max_length=4096), AfterValidator(_with_stray_bytes)]


class Body(BaseModel):
    """A request's body, in which a misspelt name is an error."""

    model_config = ConfigDict(extra="forbid")


class Cause(BaseModel):
    """What went wrong, and the kind of error."""

    message: str
    type: str


class Error(BaseModel):
    """OpenAI's shape, so that its clients show the message too."""

    error: Cause


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Error, "description": "The request cannot be served, and why"}
}


class Json(JSONResponse):
    """A compact JSON response in UTF-8."""

    def render(self, content: Any) -> bytes:
        # A lone surrogate, as in a file name that is not UTF-8, becomes a JSON escape.
        text = json.dumps(content, ensure_ascii=False, separators=(",", ":"), default=str)
        return text.encode("utf-8", "backslashreplace")


def add_error_handlers(api: FastAPI) -> None:
    async def reply(request: Request, error: Exception) -> Json:
        if isinstance(error, HTTPException) and error.status_code in (404, 405):
            route = f"{request.method} {request.scope['path'][:200]}"
            error.detail = f"No route {route}. /openapi.json lists them."
        status, body = describe_error(error)
        return Json(body, status, getattr(error, "headers", None))

    for kind in (HTTPException, RequestValidationError, GreploreError, OSError, Exception):
        api.add_exception_handler(kind, reply)


def describe_error(error: Exception) -> tuple[int, dict[str, Any]]:
    """The status and the body."""
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status, message = 400, " ".join(map(_problem, error.errors()[:_MAX_PROBLEMS_NAMED]))
    elif isinstance(error, GreploreError):
        status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
        if (message := without_flags(str(error))) != str(error):
            _log.warning("%s", error)
    else:
        # The text of such an error may hold a path outside the root.
        _log.error("A request failed.", exc_info=error)
        cause = getattr(error, "strerror", None) or type(error).__name__
        status, message = 500, f"The server failed ({cause}). Its log has the details."
    kind = _TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    return status, {"error": {"message": message, "type": kind}}


def _problem(problem: dict[str, Any]) -> str:
    if problem["type"] == "json_invalid":
        return f"The body is not JSON: {problem['ctx']['error']} at character {problem['loc'][1]}."
    if len(problem["loc"]) == 1:
        return "Send a JSON object as the body, with Content-Type: application/json."
    name = ".".join(map(str, problem["loc"][1:]))
    return f"{name[:100]}: {problem['msg']}."
