"""The settings of the manual's site: `uv run sphinx-build docs site`."""

import re
from typing import Any

project = html_title = "jaxnre"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
default_role = "code"
myst_heading_anchors = 3
autodoc_typehints = "none"  # they carry each setting's rule, which is long
autodoc_preserve_defaults = True
autodoc_inherit_docstrings = False
autodoc_default_options = {"members": True, "exclude-members": "activation"}  # a JAX function
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"


def _as_rest(app: Any, what: str, name: str, obj: Any, options: Any, lines: list[str]) -> None:
    """Mark up a docstring's displayed formulas, and a method's three fields."""
    text = re.sub(r"\n\n(?= {4}\S)", "\n\n::\n\n", "\n".join(lines))
    lines[:] = re.sub(r"^(Paper|Cost|Departures):", r":\1:", text, flags=re.M).split("\n")


def setup(app: Any) -> None:
    """Run `_as_rest` before Napoleon."""
    app.connect("autodoc-process-docstring", _as_rest, priority=400)
