"""What a column's name suggests about its values."""

import re
from collections.abc import Hashable
from functools import lru_cache
from typing import Literal

Clue = Literal["identifier", "postal", "label", "calendar"]
# How a name marks its values as no amounts, from the surest way to the least sure:
#   individual  the id of one person or event: patient_id, order_no, id
#   identifier  the id of something that many rows may belong to: storeID, flight_number
#   code        region_code, fips
#   subject     a bare word for the person that a row is about: patient
#   category    a bare word for something with neither amount nor order: region
#   serial      a word that amounts have too: case, index, consignment_no
Mark = Literal["individual", "identifier", "code", "subject", "category", "serial"]


def _words_in(text: str) -> set[str]:
    return set(text.split())


_SUBJECTS = _words_in("individual participant patient person pupil respondent student subj subject")
_INDIVIDUALS = _SUBJECTS | _words_in("""
    account acct applicant application author booking borrower buyer case child claim client cust customer
    donor driver emp employee fam family guest hh host household invoice loan member obs observation order
    owner passenger pat pers player policy receipt record resp reviewer row sample seller session ticket
    transaction trip user visitor worker""")
_CATEGORIES = _words_in("""
    animal batch block center centre clinic cluster commune country county department district ethnicity firm
    industry judge marital occupation plot province race region religion replicate site state store strata
    stratum tree village""")
_OWNERS = _CATEGORIES | _words_in("""
    article bib branch card catalog class company course dept doc document flight hospital hotel iso item job
    license lot model movie part phone plant prod product ref reference registration route school serial shop
    station study tail team tracking vehicle vendor""")
_NUMBERS = _words_in("no nr nbr num number # key ref")
_COUNTS = _words_in("avg count mean median n num number pct percent sum total")
_MEASURES = _words_in("""
    amount avg cnt count density depth distance dose duration freq frequency height income length max mean
    median min pct percent percentile pop population position price quantity rank ranking rate rating ratio
    score share size speed sum temp temperature total weight width""")
_CALENDAR = _words_in("age day hour minute month period quarter round time week year yr")
_PROSE = _words_in("about abstract bio body comment desc description message note remark review summary text")
# English words end in "id" after other letters, as paid, valid and humid do, or are among these.
_LIKE_ID = _words_in("aphid arachnid candid carotid frigid hominid orchid parotid peptid rigid splendid")

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|#|\d+")
_POSTAL = re.compile(
    r"\b(zip ?code|post(al)? ?code|pin ?code|plz|postleitzahl|code postal)\b|\b(zip|postal)$"
)
_FUSED = re.compile("(.{2,}?)(id|number|num|no|nr)")


@lru_cache(maxsize=2**17)  # above the widest file, since a pass over a wider table would never hit
def _read(name: str) -> tuple[Clue | None, Mark | None]:
    words = _words(name)
    stem = words[:-1] if words[-1].isdecimal() and len(words) > 1 else words  # as in code_2
    before, last = ("", *stem)[-2:]
    if fused := _FUSED.fullmatch(last):
        is_id = fused[2] == "id" and len(last) > 4 and last[-3] in "defghnsty" and last not in _LIKE_ID
        if is_id or fused[1] in _INDIVIDUALS or fused[1] in _OWNERS or fused[1] in _CALENDAR:
            before, last = fused.groups()
    if (before in _CALENDAR and last in _NUMBERS) or (before, last) in (("year", "id"), ("yr", "id")):
        return "calendar", None
    # These count or measure what the rest of the name says: n_id, lines_of_code, zip_code_population.
    if not (last in _MEASURES or before in ("of", "per", "by") or (words[0] in _COUNTS and len(stem) > 1)):
        if _POSTAL.search(" ".join(stem)):
            return "postal", None
        if mark := _strong_mark(words, before, last) or _weak_mark(words):
            return "identifier", mark
    if last.removesuffix("s").endswith(("name", "title", "label", "email")):
        return "label", None
    return "calendar" if _has_any(words, _CALENDAR) else None, None


def _strong_mark(words: list[str], before: str, last: str) -> Mark | None:
    whole, is_id = "".join(words), last in ("id", "identifier")
    if (before, last) == ("party", "id"):  # a scale from left to right
        return None
    if whole in ("id", "identifier", "idx", "rowname", "rownames") or whole.startswith("unnamed0"):
        return "individual"
    if last in ("uid", "uuid", "guid", "ssn", "mrn") or (
        before in _INDIVIDUALS and (is_id or last in _NUMBERS)
    ):
        return "individual"
    if whole[:2] == "id" and (whole[2:] in _INDIVIDUALS or whole[2:] in (*_NUMBERS, "code")):
        return "individual"
    if (
        is_id
        or words[0] == "id"
        or last in ("sku", "isbn", "barcode")
        or (before in _OWNERS and last in _NUMBERS)
    ):
        return "identifier"
    if words[-1] in ("cid", "eid", "fid", "oid", "pid", "sid", "tid"):
        return "identifier"
    is_code = last.endswith(("code", "fips", "naics")) and last not in ("encode", "decode")
    return "code" if is_code or (before and words[-1] == "cd") else None


def _weak_mark(words: list[str]) -> Mark | None:
    whole, last = " ".join(words).removesuffix(" status" * (words[0] == "marital")), words[-1]
    if whole in _SUBJECTS or whole in _CATEGORIES:
        return "subject" if whole in _SUBJECTS else "category"
    if whole in _INDIVIDUALS or whole in _OWNERS or whole in ("index", "pair", "trial"):
        return "serial"
    is_numbered = last in (*_NUMBERS, "serial", "phone") or (
        len(last) > 4 and last.endswith(("no", "nr", "num"))
    )
    return "serial" if words[0] in ("code", "unnamed") or (is_numbered and whole not in _COUNTS) else None


def _words(name: Hashable) -> list[str]:
    """In lower case. There is always one, which may be empty."""
    return " ".join(_WORDS.findall(str(name))).lower().split(" ")


def _has_any(words: list[str], known: set[str]) -> bool:
    return any(word in known or word.removesuffix("s") in known for word in words)


def clue_in(name: Hashable) -> Clue | None:
    """What a name such as "patientID" or "zip_code" says that its column may hold.

    Examples
    --------
    >>> clue_in("patientID"), clue_in("ZIP code"), clue_in("amount_paid")
    ('identifier', 'postal', None)
    """
    return _read(str(name))[0]


def mark_of(name: Hashable) -> Mark | None:
    """For a name whose clue is "identifier", which sort it is.

    Examples
    --------
    >>> mark_of("patientID"), mark_of("store_no"), mark_of("region_code"), mark_of("lines_of_code")
    ('individual', 'identifier', 'code', None)
    """
    return _read(str(name))[1]


def names_codes(name: Hashable) -> bool:
    """Whether whole numbers under this name are no amounts, whatever they look like."""
    return mark_of(name) in ("individual", "identifier", "code", "subject")


def names_a_scale(name: Hashable) -> bool:
    """Whether its numbers mean something even if each occurs once, as those of "age" or "nMales" do."""
    words = _words(name)
    is_count = len(words) > 1 and words[0] in _COUNTS
    return is_count or words == ["t"] or clue_in(name) == "calendar" or _has_any(words, _MEASURES)


def names_a_place(name: Hashable) -> bool:
    return re.search("(?i)country|nation|iso|region|continent|market", str(name)) is not None


def names_prose(name: Hashable) -> bool:
    return _has_any(_words(name), _PROSE)


def names_no_order(name: Hashable) -> bool:
    """Whether it names something that has no order even if it is numbered, as "race" or "block" does."""
    words = _words(name)
    if words in (["group"], ["type"]) or words[0].startswith("marit") or mark_of(name) == "identifier":
        return True
    return words[-1] in (*_CATEGORIES, *_SUBJECTS, "sex", "gender")
