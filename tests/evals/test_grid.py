"""Scripted models show that the grid's protocol works, and nothing about accuracy."""

import json
import subprocess
import sys
import threading
from collections import Counter

import pytest
from scripted import Fail, ScriptedModel, ScriptedServer, call

from greplore.errors import InputError
from greplore.evals import evaluate_agents


def reader(heard):
    """Searches once, reads the file if there is one, and answers with the lines that it wanted."""
    last = heard.messages[-1]
    if last.role == "user":
        name = "pattern" if heard.tools[0].startswith("grep") else "query"
        return call(heard.tools[0], **{name: "parrot"}, limit=3)
    seen = [line for line in heard.text.split("\n") if "parrot" in line]
    return call("read_results") if "read_results(" in last.content else f"I saw: {seen}"


def grader(heard):
    graded = json.loads(heard.messages[-1].content)
    return "Yes." if graded["reference"].split()[0] in graded["response"] else "**No**"


def run(chats, *steps, judge=grader, **options):
    model = ScriptedModel(*steps or [reader], name="reader")
    judging = ScriptedModel(judge, name="judge")
    options = {"distractors": 5, "question_ids": ["q1"], **options}
    return evaluate_agents(chats, model=model, judge=judging, **options), model, judging


def test_each_type_is_graded_by_its_rule_and_no_label_reaches_the_model(chats):
    report, model, judge = run(chats, question_ids=None, jobs=1)
    assert [trial.metrics["accuracy"] for trial in report.trials] == [1, 0, 0, 0]
    rules = ["every step", "off by one", "updated answer", "unanswerable"]
    assert [rule in heard.text for rule, heard in zip(rules, judge.heard, strict=True)] == [
        True
    ] * 4
    assert "off by one" not in judge.heard[0].text
    assert "abstention" in report.arms[0]["by_type"]
    heard = "\n".join(each.text for each in model.heard)
    assert "2023-06-30" in heard
    assert not [label for label in ("answer_q", "has_answer", "REF", "_abs") if label in heard]


def test_each_switch_turns_off_its_own_part(chats):
    def first_request(harness):
        return run(chats, "Done.", harness=harness, question_ids=["q2"])[1].heard[0]

    whole = first_request("greplore")
    assert whole.tools == ["search_turns", "search_events"]
    assert "most distinctive words" in whole.text and "I ran a marathon" in whole.text
    assert first_request("greplore/no-events").tools == ["search_turns"]
    assert "most distinctive words" not in first_request("greplore/no-adaptive").text
    assert "I ran a marathon" not in first_request("greplore/no-start").text


def test_a_turn_that_the_model_still_has_is_not_sent_again(chats):
    _, model, _ = run(chats, call("search_turns", query="parrot"), "Done.", retriever="lexical")
    first, second = (heard.text for heard in model.heard)
    assert second.count("Rex") == first.count("Rex") > 0
    assert "shown before: [c0" in second
    assert [message.role for message in model.heard[0].messages] == ["system", "user"]


def test_the_agent_may_grep_events_and_mend_a_bad_regex(chats):
    steps = call("grep_turns", pattern="("), call("grep_events", pattern="2023-05-03"), "Done."
    report, model, _ = run(chats, *steps, retriever="regex", question_ids=["q2"])
    assert "Bad regex" in model.heard[1].messages[-1].content
    assert "(yesterday) I ran a marathon" in model.heard[2].messages[-1].content
    assert report.failed == 0


def test_file_delivery_keeps_results_out_of_the_context_until_they_are_read(chats):
    report, model, _ = run(chats, delivery="file")
    assert ["Rex" in heard.text for heard in model.heard] == [False, False, True]
    assert report.arms[0]["accuracy"] == 1


def test_a_failed_call_counts_as_failed_and_is_not_graded(chats, tmp_path):
    report, _, judge = run(chats, Fail(500), out=tmp_path / "run")
    assert (report.failed, report.arms[0]["accuracy"], judge.heard) == (1, 0, [])
    assert run(chats, out=tmp_path / "run")[0].failed == 1
    assert run(chats, out=tmp_path / "run", retry_failed=True)[0].arms[0]["accuracy"] == 1


def test_a_judge_with_no_verdict_fails_the_trial_and_only_it_is_asked_again(chats, tmp_path):
    report, *_ = run(chats, judge="My eyes are tired.", out=tmp_path / "run")
    assert "neither yes nor no" in report.trials[0].error
    report, model, _ = run(chats, out=tmp_path / "run", retry_failed=True)
    assert (report.arms[0]["accuracy"], model.heard) == (1, [])


def test_the_cap_stops_the_run_and_a_higher_one_goes_on(chats, tmp_path):
    options = {"repeats": 6, "out": tmp_path / "run"}
    whole, once, _ = run(chats, repeats=6)
    cap = whole.settings["tokens_spent"] // 2
    capped, first, _ = run(chats, max_tokens=cap, jobs=1, **options)
    assert capped.unfinished and not capped.failed and "Incomplete" in capped.table()
    assert capped.settings["tokens_spent"] < cap + 100
    resumed, second, _ = run(chats, **options)
    assert (resumed.unfinished, len(resumed.trials)) == (0, 6)
    assert len(first.heard) + len(second.heard) == len(once.heard)


def test_trials_run_at_once(chats):
    meeting = threading.Barrier(3, timeout=60)
    report, *_ = run(chats, lambda heard: f"Rex {meeting.wait()}", repeats=3, jobs=3)
    assert report.arms[0]["repeats"]["accuracy"] == [1, 1, 1]


@pytest.mark.parametrize(
    "options", [{"delivery": "post"}, {"harness": "greplore/no-x"}, {"distractors": 0}]
)
def test_a_bad_grid_is_refused(chats, options):
    with pytest.raises(InputError):
        run(chats, **options)


def test_the_papers_grid_is_killed_and_resumes_without_repeating_a_call(chats, tmp_path):
    answered, is_stuck, is_dead = Counter(), threading.Event(), threading.Event()

    def step(heard):
        if answered.total() == 47 and not is_dead.is_set():  # in the middle of a trial
            is_stuck.set()
            is_dead.wait(120)
            return Fail(400)
        answered[heard.model] += 1
        return (grader if heard.model == "judge" else reader)(heard)

    command = [sys.executable, "-m", "greplore", "eval", "longmemeval", chats, "--json"]
    command += ["--preset", "paper", "--model", "ollama:a,ollama:b", "--judge", "ollama:judge"]
    command += ["--question-ids", "q1", "--embedder", "openai:e"]
    with ScriptedServer(step):
        first = subprocess.Popen([*command, "--jobs", "1"], cwd=tmp_path)
        assert is_stuck.wait(120)
        first.kill()
        first.wait()
        is_dead.set()
        [folder] = tmp_path.glob("greplore-eval-*")
        with (folder / "results.jsonl").open("a") as file:
            file.write('{"key": "cut sho')
        done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert [arm["accuracy"] for arm in result["arms"]] == [1] * (2 * 2 * 2 * 5)
    # For each model, ten inline trials take two calls and ten by file take three.
    assert answered == {"a": 50, "b": 50, "judge": 40}
    assert result["settings"]["earlier"] and result["settings"]["versions"]["python"]
    assert "by conversations in the history" in (folder / "report.html").read_text("utf-8")
