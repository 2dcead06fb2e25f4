import math
import re
from fractions import Fraction

_GRAMS = {"g": 1, "kg": 1000, "lb": Fraction("453.592")}


def grams(text):
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(g|kg|lb)\s*", text.lower())
    if not match or not Fraction(match[1]):
        raise ValueError(text)
    return math.ceil(Fraction(match[1]) * _GRAMS[match[2]])


def billable(grams, length, width, height):
    return math.ceil(max(grams, length * width * height / 5) / 500) * 500
