"""Scores found chords against written ones, from the lines that `analyze --json` prints."""

import re
from fractions import Fraction
from typing import Any

CLASSES = dict(zip("CDEFGAB", (0, 2, 4, 5, 7, 9, 11), strict=True))


def root(name: str) -> int:
    """The pitch class that a chord's or a key's name starts with."""
    return (CLASSES[name[0].upper()] + {"#": 1, "b": -1}.get(name[1:2], 0)) % 12


def without_chords(abc: str) -> str:
    return re.sub(r'"[^"\n]*"', "", abc)


def strong_beats(tune: Any) -> list[Fraction]:
    """Each bar's first beat, the third of four, and each dotted beat of compound time.

    In these books the first chord falls on a strong beat, which places the rest.
    """
    count, unit = map(int, tune["meter"].split("/"))
    is_compound = unit == 8 and count % 3 == 0
    gap = Fraction(3, 2) if is_compound else Fraction(4 * count, unit) / (2 if count == 4 else 1)
    first, last = Fraction(tune["chords"][0][0]), Fraction(tune["notes"][-1][0])
    return [first + gap * n for n in range(int((last - first) / gap) + 1)]


def root_at(tune: Any, time: Fraction) -> int | None:
    begun = [name for onset, name in tune["chords"] if Fraction(onset) <= time]
    return root(begun[-1]) if begun else None


def shares(written: list[Any], found: list[Any]) -> tuple[float, float]:
    """The share of strong beats on which `found` has the written root, and the tonic has."""
    beats = [
        (root_at(tune, time), root_at(guess, time), root(tune["key"]))
        for tune, guess in zip(written, found, strict=True)
        if tune["chords"] and tune["meter"]
        for time in strong_beats(tune)
    ]
    return (
        sum(truth == guess for truth, guess, _ in beats) / len(beats),
        sum(truth == tonic for truth, _, tonic in beats) / len(beats),
    )
