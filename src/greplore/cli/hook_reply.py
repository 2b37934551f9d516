"""How every hook answers the coding agent that runs it."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from greplore.cli.output import note
from greplore.errors import GreploreError


def print_reply(make_reply: Callable[[], Mapping[str, Any] | None], if_failed: str) -> int:
    """Print the reply, and give the exit status. That is always 0, since 2 means "go on working".

    The agent cannot mend a hook that fails, so the user is told, starting with `if_failed`.
    """
    try:
        reply = make_reply()
    except (GreploreError, OSError) as error:
        message = f"{if_failed}: {error}"
        note(message)
        reply = {"systemMessage": message}
    if reply:
        print(json.dumps(reply))
    return 0
