"""Masks secrets by the shape of their values, so that prose about keys survives."""

import re

MASK = "[redacted]"

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{1,50}-----|\Z)", re.S
)
_TOKEN = re.compile(
    r"""\b(?:
        sk-[\w-]{20,} | [srp]k_(?:live|test)_\w{12,} | gh[pousr]_\w{20,} | github_pat_\w{20,}
      | glpat-[\w-]{16,} | xox[abeprs]-[\w-]{10,} | (?:AKIA|ASIA)[0-9A-Z]{16} | AIza[\w-]{30,}
      | (?:npm|hf|ntn|secret)_[A-Za-z0-9]{30,} | pypi-[\w-]{30,} | pk_\d+_[A-Z0-9]{20,}
      | eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]{8,}
    )""",
    re.X,
)
_BEARER = re.compile(
    r"(?i)(\bauthorization[\"']?\s?[:=]\s?[\"']?(?:bearer|basic|token)\s+"
    r"|\bbearer\s+(?=[\w.~+/-]{0,200}\d))[\w.~+/=-]{8,}"
)
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,200}(?=@)")
_ASSIGNMENT = re.compile(
    r"""(?ix)
    ((?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[_-]?key)["']?)
    (=|[ ]=[ ]|:[ ]?)
    ("[^"\n]{1,500}"|'[^'\n]{1,500}'|[^\s"',;&)]+)"""
)


def _mask_assignment(match: re.Match[str]) -> str:
    key, sign, value = match.groups()
    is_prose = sign != "=" and value.rstrip(".").isalpha()  # "the token: see the vault"
    is_reference = value.lstrip("\"'").startswith(("$", "<", "{", MASK))
    return match[0] if is_prose or is_reference else f"{key}{sign}{MASK}"


def mask(text: str) -> str:
    text = _PRIVATE_KEY.sub(MASK, text)
    text = _TOKEN.sub(MASK, text)
    text = _BEARER.sub(rf"\1{MASK}", text)
    text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
    return _ASSIGNMENT.sub(_mask_assignment, text)
