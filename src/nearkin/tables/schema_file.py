"""The schema file: TOML with one table per column."""

import datetime as dt
import json
import os
import tomllib
from collections.abc import Hashable, Mapping
from dataclasses import fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from nearkin.base.wording import listing, printable, quote, suggestion
from nearkin.tables.kind import Inferred, Kind
from nearkin.tables.kind_names import KINDS, kind_named

FORMAT_VERSION = 1
_TOP_KEYS = ("version", "id_column", "columns")
_HEADER = """\
# How nearkin compares each column. Edit this file, and pass it back with --schema or schema=.
# Comments show what was observed. Only the settings are pinned; a column that is not listed is inferred.
#
#   kind          other settings"""


def to_toml(kinds: Mapping[Any, Kind], comments: Mapping[Any, list[str]], id_column: Hashable | None) -> str:
    """The text of a schema file."""
    known = (f"#   {quote(name):14}{kind.file_settings}".rstrip() for name, kind in KINDS.items())
    lines = [_HEADER, *known, "", f"version = {FORMAT_VERSION}"]
    if id_column is not None:
        lines.append(f"id_column = {_literal(str(id_column))}")
    for name, kind in kinds.items():
        is_bare = str(name).isascii() and str(name).isidentifier()
        lines += ["", f"[columns.{name if is_bare else _literal(str(name))}]"]
        lines += [f"# {printable(comment)}" for comment in comments[name]]
        settings = {"kind": kind.name, **kind.settings} if kind.is_declared else kind.settings
        lines += [f"{key} = {_literal(value)}" for key, value in settings.items()]
    return "\n".join(lines) + "\n"


def _literal(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, dt.timedelta | np.timedelta64):
        raise ValueError(f"a schema file cannot hold the duration {value}; give that setting in Python")
    if isinstance(value, Real):
        return repr(int(value) if isinstance(value, Integral) else float(value))
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    # JSON's escapes are TOML's, but for DEL.
    return json.dumps(str(value), ensure_ascii=False).replace("\x7f", "\\u007f")


def read_toml(path: str | os.PathLike[str]) -> tuple[dict[str, Kind], str | None]:
    """The kinds in a file, and its id column."""
    try:
        return _contents(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise ValueError(f"{path}: a schema file must be saved as UTF-8") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _contents(document: dict[str, Any]) -> tuple[dict[str, Kind], str | None]:
    for key in document:
        if key not in _TOP_KEYS:
            raise ValueError(f"unknown key {quote(key)}; {suggestion(key, _TOP_KEYS)}")
    if document.get("version") != FORMAT_VERSION:
        found = f"is {document['version']!r}" if "version" in document else "is missing"
        remedy = f"this nearkin reads files with version = {FORMAT_VERSION}"
        raise ValueError(f'the key "version" {found}; {remedy}')
    columns, id_column = document.get("columns", {}), document.get("id_column")
    if not isinstance(columns, dict):
        raise ValueError('"columns" must hold one [columns.NAME] table per column')
    if id_column is not None and (not isinstance(id_column, str) or id_column not in columns):
        raise ValueError(f'"id_column" names no listed column; {suggestion(id_column, columns)}')
    kinds = {}
    for name, settings in columns.items():
        try:
            kinds[name] = _kind_from(settings)
        except (TypeError, ValueError) as error:
            raise ValueError(f"[columns.{name}]: {error}") from None
    return kinds, id_column


def _kind_from(settings: Any) -> Kind:
    if not isinstance(settings, dict):
        raise ValueError('expected a table with a line such as kind = "nominal"')
    kind: Any = kind_named(settings.pop("kind")) if "kind" in settings else Inferred
    if kind.takes == "nothing":  # so that changing the kind alone is enough to leave a column out
        settings = {}
    allowed = ["kind", *(field.name for field in fields(kind))]
    for key in settings:
        if key not in allowed:
            raise ValueError(f"unknown key {quote(key)}; this column can have {listing(allowed)}")
    result: Kind = kind(**settings)
    return result
