"""What the command line, the manual and the tests know of each method, read off its code."""

import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from jaxnre.graph.compiled import Signature
from jaxnre.methods import table
from jaxnre.methods.decorator import DATA

_FIRST_FAMILIES = "factorization", "walks"


class Entry(NamedTuple):
    """A line of the method table."""

    function: Callable[..., Any]

    @property
    def family(self) -> str:
        """The folder of its file."""
        return self.function.__module__.split(".")[-2]

    @property
    def takes(self) -> str:
        """One of `DATA`, "graph and embedding" or "graphs"."""
        names = inspect.signature(self.function).parameters
        data = next((name for name in DATA if name in names), "graphs")
        return "graph and embedding" if "embedding" in names else data

    @property
    def traced(self) -> list[str]:
        """The settings that `vmap` can sweep."""
        return [name for name, rule in Signature(self.function).rules.items() if not rule.static]

    @property
    def predicts(self) -> bool:
        """Whether the result can have `memberships`."""
        return getattr(self.function, "predicts", False)

    @property
    def applied(self) -> Callable[..., Any] | None:
        """What `infer` calls: see `applies`."""
        return getattr(self.function, "applied", None)

    @property
    def needs(self) -> tuple[str, ...]:
        """What it cannot do without, such as "features" or "labels"."""
        return getattr(self.function, "needs", ())

    @property
    def summary(self) -> str:
        """The first line of its docstring."""
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    def field(self, name: str) -> str:
        """The text of its docstring's "Paper", "Cost" or "Departures", if it has that."""
        found = re.search(rf"^{name}: (.*(?:\n +.*)*)", inspect.getdoc(self.function) or "", re.M)
        return " ".join(found[1].split()).removesuffix(".") if found else ""


def _place(entry: Entry) -> tuple[bool, str, bool]:
    return entry.family not in _FIRST_FAMILIES, entry.family, entry.function is not table.embed


_ENTRIES = (Entry(function) for _, function in inspect.getmembers(table, inspect.isfunction))
ALL_METHODS = {entry.function.__name__: entry for entry in sorted(_ENTRIES, key=_place)}
METHODS = {name: x for name, x in ALL_METHODS.items() if x.takes != "graphs"}  # of node vectors
