"""Masks secrets by the shape of their values, so that prose about keys survives.

Masking twice changes nothing more, and takes time in proportion to the text: each repeat is
bounded or possessive. A pattern is compiled only for text that holds one of its clues.
"""

import re
from collections.abc import Callable

MASK = "[redacted]"

# Without its END line, a key reaches as far as its base64 does.
_PRIVATE_KEY = r"""(?x)-----BEGIN[ A-Z0-9]{0,30}PRIVATE[ ]KEY[ A-Z]{0,10}-----(?:
    (?:[^-]|-(?!----))*+ -----END[ A-Z0-9]{1,50}-----
  | (?:(?:\s|\\[nr])*+ (?:(?:Proc-Type|DEK-Info):[ ][\w,-]++ | [A-Za-z0-9+/=]{12,}+))++
)"""
# ASCII, because Chinese and Japanese put no space around a token.
_TOKEN = r"""(?ax)(?:\b|(?<=\\[nt]))(?:
    sk-(?![a-z]{1,12}(?:-[a-z]{1,12}){2,9}(?![\w-]))[\w-]{20,}
  | [sr]k_(?:live|test)_\w{12,} | gh[pousr]_\w{20,} | github_pat_\w{20,} | \d{8,10}:AA[\w-]{30,}
  | (?<=discord\.com/api/webhooks/)[\w/-]{40,}
  | (?:glpat|xox[a-z]|xapp)-[\w-]{10,} | (?:AKIA|ASIA)[0-9A-Z]{16} | AIza[\w-]{30,}
  | (?:npm|hf|ntn|secret|gsk|whsec|shpat|dop_v1|lin_api)_[A-Za-z0-9]{24,} | pk_\d+_[A-Z0-9]{20,}
  | (?:pypi-|GOCSPX-|ya29\.|hvs\.)[\w-]{28,} | xai-\w{30,} | SG\.[\w-]{16,40}\.[\w-]{16,}
  | AGE-SECRET-KEY-\w{30,} | (?<=hooks\.slack\.com/services/)[\w/]{20,}
  | (?<!-)eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+
)"""
_HEADER = r"""(?aix)(
    authorization\\?["']?[ \t]{0,4}[:=][ \t]{0,4}\\?["']?
      (?:(?:bearer|basic|token)[ \t]{1,4}(?![a-z]{1,14}\b(?:[.,]|[ ](?!-))) | (?=[a-z]{0,40}\d)
        | [a-z-]{2,12}[ ](?=[a-z]{0,40}\d)(?=[\w.+/-]{16}))
  | \bbearer[ \t]{1,4}(?=[\w.~+/-]{0,200}\d|\w{20})
)[\w~+/=-][\w.~+/=-]{5,}+"""
_COOKIE = r"""(?i)(\bcookie:[ ]?)[\w.-]{1,60}=(?:[^\s"']{8}|[\w.-]{0,7};[ ]\w)[^\n"']*+"""
_URL_PASSWORD = r"(://[^\s/:@]{0,200}:)(?![$<{]|\d{2,5}\?\w{1,40}=)[^\s/]{1,300}(?=@)"
_URL_TOKEN = r"(?ai)(://(?=\w{32,300}@)|[?&](?:sig|x-(?:amz|goog)-signature)=)[\w%+/]{20,}+"
_COMMAND_PASSWORD = r"""(?x)(
    \bcurl\b(?:[^\n]|(?<=\\)\n){0,200}?[ ](?:-u[ ]?|--user[ =])["']?[\w.@-]{1,80}:
  | \bmysql(?:dump|admin)?[ ](?:[^\n;&|]{0,200}?[ ])?-p(?!\d+:)["']?
  | \b(?:sshpass|docker[ ]login(?:[ ][^\n;&|]{0,200}?)?)[ ]-p[ ]["']?
)[^\s"'`$<][^\s"'`]*"""
_XML_PASSWORD = r"(?i)(<password>)(?![${])[^<\n]{1,300}+(?=</password>)"
_ASSIGNMENT = r"""(?ix)
    (?P<key>pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|key)
    (?P<suffix>(?:_[a-z0-9]{1,20}){0,3}+)
    (?P<sign>(?:\\?["']|\*\*|["']\])?[ \t]{0,20}+
        (?::[ ]str(?:ing)?[ ]=(?=[ ]["']) | => | [:?]= | =(?!=) | :(?!:))
        (?:\*\*[ ])?[ \t]{0,20}+(?:[br](?=["'])|"{2}(?="))?
      | [ ]is[ ] | [ ])
    (?=(?P<value>\\"[^"\n]{1,300}+" | "(?:[^"\\\n]|\\.){1,300}+" | '[^'\n]{1,300}+'
      | `[^`\s]{1,300}+` | ["']?(?:(?![;&,]\w{1,40}=)[^\s"'`]){1,300}+))"""
_SECRET_KEY = r"(?i)(?:api|access|secret|private|auth|account|master|encryption|license)[ _-]?\Z"
_NOT_A_VALUE = r"""(?x)
    [<{…] | [$%*]\D*\Z | \$(?:[{(]|[\w:]+(?:[/.\[-]|\Z)) | %(?:\(|\w+%)
  | \[redacted\] | \.\.\. | [a-z_][a-z_.]*[(\[] | (?:self|this|process|os)\.
  | (?i:true|false|null|none|nil|str|string|int|bool|required|optional|yes|no)\Z"""


def _looks_random(value: str, length: int) -> bool:
    """Letters and digits together, and no path, address or version."""
    is_mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    is_place = re.search(r"\A[~./]|://|\s|\.[a-z]{1,4}\Z|\Av?\d+\.\d", value)
    return len(value) >= length and bool(is_mixed) and not is_place


def _is_secret(match: re.Match[str], value: str) -> bool:
    """The vaguer the name and the sign, the more the value itself must look like a secret."""
    text, key, sign = match.string, match["key"].lower(), match["sign"]
    before = text[max(0, match.start() - 40) : match.start()]
    is_password = key in ("password", "passwd", "passphrase")
    if not value or re.match(_NOT_A_VALUE, value):
        return False
    if re.fullmatch(rf"(?:[a-z_.]*[_.])?{key}[,)]+", match["value"]):  # f(token=token)
        return False
    is_vague = key == "key" and not re.search(_SECRET_KEY, before)
    if sign == " ":
        if re.search(r"(?<!\S)--(?:[a-z]+-)*\Z", before):
            return _looks_random(value, 6 if is_password else 16)
        is_sql = is_password and match["value"][0] == "'"
        return not is_vague and _looks_random(value, 6 if is_sql else 32)
    if sign.lower() == " is ":
        return not is_vague and _looks_random(value, 6 if is_password else 24)
    if is_vague:
        return before.endswith(("_", "-", "?", "&")) and _looks_random(value, 20)
    if match["suffix"]:  # TOKEN_LIMIT, but also SECRET_KEY_BASE
        return _looks_random(value, 8 if is_password else 16)
    if key in ("pass", "pwd"):  # "second pass: fine", tests_pass=12, $PWD
        is_name = before.endswith(("_", ";"))
        is_set = "=" in sign or _looks_random(value, 6)
        return is_name and is_set and value[0] not in "/0123456789"
    if not is_password and value.isdigit():
        return len(value) > 7
    if sign == "=" or match["value"][0] in "\"'\\":
        return True
    # "the token: see the vault" is prose; a line of its own, or a compound name, is a setting.
    is_alone = re.compile(r"[\r\n]|\Z| +# ").match(text, match.end("value"))
    is_setting = re.search(r"(?:\A|\n)[\s-]*\Z|[\w.-]\Z", before)
    return _looks_random(value, 4) or value.isdigit() or bool(is_alone and is_setting)


def _mask_assignments(text: str) -> str:
    pieces, position = [], 0
    for match in re.finditer(_ASSIGNMENT, text):
        start, end = match.span("value")
        if start < position:
            continue
        is_quoted = len(match["value"]) > 2 and text[end - 1] in "\"'`"
        value = text[start:end].lstrip("\\\"'`")
        start, value = end - len(value), value.rstrip("\\\"'`" if is_quoted else ".,;:)}")
        if _is_secret(match, value):
            pieces += [text[position:start], MASK]
            position = start + len(value)
            if not is_quoted and len(match["value"]) >= 300:  # the pattern looks no further
                space = re.compile(r"\s").search(text, end)
                position = space.start() if space else len(text)
    return "".join([*pieces, text[position:]])


def _replacing(pattern: str, kept: str = "") -> Callable[[str], str]:
    return lambda text: re.sub(pattern, kept + MASK, text)


_RULES = (
    (("private key",), _replacing(_PRIVATE_KEY)),
    (("_", "-", ".", ":aa", "akia", "asia", "aiza"), _replacing(_TOKEN)),
    (("authorization", "bearer"), _replacing(_HEADER, r"\1")),
    (("cookie:",), _replacing(_COOKIE, r"\1")),
    (("://",), _replacing(_URL_PASSWORD, r"\1")),
    (("://",), _replacing(_URL_TOKEN, r"\1")),
    (("curl", "mysql", "sshpass", "docker login"), _replacing(_COMMAND_PASSWORD, r"\1")),
    (("<password>",), _replacing(_XML_PASSWORD, r"\1")),
    (("pass", "pwd", "secret", "token", "credential", "key"), _mask_assignments),
)


def mask(text: str) -> str:
    lower = text.lower()
    for clues, rule in _RULES:
        if any(clue in lower for clue in clues):
            text = rule(text)
    return text


def holds_key(text: str) -> bool:
    """Whether it holds a private key or a vendor's token: the shapes that leave no doubt."""
    return bool(re.search(_PRIVATE_KEY, text) or re.search(_TOKEN, text))
