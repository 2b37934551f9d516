"""transcripts/ has rows that the real clients wrote for a scripted model, with long texts cut."""

import json
from pathlib import Path

import pytest
from agent_clients import FALSE, MENDED, QUESTION
from support import write_files

TRANSCRIPTS = Path(__file__).with_name("transcripts")
SPEECH = [("user", QUESTION), ("assistant", FALSE), ("assistant", MENDED)]


def said(memory):
    records = sorted(memory.list().memories, key=lambda record: record.at)
    return [(turn.role, turn.text) for record in records for turn in record.turns]


def row(text, role="user", **more):
    message = {"role": role, "content": text}
    return json.dumps({"type": role, "sessionId": "s", "message": message, **more}) + "\n"


@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_only_speech_is_imported(memory, client):
    done = memory.import_path(TRANSCRIPTS / f"{client}.jsonl")
    assert (said(memory), done.skipped) == (SPEECH, [])


@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_a_growing_transcript_is_captured_once(memory, tmp_path, client):
    data, file = (TRANSCRIPTS / f"{client}.jsonl").read_bytes(), tmp_path / "t.jsonl"
    for share in (0.3, 0.6, 0.9, 1, 1):
        file.write_bytes(data[: int(len(data) * share)])
        assert not memory.capture("s", file).skipped
    assert said(memory) == SPEECH


def test_claude_codes_other_rows_are_not_speech(memory, root):
    rows = row("Summary.", isCompactSummary=True) + row("<command-name>/clear</command-name>")
    rows += row("API Error", "assistant", isApiErrorMessage=True) + row("Hello.")
    memory.import_path(write_files(root, {"t.jsonl": rows}))
    assert said(memory) == [("user", "Hello.")]


def test_a_turn_rewrites_only_the_last_part_and_forgotten_text_stays_gone(memory, tmp_path):
    file, rows = tmp_path / "t.jsonl", "".join(row(f"{n} " + "long " * 6000) for n in range(5))
    file.write_text(rows)
    assert memory.capture("s", file).ids == ["s-part-1", "s-part-2", "s-part-3"]
    memory.forget("s-part-1")
    file.write_text(rows + row("More?"))
    assert memory.capture("s", file, "Not written yet.").ids == ["s-part-3"]
    file.write_text(rows + row("More?") + row("Not written yet.", "assistant"))
    assert memory.capture("s", file, "Not written yet.").ids == []
    assert len(said(memory)) == 5


def test_secrets_are_masked_and_the_user_is_told(cli, memory, tmp_path):
    secrets = ["sk-" + "a1B2" * 8, "AKIA" + "Q7" * 8, "hunter2!", "s3cr3t", "x9Kq2Lm7" * 5]
    kept = (
        "Commit 568a723a568a723a568a723a568a723a568a723a: token = read_token(), password is wrong."
    )
    text = "Use {}, {}, DB_PASSWORD={} pg://me:{}@db and {}. ".format(*secrets) + kept
    (tmp_path / "t.jsonl").write_text(row(text))
    event = json.dumps({"session_id": "s", "transcript_path": str(tmp_path / "t.jsonl")})
    done = cli("memory", "capture", "--memory", memory.folder, stdin=event)
    assert "[masked secret]: 5" in json.loads(done.stdout)["systemMessage"]
    [(_, stored)] = said(memory)
    assert kept in stored and not any(secret in stored for secret in secrets)


@pytest.mark.parametrize("together", [True, False])
def test_files_that_share_an_id_are_joined_and_reported(memory, root, together):
    rows = [json.dumps({"conversation_id": "c", "role": "user", "content": t}) for t in "AB"]
    write_files(root, {"a/log.jsonl": rows[0], "b/log.jsonl": rows[1]})
    for source in 2 * ([root] if together else [root / "a", root / "b"]):
        done = memory.import_path(source)
    assert sorted(said(memory)) == [("user", "A"), ("user", "B")] and "joins" in done.notices[0]


def test_no_message_is_lost_to_its_time(memory, root):
    times = ["2026/03/05 09:30:00", "5 March 2026 09:30", "teatime"]
    rows = [json.dumps({"role": "user", "content": each, "timestamp": each}) for each in times]
    done = memory.import_path(write_files(root, {"t.jsonl": "\n".join(rows)}))
    assert [f"{t.at:%F %R}" for t in memory.get(done.ids[0]).turns] == ["2026-03-05 09:30"] * 3
    assert "cannot be read: 1" in done.notices[0]


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASS={}",
        "MYSQL_PWD={}",
        "SECRET_KEY_BASE={}",
        "mysql --password {} shop",
        "deploy --auth-token '{}'",
        "curl -s -u admin:{} localhost",
        "**Password:** {}",
        "'password' => '{}'",
        "postgres://me:p@{}@db/shop",
        "密码是 {}",
        "我的token是{}",
        "Authorization: Token {}0a1b2c",
        "export MAILGUN_KEY={}0123456789abcdef",
    ],
)
def test_a_password_is_masked_as_people_write_it(memory, root, text):
    memory.import_path(write_files(root, {"t.jsonl": row(text.format("hunter22x"))}))
    [(_, stored)] = said(memory)
    assert "hunter22x" not in stored and stored.count("[masked secret]") == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("password=", "correct_horse"),
        ("DB_PASSWORD = ", "correct.horse.battery"),
        ("passphrase: ", "Correct_Horse"),
        ("password: ", "sunshine"),
        ("password: ", "123456"),
        ("--password ", "correct_horse"),
        ("Server=db;Pwd=", "ab12"),
        ("PASSWORD_PROD=", "hunter22"),
        ("token=", "123456789012345"),
    ],
)
def test_a_value_that_looks_like_a_name_or_a_number_is_masked(memory, root, name, value):
    memory.import_path(write_files(root, {"t.jsonl": row(name + value)}))
    assert said(memory) == [("user", f"{name}[masked secret]")]


def test_amounts_and_code_are_kept(memory, root):
    lines = [
        *("max_token: 100000", '"maxToken": "128000"', "--max-token 100_000", "token = 200000"),
        *("cost per token: 0.000015", "max_password=1024", "password: required", "token: null"),
        *("connect(password=db_password)", "token = self.access_token", "secret=settings.VALUE"),
        *("pad_token=tokenizer.eos_token", "if token == other:", "PWD=/home/ada", "bypass=always"),
        *("SORT_KEY=created_at", "cache_key=568a723a568a723a568a723a", "这个token是expired"),
        *("password: string;", "Password: wrong again, it says.", "The token is gone"),
    ]
    memory.import_path(write_files(root, {"t.jsonl": row("\n".join(lines))}))
    assert said(memory)[0][1].split("\n") == lines


def test_talk_about_secrets_is_kept(memory, root):
    text = "The token is single-use. Give --password before --token $TOKEN to docker -u 1000:1000."
    memory.import_path(write_files(root, {"t.jsonl": row(text)}))
    assert said(memory) == [("user", text)]


@pytest.mark.parametrize("damage", ["", "[]", '{"offset": "9"}', '{"latest": null}'])
def test_capture_outlives_a_damaged_cursor(memory, tmp_path, damage):
    file, rows = tmp_path / "t.jsonl", row("One.", timestamp="2026-03-05T09:30:00Z")
    file.write_text(rows)
    memory.capture("s", file)
    [cursor] = (memory.folder / ".capture").iterdir()
    cursor.write_text(damage)
    file.write_text(rows + row("Two."))
    memory.capture("s", file)
    assert said(memory) == [("user", "One."), ("user", "Two.")]
