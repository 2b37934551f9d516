"""A flag that one command takes is spelled the same way in every command that has its meaning."""

import argparse
import json
from collections import defaultdict
from importlib import import_module

import pytest
from support import write_files

from greplore.cli import COMMANDS

SYNONYMS = [
    {"-b", "--base", "--corpus"},
    {"-c", "--collection"},
    {"--retrieval", "--retriever"},
]
# Spellings that one command has from elsewhere, beside the common one.
OWN_SPELLINGS = {
    "compile": {"--domain"},
    "mcp": {"--max-bytes"},
    "memory": {"--author", "--scope"},
}


def parsers():
    """Every command and subcommand but grep, whose flags are GNU grep's."""
    for command in COMMANDS.keys() - {"grep"}:
        parser = argparse.ArgumentParser()
        import_module(f"greplore.cli.{command}").add_arguments(parser)
        yield command, parser
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                yield from ((command, each) for each in action.choices.values())


def test_a_flag_has_the_same_spellings_in_every_command():
    spellings = defaultdict(set)
    for command, parser in parsers():
        for action in parser._actions:
            if isinstance(action, argparse.BooleanOptionalAction):
                continue
            flags = frozenset(action.option_strings) - OWN_SPELLINGS.get(command, set())
            assert flags or not action.option_strings, f"{command} {action.option_strings}"
            for flag in flags:
                spellings[flag].add(flags)
    assert {flag: sets for flag, sets in spellings.items() if len(sets) > 1} == {}
    for synonyms in SYNONYMS:
        assert all(spellings[flag] == {frozenset(synonyms)} for flag in synonyms)


@pytest.fixture
def files(tmp_path):
    return write_files(
        tmp_path,
        {
            "books/sea/a.md": "# Harbour\n\nThe pilot boards at dawn.\n",
            "books/land/b.md": "The plough rests.\n",
            "answer.md": 'It says "The pilot boards at dawn".',
            "me.soul.md": 'I say "The pilot boards at dawn".',
        },
    )


@pytest.mark.parametrize("flag", ["-b", "--base", "--corpus"])
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["search", "pilot"], "[sea/a.md:"),
        (["search", "-k", "pilot"], "[sea/a.md:"),
        (["read", "sea/a.md:3"], "boards"),
        (["ls"], "sea/"),
        (["outline", "sea/a.md"], "Harbour"),
        (["verify", "answer.md"], "[sea/a.md:3]"),
        (["lint", "me.soul.md"], "0 unverified"),
        (["compile", "--status"], "2 sources"),
        (["compile", "--status", "-c", "sea"], "1 source"),
        (["compile", "--status", "-c", "sea", "--domain", "land"], "2 sources"),
        (["search", "-s", "-i", "PILOT"], "[sea/a.md:"),
        (["cache", "warm"], "2 files"),
        (["install", "cursor", "--project", "--dry-run"], 'books"'),
    ],
)
def test_every_command_takes_its_folder_by_flag(cli_in_process, files, flag, command, expected):
    done = cli_in_process(*command, flag, "books", cwd=files)
    assert done.returncode == 0, done.stderr
    assert expected in done.stdout
    assert "--path" not in done.stdout


@pytest.mark.parametrize(
    "command",
    [["search", "pilot", "books"], ["search", "-e", "pilot", "books"], ["cache", "warm", "books"]],
)
def test_a_second_folder_is_refused(cli_in_process, files, command):
    done = cli_in_process(*command, "--corpus", "books", cwd=files)
    assert done.returncode == 2
    assert "Give one PATH" in done.stderr


@pytest.mark.parametrize("command", [["search", "pilot"], ["memory", "list"], ["eval"]])
def test_a_wrong_flag_gets_one_line(cli_in_process, command):
    done = cli_in_process(*command, "--no-such-flag")
    [line] = done.stderr.splitlines()
    assert done.returncode == 2 and f"greplore {command[0]} --help" in line


@pytest.mark.parametrize(("flag", "checks"), [("--all", True), ("--cited-only", False)])
def test_verify_and_hook_agree_on_what_to_check(cli, files, flag, checks):
    answer = 'It says "The pilot never boards before noon".'
    assert cli("verify", "-", files / "books", flag, stdin=answer).returncode == checks
    event = json.dumps({"last_assistant_message": answer})
    assert ("block" in cli("hook", files / "books", flag, stdin=event).stdout) == checks
