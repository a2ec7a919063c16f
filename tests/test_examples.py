"""The examples in docstrings, the README, the manual and the notebooks."""

import doctest
import importlib
import json
import pkgutil
import re
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from matplotlib import pyplot

import jaxnre as nre

ROOT = Path(__file__).parent.parent
MODULES = [
    importlib.import_module(module.name)
    for module in pkgutil.walk_packages(nre.__path__, "jaxnre.")
    if module.name != "jaxnre.__main__"
]
NAMES = {"jax": jax, "jnp": jnp, "np": np, "nre": nre}
PAGES = {
    path.name: blocks
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (blocks := re.findall(r"```python\n(.*?)```", path.read_text(encoding="utf-8"), re.S))
} | {
    path.name: [
        "".join(cell["source"])
        for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]
        if cell["cell_type"] == "code"
    ]
    for path in sorted(ROOT.glob("notebooks/*.ipynb"))
}


@pytest.mark.parametrize(
    "module",
    [m for m in MODULES if ">>>" in Path(m.__file__).read_text()],
    ids=lambda m: m.__name__,
)
def test_docstrings(module):
    failed, attempted = doctest.testmod(module, extraglobs=NAMES)
    assert failed == 0 < attempted


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_pages_run_without_error_or_warning(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(PAGES[page]), {})
    pyplot.close("all")
