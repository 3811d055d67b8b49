"""Well-known ordered scales, which make a column of text ordinal."""

from collections.abc import Collection
from typing import Any

from nearkin.tables.levels import folded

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
"""
SCALES = [tuple(line.split(" < ")) for line in _TABLE.strip().splitlines()]
_WORDS = {word for scale in SCALES for word in scale}
_MOST_SPELLINGS = 100


def known_scale(values: Collection[Any]) -> tuple[str, ...] | None:
    """The scale that holds all of these values, with the values' own spellings, or None.

    Examples
    --------
    >>> known_scale(["Good", "OK", "Awful"])
    ('Awful', 'poor', 'OK', 'Good', 'great')
    """
    if len(values) > _MOST_SPELLINGS:
        return None
    spellings = {folded(value): str(value).strip() for value in values}
    is_upper = all(spelling.isupper() for spelling in spellings.values())
    for scale in SCALES if _WORDS.issuperset(spellings) else ():
        if all(word in scale for word in spellings):
            return tuple(spellings.get(word, word.upper() if is_upper else word) for word in scale)
    return None
