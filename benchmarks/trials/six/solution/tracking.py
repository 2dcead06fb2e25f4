import re


def number(serial):
    if not 0 <= serial < 10**8:
        raise ValueError(serial)
    digits = f"{serial:08}"
    check = sum(int(digit) * (8 - place) for place, digit in enumerate(digits)) % 11
    return f"PX{digits}{'0123456789X'[check]}"


def is_valid(text):
    match = re.fullmatch("PX([0-9]{8}).", re.sub("[ -]", "", text).upper())
    return bool(match) and match[0] == number(int(match[1]))
