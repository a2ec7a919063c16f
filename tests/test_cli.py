import os
import subprocess
import sys

import numpy as np
import pytest

import jaxnre as nre
from jaxnre.cli import run
from jaxnre.methods import METHODS
from tests.graphs import KEY

EDGES = "source,target\n042,42\n42,Köln\nKöln,042\nKöln,x\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edges.csv").write_text(EDGES, encoding="utf-8")
    return tmp_path


def embed(options):
    return run(["embed", *options.split()])


def test_the_command_gives_what_python_gives(capsys):
    assert embed("edges.csv --dim 4 --output out.npz") == 0
    expected = nre.embed(KEY, nre.read_graph("edges.csv"), dim=4)
    with np.load("out.npz") as saved:
        assert saved["ids"].tolist() == ["042", "42", "Köln", "x"]
        np.testing.assert_array_equal(saved["vectors"], expected.vectors)
    assert "edges from source to target" in capsys.readouterr().err


def test_settings_reach_the_method():
    assert embed("edges.csv -o a.npz --method arope --dim 3 --weights 1 0.5") == 0
    assert nre.load("a.npz").settings["weights"].tolist() == [1, 0.5]
    assert embed("edges.csv -o b.npz --method neu --embedding a.npz --order 0 --no-normalize") == 0
    np.testing.assert_array_equal(nre.load("b.npz").vectors, nre.load("a.npz").vectors)


@pytest.mark.slow
@pytest.mark.parametrize("name", METHODS)
def test_every_method_runs_with_its_defaults(name):
    assert embed(f"edges.csv -o out.emb --method {name}") == 0
    assert nre.load("out.emb").vectors.shape == (4, 128)


@pytest.mark.parametrize("name", METHODS)
def test_every_method_is_listed_and_has_help(name, capsys):
    run(["methods"])
    assert name in [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    with pytest.raises(SystemExit, match="0"):
        embed(f"--method {name} --help")
    assert f"settings of {name}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("absent.csv", "absent.csv"),
        ("negative.txt", "line 1"),
        ("edges.csv --method deepwak", "Did you mean deepwalk"),
        ("edges.csv --dim 0", "dim"),
        ("edges.csv --dim x", "--dim"),
        ("edges.csv --seed -1", "seed"),
        ("edges.csv --dim 2000000000", "GiB"),
        ("edges.csv --method node2vec --p 0", "`p`"),
        ("edges.csv --method netmf --p 1", "--method netmf --help"),
        ("edges.csv --method grarep --dim 3", "6 scales"),
        ("edges.csv -o out.xyz", ".npz"),
        ("edges.csv -o nowhere/out.npz", "folder"),
        ("edges.csv -o edges.csv", "overwrite"),
    ],
)
def test_bad_input_is_one_line_and_loses_nothing(folder, capsys, options, cause):
    (folder / "negative.txt").write_text("a b -1\n")
    (folder / "out.npz").write_text("old")
    assert embed(f"-o out.npz {options}") == 1
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("jaxnre: error:")
    assert cause in last
    assert (folder / "out.npz").read_text() == "old"
    assert (folder / "edges.csv").read_text(encoding="utf-8") == EDGES


def test_a_seed_repeats_across_processes_and_compiled_code_is_kept(folder):
    cache = folder / "cache"
    for hash_seed in "1", "2":
        command = f"embed edges.csv -o {hash_seed}.csv --method deepwalk --dim 8".split()
        variables = {"PYTHONHASHSEED": hash_seed, "JAX_COMPILATION_CACHE_DIR": str(cache)}
        subprocess.run(
            [sys.executable, "-m", "jaxnre", *command], env=os.environ | variables, check=True
        )
        kept = {path.name for path in cache.iterdir()}
        if hash_seed == "1":
            first = kept
    assert (folder / "1.csv").read_bytes() == (folder / "2.csv").read_bytes()
    assert kept == first != set()


def test_the_demo_beats_random_vectors(capsys):
    assert run(["demo", "--dim", "16"]) == 0
    lines = capsys.readouterr().out.splitlines()[-2:]
    ours, random = (float(line.split("Micro-F1 ")[1].split()[0]) for line in lines)
    assert ours > 80 > 15 > random
