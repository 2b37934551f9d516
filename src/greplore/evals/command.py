"""Any program as a harness. Its template is split into arguments, and no shell reads them."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from greplore.agent.prompts import ADVICE
from greplore.errors import InputError
from greplore.evals.harness import OURS, Task
from greplore.evals.programs import PROGRAMS
from greplore.evals.scratch import scratch_folder
from greplore.evals.workspace import Workspace
from greplore.models import ModelError, Reply, estimate_tokens
from greplore.models.transport import redact
from greplore.text.decode import decode

OWN_MODEL = "default"
_PLACEHOLDER = re.compile(r"\{(prompt|prompt_file|model|workspace)\}")
_POLL_SECONDS = 0.02
_MAX_OUTPUT_BYTES = 50_000_000
_SHOWN_ERROR_CHARS = 300


class CommandHarness:
    """An agent's command-line program, such as Claude Code, run once for each question."""

    has_events = True

    def __init__(self, spec: str, timeout: float) -> None:
        self.name = "claude" if spec == "claude-code" else spec
        self.program = PROGRAMS.get(self.name)
        self._timeout = timeout
        self._words = _split(self.program.template if self.program else spec)
        self.takes_model = any("{model}" in word for word in self._words)

    def answer(self, task: Task, model: str) -> Reply:
        with scratch_folder() as scratch:
            workspace = Workspace(scratch, task.search_tool, task.delivery)
            parts = [task.search_tool.situation, workspace.manual, ADVICE]
            prompt = "\n\n".join([*parts, f"Question: {task.question}"]).replace("\0", " ")
            return task.meter.call(
                task.key,
                estimate_tokens(prompt),
                lambda: self._run(task, model, prompt, workspace, scratch),
            )

    def _run(
        self, task: Task, model: str, prompt: str, workspace: Workspace, scratch: Path
    ) -> Reply:
        files = {name: scratch / name for name in ("prompt.txt", "out", "err")}
        files["prompt.txt"].write_bytes(prompt.encode())
        # Windows hands a batch file's arguments to its shell, so the question must not be in them.
        is_batch = self._words[0].lower().endswith((".cmd", ".bat"))
        is_piped = is_batch or not any("{prompt" in word for word in self._words)
        values = {
            "prompt": "Do what standard input says." if is_batch else prompt,
            "prompt_file": str(files["prompt.txt"]),
            "model": model,
            "workspace": str(workspace.folder),
        }
        words = list(self._words)
        if self.program and model == OWN_MODEL:
            del words[words.index("--model") : words.index("--model") + 2]
        with (
            open(files["prompt.txt"] if is_piped else os.devnull, "rb") as stdin,
            files["out"].open("wb") as stdout,
            files["err"].open("wb") as stderr,
        ):
            try:
                process = subprocess.Popen(
                    [_PLACEHOLDER.sub(lambda found: values[found[1]], word) for word in words],
                    cwd=workspace.folder,
                    env=workspace.environment,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            except OSError as error:
                raise ModelError(f"Cannot run {words[0]}: {error.strerror}.") from None
        try:
            self._attend(process, workspace, task, [files["out"], files["err"]])
        finally:
            _stop(process)
        output, errors = (decode(files[name].read_bytes()) for name in ("out", "err"))
        reply = self._reply(output, errors, process.returncode)
        if task.search_tool.failure:
            raise ModelError(str(task.search_tool.failure), usage=reply.usage)
        # Replayed with the answer, since resuming does not run the program again.
        return Reply(
            reply.text, usage=reply.usage, provider_data={"searches": task.search_tool.searches}
        )

    def _attend(
        self, process: subprocess.Popen[bytes], workspace: Workspace, task: Task, logs: list[Path]
    ) -> None:
        end = time.monotonic() + self._timeout
        while process.poll() is None:
            workspace.serve()
            if task.meter.cancel.wait(_POLL_SECONDS):
                raise ModelError("The run was stopped.")
            if time.monotonic() > end:
                raise ModelError(f"The command took over {self._timeout:g} s. Raise --timeout.")
            if sum(log.stat().st_size for log in logs) > _MAX_OUTPUT_BYTES:
                raise ModelError(f"The command printed over {_MAX_OUTPUT_BYTES // 10**6} MB.")

    def _reply(self, output: str, errors: str, status: int) -> Reply:
        reply = Reply("")
        try:
            reply = self.program.read(output) if self.program else Reply(output.strip())
            problem = "" if reply.text.strip() else "It gave no answer."
        except ModelError as error:
            reply, problem = Reply("", usage=error.usage), str(error)
        except (ValueError, KeyError, TypeError, AttributeError):
            problem = "Its output is not in the documented form."
        if problem or status:
            said = errors.strip()[-_SHOWN_ERROR_CHARS:]
            message = f"The command failed, with status {status}. {problem} {said}"
            raise ModelError(redact(message.strip()), usage=reply.usage)
        return reply


def _split(template: str) -> list[str]:
    try:
        words = shlex.split(template.replace("\\", "\\\\") if sys.platform == "win32" else template)
    except ValueError as error:
        raise InputError(f"Cannot split the command {template!r}: {error}.") from None
    if not words or not (program := shutil.which(words[0])):
        raise InputError(
            f'No program "{words[0] if words else ""}" is on PATH. A harness is {OURS}, '
            f"{', '.join(PROGRAMS)} or a command."
        )
    if any("{prompt}" in w and not re.fullmatch(r"(-[\w-]+=)?\{prompt\}", w) for w in words):
        raise InputError(
            "{prompt} must be an argument of its own, or a shell could run the question. "
            "Use {prompt_file}, or read standard input."
        )
    # The command runs in the workspace, where a relative path to a script would lead nowhere.
    rest = [
        os.path.abspath(w) if re.search(r"[./]", w) and os.path.isfile(w) else w for w in words[1:]
    ]
    return [os.path.abspath(program), *rest]


def _stop(process: subprocess.Popen[bytes]) -> None:
    """End the process, and whatever it left running."""
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
