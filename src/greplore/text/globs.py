"""Globs as .gitignore has them.

Git matches each file and folder by its own path alone. The libraries for this also match all that
lies below a match, which loses files under rules such as `*`, `!*/`, `!*.md`.
"""

import re
from collections.abc import Callable, Sequence

from greplore.errors import InputError

# True for a path that matches, False if the last match is a `!` glob, None if none applies.
Matcher = Callable[[str], bool | None]

_TOKENS = r"(?:^|(?<=/))\*\*(?:/|$)|\*|\\.|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]|."


def own_path_matcher(globs: Sequence[str]) -> Matcher:
    """A folder's path ends in `/`."""
    import re2  # linear time, so that no glob can hang a walk

    options = re2.Options()
    options.log_errors, options.dot_nl, options.max_mem = False, True, 256 << 20
    patterns = re2.Set.FullMatchSet(options)
    verdicts = []
    for glob in globs:
        if glob.strip() and not glob.startswith("#"):
            try:
                patterns.Add(_to_regex(glob.removeprefix("!")).encode("utf-8", "replace"))
            except re2.error:
                continue  # git also passes over a glob that it cannot read
            verdicts.append(not glob.startswith("!"))
    patterns.Compile()

    def match(path: str) -> bool | None:
        found = patterns.Match(path.encode("utf-8", "replace"))
        return verdicts[max(found)] if found else None

    return match


def compile_globs(globs: Sequence[str]) -> Matcher:
    """For choosing files: a glob that matches a folder also covers what is in it."""
    own = own_path_matcher(globs)
    by_folder: dict[str, bool | None] = {"": None}

    def combined(above: bool | None, path: str) -> bool | None:
        verdict = None if above is False else own(path)
        return above if verdict is None else verdict

    def match(path: str) -> bool | None:
        folder = ""
        for name in path.rstrip("/").split("/")[:-1]:
            parent, folder = folder, f"{folder}{name}/"
            if folder not in by_folder:
                by_folder[folder] = combined(by_folder[parent], folder)
        return combined(by_folder[folder], path)

    return match


def glob_matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """Globs as ripgrep takes them: `*.md` at any depth, `*.{md,txt}`, and `!` to leave out."""
    patterns = [each.removeprefix("./") for glob in globs for each in _expand_braces(glob)]
    matches = compile_globs(patterns)
    otherwise = all(pattern.startswith("!") for pattern in patterns)
    return lambda path: otherwise if (verdict := matches(path)) is None else verdict


def _expand_braces(glob: str) -> list[str]:
    globs = [glob]
    while group := re.search(r"\{([^{}]*,[^{}]*)\}", globs[0]):
        globs = [g.replace(group[0], choice, 1) for g in globs for choice in group[1].split(",")]
        if len(globs) > 256:
            raise InputError(f'The glob "{glob}" has over 256 alternatives. Use fewer.')
    return globs


def _to_regex(glob: str) -> str:
    glob = glob.rstrip(" ") + " " * glob.rstrip(" ").endswith("\\")
    ending = "/" if glob.endswith("/") else "/?"
    glob = glob.removesuffix("/")
    anywhere = "" if "/" in glob else "(?:.*/)?"
    tokens = re.findall(_TOKENS, glob.removeprefix("/"), re.DOTALL)
    if tokens[-2:] in (["*"], ["/", "*"], ["**/", "*"]):
        tokens.append("?")  # a name is never empty, so `build/*` does not match `build/` itself
    return anywhere + "".join(map(_token_regex, tokens)) + ending


def _token_regex(token: str) -> str:
    if token in ("**/", "**"):
        return "(?:.*/)?" if token == "**/" else "[^/].*"
    if token[0] in "*?":
        return "[^/]*" if token[0] == "*" else "[^/]"
    if token[0] == "[":
        return f"[^/{token[2:]}" if token[1:2] in ("!", "^") else token
    return rf"\x{{{ord(token[-1]):x}}}" if token != "/" else token
