"""Bind an address, and run an ASGI app on it, in this process or in several."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from greplore.errors import InputError, require
from greplore.mcp.guard import App
from greplore.search.request import check_range

# An open event stream never ends by itself, so a stop waits only this long for requests.
_SHUTDOWN_SECONDS = 2
# Above the idle time after which clients drop a connection, so that they never reuse a closed one.
_KEEP_ALIVE_SECONDS = 75
_MAX_WORKERS = 256
# A worker that dies at its start is replaced no faster than this.
_RESTART_SECONDS = 1

logger = logging.getLogger(__name__)


def check_workers(workers: int) -> None:
    check_range("workers", workers, 1, _MAX_WORKERS)
    if workers > 1 and not hasattr(os, "fork"):
        raise InputError("This system cannot fork workers. Run several servers behind a proxy.")


def listen(
    app: App,
    host: str,
    port: int,
    *,
    workers: int = 1,
    before_fork: Callable[[], object] = lambda: None,
    announce: Callable[[str], object] = lambda url: None,
) -> None:
    """`announce` is given the URL once it takes connections. Port 0 takes any free one."""
    check_range("port", port, 0, 65_535)
    uvicorn = require("uvicorn", "mcp")
    host = host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # asyncio turns off Nagle's 40 ms delay only on sockets that are explicitly TCP.
    with socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        try:
            if os.name == "posix":  # on Windows this option lets two servers share a port
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((host, port))
            listener.listen()
        except (OSError, TypeError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(
                f"Cannot listen on {host}, port {port}: {cause}. Give another --port or --host."
            ) from None
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            lifespan="on",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        if workers > 1:
            before_fork()
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")

        def run() -> None:
            uvicorn.Server(config).run(sockets=[listener])

        if workers > 1:
            _supervise(run, workers)
        else:
            run()


def _supervise(run: Callable[[], None], count: int) -> None:
    """Keep `count` forked workers running until this process is interrupted or terminated."""

    def start() -> BaseProcess:
        worker = multiprocessing.get_context("fork").Process(target=_work, args=(run,))
        worker.start()
        return worker

    is_main = threading.current_thread() is threading.main_thread()
    earlier = signal.signal(signal.SIGTERM, lambda *_: sys.exit()) if is_main else None
    workers: list[BaseProcess] = []
    try:
        for _ in range(count):
            workers.append(start())
        while True:
            wait([worker.sentinel for worker in workers])
            time.sleep(_RESTART_SECONDS)
            for place, worker in enumerate(workers):
                if not worker.is_alive():
                    logger.error("A worker ended with status %s, and is replaced.", worker.exitcode)
                    workers[place] = start()
    finally:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join(2 * _SHUTDOWN_SECONDS)
            worker.kill()
        if earlier is not None:
            signal.signal(signal.SIGTERM, earlier)


def _work(run: Callable[[], None]) -> None:
    def stop_with_parent() -> None:
        """A parent that is killed cannot stop its workers, which would keep the port."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=stop_with_parent, daemon=True).start()
    with suppress(KeyboardInterrupt):
        run()
