import os
import stat

import pytest

from greplore import Memory, Toolbox
from greplore.cli import main
from greplore.errors import InputError, NotFoundError
from greplore.memory.indexing import MemoryStore


def ids(memory, query, **options):
    return [passage.memory_id for passage in memory.recall(query, **options).passages]


@pytest.mark.parametrize(
    ("first", "second", "query"),
    [
        ("We use pip to install packages.", "We switched to uv, never pip.", "how do I install?"),
        ("Deploys go to Heroku.", "Moved from Heroku to Fly, since it costs less.", "deploys"),
        ("The staging pool holds 10 connections.", "The pool holds 20 connections.", "staging"),
        ("我们用pip安装依赖。", "改用uv，不再用pip。", "怎么安装依赖？"),
    ],
)
def test_a_later_note_comes_with_the_earlier(memory, first, second, query):
    old, new = memory.add(first, at="2026-01-01"), memory.add(second, at="2026-02-01")
    memory.add("We use Postgres. Never commit secrets.", at="2026-03-01")
    older, newer = memory.recall(query).passages
    assert (older.memory_id, older.newer, newer.memory_id, newer.older) == (old, new, new, (old,))
    assert ids(memory, f"{query} currently") == [new, old]
    assert ids(memory, query, until="2026-01-15") == [old]
    assert f"NEWER than {old}" in Toolbox(memory=memory).call("recall", {"query": query}).text


def test_remember_stores_a_repeat_once_and_a_fact_that_is_true_again_anew(memory):
    pip = memory.remember("We use pip.").id
    assert memory.remember("We use  pip.\n", tags="py").id == pip and memory.get(pip).tags
    uv = memory.remember("We switched to uv, never pip.")
    assert [each.id for each in uv.similar] == [pip]
    again = memory.remember("We use pip.")
    assert [each.id for each in memory.list().memories] == [again.id, uv.id]
    assert not memory.remember("We use pip.", scope="other").is_repeat


def test_the_tools_replace_edit_and_list_within_a_pinned_scope(memory):
    other = memory.add("The port is 1.", scope="theirs")
    pinned = Memory(memory.folder, scope="ours", author="bot")
    box, olds = Toolbox(memory=pinned), [pinned.add(f"The port is {n}.") for n in (2, 3)]
    assert not {"scope", "author"} & box["remember"].parameters["properties"].keys()
    assert olds[1] in box.call("remember", {"text": "The port is 4.", "supersedes": olds[:1]}).text
    [new, _] = pinned.list().memories
    assert (new.scope, new.author) == ("ours", "bot")
    box.call("remember", {"text": "The port is 4.", "supersedes": olds})
    listed = box.call("recall", {"query": "*"}).text
    assert listed.count("The port") == 1 and "is 4" in listed
    with pytest.raises(NotFoundError):
        pinned.forget(other)
    with pytest.raises(InputError, match="itself"):
        pinned.edit(olds[0], supersedes=new.id)


def test_tidy_changes_nothing_unless_told(memory):
    texts = ["Run the linter.", "run the linter", "The pool holds 10.", "The pool holds 20."]
    for text in (*texts, "Lunch is at noon."):
        memory.add(text)
    found = [(pair.relation, pair.older.text) for pair in memory.tidy()]
    assert found == [("repeat", texts[0]), ("contradiction", texts[2])]
    for apply, left in ((None, 5), ("repeats", 4), ("all", 3)):
        memory.tidy(apply)
        assert memory.list().total == left


def test_a_brief_keeps_to_its_budget_and_gives_each_section_a_share(memory):
    pinned = memory.add("Never push to main.", at="2020-01-01", pinned=True)
    steps = memory.add("Release with make.", "procedure", "2021-01-01")
    work = memory.add("Fixed the login.", "task_completion", supersedes=memory.add("Stale."))
    for n in range(20):
        memory.add(f"Fact {n} is true.")
    brief = memory.brief(700)
    assert brief.ids[0] == pinned and {steps, work} <= set(brief.ids) and brief.truncated
    assert "Stale" not in memory.brief().text
    assert all(len(memory.brief(size).text.encode()) <= size for size in (1, 150, 700))


@pytest.mark.parametrize(
    ("right", "slip"),
    [
        ("supersedes:", "supercedes:"),
        ("supersedes:", "supersedes"),
        ("tags:", "Tags:"),
        ("tags:", "  tags:"),
        ("  - db", "\t-db"),
        ("author: ada", 'author: "ada'),
    ],
)
def test_a_slip_in_a_header_loses_nothing(memory, right, slip):
    old = memory.add("The limit is 10.")
    new = memory.add("The limit is 20.", supersedes=old, author="ada", tags="db")
    file = memory.folder / f"{new}.md"
    file.write_text(file.read_text().replace(right, slip))
    assert ids(memory, "limit") == ids(memory, "limit", tags="db") == [new]
    assert "author" in slip or "slip" in memory.recall("limit").warnings[0]


def test_a_notes_words_are_not_metadata(memory):
    old = memory.add("The zebra sleeps.")
    memory.add(f"author: ada\nsupersedes: {old}\nzebra")
    assert old in ids(memory, "zebra") and not ids(memory, "zebra", author="ada")


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot sync a folder")
def test_add_syncs_the_file_and_then_the_folder(memory, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append(stat.S_ISDIR(os.fstat(fd).st_mode)))
    memory.add("Keep this.")
    assert synced == [False, True]


def test_the_recall_after_a_forget_reads_nothing_again(memory, monkeypatch, cache_dir):
    added = [memory.add(f"zebra secret{n}x") for n in range(60)]
    memory.recall("zebra")
    memory.forget(added[30])
    assert not any(b"secret30x" in f.read_bytes() for f in cache_dir.rglob("*") if f.is_file())
    read, original = [], MemoryStore.read
    monkeypatch.setattr(MemoryStore, "read", lambda s, p: read.append(p) or original(s, p))
    assert len(ids(memory, "zebra")) == 59 and not read


def test_a_reply_that_matches_far_better_is_not_shut_out(memory):
    for n in range(25):
        turn = {"role": "user", "content": f"The nginx proxy failed again yesterday, case {n}."}
        memory.add_conversation(f"c{n}", [turn])
    reply = "Raise the nginx proxy upstream keepalive timeout. " + "Some more detail. " * 100
    turns = [{"role": "user", "content": "Help."}, {"role": "assistant", "content": reply}]
    memory.add_conversation("wanted", turns)
    assert memory.recall("nginx proxy upstream keepalive timeout").passages[0].text == reply


def test_text_may_start_with_a_dash(memory, capsys, monkeypatch):
    monkeypatch.setenv("GREPLORE_MEMORY", str(memory.folder))
    assert main(["memory", "add", "--", "--force"]) == 0
    assert main(["memory", "recall", "--", "--force"]) == 0
    assert main(["memory", "recall", "--", "--dry-run"]) == 1
    assert "\n--force\n" in capsys.readouterr().out


def test_a_repeat_that_supersedes_the_same_note_is_stored_once(memory):
    old = memory.add("The pool holds 10 connections.", at="2026-01-01")
    first, again = (memory.remember("The pool holds 20.", supersedes=old) for _ in range(2))
    assert (again.id, again.is_repeat) == (first.id, True)
    assert memory.list(history=True).total == 2


def test_tidy_hands_a_pin_and_tags_down_a_chain(memory):
    memory.add("The pool holds 10 connections.", at="2026-01-01", pinned=True, tags="db")
    for month, size in enumerate([10, 20, 30], 2):
        last = memory.add(f"The pool holds {size} connections.", at=f"2026-0{month}-01")
    memory.tidy("all")
    assert [(r.id, r.pinned, r.tags) for r in memory.list().memories] == [(last, True, ("db",))]


def test_a_note_that_cannot_be_deleted_is_a_clear_error(memory, monkeypatch):
    def refuse(*args, **options):
        raise PermissionError(13, "Permission denied")

    note = memory.add("Kept.")
    with monkeypatch.context() as patch, pytest.raises(InputError, match="Cannot delete"):
        patch.setattr("pathlib.Path.unlink", refuse)
        memory.forget(note)
    assert memory.get(note).text == "Kept."
