"""Well-known ordered scales, which make a column of text ordinal."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from nearkin.tables.levels import folded, merged_by

# Each runs from lowest to highest. The first that holds all of a column's values is taken, so a scale
# comes before any that adds steps between its levels.
_TABLE = """
very low < low < medium < high < very high
very low < low < moderate < high < very high
very low < low < mid < high < very high
very low < low < middle < high < very high
very low < low < med < high < very high
very low < low < normal < high < very high
very low < low < average < high < very high
very low < fairly low < average < fairly high < very high
none < low < medium < high < critical
none < low < moderate < high < critical
low < medium < high < urgent
none < mild < moderate < severe < very severe
none < minor < moderate < major < critical
very weak < weak < moderate < strong < very strong
awful < poor < ok < good < great
awful < poor < okay < good < great
terrible < bad < ok < good < great
very bad < bad < neutral < good < very good
very bad < bad < average < good < very good
very poor < poor < fair < good < very good < excellent
very poor < poor < average < good < very good < excellent
terrible < poor < average < good < excellent
poor < below average < average < above average < excellent
much worse < worse < same < better < much better
much worse < worse < average < better < much better
bad < good < better < best
very negative < negative < neutral < positive < very positive
strongly disagree < disagree < neutral < agree < strongly agree
strongly disagree < disagree < neither agree nor disagree < agree < strongly agree
strongly disagree < disagree < undecided < agree < strongly agree
strongly disagree < somewhat disagree < neutral < somewhat agree < strongly agree
strongly disagree < somewhat disagree < neither agree nor disagree < somewhat agree < strongly agree
strongly disagree < disagree < somewhat disagree < neutral < somewhat agree < agree < strongly agree
very dissatisfied < dissatisfied < neutral < satisfied < very satisfied
very unsatisfied < unsatisfied < neutral < satisfied < very satisfied
very unlikely < unlikely < neutral < likely < very likely
not at all < slightly < moderately < very < extremely
never < rarely < sometimes < often < always
never < seldom < sometimes < often < always
never < rarely < occasionally < frequently < always
never < rarely < sometimes < usually < always
never < yearly < monthly < weekly < daily
very easy < easy < medium < hard < very hard
very easy < easy < moderate < difficult < very difficult
beginner < intermediate < advanced < expert
tiny < small < medium < large < huge
extra small < small < medium < large < extra large
small < medium < big
xxs < xs < s < m < l < xl < xxl < xxxl
short < medium < long
short < medium < tall
light < medium < heavy
slow < medium < fast
cold < cool < warm < hot
cold < cool < mild < warm < hot
underweight < normal < overweight < obese
bronze < silver < gold < platinum
first < second < third < fourth < fifth
1st < 2nd < 3rd < 4th < 5th
none < small < medium < large
very small < small < medium < large < very large
low < lower middle < upper middle < high
lower < working < middle < upper
very low < low < intermediate < high < very high
very bad < bad < medium < good < very good
very bad < bad < fair < good < very good
very bad < bad < indifferent < good < very good
poor < fair < typical < good < excellent
very poor < poor < fair < below average < average < above average < good < very good < excellent
fair < good < very good < premium < ideal
not at all < a little < somewhat < very < extremely
not at all < not very < somewhat < very < extremely
not at all < not too < somewhat < very < extremely
not at all < slightly < somewhat < very < extremely
not too < pretty < very
not at all < a little < somewhat < quite a bit < very much
none < a little < some < a lot
never < rarely < sometimes < often < very often < always
never < rarely < sometimes < most of the time < always
strongly oppose < oppose < neutral < support < strongly support
very dissatisfied < somewhat dissatisfied < neutral < somewhat satisfied < very satisfied
very dissatisfied < dissatisfied < neither satisfied nor dissatisfied < satisfied < very satisfied
very unlikely < somewhat unlikely < neutral < somewhat likely < very likely
very liberal < liberal < moderate < conservative < very conservative
none < primary < secondary < tertiary
freshman < sophomore < junior < senior
"""
SCALES = [tuple(line.split(" < ")) for line in _TABLE.strip().splitlines()]
_MOST_SPELLINGS = 100
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[-_. ]+(?=[^\W\d_])")


@lru_cache(maxsize=4096, typed=True)
def squeezed(value: Any) -> str:
    """A label without what parts its words, so that "Very_High", "very-high" and "VeryHigh" are equal."""
    return _BETWEEN_WORDS.sub("", folded(value))


_POSITIONS = [{word.replace(" ", ""): at for at, word in enumerate(scale)} for scale in SCALES]
_WORDS = {word for positions in _POSITIONS for word in positions}


def known_scale(values: Collection[Any]) -> tuple[str, ...] | None:
    """The scale that holds all of these values, or None. Given a tally, it has their commonest spellings.

    Examples
    --------
    >>> known_scale(["Good", "OK", "Awful"])
    ('Awful', 'poor', 'OK', 'Good', 'great')
    >>> known_scale(["Low_risk", "High_risk"])
    ('very low risk', 'Low_risk', 'medium risk', 'High_risk', 'very high risk')
    """
    if not 0 < len(values) <= _MOST_SPELLINGS or not (found := _find(tuple(map(str, values)))):
        return None
    scale, positions = found
    tally = dict(values) if isinstance(values, Mapping) else dict.fromkeys(values, 1)
    position_of = dict(zip(tally, positions, strict=True))
    spellings = {position_of[value]: str(value).strip() for value in merged_by(tally, positions)}
    is_upper = all(spelling.isupper() for spelling in spellings.values())
    return tuple(spellings.get(at, word.upper() if is_upper else word) for at, word in enumerate(scale))


@lru_cache(maxsize=1024)  # the questions of a survey share their answers
def _find(labels: tuple[str, ...]) -> tuple[tuple[str, ...], list[int]] | None:
    """A scale and each label's position in it. The labels may end in the same words, as in "low risk"."""
    spaced = [_BETWEEN_WORDS.sub(" ", folded(label)) for label in labels]
    shared = next((end for end in _endings(spaced[0]) if all(label.endswith(end) for label in spaced)), "")
    for ending in dict.fromkeys(["", shared]):
        words = [label.removesuffix(ending).replace(" ", "") for label in spaced]
        for scale, positions in zip(SCALES, _POSITIONS, strict=True) if _WORDS.issuperset(words) else ():
            if all(word in positions for word in words):
                return tuple(word + ending for word in scale), [positions[word] for word in words]
    return None


def _endings(label: str) -> list[str]:
    """What is left without its first word, without its first two, and so on."""
    return [label[at:] for at, letter in enumerate(label) if letter == " "] if len(label) < 100 else []
