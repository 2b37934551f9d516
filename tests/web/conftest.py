import os
import shutil
import socket
import threading
import time

import httpx2
import pytest
import uvicorn
from serving import BOOKS
from support import lacking, write_files

from greplore.web import create_app

# Without these, Chromium calls home at every start.
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def serve(root):
    """Serve BOOKS and more files on a loopback port, and give a client with `.url`."""
    started = []

    def start(files=(), **options):
        app = create_app(write_files(root, {**BOOKS, **dict(files)}), **options)
        listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        listener.bind(("127.0.0.1", 0))
        config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        client = httpx2.Client(base_url=url, trust_env=False, timeout=30)
        client.url = url
        thread.start()
        while not server.started and thread.is_alive():
            time.sleep(0.01)
        started.append((client, server, thread))
        return client

    yield start
    for client, server, thread in started:
        client.close()
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def browser():
    """For one module only, since Playwright keeps an event loop that async tests cannot share."""
    names = [os.environ.get("GREPLORE_TEST_CHROMIUM", "chromium"), "chromium-browser"]
    program = next(filter(None, map(shutil.which, [*names, "google-chrome"])), None)
    if not program:
        lacking("put chromium on PATH, or set GREPLORE_TEST_CHROMIUM")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM)


@pytest.fixture
def visit(serve, browser):
    """Open the page. The test fails on a script error, a dialog or a request to another host."""
    contexts, faults = [], []

    def open_page(address="", files=(), *, screen=None, script=None, **options):
        url = serve(files, **options).url
        screen = screen or {"width": 1280, "height": 800}
        contexts.append(context := browser.new_context(viewport=screen, has_touch=True))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("dialog", lambda dialog: faults.append(dialog))
        context.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        context.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        if script:
            context.add_init_script(script)
        page = context.new_page()
        page.goto(f"{url}/{address}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
