import json

import pytest
from fastapi.testclient import TestClient

from greplore import Corpus
from greplore.tools import Toolbox
from greplore.web import create_app

FILES = {
    "log.md": "# Log\n\nThe lamp must be trimmed at dusk.\n"
    + "\n" * 9
    + "The deposit is $1,200.\n",
    "net.py": "\n" * 9 + "def retry():\n    wait(2)\n",
}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('It says "must be trimmed at dawn."', 'It says "must be trimmed at dusk." [log.md:3]'),
        ('"must be trimmed" is the rule.', '"must be trimmed" [log.md:3] is the rule.'),
        ('"must be trimmed" (log.md:1)', '"must be trimmed" (log.md:3)'),
        ('"must be trimmed" [old.md:1]', '"must be trimmed" [log.md:3]'),
        ('"be trimmed" [log.md:9](log.md#L9)', '"be trimmed" [log.md:3](log.md#L3)'),
        (
            "> The lamp must be\r\n> lit at dusk\r\n",
            "> The lamp must be trimmed at dusk [log.md:3]\r\n",
        ),
        ("The deposit is $1,200 [log.md:3].", "The deposit is $1,200 [log.md:13]."),
        (
            "From `net.py:1-2`:\n```\ndef retry():\n  wait(2)\n```\n",
            "From `net.py:10-11`:\n```\ndef retry():\n  wait(2)\n```\n",
        ),
        ('"must be trimmed" **[unverified]** [log.md:3]', '"must be trimmed" [log.md:3]'),
    ],
)
def test_what_is_mended_verifies_and_stays_so(before, after):
    corpus = Corpus.from_documents(FILES)
    assert corpus.verify(before, fix=True).fixed == after
    again = corpus.verify(after, strict=True, fix=True)
    assert again.verified and again.fixed == after


@pytest.mark.parametrize(
    "marked",
    [
        'He said "the sea forgives no man" **[unverified]** once.',
        "The fine is $1,200 **[unverified]** [log.md:3].",
        "It is so [gone.md:3] **[unverified]**.",
        "From [net.py:10]:\n```\nlaunch(9)\n```\n**[unverified]**\n\nDone.",
    ],
)
def test_what_cannot_be_mended_is_marked_once(marked):
    corpus = Corpus.from_documents(FILES)
    plain = marked.replace(" **[unverified]**", "").replace("\n**[unverified]**", "")
    assert corpus.verify(plain, fix=True).fixed == marked
    again = corpus.verify(marked, strict=True, fix=True)
    assert not again.verified and again.fixed == marked


def test_the_command_prints_the_mended_answer_and_leaves_its_file(make_corpus, root, cli):
    make_corpus({**FILES, "answer.md": '"must be trimmed at dawn"\n'})
    done = cli("verify", root / "answer.md", root, "--fix")
    assert (done.returncode, done.stdout) == (0, '"must be trimmed at dusk" [log.md:3]\n')
    assert (root / "answer.md").read_text() == '"must be trimmed at dawn"\n'


def test_several_files_are_checked_and_do_not_vouch_for_each_other(make_corpus, root, cli):
    false = "The fee is $77.\n"
    make_corpus({**FILES, "a.md": f"# A\n\n{false}", "b.md": false, "c.md": "So [log.md:3]."})
    done = cli("verify", "--strict", "a.md", "b.md", "c.md", ".", cwd=root)
    assert done.returncode == 1 and "a.md:3: figure absent: $77" in done.stdout
    assert "c.md: 1 of 1 citation verified." in done.stdout
    done = cli("verify", "a.md", "b.md", "--corpus", root, "--json", cwd=root)
    assert done.returncode == 0
    assert [len(each["figures"]) for each in json.loads(done.stdout)["files"]] == [1, 1]


def test_the_hook_is_strict_on_request(make_corpus, root, cli):
    make_corpus(FILES)
    event = json.dumps({"last_assistant_message": "From [gone.py:1]:\n```\nlaunch()\n```"})
    assert cli("hook", root, stdin=event).stdout == ""
    reply = json.loads(cli("hook", root, "--strict", stdin=event).stdout)
    assert reply["decision"] == "block" and "gone.py" in reply["reason"]


def test_the_tool_shows_gaps_and_is_strict_on_request():
    toolbox = Toolbox(Corpus.from_documents(FILES))
    text = '"The lamp must be … at dusk". It is $9 [log.md:13].'
    reply = str(toolbox.call("verify_quotes", {"text": text, "strict": True}))
    assert 'Left out: "trimmed"' in reply and "0 of 1 figure verified" in reply


def test_the_api_is_strict_and_mends_on_request():
    client = TestClient(create_app(Corpus.from_documents(FILES)), base_url="http://localhost")
    body = {"text": "The deposit is $1,200 [log.md:1].", "fix": True, "highlight": True}
    assert client.post("/api/verify", json=body).json()["verified"]
    reply = client.post("/api/verify", json={**body, "strict": True}).json()
    assert not reply["verified"] and reply["fixed"] == "The deposit is $1,200 [log.md:13]."
    assert reply["citations"][0]["path"] == "log.md" and reply["figures"][0]["start_line"] == 13
