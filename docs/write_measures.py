"""Writes measures.md from the registry: python docs/write_measures.py"""

from itertools import groupby
from pathlib import Path

import nearkin as nk

PAGE = Path(__file__).with_name("measures.md")
INTRODUCTION = """# Measures

<!-- Written by write_measures.py. -->

x and y are two rows of n columns, and p and q the same rows divided by their sums. For binary rows, a counts
the columns present in both, b those in x only, c those in y only, and d those in neither. Case and
underscores in names do not matter. "Metric" says that the distance obeys the triangle inequality.
[Choosing a measure](choosing-a-measure.md) says which suits what, and how each direction gives the other.
"""


def line(measure):
    names = f"`{measure.name}`" + "".join(f"<br>{alias}" for alias in measure.aliases if len(alias) > 1)
    parameters = ", ".join(f"`{name}={value}`" for name, value in measure.parameters.items())
    facts = [
        "{} from {:.3g} to {:.3g}".format(
            "similarity" if measure.is_similarity else "distance", *measure.bounds
        ),
        "metric" * measure.is_metric,
        "not symmetric" * (not measure.is_symmetric),
        "no distance" * (not measure.has_distance),
    ]
    formula = measure.formula + f"<br>{parameters}" * bool(parameters)
    cells = [names, formula, "; ".join(filter(None, facts)), f"{measure.summary} ({measure.reference})"]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def text():
    parts = [INTRODUCTION]
    for family, measures in groupby(nk.measures(), lambda measure: measure.family):
        parts += [
            f"\n## {family[0].upper()}{family[1:]}\n\n| Name | Formula | Is | Use |\n",
            "| --- " * 4 + "|\n",
        ]
        parts += map(line, measures)
    return "".join(parts)


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")
