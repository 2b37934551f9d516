"""A real OpenSearch for tests: names for corpora in it, and a proxy that can misbehave."""

import http.client
import json
import secrets
import ssl
import threading
from base64 import b64encode
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from greplore import Corpus
from greplore.cluster.address import Address
from greplore.cluster.client import ClusterClient
from greplore.cluster.sync import Sync
from greplore.formats import ReadOptions
from greplore.sources.roots import open_stores
from greplore.sources.rules import Rules


class Cluster:
    def __init__(self, url):
        self.url, self.node = url, url.partition("://")[2]
        self._prefix = f"test-{secrets.token_hex(4)}"
        self._count = 0

    def new_url(self):
        self._count += 1
        return f"{self.url}/{self._prefix}-{self._count}"

    def send(self, method, path, data=None, headers=None):
        connection = http.client.HTTPConnection(self.node, timeout=120)
        try:
            connection.request(method, path, data, headers or {"content-type": "application/json"})
            reply = connection.getresponse()
            return reply.status, reply.read()
        finally:
            connection.close()

    def call(self, method, path, body=None):
        return json.loads(self.send(method, path, body and json.dumps(body))[1])

    def delete_all(self):
        self.call("DELETE", f"/{self._prefix}-*")


def name_of(url):
    return url.rpartition("/")[2]


def sync_of(root, url, *, hidden=False, no_ignore=False, include=(), encoding=None, **options):
    rules = Rules(hidden, no_ignore, (include,) if isinstance(include, str) else tuple(include))
    stores = open_stores(root, rules, False, None, None)
    return Sync(
        stores, ClusterClient(Address.parse(url)), ReadOptions.of(False, encoding), **options
    )


def sync(root, url, **options):
    work = sync_of(root, url, **options)
    report = work.run()
    work.end()
    return report


class KeptInSync:
    """Opens folders as corpora in a cluster that are synced before each query.

    So a test that was written for the embedded index runs unchanged. Outdated extents are left in
    place, where they must have no effect.
    """

    def __init__(self, url):
        self._url = url
        self._lock = threading.Lock()

    def open(self, root, **options):
        names = {"hidden", "no_ignore", "include", "encoding"} & options.keys()
        work = sync_of(
            root, self._url, allow_empty=True, shards=2, **{n: options[n] for n in names}
        )
        work._writer.clean_up = lambda: None
        corpus = Corpus(self._url, **options)
        backend, view = corpus._backend, corpus._backend.view

        def synced_view(*arguments):
            with self._lock:
                if getattr(self, "_last", None) is not work:
                    work._has_begun, work._settled, self._last = False, [], work
                work.run()
            return view(*arguments)

        backend.view, backend.notices = synced_view, list
        return corpus


@contextmanager
def proxy(cluster, meddle=None, *, login=None, certificate=None):
    """Serves the cluster on another port. Gives its address, and the requests that it has seen.

    `meddle(method, path, data, forward)` may give a status and a body in place of the cluster's.
    """
    seen = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self):
            data = self.rfile.read(int(self.headers.get("content-length", 0)))
            seen.append((self.command, self.path, data))

            def forward(data=data):
                headers = {"content-type": self.headers["content-type"]}
                return cluster.send(self.command, self.path, data, headers)

            wanted = login and f"Basic {b64encode(login.encode()).decode()}"
            if wanted and self.headers["authorization"] != wanted:
                status, body = 401, b'{"error": "Unauthorized"}'
            else:
                reply = meddle and meddle(self.command, self.path, data, forward)
                status, body = reply or forward()
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            with suppress(OSError):
                self.send_response(status)
                self.send_header("content-type", "application/json")
                self.send_header("content-length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = do_PUT = do_DELETE = answer

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None
    if certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        certificate.configure_cert(context)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"127.0.0.1:{server.server_port}", seen
    finally:
        server.shutdown()
        server.server_close()
