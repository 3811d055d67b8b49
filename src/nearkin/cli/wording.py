"""Messages in the command line's terms: files for tables, options for arguments, and rows from 1."""

from collections.abc import Hashable, Mapping

from nearkin.base.faults import Message
from nearkin.base.wording import Argument, Declaration, Item, Phrase, TableName, Wording, Words

PHRASES = {
    Phrase.EVERY_CORE: "leave it out",
    Phrase.COLUMN_WEIGHT: "--weight mass=2",
    Phrase.PARAMETER: "--param ",
    Phrase.GIVEN_INVERSE: "--param VI=MATRIX",
    Phrase.ENCODER: "nearkin prepare",
    Phrase.OR_SPARSE: "",
    Phrase.FEWER_MATCHES: "use a smaller radius, or -k",
    Phrase.SMALLER_MATRIX: (
        "leave out --plot, pass --float32, or use nearkin nearest, which never holds the whole matrix"
    ),
    Phrase.NOT_CLASSES: "",
}
_OPTIONS = {"k": "-k", "n_jobs": "--jobs", "y": "the --target column"}


class CommandLineWording(Wording):
    first_row = 1

    def __init__(self, files: Mapping[str, str]) -> None:
        """`files` has the file that each of the library's tables was read from."""
        self.files = files

    def say(self, words: Words, about: Hashable | None = None) -> str:
        match words:
            case Argument("day_first", is_day_first):
                return "--day-first" if is_day_first else "--month-first"
            case Argument("handle_unknown"):
                return "--allow-unseen"
            case Argument("text_columns", [column]):
                return _option("--kind", f"{column}=nominal")
            case Argument(name, value):
                flag = _OPTIONS.get(name, f"--{name.replace('_', '-')}")
                return flag if value is ... else f"{flag} {value}"
            case Declaration(kind, column):
                name = str(about if column is None else column)
                flag = _option("--ignore", name) if kind == "ignore" else _option("--kind", f"{name}={kind}")
                return f"pass {flag}"
            case Item(parameter, position):
                return f"number {position + 1} of --param {parameter}"
            case TableName(label):
                return self.files.get(label, label)
            case Phrase():
                return PHRASES[words]
        return super().say(words, about)

    def describe(self, error: Exception | str) -> str:
        if isinstance(error, Message):
            return error.worded(self)
        if isinstance(error, OSError) and error.strerror:
            return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        return f"out of memory. {error}" if isinstance(error, MemoryError) else str(error)


def _option(flag: str, value: str) -> str:
    is_plain = all(letter.isalnum() or letter in "_.,:=-" for letter in value)
    return f"{flag} {value if is_plain else repr(value)}"
