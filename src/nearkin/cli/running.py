"""What every command gets: groups of shared options, notices on standard error, and tidy failures."""

import inspect
import os
import sys
import warnings
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Any

from nearkin.base.faults import Notice
from nearkin.cli.terminal import tell
from nearkin.cli.wording import CommandLineWording

BAD_INPUT = 2


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Make a function a command. A parameter whose type is a dataclass stands for that class's options."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    @wraps(function)
    def run(**arguments: Any) -> None:
        for name, group in groups.items():
            arguments[name] = group(**{each.name: arguments.pop(each.name) for each in fields(group)})
        with _reporting(CommandLineWording(ChainMap(*(arguments[name].files for name in groups)))):
            function(**arguments)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


@contextmanager
def _reporting(wording: CommandLineWording) -> Iterator[None]:
    told: set[str] = set()

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if str(message) not in told:
            told.add(str(message))
            tell(wording.describe(message), "note" if issubclass(category, Notice) else "warning")

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", Notice)
            warnings.showwarning = show
            yield
            sys.stdout.flush()
    except BrokenPipeError:
        # A reader such as `head` has closed the pipe. Python would complain at exit if it could not flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, TypeError, OSError, MemoryError, ImportError) as error:
        if os.environ.get("NEARKIN_TRACEBACK"):
            raise
        tell(wording.describe(error), "error")
        raise SystemExit(BAD_INPUT) from None
