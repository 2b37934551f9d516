import json

import pytest


def _turn(role, content, **labels):
    return {"role": role, "content": content, **labels}


def _case(id, type, question, answer, fact, fillers=34):
    sessions = [
        [_turn("user", f"Filler {n} on weather and soup."), _turn("assistant", f"Noted, {n}.")]
        for n in range(fillers)
    ]
    ids = [f"chat_{n}" for n in range(fillers)]
    sessions.insert(3, [_turn("user", fact, has_answer=True), _turn("assistant", "I see.")])
    ids.insert(3, f"answer_{id}")
    return {
        "question_id": id,
        "question_type": type,
        "question": question,
        "question_date": "2023/06/30 (Fri) 10:00",
        "answer": answer,
        "answer_session_ids": [f"answer_{id}"],
        "haystack_session_ids": ids,
        "haystack_dates": [f"2023/05/{1 + n % 28:02} (Mon) 09:{n:02}" for n in range(len(ids))],
        "haystack_sessions": sessions,
    }


@pytest.fixture
def cli(cli_in_process):
    return cli_in_process


@pytest.fixture
def cases():
    """In LongMemEval's format. Words find the first two; the third shares none with its gold."""
    return [
        _case("q1", "single-session-user", "What is my parrot called?", "Rex (REF)",
              "My parrot is called Rex."),
        _case("q2", "temporal-reasoning", "How many days ago was my marathon?", 58,
              "I ran a marathon yesterday."),
        _case("q3", "knowledge-update", "Which vehicle?", "A Saab (REF)", "I drive a Saab now."),
        _case("q4_abs", "multi-session", "What is my cat called?", "Never said (REF)",
              "My dog is called Bo."),
    ]  # fmt: skip


@pytest.fixture
def chats(tmp_path, cases):
    file = tmp_path / "chats.json"
    file.write_text(json.dumps(cases))
    return file
