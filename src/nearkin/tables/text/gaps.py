"""The words that stand for a missing value."""

import re
from collections.abc import Hashable, Iterable
from functools import lru_cache
from itertools import islice, product

from nearkin.tables.headers import names_a_place
from nearkin.tables.text.spelling import Spelling

# A byte-order mark, zero-width spaces and NULs pad cells as invisibly as spaces do.
SPACE = " \t\r\n\x00\x0b\x0c\x1a\u00a0\u2002\u2003\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
FULL_WIDTH = "^[ -~]*[\uff01-\uff5e][ -~\u3000\uff01-\uff5e]*$"  # Latin text, some of it typed wide
SPREADSHEET_ERRORS = {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
# The trimmed cells that are gaps among numbers, dates and booleans.
GAP_WORDS = {
    *("", "?", "-", "#N/A", "<NA>", "\\N", "NaT", "n.a.", ".", "--", "–", "—"),
    *(
        "".join(cased)
        for word in ("na", "n/a", "nan", "null")
        for cased in product(*zip(word, word.upper(), strict=True))
    ),
}
_NAMES = ("Na", "Nan", "Null")  # sodium, and people
_NO_ANSWER = (
    "(?:i )?(?:do|does|did|can?) ?n[o']?t ?(?:know|say|remember|recall|choose|apply|answer)|"
    "(?:i )?(?:would )?(?:prefer|rather|choose|declined?|refused?)(?: not)?(?: to)? "
    "(?:say|answer|state|disclose)|"
    "not ?(?:sure|known|applicable|available|stated|reported|specified|answered|asked|recorded|ascertained)|"
    "no ?(?:answer|opinion|response|data|idea)|(?:[a-z]+ )?unknown|unk|unsure|undecided|unspecified|"
    "undisclosed|refused?|refusal|declined|missing|skipped|inapplicable|dk|dkna|na|n/a|[?.-]+"
)
# It may be numbered like the answers, and may join several, as in "8. Don't know / refused".
_NON_ANSWER = re.compile(rf"(?:\(?-?\d+[-.:=) ]+)?(?:(?:{_NO_ANSWER})(?: ?[/,;] ?| or | |\.?$))+")
MOST_PLACES = 700  # a column with more distinct words is not of countries, however they are spelled
# The two-letter codes of ISO 3166, and the few others that stand among them.
_COUNTRIES = """
    AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV BW
    BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH EL ER ES ET
    EU FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE IL
    IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC
    MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NC NE NF NG NI NL NO NP NR NU NZ OM PA PE
    PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST
    SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UK UM US UY UZ VA VC VE VG VI VN VU WF
    WS XK YE YT ZA ZM ZW"""
_REGION = re.compile(
    "AF|AFRICA|ANZ|APAC|APJ|AS|ASIA|ASIAPACIFIC|CEE|CIS|DACH|EMEA|EU|EUNE|EUR|EUROPE|EUW|INTL|JAPAC|JAPAN|JP|"
    "LAC|LATAM|LATINAMERICA|MEA|MENA|MIDDLEEAST|OC|OCE|OCEANIA|ROW|SA|SEA|SOUTHAMERICA|UK"
)
_NORTH_AMERICA = {"AMER", "AMERICA", "AMERICAS", "NAM", "NORAM", "NORTHAMERICA"}


@lru_cache(maxsize=4096)
def is_non_answer(label: str) -> bool:
    """Whether a label says only that there is no answer, as "Don't know" and "9. Refused" do."""
    words = " ".join(label.strip(SPACE).lower().replace("_", " ").replace("’", "'").split())
    return len(words) < 80 and _NON_ANSWER.fullmatch(words) is not None


def is_gap_word(word: str, spelling: Spelling) -> bool:
    """Whether a trimmed cell is a gap in a column so spelled. Among text, signs such as ? are values."""
    if word.upper() in spelling.kept or spelling.holds in ("other", "categories"):
        return False
    if spelling.holds != "text":
        return word in GAP_WORDS or word in SPREADSHEET_ERRORS
    if spelling.is_ordinal and is_non_answer(word):
        return True
    return not word or (word in GAP_WORDS and any(map(str.isalpha, word)) and word not in _NAMES)


def text_spelling(name: Hashable, words: Iterable[str]) -> Spelling:
    """For a column of these distinct words. NA is a value where it may be Namibia or North America."""
    others = [word for word in islice(words, 1000) if word not in GAP_WORDS]
    is_value = 0 < len(others) < MOST_PLACES and (_are_countries(name, others) or _are_regions(others))
    return Spelling("text", kept=("NA",) if is_value else ())


def _are_countries(name: Hashable, words: list[str]) -> bool:
    # A few words in lower case, such as "si" and "no", are no codes.
    pairs = [word.upper() if len(words) > 3 else word for word in words if len(word) == 2 and word.isalpha()]
    if not (codes := sum(pair in _COUNTRIES for pair in pairs)):
        return False
    # Half of the codes of the United States are also countries', so only a few strays are allowed.
    return codes >= (0.5 if names_a_place(name) and codes == len(pairs) else 0.8) * len(words)


def _are_regions(words: list[str]) -> bool:
    """Whether these are regions of the world, and North America is not among them by another name."""
    names = {word.upper().replace(" ", "").replace("-", "") for word in words}
    return 2 * sum(map(bool, map(_REGION.fullmatch, names))) >= len(names) and names.isdisjoint(
        _NORTH_AMERICA
    )
