"""Find a kind by its name or its text form."""

from dataclasses import MISSING, fields
from importlib import import_module
from pkgutil import iter_modules

from nearkin.base.wording import quote, suggestion
from nearkin.tables import kinds
from nearkin.tables.kind import Kind

KINDS: dict[str, type[Kind]] = {
    name: getattr(import_module(f"{kinds.__name__}.{name}"), name.title())
    for _, name, _ in iter_modules(kinds.__path__)
}


def kind_named(name: object) -> type[Kind]:
    key = str(name).strip().lower()
    if key not in KINDS:
        raise ValueError(f"{quote(name)} is not a kind; {suggestion(name, KINDS)}")
    return KINDS[key]


def parse_kind(text: str) -> Kind:
    """Read a kind as it is written on the command line.

    Examples
    --------
    >>> parse_kind("ordinal:S,M,L")
    Ordinal(levels=('S', 'M', 'L'))
    >>> parse_kind("ratio:log"), parse_kind("interval:0,100"), parse_kind("asymmetric:positive")
    (Ratio(log=True), Interval(range=(0, 100)), Asymmetric(present='positive'))
    """
    name, _, details = (part.strip() for part in text.partition(":"))
    kind = kind_named(name)
    needs_details = any(field.default is MISSING for field in fields(kind))  # type: ignore[arg-type]
    if parsed := kind.from_details(details) if details or needs_details else kind():
        return parsed
    forms = [kind.__name__.lower()] * (not needs_details) + list(kind.text_forms)
    raise ValueError(f"{quote(text)} is not understood; write it as {' or '.join(forms)}")


def as_kind(value: object) -> Kind:
    """A kind from a kind, its class or its written form."""
    if isinstance(value, str):
        return parse_kind(value)
    if isinstance(value, type) and issubclass(value, Kind):
        return value()
    if not isinstance(value, Kind):
        raise TypeError(f"{value!r} is not a kind; use one such as nearkin.Nominal() or 'nominal'")
    return value
