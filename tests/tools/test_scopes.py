"""A collection, a restriction, a glob or an ignore file takes in what it says, and no more."""

import pytest
from starlette.testclient import TestClient
from support import write_files

from greplore import Corpus, GreploreError
from greplore.cli import main
from greplore.web import create_app


def test_no_error_carries_a_folders_terminal_escapes(root, capsys):
    write_files(root, {"a\x1b]0;title\x07\x9b/x.md": "tea"})
    with pytest.raises(GreploreError) as raised:
        Corpus(root).search("tea", collection="gone")
    assert main(["search", "tea", str(root), "-c", "gone"]) == 2
    for message in (str(raised.value), capsys.readouterr().err.rstrip("\n")):
        assert "title" in message and message.isprintable()


def test_an_error_over_http_names_no_flag(root):
    write_files(root, {"scan.djvu": b"AT&TFORM\0\0\0\1\2\3", "a.md": "tea"})
    client = TestClient(create_app(root), base_url="http://localhost")
    call = {"name": "read_file_lines", "arguments": {"path": "scan.djvu"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    for reply in (
        client.get("/api/read?path=scan.djvu"),
        client.post("/mcp", json=message, headers={"accept": "application/json"}),
    ):
        assert "DjVu" in reply.text and "--" not in reply.text
    assert "--" not in client.post("/api/ask", json={"question": "Why?"}).text
    assert '"a --b. c"' in client.get("/api/read?path=a --b. c").json()["error"]["message"]
