import re


def decimals(currency):
    if currency not in ("USD", "JPY", "KWD"):
        raise ValueError(currency)
    return {"USD": 2, "JPY": 0, "KWD": 3}[currency]


def parse(text, currency="USD"):
    match = re.fullmatch(r"(-?[0-9]+)(?:\.([0-9]+))?", text)
    if not match or len(match[2] or "") > decimals(currency):
        raise ValueError(text)
    return int(match[1] + (match[2] or "").ljust(decimals(currency), "0"))


def show(amount, currency="USD", grouping=""):
    places = decimals(currency)
    whole, rest = divmod(abs(amount), 10**places)
    return f"{'-' * (amount < 0)}{whole:{grouping}}" + (f".{rest:0{places}}" if places else "")


def split(cents, parts):
    if parts < 1:
        raise ValueError(parts)
    each, over = divmod(abs(cents), parts)
    return [(each + (place < over)) * (-1 if cents < 0 else 1) for place in range(parts)]
