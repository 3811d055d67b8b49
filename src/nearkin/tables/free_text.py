"""Recognise prose, links and lists. Two such cells are equal only if one was copied from the other."""

import re
from collections import Counter
from collections.abc import Hashable
from heapq import nlargest
from typing import Any

from nearkin.tables.headers import names_prose

MOST_ANSWERS = 12  # a survey question has no more answers than this, however long they are
LONGEST_ANSWER = 30  # words
SENTENCE, PHRASE = 10, 5  # words; the names of industries and diagnoses are phrases too
FEWEST_COMBINATIONS = 6
CELLS_SPLIT = 500
_LINK = re.compile(r"\n(?:[a-zA-Z][a-zA-Z0-9]{1,4}://|www\.)")
_BRACKETED = re.compile(r"""\n(?:\[(?:["'{\]]|[^\n,]*,[^\n,]*,|[^\W\d]{2})|\{|c\()[^\n]*(?<=[\]})])(?=\n)""")
_SENTENCE_END = re.compile(r"[a-z0-9][.!?]\n|[。！？]\n")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]+")  # Thai, Japanese and Chinese


def free_text_in(name: Hashable, tally: dict[Any, int], rows: int) -> str | None:
    """ "links", "lists" or "prose" if that is what most of these distinct values are, and else None.

    Examples
    --------
    >>> free_text_in("photo", {"https://a.org/1.jpg": 5, "https://a.org/2.jpg": 4}, 9)
    'links'
    """
    cells = list(map(str.strip, map(str, tally)))
    # As lines of one text, all the cells are searched in one call.
    lines, half = "\n".join(["", *cells, ""]), len(cells) / 2
    if ("://" in lines or "www." in lines) and len(_LINK.findall(lines)) > half:
        return "links"
    if len(cells) > 2 and any(mark in lines for mark in "[{(") and len(_BRACKETED.findall(lines)) > half:
        return "lists"
    for separator in "|;," if len(cells) >= FEWEST_COMBINATIONS else ():
        if separator in lines and _are_lists(cells, list(tally.values()), separator):
            return "lists"
    words = 1 + lines.count(" ") / len(cells)
    if not lines.isascii():  # a word of these scripts has about two characters
        words += sum(map(len, _UNSPACED.findall(lines))) / 2 / len(cells)
    if words < PHRASE or len(cells) <= 2:
        return None
    if len(cells) <= MOST_ANSWERS:
        is_prose = words > LONGEST_ANSWER or (words >= SENTENCE and names_prose(name))
    else:
        is_prose = words >= SENTENCE or names_prose(name) or 2 * len(cells) > rows
        is_prose = is_prose or len(_SENTENCE_END.findall(lines)) > half
    return "prose" if is_prose else None


def _are_lists(cells: list[str], counts: list[int], separator: str) -> bool:
    """The items of a list turn up in several places, unlike the parts of "Austin, Texas"."""
    rows = sum([count for cell, count in zip(cells, counts, strict=True) if separator in cell])
    if 3 * rows < sum(counts):
        return False
    commonest = (cell for _, cell in nlargest(CELLS_SPLIT, zip(counts, cells, strict=True)))
    placed = [pair for cell in commonest for pair in enumerate(map(str.strip, cell.split(separator)))]
    places = Counter(item for _, item in set(placed))
    return 2 * sum(places[item] > 1 for _, item in placed) > len(placed)
