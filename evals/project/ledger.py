"""List the expenses in a CSV file: python3 ledger.py FILE"""

import csv
import sys


def load(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def describe(row):
    return f"{row['date']} {row['category']} {row['amount']}"


if __name__ == "__main__":
    for row in load(sys.argv[1]):
        print(describe(row))
