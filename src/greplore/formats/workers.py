"""Run a function over jobs in other processes, so that a crash or a hang costs one job.

These are plain subprocesses. `multiprocessing` would run the user's script again, or fork
a process that has threads.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import IO, Any, TypeVar

from greplore.disk import usable_cores
from greplore.errors import GreploreError

J = TypeVar("J")
R = TypeVar("R")

# Each worker holds a file in memory, and one process has to take in all that they produce.
MAX_WORKERS = 8
# One job waits behind each running one, so that no worker idles while the caller is busy.
_JOBS_PER_WORKER = 2
# A worker that cannot notice its parent's death ends itself this long after its time limit.
_GRACE_SECONDS = 10
_LENGTH_BYTES = 8
# The channel moves off the standard streams before any import can print into it.
_BOOTSTRAP = """
import os, sys
jobs, results = os.dup(0), os.dup(1)
null = os.open(os.devnull, os.O_RDWR)
os.dup2(null, 0), os.dup2(null, 1)
sys.path[:] = dict.fromkeys(sys.argv[2:] + sys.path + sys.argv[1:2])
from greplore.formats.workers import _serve
_serve(open(jobs, "rb"), open(results, "wb"))
"""


@dataclass(frozen=True, slots=True)
class WorkerFailure:
    """Stands for the result of a job that raised, crashed or ran out of time."""

    reason: str


def run_isolated(
    function: Callable[[J], R],
    jobs: Iterable[J],
    *,
    timeout: float | Callable[[J], float] | None = None,
    workers: int | None = None,
) -> Generator[tuple[J, R | WorkerFailure], None, None]:
    """Yield each job with its result, in the order in which they finish.

    `function` must be importable. `timeout` is the seconds that one job may take, or a function
    that gives them. Raises GreploreError if no worker can start, which says nothing about any job.
    """
    limit = workers or min(usable_cores(), MAX_WORKERS)
    waiting: queue.SimpleQueue[tuple[J, bytes, float | None] | None] = queue.SimpleQueue()
    finished: queue.SimpleQueue[tuple[J, bytes | WorkerFailure] | Exception] = queue.SimpleQueue()
    pool: list[_Worker] = []

    def next_result() -> tuple[J, R | WorkerFailure]:
        item = finished.get()
        if isinstance(item, Exception):
            raise item
        job, reply = item
        return job, pickle.loads(reply) if isinstance(reply, bytes) else reply

    unanswered = 0
    try:
        for job in jobs:
            seconds = timeout(job) if callable(timeout) else timeout
            request = pickle.dumps((function, job, seconds), pickle.HIGHEST_PROTOCOL)
            waiting.put((job, request, seconds))
            unanswered += 1
            if len(pool) < limit:
                pool.append(_Worker(waiting, finished))
            if unanswered > limit * _JOBS_PER_WORKER:
                unanswered -= 1
                yield next_result()
        for _ in range(unanswered):
            yield next_result()
    finally:
        for worker in pool:
            worker.close()
            waiting.put(None)
        if not sys.is_finalizing():
            for worker in pool:
                worker.join()


def import_folders() -> list[str]:
    """Where this process imports from, without the current folder, which may be the corpus."""
    try:
        here = os.path.realpath(os.getcwd())
    except OSError:
        here = None
    folders = [f for f in sys.path if isinstance(f, str) and os.path.isabs(f)]
    return [folder for folder in folders if os.path.realpath(folder) != here]


class _Worker(threading.Thread):
    """Feeds one process, and replaces it when it dies."""

    def __init__(
        self,
        waiting: "queue.SimpleQueue[Any]",
        finished: "queue.SimpleQueue[Any]",
    ) -> None:
        super().__init__(daemon=True)
        self._waiting, self._finished = waiting, finished
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = self._late = False
        self.start()

    def run(self) -> None:
        try:
            while (item := self._waiting.get()) is not None and not self._closed:
                self._finished.put((item[0], self._ask(item[1], item[2])))
        except Exception as error:
            self._finished.put(error)
        finally:
            self._reap()

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _ask(self, request: bytes, timeout: float | None) -> bytes | WorkerFailure:
        process = self._process or self._spawn()
        assert process.stdin and process.stdout
        self._late = False
        alarm = threading.Timer(timeout or 0, self._expire)
        alarm.daemon = True
        if timeout is not None:
            alarm.start()
        try:
            _send(process.stdin, request)
            reply = _receive(process.stdout)
        except OSError:
            reply = None
        if timeout is not None:
            alarm.cancel()
            alarm.join()
        if reply is None or self._late:
            status = self._reap()
        if reply is not None:
            return reply
        if self._late:
            return WorkerFailure(f"took longer than the limit of {timeout:g} s")
        return WorkerFailure(
            f"crashed (signal {-status})" if status < 0 else f"crashed (exit status {status})"
        )

    def _spawn(self) -> "subprocess.Popen[bytes]":
        home = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        environment = dict(os.environ)
        environment["OPENBLAS_NUM_THREADS"] = "1"
        python_path = environment.pop("PYTHONPATH", "")  # It may name the current folder.
        process = self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOTSTRAP, home, *import_folders()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            # Out of reach of Ctrl-C, and killed together with whatever it starts.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError):
            _send(process.stdin, os.fsencode(python_path))
        if self._closed or _receive(process.stdout) is None:
            raise GreploreError(
                f'Could not start a worker process. Check that "{sys.executable}" is a Python '
                "that can import greplore."
            )
        return process

    def _expire(self) -> None:
        self._late = True
        self._kill()

    def _kill(self) -> None:
        if (process := self._process) and process.returncode is None:
            with contextlib.suppress(OSError):
                if sys.platform == "win32":
                    command = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
                    command[0] = os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe")
                    subprocess.run(command, capture_output=True, check=False)
                else:
                    os.killpg(process.pid, signal.SIGKILL)

    def _reap(self) -> int:
        self._kill()
        process, self._process = self._process, None
        if process is None:
            return 0
        with contextlib.suppress(OSError), process:
            process.kill()
        return process.wait()


def _send(channel: IO[bytes], message: bytes) -> None:
    channel.write(len(message).to_bytes(_LENGTH_BYTES))
    channel.write(message)
    channel.flush()


def _receive(channel: IO[bytes]) -> bytes | None:
    """The next message, or None if the other side is gone."""
    header = channel.read(_LENGTH_BYTES)
    if len(header) < _LENGTH_BYTES:
        return None
    message = channel.read(int.from_bytes(header))
    return message if len(message) == int.from_bytes(header) else None


def _serve(jobs: IO[bytes], results: IO[bytes]) -> None:
    """The worker's whole life."""
    import faulthandler

    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        while (request := _receive(jobs)) is not None:
            requests.put(request)
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(0)

    if python_path := _receive(jobs):
        os.environ["PYTHONPATH"] = os.fsdecode(python_path)  # For commands that jobs run.
    threading.Thread(target=listen, daemon=True).start()
    _send(results, b"ready")
    while True:
        try:
            function, job, timeout = pickle.loads(requests.get())
            if timeout is not None:
                faulthandler.dump_traceback_later(timeout + _GRACE_SECONDS, exit=True)
            reply = pickle.dumps(function(job), pickle.HIGHEST_PROTOCOL)
        except BaseException as error:
            reply = pickle.dumps(WorkerFailure(f"{type(error).__name__}: {error}".rstrip(": ")))
        faulthandler.cancel_dump_traceback_later()
        _send(results, reply)
