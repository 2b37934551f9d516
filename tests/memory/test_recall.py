import shutil
from datetime import UTC, datetime, timedelta

import pytest

from greplore import Memory
from greplore.memory import Kind

NOW = datetime(2026, 6, 18, 12, tzinfo=UTC)  # a Thursday
LOOK_ALIKES = [
    "Looked into the memory-search relevance issue in PR #{n}, took 696 ms.",
    "PR #696{n} touched memory search; relevance is still an open issue.",
    "Fixed an issue in PR #{n}: search of memory logs, relevance unchanged.",
]


def ago(days):
    return NOW - timedelta(days=days)


def ids(memory, query, **options):
    return [p.memory_id for p in memory.recall(query, now=NOW, **options).passages]


def chat(memory, name, *turns, days=0):
    roles = ("user", "assistant")
    messages = [{"role": roles[n % 2], "content": text} for n, text in enumerate(turns)]
    return memory.add_conversation(name, messages, at=ago(days))


@pytest.mark.parametrize("forms", [LOOK_ALIKES, *([form] for form in LOOK_ALIKES)])
def test_the_old_fact_beats_500_fresh_look_alikes(memory, forms):
    for n in range(500):
        kind = ("task_completion", "session_summary")[n % 2]
        memory.add(forms[n % len(forms)].format(n=700 + n), kind, ago(n / 500))
    for kind in ("session_summary", "task_completion", "file_index", "procedure", "manual"):
        fact = memory.add("PR #696 fixed memory-search relevance.", kind, ago(76))
        assert ids(memory, "#696")[0] == fact
        assert ids(memory, "memory search relevance issue in PR #696?")[0] == fact
        if kind != "manual":
            (memory.folder / f"{fact}.md").unlink()
    assert ids(memory, "what PR fixed the memory-search relevance issue?")[0] == fact


@pytest.mark.parametrize(
    ("identifier", "alike"),
    [
        ("v1.2.3", "v1.2.3.4"),
        ("max_pool_size", "max pool size"),
        ("OPS-41", "OPS-412"),
        ("db.pool.size", "db pool size"),
        ("parseHeader", "parse header"),
    ],
)
def test_an_exact_identifier_wins(memory, identifier, alike):
    exact = memory.add(
        f"Some long day, on which {identifier} came up.", "session_summary", ago(900)
    )
    memory.add(f"The deploy setting {alike} broke the deploy.", at=NOW)
    assert ids(memory, f"which deploy setting broke, {identifier}?")[0] == exact


def test_kind_and_age_settle_ties_and_bury_nothing(memory):
    text = "Rotate the signing key."
    old_task = memory.add(text, "task_completion", ago(60))
    manual = memory.add(text, "manual", ago(400))
    new_task = memory.add(text, "task_completion", ago(1))
    assert ids(memory, "signing key") == [manual, new_task, old_task]
    better = memory.add("The signing key is in the vault.", "session_summary", ago(999))
    assert ids(memory, "signing key vault")[0] == better


def test_a_future_date_counts_as_now(memory):
    memory.add("Renew the lease.", "task_completion", ago(-9000))
    [passage] = memory.recall("lease", now=NOW, explain=True).passages
    assert passage.explanation["decay"] == 1


def test_users_can_add_kinds(memory):
    (memory.folder / "_kinds.toml").write_text("[decision]\nweight = 3\n")
    own = Memory(memory.folder, kinds={"gossip": Kind(0.1, 1)})
    added = [own.add("Use Postgres.", kind, NOW) for kind in ("decision", "manual", "gossip")]
    assert ids(own, "postgres") == added
    assert ids(memory, "postgres", kind="gossip") == added[2:]
    (memory.folder / "_kinds.toml").write_text("[broken")
    assert "_kinds.toml" in memory.recall("postgres").warnings[0]


def test_the_floor_gives_two_good_memories_or_none(memory):
    for n in range(30):
        memory.add(f"Worked on the server today, ticket {n}.")
    good = {memory.add(f"The {name} server's TLS certificate expires.") for name in ("web", "mail")}
    assert set(ids(memory, "when does the server TLS certificate expire")) == good
    assert ids(memory, "sourdough recipe for the server party") == []
    assert len(ids(memory, "sourdough recipe for the server party", floor=False)) == 32


def test_filters(memory):
    a = memory.add("zebra", "manual", ago(1), author="ada", scope="web", tags=["x", "y"])
    b = memory.add("zebra", "procedure", ago(9), author="bob", tags="x")
    for options in ({"author": "ada"}, {"scope": "web"}, {"tags": ["x", "y"]}, {"since": ago(1)}):
        assert ids(memory, "zebra", **options) == [a]
    for options in ({"kind": "procedure"}, {"until": ago(1.01)}, {"until": "2026-06-10"}):
        assert ids(memory, "zebra", **options) == [b]
    [passage] = memory.recall("zebra", author="ada").passages
    assert (passage.author, passage.scope, passage.tags) == ("ada", "web", ("x", "y"))


def test_a_quoted_phrase_must_appear(memory):
    memory.add("The night is dark.")
    wanted = memory.add("A dark\nnight.")
    assert ids(memory, '"dark night"') == [wanted]


def test_chinese_is_recalled(memory):
    memory.add("数据库的备份在周五进行。")
    wanted = memory.add("我对花生过敏。")
    assert ids(memory, "我对什么过敏？") == [wanted]


def test_a_turn_is_whole_with_its_role_and_date(memory):
    said = "I adopted a beagle.\n\nHer name is Pip."
    chat(memory, "c", "Hello.", "Hi.", said, days=3)
    passage = memory.recall("beagle").passages[0]
    assert (passage.text, passage.role, passage.turn, passage.at) == (said, "user", 2, ago(3))


def test_the_conversation_around_a_turn_counts(memory):
    chat(memory, "a", "Tell me of sofas.", "Sure.", "Thanks.", "Welcome.", "I paid 300 dollars.")
    chat(memory, "b", "Tell me of bicycles.", "Sure.", "Thanks.", "Welcome.", "I paid 500 dollars.")
    texts = [p.text for p in memory.recall("dollars paid for the bicycle", floor=False).passages]
    assert texts.index("I paid 500 dollars.") < texts.index("I paid 300 dollars.")


def test_conversations_decay_only_when_the_recent_is_asked_for(memory):
    chat(memory, "a", "My gym is near the river.", days=700)
    chat(memory, "b", "My gym is near the tower.", days=2)
    first, second = memory.recall("my gym", now=NOW).passages
    assert first.score == second.score
    assert ids(memory, "my latest gym") == ["b", "a"]


@pytest.mark.parametrize("budget", [1, 30, 300, 3000])
@pytest.mark.parametrize("filler", ["padding words ", "很长的句子。", "a line\r\n"])
def test_a_text_over_the_budget_is_cut_at_the_match(memory, budget, filler):
    memory.add(f"{filler * 900} zebra {filler * 900}")
    result = memory.recall("zebra", budget=budget)
    [passage] = result.passages
    assert passage.partial and result.truncated
    assert len(passage.text.encode()) <= budget
    assert "zebra"[:budget] in passage.text


def test_pages_continue_without_gaps(memory):
    added = {memory.add(f"zebra {'stripe ' * (n % 7)}") for n in range(25)}
    for read in (memory.recall, memory.grep):
        seen, offset = [], 0
        while offset is not None:
            page = read("zebra", limit=4, budget=100, offset=offset)
            seen += [passage.memory_id for passage in page.passages]
            offset = page.next_offset
        assert sorted(seen) == sorted(added)


def test_the_cache_changes_no_result(memory, cache_dir):
    for n in range(12):
        chat(memory, f"c{n % 9}", f"zebra herd {n} grazed yesterday {'far ' * n}", "Nice herd.")
        memory.add(f"a zebra {'ran ' * n}", "task_completion", ago(n))
        grown = memory.recall("zebra herd", now=NOW, explain=True)
    assert Memory(memory.folder, cache=False).recall("zebra herd", now=NOW, explain=True) == grown
    shutil.rmtree(cache_dir)
    assert memory.recall("zebra herd", now=NOW, explain=True) == grown


def test_near_misses_cannot_crowd_out_the_match(memory):
    wanted = memory.add("At some length: we shipped v1.2.3 of it.", "session_summary", ago(1))
    for _ in range(80):
        memory.add("We shipped v1.2.3.4.", "session_summary", NOW)
    assert ids(memory, "shipped", until=ago(0.5)) == [wanted]
    assert ids(memory, "v1.2.3")[0] == ids(memory, "what shipped yesterday")[0] == wanted


def test_a_named_day_brings_no_fillers(memory):
    memory.add("Lunch was late.", at=ago(1))
    wanted = memory.add("Chose Postgres as the database.", at=ago(1))
    assert ids(memory, "which database yesterday?") == [wanted]
    assert len(ids(memory, "what happened yesterday?")) == 2


def test_a_long_winded_speaker_of_any_name_counts_as_replying(memory):
    for name, length in (("bot", 60), ("friend", 2)):
        said = {"Ada": "I like tea.", "Max": "Tea is a fine drink. " * length}
        memory.add_conversation(name, [{"role": r, "content": text} for r, text in said.items()])
    assert [turn.is_reply for turn in memory.get("bot").turns] == [False, True]
    assert not any(turn.is_reply for turn in memory.get("friend").turns)


def talk(memory, name, *turns):
    memory.add_conversation(name, [{"role": r, "content": text} for r, text in turns], at=NOW)


@pytest.mark.parametrize(
    ("first", "second", "question"),
    [
        ("Ada Byron", "Bo", "Which instrument does {} play?"),
        ("小明", "小红", "{}的instrument是什么？"),
    ],
)
def test_a_question_about_a_speaker_favours_their_own_turns(memory, first, second, question):
    talk(memory, "a", (first, "My instrument is the cello."), (second, "My instrument is a harp."))
    for speaker in (first, second):
        best = memory.recall(question.format(speaker.split()[0]), now=NOW).passages[0]
        assert best.role == speaker


def test_an_answer_is_found_by_the_words_of_its_question(memory):
    turns = ["Nice weather.", "Where did you go on holiday?", "Lisbon, for a week.", "Lovely."]
    talk(memory, "a", *zip(["Bo", "Ada"] * 2, turns, strict=True))
    found = memory.recall("holiday", now=NOW).passages
    assert [passage.text for passage in found[:2]] == turns[1:3]
