import json
import os
import re
import signal
import subprocess
import sys
import threading
import time

import pytest
from scripted import ROUTES, Fail, Say, ScriptedModel, ScriptedServer, real_ollama
from support import write_files

from greplore import Corpus
from greplore.compile import Compiler
from greplore.errors import InputError
from greplore.models import load_model

BOOK = """CHAPTER I

The potter waits until the clay is soft
before he sets it on the wheel.

CHAPTER II

Through brokenness the vessel learns to carry
water for the thirsty traveller.
"""
TRUE = "Through brokenness the vessel learns to carry water"
INVENTED = "Every star above the harbour sings of victory"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, links or sh")


def draft(quote=TRUE, name="破碎", terms="brokenness, vessel", extra=""):
    return f"""## Thesis
A book on pots.

## Core Concepts
- **{name}**: 器皿因此有用。
  Quote: "{quote}"
  Terms: {terms}
{extra}
## Key Quotes
> "{quote}" — Chapter 99

## Practical Points
- Wait.

## FAQ
## Q1: {name}有什么用？
A: 能盛水。
  Quote: "{quote}"
  Terms: {terms}
"""


def reader(heard):
    """Quotes the last line of whatever it was shown."""
    last = heard.text.rpartition("</source>")[0].strip().rpartition("\n")[2]
    name = f"Entry {' '.join(last.split()[:2])}"
    return draft(last, name=name, terms="").replace("A book on pots", name)


def long_book(paragraphs):
    return "".join(f"Day {n} brought rain upon the barley fields.\n\n" for n in range(paragraphs))


def companions(root):
    return {p.relative_to(root).as_posix(): p.read_text("utf-8") for p in root.rglob("_compiled/*")}


def counts(root, **options):
    status = Compiler(root, **options).status()
    return status.compiled, status.stale, status.missing


@pytest.fixture
def cli(cli_in_process):
    return cli_in_process


@pytest.fixture
def book(root):
    return write_files(root, {"pots/book.txt": BOOK})


@pytest.mark.parametrize("route", ROUTES)
def test_the_command_writes_both_files_once(book, cli, route):
    with ScriptedServer(draft()) as server:
        arguments = ("compile", book, "--model", f"{route}:m", "--languages", "zh,en", "--json")
        first = cli(*arguments)
        assert Compiler(book, languages="en").run(f"{route}:m").calls == 0
    assert (first.returncode, json.loads(first.stdout)["written"]) == (0, ["pots/book.txt"])
    [heard] = server.heard
    assert "Chinese (zh) and English (en)" in heard.text
    files = companions(book)
    assert sorted(files) == ["pots/_compiled/book_concepts.md", "pots/_compiled/book_faq.md"]
    for text in files.values():
        assert f'"{TRUE}" [pots/book.txt:8-9] — CHAPTER II' in text
        assert f"model: {route}:m\nlanguages: [zh, en]" in text
        assert "Key terms: brokenness; vessel" in text
        assert "Chapter 99" not in text
        assert all(quote.verified for quote in Corpus(book).verify(text).quotes)
    assert "## Q1: 破碎有什么用？\nA: 能盛水。" in files["pots/_compiled/book_faq.md"]


def test_a_near_quotation_is_mended_and_an_invented_one_is_dropped(book):
    write_files(book, {"other.txt": INVENTED})
    extra = f'- **Victory**: Stars sing.\n  Quote: "{INVENTED}"\n'
    near = draft(TRUE.replace("learns", "learned"), terms="vessel, unicorn", extra=extra)
    report = Compiler(book, domain="pots").run(ScriptedModel(near))
    assert (report.quotations_mended, report.quotations_dropped) == (3, 1)
    text = "".join(companions(book).values())
    assert text.count(TRUE) == 3
    assert not re.search("learned|Victory|harbour|unicorn", text)


def test_quotations_inside_sentences_are_checked_too(book):
    reply = f"""<think>- **Hidden**: "The potter waits until the clay is soft"</think>
Here you are:
```markdown
# book.txt — Core Concepts
## Thesis
Pots matter. He says "{INVENTED}" at the end. Clay is "nice".
## 核心概念 (5-10)
1. **Patience**: Wait for it. ("the potter waits until the clay is soft" — Ch. 12)
## Q1: What does a vessel learn?
**A:** As he says, "{TRUE}," and no more. He adds, "{INVENTED}."
```
Let me know if you want more!"""
    assert Compiler(book).run(ScriptedModel(reply)).written
    text = "".join(companions(book).values())
    assert "Pots matter. Clay is nice.\n" in text
    assert "- **Patience**: Wait for it.\n  Key terms: " in text
    assert '"The potter waits until the clay is soft" [pots/book.txt:3] — CHAPTER I' in text
    assert f'A: As he says, "{TRUE}" and no more.\n' in text
    assert not re.search("Hidden|harbour|```|Let me know|Ch. 12", text)


@pytest.mark.parametrize(
    "step", [Say(draft(), cut=True), draft(INVENTED), "I cannot help.", Fail(500), Fail(429)]
)
def test_a_bad_reply_writes_nothing_and_its_source_goes_last(root, step):
    write_files(root, {"a/first.txt": BOOK, "b/second.txt": BOOK, "c/third.txt": BOOK})
    with ScriptedServer(step, draft()):
        report = Compiler(root).run(load_model("ollama:m", retries=0), limit=2)
    assert (report.failed, report.written) == (["a/first.txt"], ["b/second.txt"])
    assert not (root / "a/_compiled").exists()
    assert Compiler(root).list_needed() == ["c/third.txt", "a/first.txt"]


def test_a_time_out_fails_the_source_with_exit_1(book, cli):
    with ScriptedServer(Say(draft(), delay=60)):
        done = cli("compile", book, "--model=ollama:m", "--timeout=0.5", "--retries=0", "--json")
    assert (done.returncode, json.loads(done.stdout)["failed"]) == (1, ["pots/book.txt"])
    assert "timed out" in done.stderr


def test_the_fallback_is_asked_when_every_quotation_is_invented(book):
    chain = load_model(ScriptedModel(draft(INVENTED)), fallback=ScriptedModel(draft(), name="B"))
    assert Compiler(book).run(chain).written
    assert all("model: B" in text for text in companions(book).values())


def test_a_model_that_writes_half_is_asked_for_the_other_half(book):
    model = ScriptedModel(*draft().split("## FAQ"))
    assert len(Compiler(book).run(model).files) == 2
    assert "Core Concepts" not in model.heard[1].text


def test_a_fact_on_the_last_page_of_a_2_mb_book_reaches_the_model(root):
    fact = "The key lies under the seventh stone."
    text = long_book(45_000) + fact
    assert len(text) > 2_000_000
    compiler, model = Compiler(write_files(root, {"long.txt": text})), ScriptedModel(reader)
    plan = compiler.dry_run(context_window=model.context_window)
    report = compiler.run(model, jobs=3)
    shown = [h.text.partition("<source>\n")[2].rpartition("\n</source>")[0] for h in model.heard]
    assert "".join(sorted(shown[:-1], key=text.index)) == text
    assert f'"{fact}" [long.txt:90001]' in companions(root)["_compiled/long_faq.md"]
    assert plan.calls == report.calls
    assert plan.input_tokens == pytest.approx(report.usage.input_tokens, rel=0.02)


def test_a_retry_does_only_the_sections_that_are_left(root):
    compiler = Compiler(write_files(root, {"long.txt": long_book(700)}))
    calls = compiler.dry_run(context_window=4096).calls
    first = ScriptedModel(reader, reader, Fail(500), context_window=4096)
    assert compiler.run(first).failed
    assert not companions(root)
    assert compiler.dry_run(context_window=4096).calls == calls - 2
    second = ScriptedModel(reader, context_window=4096)
    assert compiler.run(second).written
    assert len(second.heard) == calls - 2
    assert companions(root)["_compiled/long_faq.md"].count("## Q") == calls - 1


def test_a_section_that_defeats_the_model_is_given_up_in_the_third_run(root):
    compiler = Compiler(write_files(root, {"long.txt": long_book(700)}))
    model = ScriptedModel(lambda h: "No." if "Day 0 " in h.text else reader, context_window=4096)
    reports = [compiler.run(model) for _ in range(3)]
    assert [(len(r.written), r.calls) for r in reports[1:]] == [(0, 1), (1, 2)]
    assert re.match(r"long\.txt:1-\d+ has no entries", reports[2].warnings[0])


def test_a_part_that_is_only_a_licence_needs_no_entry(root):
    compiler = Compiler(write_files(root, {"long.txt": long_book(700)}))
    assert compiler.run(ScriptedModel("Nothing to note.", reader, context_window=4096)).written


def test_an_edit_or_a_new_language_makes_companions_stale(book):
    model = ScriptedModel(draft())
    assert counts(book) == (0, 0, 1)
    Compiler(book, languages="zh").run(model)
    assert counts(book) == counts(book, languages=["Chinese"]) == (1, 0, 0)
    assert counts(book, languages="zh,en") == (0, 1, 0)
    write_files(book, {"pots/book.txt": "A new first line.\n\n" + BOOK})
    assert counts(book) == (0, 1, 0)
    Compiler(book).run(model)
    assert counts(book, languages="zh") == (1, 0, 0)
    assert "book.txt:10-11]" in companions(book)["pots/_compiled/book_faq.md"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_saving_the_files_another_way_is_no_edit(book, encoding):
    Compiler(book).run(ScriptedModel(draft()))
    for path, text in {**companions(book), "pots/book.txt": BOOK}.items():
        (book / path).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert counts(book) == (1, 0, 0)
    write_files(book, {"pots/book.txt": BOOK + "More."})
    assert len(Compiler(book).run(ScriptedModel(draft())).files) == 2


def test_edited_and_unstamped_companions_give_way_only_to_force(book):
    model = ScriptedModel(draft())
    write_files(book, {"pots/_compiled/book_faq.md": "## Q1: Mine?\nA: Yes.\n"})
    write_files(book, {".gitignore": "_compiled/\n"})
    assert Compiler(book).run(model).files == ["pots/_compiled/book_concepts.md"]
    with (book / "pots/_compiled/book_concepts.md").open("a") as file:
        file.write("- My own point.\n")
    before = companions(write_files(book, {"pots/book.txt": BOOK + "More."}))
    report = Compiler(book).run(model)
    assert (companions(book), report.calls) == (before, 0)
    assert "edited by hand" in report.warnings[0]
    assert len(Compiler(book).run(model, force=True).files) == 2


def test_a_companion_written_by_hand_during_a_run_is_kept(book):
    mine = {"pots/_compiled/book_faq.md": "Mine."}
    Compiler(book).run(ScriptedModel(lambda heard: write_files(book, mine) and draft()))
    assert companions(book)["pots/_compiled/book_faq.md"] == "Mine."


def test_sources_that_share_a_stem_use_their_whole_names(book):
    model = ScriptedModel(draft())
    Compiler(book).run(model)
    write_files(book, {"pots/book.md": BOOK})
    assert Compiler(book / "pots/book.md").run(model).written == ["book.md"]
    assert Compiler(book).run(model).calls == 0
    assert sorted(path.rpartition("/")[2] for path in companions(book)) == [
        f"book.{suffix}_{kind}.md" for suffix in ("md", "txt") for kind in ("concepts", "faq")
    ]


def test_personas_glossaries_and_empty_files_are_not_sources(book):
    write_files(book, {"pots/p.soul.md": "Be a potter.", "_glossary.txt": "a = b", "e.txt": "\n"})
    assert Compiler(book).list_needed() == ["pots/book.txt"]


def test_localkins_actions_work_with_domain_and_author(root, cli):
    write_files(root, {f"{folder}/b.txt": BOOK for folder in ("en/ann", "en/bob", "zh/ann")})
    listed = cli("compile", root, "--action", "list_needed", "--author", "ann")
    assert listed.stdout.split() == ["en/ann/b.txt", "zh/ann/b.txt"]
    with ScriptedServer(draft()):
        options = ("--action", "compile_author", "--domain", "en", "--author", "ann")
        cli("compile", root, *options, env={"GREPLORE_MODEL": "ollama:m"})
    status = json.loads(cli("compile", root, "--action", "status", "--json").stdout)
    assert [status[name] for name in ("sources", "compiled", "stale", "missing")] == [3, 1, 0, 2]
    with pytest.raises(InputError, match="Did you mean"):
        Compiler(root, author="bobb").status()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "ollama pull"),
        (["--jobs", "0"], "--jobs"),
        (["--languages", "zh;rm"], "zh,en"),
        (["--dry-run", "--context-window", "600"], "no room"),
        (["--schedule", "61 5 * * *", "--model", "ollama:m"], "not a cron schedule"),
    ],
)
def test_bad_options_exit_2_with_the_cause(book, cli, options, message):
    with ScriptedServer():
        done = cli("compile", book, *options)
    assert (done.returncode, message in done.stderr) == (2, True)


def test_planning_needs_no_key_and_writes_nothing(book, cli):
    no_key = {f"ANTHROPIC_{name}": "" for name in ("API_KEY", "AUTH_TOKEN", "BASE_URL")}
    options = ("compile", book, "--model", "anthropic:m")
    plan = json.loads(cli(*options, "--dry-run", "--json", env=no_key).stdout)
    assert (plan["calls"], plan["context_window"], companions(book)) == (1, 200_000, {})
    assert "set ANTHROPIC_API_KEY" in cli(*options, "--schedule", "@daily", env=no_key).stderr


def test_a_thesis_of_one_sentence_loses_only_its_invented_quotation(book):
    Compiler(book).run(ScriptedModel(draft().replace("on pots", f'on "{INVENTED}" and pots')))
    assert "## Thesis\nA book on … and pots.\n" in "".join(companions(book).values())


@pytest.mark.parametrize("name", ["陶\u3000器.txt", "no", "1.10", "a #b, {c}.txt"])
def test_an_odd_name_survives_its_stamp_and_its_citation(root, name):
    Compiler(write_files(root, {name: BOOK})).run(ScriptedModel(draft()))
    assert counts(root) == (1, 0, 0)
    assert all(f"[{name}:8-9]" in text for text in companions(root).values())


def test_a_cloud_model_is_announced(book, cli):
    with ScriptedServer(draft()):
        assert cli("compile", book, "--model", "ollama:m:cloud").stderr.count("cloud model") == 1


def test_no_call_starts_after_the_time_limit(root):
    write_files(root, {f"{name}.txt": BOOK for name in "abc"})
    Compiler(root).status()
    report = Compiler(root).run(ScriptedModel(Say(draft(), delay=1.2)), max_minutes=1 / 60)
    assert (report.written, report.failed, report.remaining) == (["a.txt"], [], ["b.txt", "c.txt"])


def test_jobs_are_calls_at_once(root):
    write_files(root, {f"{name}.txt": BOOK for name in "abc"})
    together, seen = threading.Barrier(3, timeout=20), []
    model = ScriptedModel(lambda heard: (together.wait(), draft())[1])
    assert len(Compiler(root).run(model, jobs=3, progress=seen.append).written) == 3
    assert (seen[-1].done, seen[-1].total) == (3, 3)


def start(root):
    command = ["compile", str(root), "--model", "ollama:m", "--context-window", "4096", "--json"]
    return subprocess.Popen([sys.executable, "-m", "greplore", *command], stdout=subprocess.PIPE)


def test_two_runs_at_once_share_the_work(root):
    write_files(root, {f"{number}.txt": BOOK for number in range(6)})
    with ScriptedServer(Say(draft(), delay=0.3)) as server:
        runs = [start(root), start(root)]
        written = [path for run in runs for path in json.loads(run.communicate()[0])["written"]]
    assert (len(written), len(server.heard), counts(root)) == (6, 6, (6, 0, 0))


@posix_only
def test_kills_leave_only_whole_files_and_the_next_run_goes_on(root):
    write_files(root, {f"{number}.txt": long_book(300) for number in range(6)})
    needed = Compiler(root).dry_run(context_window=4096).calls
    with ScriptedServer(reader) as server:
        for pause, how in [(0, "KILL"), (0.01, "KILL"), (0.03, "INT"), (0.06, "KILL")]:
            run, target = start(root), len(server.heard) + 3
            while len(server.heard) < target and run.poll() is None:
                time.sleep(0.001)
            time.sleep(pause)
            run.send_signal(getattr(signal, f"SIG{how}"))
            run.communicate()
            for path in root.glob("_compiled/*.md"):
                assert path.read_text("utf-8").endswith(("- Wait.\n", "]\n"))
        start(root).communicate()
    assert counts(root) == (6, 0, 0)
    assert len(server.heard) <= needed + 4


@posix_only
def test_nothing_is_written_through_a_link(book, tmp_path):
    (tmp_path / "outside").mkdir()
    (book / "pots/_compiled").symlink_to(tmp_path / "outside")
    report = Compiler(book).run(ScriptedModel(draft()))
    assert ("link" in report.errors["pots/book.txt"], report.calls) == (True, 0)


def test_a_cache_that_cannot_be_written_only_costs_the_checkpoints(book, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GREPLORE_CACHE_DIR", str(tmp_path / "file/cache"))
    report = Compiler(book).run(ScriptedModel(draft()))
    assert report.written
    assert "cannot be kept" in report.warnings[0]


@posix_only
def test_the_cron_line_works_as_it_is(tmp_path, cli):
    folder = write_files(tmp_path / "Ann's 100% $HOME", {"book.txt": BOOK})
    with ScriptedServer(draft()):
        options = ("--schedule", "0 5 * * *", "--languages", "zh", "--fallback", "openai:m")
        done = cli("compile", *options, cwd=folder, env={"GREPLORE_MODEL": "ollama:m"})
        assert "sk-test" not in done.stdout + done.stderr
        command = done.stdout.removeprefix("0 5 * * * ")
        assert not re.search(r"(?<!\\)%", command)
        bare = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
        assert "OPENAI_BASE_URL=" in command
        # Loading a hosted model's library would take seconds, and prove nothing more.
        command = command.replace("openai:m", "ollama:f")
        subprocess.run(command.replace("\\%", "%"), shell=True, env=bare, cwd=tmp_path, check=True)
    assert counts(folder, languages="zh") == (1, 0, 0)


def test_a_real_server_reads_the_prompt_and_only_true_quotations_are_kept(book, monkeypatch):
    model = load_model(f"ollama:{real_ollama(monkeypatch)}", context_window=1536)
    report = Compiler(book).run(model)
    # So small a model seldom keeps to the shape. Either way, nothing unchecked may be written.
    assert report.usage.input_tokens > 300
    assert bool(companions(book)) != bool(report.failed)
    for text in companions(book).values():
        assert all(quote.verified for quote in Corpus(book).verify(text).quotes)


def test_a_field_that_a_person_added_to_the_stamp_is_not_overwritten(tmp_path):
    write_files(tmp_path / "lib", {"pots.txt": BOOK})
    Compiler(tmp_path / "lib").run(ScriptedModel(draft()))
    faq = tmp_path / "lib/_compiled/pots_faq.md"
    faq.write_text(faq.read_text("utf-8").replace("model:", "rating: 5\nmodel:"), "utf-8")
    write_files(tmp_path / "lib", {"pots.txt": BOOK + "The end.\n"})
    assert Compiler(tmp_path / "lib").run(ScriptedModel(draft())).written
    assert "rating: 5" in faq.read_text("utf-8")


def test_dropping_an_invented_quotation_spares_a_true_one_beside_it(tmp_path):
    write_files(tmp_path / "lib", {"pots.txt": BOOK})
    reply = draft() + f'## Q2: Why clay?\nA: Both "{TRUE}" and "{INVENTED}" tell why. See there.\n'
    Compiler(tmp_path / "lib").run(ScriptedModel(reply))
    faq = companions(tmp_path / "lib")["_compiled/pots_faq.md"]
    assert "Why clay?" in faq and INVENTED not in faq
