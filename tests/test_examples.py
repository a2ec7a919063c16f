"""The examples in docstrings, the README, the manual and the notebooks."""

import doctest
import importlib
import json
import pkgutil
import re
import runpy
import shutil
import subprocess
import sys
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


def test_the_method_table_is_that_of_the_code():
    script = runpy.run_path(str(ROOT / "docs/method_table.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "Run that script."


@pytest.mark.slow
def test_a_method_is_one_file_and_one_line(tmp_path):
    for folder in "jaxnre", "tests":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    page = (ROOT / "docs/contributing.md").read_text(encoding="utf-8")
    source, line = re.findall(r"```py(?:thon)?\n(.*?)```", page, re.S)
    (tmp_path / "jaxnre/methods/factorization/pagerank_svd.py").write_text(source, "utf-8")
    with (tmp_path / "jaxnre/methods/table.py").open("a") as table:
        table.write(line)
    chosen = ["-n0", "-m", "", "-k", "pagerank_svd", "tests/test_contract.py", "tests/test_cli.py"]
    subprocess.run([sys.executable, "-m", "pytest", *chosen], cwd=tmp_path, check=True)
