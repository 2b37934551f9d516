"""Print all the pages of a browsing tool's reply, for `ls` and `outline`."""

import argparse
import os
import re

from greplore.cli.options import corpus_from
from greplore.cli.output import printable
from greplore.errors import InputError
from greplore.search.request import MAX_BUDGET
from greplore.tools import Toolbox

# The replies name tools, and a person or a shell has commands.
_COMMANDS = {
    'list_directory(".")': "`greplore ls`",
    "list_directory": "`greplore ls`",
    "search_in_file": "`greplore grep`",
    "read_file_lines": "`greplore read`",
}


def print_listing(args: argparse.Namespace, tool: str, *, is_folder: bool) -> int:
    """`args.place` lies in the corpus that the other arguments name, or else stands alone."""
    place = args.place
    is_here = os.path.exists(place) and not os.environ.get("KNOWLEDGE_BASE")
    if not (args.path or args.root) and ("://" in place or os.path.isabs(place) or is_here):
        is_folder = is_folder and not os.path.isfile(place)
        args.path, place = place, "." if is_folder else os.path.basename(place.partition("::")[0])
    toolbox = Toolbox(corpus_from(args), max_bytes=MAX_BUDGET)
    reply = toolbox.call(tool, {"path": place})
    lines = reply.text.split("\n")
    while reply.next_call:  # a page ends with the next call, and each begins with the heading
        reply = toolbox.call(*reply.next_call)
        lines[-1:] = reply.text.split("\n")[1:]
    if reply.is_error or lines[-1].startswith("Find a place"):
        lines[-1] = re.sub(
            "|".join(map(re.escape, _COMMANDS)), lambda m: _COMMANDS[m[0]], lines[-1]
        )
    if reply.is_error:
        raise InputError(lines[-1].removeprefix("Error: "))
    print(printable("\n".join(lines)))
    return 0
