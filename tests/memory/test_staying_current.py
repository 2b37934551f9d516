import json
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
    assert "currently" not in memory.recall(f"{query} currently").missing_terms
    assert ids(memory, query, until="2026-01-15") == [old]
    assert f"NEWER than {old}" in Toolbox(memory=memory).call("recall", {"query": query}).text


@pytest.mark.parametrize(
    ("first", "second", "is_update"),
    [
        ("Deploys go to Heroku.", "We now deploy to Fly.", True),
        ("Deploys need two approvals.", "One approval is enough for a deploy now.", True),
        ("Push straight to develop.", "Never push to develop.", True),
        ("Dates are parsed with moment.", "Stop using moment in new code.", True),
        ("部署用 Jenkins。", "部署换回 GitLab CI 了。", True),
        ("值班的是小王。", "今后值班找小李。", True),
        ("Push notifications go through Firebase.", "Never push to main.", False),
        ("The worker process makes thumbnails.", "Stop the worker before a restore.", False),
        ("The importer reads CSV in batches.", "Old debug code was removed from importer.", False),
    ],
)
def test_an_update_is_told_from_a_note_that_shares_a_word(memory, first, second, is_update):
    old = memory.add(first, at="2026-01-01")
    new = memory.remember(second)
    assert [each.id for each in new.similar] == [old] * is_update
    assert memory.recall(first).passages[0].newer == (new.id if is_update else None)
    assert len(memory.tidy()) == is_update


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
    for apply, left in ((False, 5), (True, 4), (True, 4)):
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
    for month in (2, 3):
        last = memory.add("The pool holds 10 connections.", at=f"2026-0{month}-01")
    memory.tidy(apply=True)
    assert [(r.id, r.pinned, r.tags) for r in memory.list().memories] == [(last, True, ("db",))]


def test_a_note_takes_the_pin_of_the_one_it_replaces_unless_told(memory):
    second = memory.add("Deploy on Tuesdays.", supersedes=memory.add("Deploy daily.", pinned=True))
    assert memory.get(second).pinned
    assert not memory.get(memory.add("Deploy at will.", supersedes=second, pinned=False)).pinned


def test_a_later_note_that_shares_one_word_by_chance_does_not_lead(memory):
    fact = memory.add("The mobile app is written in Kotlin with Compose.", at="2026-01-01")
    memory.add("The app icon was updated.", at="2026-02-01")
    assert ids(memory, "is it currently written in Kotlin with Compose")[0] == fact


def test_a_note_that_cannot_be_deleted_is_a_clear_error(memory, monkeypatch):
    def refuse(*args, **options):
        raise PermissionError(13, "Permission denied")

    note = memory.add("Kept.")
    with monkeypatch.context() as patch, pytest.raises(InputError, match="Cannot delete"):
        patch.setattr("pathlib.Path.unlink", refuse)
        memory.forget(note)
    assert memory.get(note).text == "Kept."


@pytest.mark.parametrize("scopes", [(None, "web"), ("web", None), ("web", "api")])
def test_tidy_hides_no_note_behind_one_of_another_scope(memory, scopes):
    for size, scope in zip((10, 20), scopes, strict=True):
        memory.add(f"The pool holds {size} connections.", scope=scope)
    assert memory.tidy(True) == [] and memory.list().total == 2


def test_notes_of_one_time_are_paired_as_they_were_written(memory):
    texts = [f"The pool holds {size} connections." for size in (10, 10, 30, 20)]
    memory.add(texts[0], at="2026-01-01", pinned=True)
    *_, third, last = [memory.add(text, at="2026-01-01") for text in texts[1:]]
    assert ids(memory, "30") == [third, last]
    for pair in reversed(memory.tidy(apply=True)):
        memory.edit(pair.newer.id, supersedes=pair.older.id)
    assert [(each.id, each.pinned) for each in memory.list().memories] == [(last, True)]


def test_of_two_files_with_one_date_the_one_that_tells_of_a_change_is_newer(memory):
    for name, text in {"b": "We install with pip.", "a": "We switched to uv, never pip."}.items():
        (memory.folder / f"{name}.md").write_text(f"---\nat: 2026-01-01\n---\n{text}\n")
    assert [(p.memory_id, p.newer) for p in memory.recall("install").passages] == [
        ("b", "a"),
        ("a", None),
    ]


@pytest.mark.parametrize(
    "update",
    [
        "We switched to uv, never pip.",
        "Never use pip in this repository, since it breaks the lock file, the build cache and CI.",
        "Dependencies come from the requirements file in the root, and are pinned by hash now.",
    ],
)
def test_an_update_is_found_among_many_notes_and_far_down_a_page(memory, update):
    text = "We install Python dependencies with pip from the requirements file in the root."
    notes = {f"a{n}": f"Install job{n}x, and install step{n}x." for n in range(15)}
    notes |= {"b": text, "c": update}
    notes |= {f"d{n}": f"Saw pip print warning{n}x on host{n}x at night{n}x." for n in range(60)}
    for minute, (name, each) in enumerate(notes.items()):
        at = f"2026-01-01T{minute // 60:02}:{minute % 60:02}"
        (memory.folder / f"{name}.md").write_text(f"---\nat: {at}\n---\n{each}\n")
    found = ids(memory, "install", floor=False)
    assert found.index("b") > 10 and found[found.index("b") + 1] == "c"


def test_a_model_can_list_and_edit_through_the_tools(memory):
    box = Toolbox(memory=memory)
    old = memory.add("Release with make. " * 20, "procedure", scope="web", tags="ci", pinned=True)
    listed = box.call("recall", {"query": "*"}).text
    assert all(part in listed for part in (old, "procedure", "pinned", "in web", "#ci", '"id:"'))

    def labels():
        [note] = memory.list().memories
        return note.id, (note.text, note.kind, note.scope, note.tags, note.pinned)

    box.call("remember", {"text": "Release with just.", "supersedes": [old]})
    new, kept = labels()
    assert kept == ("Release with just.", "procedure", "web", ("ci",), True)
    changes = {"supersedes": [new], "pinned": False, "tags": ["ops"], "kind": "manual"}
    box.call("remember", {"text": "Release with just.", **changes})
    assert labels()[1] == ("Release with just.", "manual", "web", ("ops",), False)


@pytest.mark.parametrize("scope", [None, "web"])
def test_a_model_that_follows_the_advice_is_left_with_one_note(memory, scope):
    box, text = Toolbox(memory=memory), "We switched to uv, never pip."
    memory.add("We install with pip.", "procedure", scope=scope)
    advice = box.call("remember", {"text": text}).text.rpartition("supersedes=")[2]
    box.call("remember", {"text": text, "supersedes": json.loads(advice.rstrip("."))})
    assert [(each.text, each.scope) for each in memory.list().memories] == [(text, scope)]


def test_segments_of_many_tiny_notes_are_not_merged(memory, monkeypatch, cache_dir):
    for name, value in {"_PARALLEL_FROM_BYTES": 0, "_BATCH_BYTES": 13_000}.items():
        monkeypatch.setattr(f"greplore.index.build.{name}", value)
    monkeypatch.setattr("greplore.index.build.usable_cores", lambda: 2)
    monkeypatch.setattr("greplore.index.merging._REWRITING_BYTES_PER_FILE", 2_000_000)
    for n in range(120):
        (memory.folder / f"{n}.md").write_text(f"---\nat: 2026-01-01\nscope: s{n}\n---\nzebra\n")
    assert ids(memory, "zebra", scope="s7") == ["7"]
    segments = set(cache_dir.rglob("*.segment"))
    memory.add("One more.")
    memory.recall("more")
    assert len(segments) >= 8 and segments < set(cache_dir.rglob("*.segment"))
