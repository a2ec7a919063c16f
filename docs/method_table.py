"""Write `method_table.md` from the methods' signatures and docstrings."""

import importlib
import itertools
from pathlib import Path

from jaxnre.methods import ALL_METHODS, Entry

PAGE = Path(__file__).with_suffix(".md")

_HEAD = """# The method table

This page is generated from the code, by `python docs/method_table.py`. To pick a method, see
[choosing a method](methods.md).

Cost is time, up to a constant, for n nodes, m edges or events, and width d. Memory is linear unless
stated. `jax.vmap` can sweep the key and the traced settings, and new values compile nothing.
"""


def _line(name: str, entry: Entry) -> str:
    needs = [x.replace("_", " ") for x in entry.needs]
    cells = [
        f"`{name}`",
        entry.field("Paper"),
        ", ".join([entry.takes, *needs]).capitalize(),
        entry.field("Cost"),
        ", ".join(f"`{x}`" for x in entry.traced),
        entry.field("Departures"),
    ]
    return f"| {' | '.join(cells)} |"


def page() -> str:
    """The Markdown, with a table for each family."""
    lines = [_HEAD]
    for family, members in itertools.groupby(ALL_METHODS.items(), lambda x: x[1].family):
        about = importlib.import_module(f"jaxnre.methods.{family}").__doc__
        lines += [f"## {family.capitalize()}", "", about, ""]
        lines += ["| Method | Paper | Input | Cost | Traced | Departures |", "|---" * 6 + "|"]
        lines += [*itertools.starmap(_line, members), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
