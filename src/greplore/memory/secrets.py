"""Mask what looks like a key, a token or a password, before a transcript is stored."""

import re

MASK = "[masked secret]"

_KNOWN_FORMS = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\Z)",
    r"\beyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+",  # a JSON Web Token
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{30,}",
    r"\b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|xapp|hf|npm|pypi|whsec|gsk|dop|shp..)"
    r"[-_](?=[\w-]{0,200}?[0-9A-Z])[\w-]{20,}+",
    r"(?<=hooks\.slack\.com/services/)[\w/]{20,}+",
)
_KNOWN = re.compile("|".join(_KNOWN_FORMS), re.ASCII)
_NAME = (
    r"(?P<name>pass(?:word|wd|phrase)(?:_?\d|_(?:prod|dev|test|staging))?"
    r"|_(?:pass|pwd)|\b(?:pass|pwd)(?==[^/~])|secret(?:_key_base)?|token"
    r"|(?:api|access|private|secret|signing|encryption)[ _-]?key)"
)
_VALUE = r"(?P<quote>[\"'`])?(?P<value>(?(quote)[^\"'`\n]{4,200}+|[^\s\"'`,;]{4,}+))"
# In these the group `value` is masked, and what names it stays.
_NAMED = [
    re.compile(pattern, re.ASCII | re.IGNORECASE)
    for pattern in (
        r"://[^\s/:@]{0,200}+:(?P<value>[^\s/]{1,200})@",
        r"\bcurl [^\n]{0,300}?(?<= )(?:-u ?|--user[ =])[\"']?[^\s:]{1,200}+:(?P<value>[^\s\"']++)",
        r"\b(?:bearer|authorization: (?:basic|token)) "
        r"(?P<value>(?=[a-z-]*+[0-9_.=+/])[\w.~+/=-]{12,}+)",
        # Most keys in code are no secrets, so here the name must be a variable of the environment.
        r"(?-i:[A-Z]_KEY)=[\"']?(?P<value>(?=[a-z]*+[0-9])[a-z0-9]{20,}+)",
        rf"{_NAME}[\"'*`]{{0,2}}(?:[ \t]*+(?::=|=>|[:=：])(?:\*\* )?[ \t]*+| is ){_VALUE}",
        rf"--(?:[a-z]++-){{0,3}}?{_NAME} (?!-){_VALUE}",
        r"(?:(?:密码|密钥|口令|令牌)[是为:：= ]{1,3}+|(?:token|password|api[ _-]?key) ?[是为] ?)"
        r"(?P<value>(?=[a-z]*+[0-9_!@#])[!-~]{6,}+)",
    )
]
# A call or a placeholder in code: `token = os.environ[...]`, `password: <yours>`.
_CODE = re.compile(r"[$<{%*\[=]|[A-Za-z_.]+[(\[]")
# A name in code says what it holds or where it is from: `password=db_password`, `token=args.t`.
_NAME_IN_CODE = re.compile(
    r"(?i)(?=[a-z_]+(?:\.\w+)*[):]*$)(?:(?:self|args|config|settings|env|os|request)\."
    r"|(?:.*[_.])?(?:pass(?:word|wd|phrase)?|pwd?|secrets?|tokens?|key|value|cred\w*)(?![a-z]))"
)
# What stands in a schema or a setting in place of a value.
_NO_VALUE = re.compile(
    r"(?i)(?:none|null|true|false|undefined|str(?:ing)?|bytes|text|required|optional|missing"
    r"|invalid|expired|empty|unset)\W*"
)
_WORD = re.compile(r"[A-Za-z][a-z]*(?:-[a-z]+)?[.!?)]?")
# `max_token: 100000` is a limit, and no token has so few digits. `password: 123456` is a secret.
_AMOUNT = re.compile(r"(?i)(?:\d{1,9}|\d{1,3}(?:[_,]\d{3})+|\d*\.\d+)(?:e-?\d+|[km])?[.)}]*")
_NAMES_AN_AMOUNT = re.compile(r"(?i)(?<![a-z])(?:max|min|num|total|per)[ _-]?$")
_LINE_END = re.compile(r"[ \t]*(?:[\r\n]|\Z)")
_LONG_RUN = re.compile(r"(?<![\w+-])[A-Za-z0-9+_-]{32,}+={0,2}", re.ASCII)
# Random text changes between capitals, small letters and digits far more often than names do.
_RUN_OF_A_KIND = re.compile(r"[A-Z][a-z]*|[a-z]+|[0-9]+")
_RANDOM_RUNS_PER_CHAR = 0.45


def masked(text: str) -> tuple[str, int]:
    """The text, and how many secrets were taken out of it."""
    before = text.count(MASK)
    text = _KNOWN.sub(MASK, text)
    for pattern in _NAMED:
        text = pattern.sub(_without_value, text)
    text = _LONG_RUN.sub(lambda found: MASK if _is_random(found[0]) else found[0], text)
    return text, text.count(MASK) - before


def _without_value(found: re.Match[str]) -> str:
    if found["value"][0] in "$<{[" or ("name" in found.re.groupindex and not _is_secret(found)):
        return found[0]
    start, end = (at - found.start() for at in found.span("value"))
    return found[0][:start] + MASK + found[0][end:]


def _is_secret(found: re.Match[str]) -> bool:
    """Whether what follows a name such as `password` is its value, and not code or prose."""
    name, value, text = found["name"].lower(), found["value"], found.string
    if _AMOUNT.fullmatch(value):
        before = text[max(found.start("name") - 8, 0) : found.start("name")]
        return name != "token" and not _NAMES_AN_AMOUNT.search(before)
    if _NO_VALUE.fullmatch(value):
        return False
    if found["quote"]:
        return True
    if _CODE.match(value) or _NAME_IN_CODE.match(value):
        return False
    # A plain word counts after `=`, or where it ends its line as in a YAML file.
    sign = text[found.end("name") : found.start("value")]
    is_setting = ":" in sign and value.isalpha() and _LINE_END.match(text, found.end())
    return bool("=" in sign or is_setting or not _WORD.fullmatch(value))


def _is_random(run: str) -> bool:
    """A commit's hash or a UUID has no capitals beside small letters, and is kept."""
    is_mixed = run != run.lower() and run != run.upper() and any(map(str.isdigit, run))
    return is_mixed and len(_RUN_OF_A_KIND.findall(run)) >= _RANDOM_RUNS_PER_CHAR * len(run)
