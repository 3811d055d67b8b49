"""Find the order that a column's labels show: a well-known scale, bands, numbered labels or stages."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from nearkin.tables.bands import Stretch, read_bands
from nearkin.tables.levels import folded, merged_by
from nearkin.tables.scales import known_scale, squeezed
from nearkin.tables.text.gaps import is_non_answer

MOST_LABELS = 150  # enough for every age beside "90+"
MOST_NUMBERED = 19  # more, unless they repeat, are titles or chapters
BANDS = "bands of numbers"

_NUMBERED = re.compile(r"[(\[]?(\d{1,2})(?:$|( ?[-.:=)\]]+ ?(?=\D)|[.:=)\]] | )(.+))")
# With one of these among them, labels were numbered only to be listed.
_UNORDERED = re.compile(
    r"(?:other|married|widowed|divorced|white|black|asian|female|north|south|east|west)\b"
)
_STEPS = "stage|grade|level|phase|tier"
_STAGE = re.compile(
    rf"(?:((?:[a-z]+ )?(?:{_STEPS}|class|nyha|asa)) ?)?"
    r"(?:(?=[ivx])(x?)(ix|iv|v?i{0,3})|(\d\d?))(?: ?([a-d])(\d)?)?"
)
_ROMAN = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]


class Order(NamedTuple):
    levels: tuple[str, ...]
    reason: str
    is_only_numbered: bool = False  # unordered things are numbered too, so the column's name has a say


def _read_numbered(labels: Sequence[str]) -> list[Stretch] | None:
    """Labels such as "1. None". A scale may have words only at its ends."""
    matches = [found for label in labels if (found := _NUMBERED.fullmatch(label.replace("_", " ")))]
    if len(matches) < len(labels):
        return None
    numbers = [int(found[1]) for found in matches]
    worded = {(int(found[1]), squeezed(found[3])) for found in matches if found[3]}
    with_words = {number for number, _ in worded}
    if len(with_words) < len(worded) or not {min(numbers), max(numbers)} <= with_words:
        return None
    if any(found[3] and (_UNORDERED.match(found[3]) or found[3].isdecimal()) for found in matches):
        return None
    # Without a mark after it, a number may be part of the label, as in "12 Mill Lane".
    is_counting = min(numbers) <= 1 and max(numbers) - min(numbers) <= len(set(numbers)) + 1
    if not is_counting and any(found[2] == " " for found in matches):
        return None
    return [(number, number) for number in numbers]


def _read_stages(labels: Sequence[str]) -> list[Stretch] | None:
    """Labels such as "IIb", "Stage III" and "grade 2"."""
    matches = [found for label in labels if (found := _STAGE.fullmatch(label.replace("_", " ")))]
    if len(matches) < len(labels) or len(prefixes := {found[1] for found in matches} - {None}) > 1:
        return None
    numerals = {found[3] for found in matches} - {None}
    # I, V and IA are also letters and states, and "class 1" is what a classifier predicts.
    if not (numerals & {"ii", "iii"} or (prefixes and numerals) or re.search(_STEPS, "".join(prefixes))):
        return None
    steps = []
    for _, ten, numeral, digits, letter, detail in (found.groups() for found in matches):
        number = int(digits) if digits else 10 * len(ten) + _ROMAN.index(numeral)
        steps.append(number + (" abcd".index(letter or " ") + int(detail or 0) / 10) / 10)
    return [(step, step) for step in steps]


_READERS: dict[str, Callable[[Sequence[str]], list[Stretch] | None]] = {
    BANDS: read_bands,
    "stages": _read_stages,
    "numbered labels": _read_numbered,
}


def _plain(label: Any) -> str:
    return re.sub("[–—−]", "-", folded(label))


@lru_cache(maxsize=1024)  # the questions of a survey share their answers
def _read(labels: tuple[str, ...]) -> tuple[str, list[Stretch]] | None:
    """The first form that the labels have, and where each lies, if they do not overlap."""
    if not re.search(r"\d|(?:\b|e)[ivx]+[a-d]?\b", "\n".join(labels).replace("_", " "), re.IGNORECASE):
        return None
    plain = list(map(_plain, labels))
    for form, read in _READERS.items():
        stretches = read(plain)
        if stretches and all(_precedes(*pair) for pair in pairwise(sorted(set(stretches)))):
            return form, stretches
    return None


def _precedes(first: Stretch, second: Stretch) -> bool:
    """Bands may share an end, and open ones may nest, as "under 5" and "under 10" do."""
    return first[1] <= second[0] or second[0] == -float("inf") or first[1] == second[1] == float("inf")


def find_order(tally: dict[Any, int]) -> Order | None:
    """The order of these labels, each in its commonest spelling. Answers such as "don't know" are left out.

    Examples
    --------
    >>> find_order({"70+": 2, "under 18": 1, "Don't know": 1, "18-69": 5}).levels
    ('under 18', '18-69', '70+')
    """
    if not 0 < len(tally) <= MOST_LABELS:
        return None
    answers = {label: rows for label, rows in tally.items() if not is_non_answer(str(label))}
    if scale := known_scale(tally) or (0 < len(answers) < len(tally) and known_scale(answers)):
        return Order(scale, "words of a well-known scale")
    if not (found := _read(tuple(map(str, answers)))):
        return None
    form, stretches = found
    if form != BANDS and len(answers) > max(MOST_NUMBERED, sum(answers.values()) / 2):
        return None
    stretch_of = dict(zip(answers, stretches, strict=True))
    levels = sorted(merged_by(answers, stretches), key=stretch_of.__getitem__)
    return Order(tuple(str(level).strip() for level in levels), form, form != BANDS)


def place_among(levels: Sequence[Any], value: Any) -> float | None:
    """Where a value lies that is not one of these ordered levels as they are spelled, or None.

    It is a level's position if it is another spelling of that level, or a number within that band. A new
    band, number or stage lies halfway between its neighbours, or one step beyond the end.

    Examples
    --------
    >>> [place_among(["20-29", "40-49"], value) for value in (45, "30-39", "70+", "25-45")]
    [1, 0.5, 2, None]
    """
    if len(levels) > MOST_LABELS:
        return None
    labels = tuple(map(str, levels))
    alike = [at for at, label in enumerate(labels) if squeezed(label) == squeezed(value)]
    if len(alike) == 1:
        return alike[0]
    if not (found := _read(labels)):
        return None
    if not (stretches := _READERS[found[0]]([*map(_plain, labels), _plain(value)])):
        return None
    *known, new = stretches
    if known != sorted(known):
        return None
    if around := [at for at, (low, high) in enumerate(known) if low <= new[0] and new[1] <= high]:
        return max(around, key=lambda at: (known[at][0], -known[at][1]))
    if not all(_precedes(*sorted((new, other))) for other in known):
        return None
    before = sum(other < new for other in known)
    return -1 if before == 0 else before if before == len(known) else before - 0.5
