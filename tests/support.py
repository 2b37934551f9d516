import json
import os
import re
from pathlib import Path

import pytest

PROJECT = Path(__file__).parent.parent


def lacking(reason):
    """Skip a test that needs data, a model or a browser. CI provides them, so there it fails."""
    if os.environ.get("GREPLORE_TEST_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = content["text"].encode(content["encoding"])
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def blocks(page, language):
    """The code blocks of a page of the project's docs that are in this language."""
    text = (PROJECT / page).read_text("utf-8")
    return re.findall(rf"(?ms)^```(?:{language})\n(.*?)^```", text)


def cases(name):
    """The model-labelled rows of tests/cases/NAME.jsonl, as test parameters."""
    rows = map(json.loads, (PROJECT / "tests/cases" / f"{name}.jsonl").read_bytes().splitlines())
    return [pytest.param(row, id=row["name"]) for row in rows]
