"""The `greplore` command. Each subcommand is a module with `add_arguments` and `run`."""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import NoReturn

from greplore import __version__
from greplore.errors import GreploreError, did_you_mean, without_login

COMMANDS = {
    "search": "find ranked, cited passages in a folder",
    "grep": "find lines, with GNU grep's flags and output, in any format",
    "ls": "list what search can read in a folder",
    "outline": "list a file's headings or definitions",
    "verify": "check that every quotation in an answer is in the sources",
    "lint": "find false quotations in persona prompts",
    "hook": "send a coding agent back to mend its false quotations",
    "ask": "have a model answer from a folder, with every quotation checked",
    "debate": "have personas debate a question, each from its own books",
    "compile": "have a model write concept and FAQ files that lead search to each source",
    "read": "print the lines of a citation, from any format",
    "mcp": "serve the agent tools over the Model Context Protocol",
    "install": "set up Claude Code, Codex, Gemini CLI, Cursor or Claude Desktop",
    "uninstall": "undo that set-up",
    "eval": "measure grep against vectors, on public data or your own",
    "serve": "serve a web page, an HTTP API and OpenAI-compatible personas",
    "memory": "keep and recall an agent's notes and conversations",
    "sync": "bring an OpenSearch cluster up to date with a folder",
    "cache": "show, warm or clear the cache",
}
EXIT_ERROR = 2
EXIT_INTERRUPTED = 130
EXIT_CLOSED_PIPE = 141


def program() -> None:
    """`main` as a whole process. Taking its modules apart would add 3% to a search's time."""
    status: list[int] = []
    if sys.argv[1:2] in (["search"], ["grep"]):
        # Registered first, so it runs after every library's own clean-up.
        atexit.register(lambda: status and os._exit(status[0]))
        gc.set_threshold(200_000)  # listing a large folder makes many objects, and no garbage
    status.append(main())
    raise SystemExit(status[0])


def main(argv: list[str] | None = None) -> int:
    # greplore multiplies no large matrices, and starting BLAS threads slows NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if argv is None:
        argv = [_as_utf8(argument) for argument in sys.argv[1:]]
    if sys.stdout is None:
        return EXIT_CLOSED_PIPE
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _dispatch(argv)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more at exit, and would complain there.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_CLOSED_PIPE
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except (GreploreError, OSError) as error:
        from greplore.cli.output import printable

        print(printable(without_login(f"greplore: {error}")), file=sys.stderr)
        return EXIT_ERROR
    return status


def _dispatch(argv: list[str]) -> int:
    if not argv or argv[0] not in COMMANDS:
        return _run_no_command(argv)
    # Modules live to the end, and collecting among them takes a tenth of a search's time.
    gc.disable()
    try:
        command = import_module(f"greplore.cli.{argv[0]}")
    finally:
        gc.freeze()
        gc.enable()
    if argv[0] == "grep":  # it reads its own flags, and need not wait for argparse
        return int(command.main(argv[1:]))
    import argparse

    class Parser(argparse.ArgumentParser):
        def error(self, message: str) -> NoReturn:
            """Without the list of flags, which would bury the message."""
            advice = f"Run `{self.prog} --help` for the arguments."
            self.exit(EXIT_ERROR, f"{self.prog}: error: {message.rstrip('.')}. {advice}\n")

    # Without a width, argparse imports `shutil` and its compressors to find one.
    formatter = partial(argparse.HelpFormatter, width=_terminal_width() - 2)
    parser = Parser(
        prog=f"greplore {argv[0]}", description=command.__doc__, formatter_class=formatter
    )
    refuse = parser.error
    parser.error = lambda message: refuse(without_login(message))  # type: ignore[method-assign]
    command.add_arguments(parser)
    # Lets options stand between positional arguments, which subparsers rule out.
    parse = parser.parse_args if parser._subparsers else parser.parse_intermixed_args
    takes_e = "-e" in parser._option_string_actions
    return int(command.run(parse(_with_attached_queries(argv[1:]) if takes_e else argv[1:])))


def _run_no_command(argv: list[str]) -> int:
    """Print the help, the version, or what is wrong."""
    import argparse

    parser = argparse.ArgumentParser(
        prog="greplore",
        usage="greplore COMMAND [options]",
        description="Ranked, cited passages from a folder, with no index to manage and no model.",
        epilog="commands:\n" + "\n".join(f"  {n:<11}{about}" for n, about in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=_version())
    if argv and not argv[0].startswith("-"):
        hint = did_you_mean(argv[0], COMMANDS) or " Run `greplore --help` for the list."
        parser.error(f'No command "{argv[0]}".{hint}')
    parser.parse_args(argv)
    parser.print_help(sys.stderr)
    return EXIT_ERROR


def _version() -> str:
    from greplore.arrays import IS_COMPILED

    return f"greplore {__version__} ({'compiled' if IS_COMPILED else 'uncompiled'})"


def _terminal_width() -> int:
    with suppress(OSError, ValueError):
        return os.get_terminal_size().columns or 80
    return 80


def _with_attached_queries(argv: list[str]) -> list[str]:
    """argparse would take the query in `-e --dry-run` for an option."""
    attached: list[str] = []
    arguments = iter(argv)
    for argument in arguments:
        if argument == "-e" and (query := next(arguments, None)) is not None:
            query = "-- " if query == "--" else query  # argparse drops a bare --, even as a value
            attached += [f"-e={query}"] if query.startswith("-") else ["-e", query]
        elif argument == "--" and (rest := list(arguments)) and rest[0].startswith("-"):
            attached += [f"-e={rest[0]}", *rest[1:]]
        else:
            attached += rest if argument == "--" else [argument]
    return attached


def _as_utf8(argument: str) -> str:
    """Undo the escapes that a C locale makes of UTF-8 text, unless the argument is a path."""
    if argument.isascii() or os.path.exists(argument):
        return argument
    return argument.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
