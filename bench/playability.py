"""What a player sees at once in a tune, from the lines that `analyze --json` prints."""

from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

FIDDLE = range(55, 87)
TOP_OF_FIRST_POSITION = 83

Test = Callable[[Any], bool]


def pitches(tune: Any) -> list[int]:
    return [pitch for _, _, pitch in tune["notes"]]


def bar_and_beat(tune: Any) -> tuple[Fraction, Fraction]:
    count, unit = map(int, tune["meter"].split("/"))
    return Fraction(4 * count, unit), Fraction(3, 2) if unit == 8 else Fraction(1)


def downbeat(tune: Any) -> Fraction:
    """Where in a bar most chords fall, which is the length of the pickup."""
    bar, _ = bar_and_beat(tune)
    places = [Fraction(onset) % bar for onset, _ in tune["chords"]]
    return max(places, key=places.count)


def has_chords_off_the_beat(tune: Any) -> bool:
    (_, beat), first = bar_and_beat(tune), downbeat(tune)
    return sum((Fraction(onset) - first) % beat != 0 for onset, _ in tune["chords"]) >= 2


def shares_seventh_bar(tune: Any) -> bool:
    (bar, _), first = bar_and_beat(tune), downbeat(tune)
    notes = [divmod(Fraction(onset) - first, bar) + (pitch,) for onset, _, pitch in tune["notes"]]
    seventh, other = ([note[1:] for note in notes if note[0] == at] for at in (6, 22))
    return seventh == other


def has_32_bars(tune: Any) -> bool:
    bar, _ = bar_and_beat(tune)
    return bool((Fraction(tune["notes"][-1][0]) - downbeat(tune)) // bar == 31)


def has_wide_leap(tune: Any) -> bool:
    return any(abs(low - high) > 12 for low, high in pairwise(pitches(tune)))


def has_triplet(tune: Any) -> bool:
    return any(Fraction(length).denominator % 3 == 0 for _, length, _ in tune["notes"])


class Row(NamedTuple):
    """It counts the tunes that show something, among those that it is about."""

    name: str
    is_about: Test
    shows: Test
    is_about_a_dance: bool = False

    def percentage(self, tunes: list[Any]) -> float:
        own = [tune for tune in tunes if tune["characteristics"] and self.is_about(tune)]
        return 100 * sum(map(self.shows, own)) / len(own)


ROWS = [
    Row(
        "Below the fiddle's G string, or above d'",
        lambda _: True,
        lambda tune: any(pitch not in FIDDLE for pitch in pitches(tune)),
    ),
    Row(
        "In D, and above first position",
        lambda tune: tune["key"] == "D",
        lambda tune: max(pitches(tune)) > TOP_OF_FIRST_POSITION,
    ),
    Row("With a leap of over an octave", lambda _: True, has_wide_leap),
    Row("With two chords or more off the beat", lambda _: True, has_chords_off_the_beat),
    Row(
        "The same, among slip jigs",
        lambda tune: tune["meter"] == "9/8",
        has_chords_off_the_beat,
        is_about_a_dance=True,
    ),
    Row(
        "Hornpipes with a triplet",
        lambda tune: tune["is_hornpipe"],
        has_triplet,
        is_about_a_dance=True,
    ),
    Row("Parts A and B share their seventh bar", has_32_bars, shares_seventh_bar),
]
