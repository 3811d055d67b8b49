"""What a column's name suggests about its values."""

import re
from collections.abc import Hashable
from functools import lru_cache
from typing import Literal

Clue = Literal["identifier", "postal", "label", "calendar"]

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|#")
_OWNERS = "account|case|client|cust|customer|emp|employee|item|member|movie|obs|order|passenger|patient|\
person|product|record|row|sample|student|subject|transaction|user"
# Each pattern is searched for in the name's words, in lower case and joined by single spaces.
_PATTERNS: dict[Clue, re.Pattern[str]] = {
    "postal": re.compile(
        r"\b(zip ?code|post(al)? ?code|pin ?code|plz|postleitzahl|code postal)\b|\b(zip|postal)$"
    ),
    "identifier": re.compile(
        rf"\b([cefopstu]?id|uuid|guid|identifier|ssn|mrn|sku|isbn|({_OWNERS})(id|no|num|number))$|^id\b"
        r"|\b(key|no|nr|num|number|#|code|ref|serial|barcode|phone)$"
        rf"|^(index|idx|unnamed|row ?names?|{_OWNERS})$"
    ),
    "label": re.compile(r"(name|title|label|email)s?$"),
    "calendar": re.compile(r"\b(age|year|yr|month|week|day|hour|minute|time)s?\b"),
}


@lru_cache(maxsize=4096)
def clue_in(name: Hashable) -> Clue | None:
    """What a name such as "patientID" or "zip_code" says that its column holds.

    Examples
    --------
    >>> clue_in("patientID"), clue_in("ZIP code"), clue_in("amount_paid")
    ('identifier', 'postal', None)
    """
    words = " ".join(_WORDS.findall(str(name))).lower()
    return next((clue for clue, pattern in _PATTERNS.items() if pattern.search(words)), None)
