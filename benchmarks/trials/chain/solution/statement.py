import csv
import re

from books import money


def _typed(text):
    text = re.sub(r"^\((.*)\)$", r"-\1", text).removeprefix("+")
    if "," in text and not re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d+)?", text):
        raise ValueError(text)
    return text.replace(",", "")


def load(ledger, text):
    header, *rows = csv.reader(text.splitlines())
    if header != ["account", "amount"]:
        raise ValueError(header)
    ledger.post_all([(name, _typed(amount)) for name, amount in rows])
    return len(rows)


def report(ledger):
    return [
        f"{name}: {money.show(ledger.balances[name], currency, ',')} {currency}"
        for name, currency in sorted(ledger.currencies.items())
    ]
