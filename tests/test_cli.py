import functools
import inspect
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxnre as nre
from jaxnre.cli import run
from jaxnre.cli.predictions import PREDICTIONS
from jaxnre.cli.settings import default_dim
from jaxnre.methods import METHODS
from jaxnre.methods.decorator import DATA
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


def test_nearest_lists_ids_of_any_type_and_names_a_near_miss(capsys):
    nre.Embedding(np.array([[1.0, 0], [0, 1], [2, 0]]), [7, "Elm", "oak"]).save("out.npz")
    assert run(["nearest", "out.npz", "7"]) == 0
    assert capsys.readouterr().out == "oak\t1.0000\nElm\t0.0000\n"
    assert run(["nearest", "out.npz", "elm"]) == 1
    assert "Did you mean 'Elm'" in capsys.readouterr().err


def test_settings_reach_the_method():
    assert embed("edges.csv -o a.npz --method arope --dim 3 --weights 1 0.5") == 0
    assert nre.load("a.npz").settings["weights"].tolist() == [1, 0.5]
    assert embed("edges.csv -o b.npz --method neu --embedding a.npz --order 0 --no-normalize") == 0
    np.testing.assert_array_equal(nre.load("b.npz").vectors, nre.load("a.npz").vectors)


@pytest.mark.parametrize("name", METHODS)
def test_every_setting_is_an_option(name, capsys):
    with pytest.raises(SystemExit):
        embed(f"--method {name} --help")
    # The file of labels holds the training labels alone, so `train` needs no option.
    wanted = inspect.signature(METHODS[name].function).parameters.keys()
    options = {x.replace("-", "_") for x in re.findall(r"--([\w-]+)", capsys.readouterr().out)}
    assert wanted - options <= {"key", *DATA, "progress", "train", "hierarchy"}


def test_the_options_of_pecanpy_and_openne_choose_node2vec():
    walks = "--walk-length 5 --num-walks 2 --window-size 3 --p 0.5 --q 2 --no-weighted"
    assert embed(f"--input edges.csv --output out.npz --dimensions 4 {walks}") == 0
    saved = nre.load("out.npz")
    given = {"dim": 4, "walk_length": 5, "num_walks": 2, "window": 3, "p": 0.5, "q": 2}
    assert (saved.method, {name: saved.settings[name] for name in given}) == ("node2vec", given)


@pytest.mark.slow
def test_settings_can_be_tables_by_id(folder):
    (folder / "rates.csv").write_text("x,4\n42,2\n042,1\nKöln,3\n", encoding="utf-8")
    assert embed("edges.csv -o a.npz --method epiem --dim 2 --infection-rate rates.csv") == 0
    assert nre.load("a.npz").settings["infection_rate"].tolist() == [1, 2, 3, 4]
    (folder / "labels.csv").write_text("x,red\n42,red\n")
    with pytest.warns(nre.TableMismatch):
        assert embed("edges.csv -o b.npz --method cl_walk --dim 2 --labels labels.csv") == 0
    assert nre.load("b.npz").labels_seen.tolist() == [False, True, False, True]


def test_evaluate_and_info_print_what_python_gives(folder, capsys):
    graph, labels = nre.karate_club()
    np.savetxt("karate.txt", np.transpose(graph.to_edges()[:2]), "%d")
    np.savetxt("clubs.txt", np.column_stack([np.arange(34), labels])[::-1], "%d")
    graph = nre.read_graph("karate.txt")
    embedding, split = nre.embed(KEY, graph, dim=4), nre.evaluate.split_edges(KEY, graph)
    embedding.save("vectors.emb")
    clubs, fitted = labels[np.array(graph.ids).astype(int)], nre.embed(KEY, split.train, dim=4)
    by_club = nre.evaluate.node_classification(KEY, embedding, clubs, train_ratio=0.5)
    expected = {
        "evaluate vectors.emb --labels clubs.txt --train-ratio 0.5": by_club,
        "evaluate vectors.emb --graph karate.txt": nre.evaluate.reconstruction(
            KEY, embedding, graph
        ),
        "evaluate --graph karate.txt --dim 4": str(nre.evaluate.score_links(KEY, fitted, split))[
            :20
        ],
        "info karate.txt": "78, undirected",
        "info vectors.emb": "34 x 4",
    }
    for command, text in expected.items():
        assert run(command.split()) == 0
        assert str(text) in capsys.readouterr().out
    assert run(["evaluate", "vectors.emb", "--graph", "karate.txt", "--task", "links"]) == 1
    assert "have seen the edges" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("name", METHODS)
def test_every_method_runs_with_its_defaults(name, request):
    if name in ("evolvegcn", "dyngraph2vec", "thige", "transnet"):  # they run for long
        request.getfixturevalue("optimised")
    Path("features.csv").write_text("id,a,b\n042,1,0\n42,2,1\nKöln,0,3\nx,1,1\n", encoding="utf-8")
    Path("labels.csv").write_text("id,class\n042,a\n42,a\nKöln,b\nx,b\n", encoding="utf-8")
    tables = "--features features.csv --labels labels.csv"
    Path("texts.txt").write_text("042 a b\n42 b c\nKöln c d\nx d a\n", encoding="utf-8")
    Path("tags.csv").write_text("042,42,a\n42,Köln,b\nKöln,x,a\n", encoding="utf-8")
    Path("log.csv").write_text("a,042,1\na,42,2\nb,Köln,1\nb,x,9\n", encoding="utf-8")
    Path("timed.csv").write_text("042,42,1\n42,Köln,2\nKöln,x,3\n042,x,4\n", encoding="utf-8")
    entry = METHODS[name]
    source = {
        "text": "edges.csv --texts texts.txt",
        "topics": "edges.csv --texts texts.txt",
        "typed": "edges.csv --types labels.csv",
        "relations": "tags.csv",
        "cascades": "log.csv" + " --graph edges.csv --horizon 2" * (name == "deepcas"),
    }.get(entry.family, "timed.csv" if entry.takes in ("events", "snapshots") else "edges.csv")
    source += " --num-snapshots 2" * (entry.takes == "snapshots")
    steps = "".join(f"{x},{','.join(map(str, range(14)))}\n" for x in ("042", "42", "Köln", "x"))
    Path("steps.csv").write_text(f"id,{','.join('abcdefghijklmn')}\n{steps}", encoding="utf-8")
    tables = "--features steps.csv" if name == "stgcn" else tables
    tables = "" if entry.family in ("relations", "cascades") else tables
    predictions = "--predictions found.csv" * (name in PREDICTIONS)
    assert embed(f"{source} -o out.emb --method {name} {tables} {predictions}") == 0
    assert nre.load("out.emb").vectors.shape == (4, default_dim(name))
    assert not predictions or len(Path("found.csv").read_text("utf-8").splitlines()) > 2


@pytest.mark.slow
def test_forecast_prints_what_python_gives(capsys):
    rng = np.random.default_rng(0)
    lines = (
        f"{u},{(u + 2 * j) % 40},{t}\n" for t, (u, j) in enumerate(rng.integers(40, size=(600, 2)))
    )
    Path("timed.csv").write_text("".join(lines))
    Path("sides.csv").write_text("id,class\n" + "".join(f"{k},{k % 2}\n" for k in range(40)))
    steps, key = nre.read_events("timed.csv").snapshots(count=50), jax.random.key(0)
    for name in "dhpe", "htne", "netmf":
        assert run(shlex.split(f"forecast timed.csv --method {name} --dim 4 --count 50")) == 0
        wanted = nre.evaluate.future_links(key, functools.partial(getattr(nre, name), dim=4), steps)
        assert f"{name}: {wanted}\nEdgeBank: AP" in capsys.readouterr().out
    assert run(shlex.split("forecast timed.csv --method dhpe --dim 4 --labels sides.csv")) == 0
    assert "snapshot 9: Micro-F1 100.00" in capsys.readouterr().out


def predicted(command):
    assert run([*command.split(), "--predictions", "found.csv"]) == 0
    return [line.split(",") for line in Path("found.csv").read_text().splitlines()[1:]]


@pytest.mark.slow
def test_infer_reads_and_cuts_a_stream_as_the_models_was():
    pairs = np.random.default_rng(0).integers(6, size=(100, 2))
    np.savetxt("timed.csv", np.column_stack([pairs, np.arange(100)]), "%d", ",")
    Path("later.csv").write_text("1,9,200\n")
    small = "timed.csv --dim 4 --num-epochs 1 -o model.npz --method"
    scores = predicted(f"embed {small} addgraph --span 25")
    assert len(scores) == len(set(map(frozenset, pairs[75:].tolist())))
    assert predicted("infer timed.csv model.npz") == scores
    assert embed(f"{small} jodie --bipartite") == 0
    lines = predicted("infer later.csv model.npz -o later.npz")
    assert sorted(x[:2] for x in lines) == [["left:1", f"right:{k}"] for k in (*range(6), 9)]
    assert [x for x, _ in nre.next_links(nre.load("later.npz"), "left:1")] == [x[1] for x in lines]


@pytest.mark.slow
def test_typed_users_are_offered_only_items():
    Path("timed.csv").write_text("a,x,1\nb,x,2\nb,y,3\n")
    Path("types.csv").write_text("id,type\na,user\nb,user\nx,item\ny,item\n")
    lines = predicted("embed timed.csv --method dyhne --types types.csv --dim 2 -o model.npz")
    assert sorted(x[0] + x[1] for x in lines) == ["ax", "ay", "bx", "by"]


@pytest.mark.slow
def test_infer_forecasts_a_signal_from_its_latest_steps():
    graph = nre.read_graph("edges.csv")
    signal = np.random.default_rng(0).normal(size=(4, 20)).astype(np.float32)
    for name, end in ("early.csv", 14), ("late.csv", 20):
        nre.Embedding(signal[:, :end], graph.ids).save(name)
    assert embed("edges.csv --method stgcn --features early.csv --dim 2 -o model.npz") == 0
    lines = predicted("infer edges.csv model.npz --features late.csv")
    wanted = nre.next_signals(graph.with_features(signal), nre.load("model.npz"), 10)
    np.testing.assert_allclose(np.array(lines)[:, 1:].astype(float), wanted, atol=1e-6)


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


def test_a_grown_graph_keeps_its_old_vectors_or_is_aligned_with_them(folder, capsys):
    assert embed("edges.csv --dim 4 --output old.csv") == 0
    (folder / "more.csv").write_text(EDGES + "new,x\n", encoding="utf-8")
    assert run(["extend", "more.csv", "old.csv", "--output", "new.npz"]) == 0
    old, new = nre.load("old.csv"), nre.load("new.npz")
    np.testing.assert_array_equal(new[old.ids], old.vectors)
    assert new["new"].any()
    assert "4 vectors kept, 1 added" in capsys.readouterr().err
    nre.Embedding(-old.vectors, old.ids).save("turned.npz")
    assert embed("edges.csv --dim 4 --align turned.npz --output again.npz") == 0
    np.testing.assert_allclose(nre.load("again.npz").vectors, -old.vectors, atol=1e-5)
    assert embed("edges.csv --dim 3 --align turned.npz --output again.npz") == 1


def test_motifs_budgets_and_estimates_are_options(folder, capsys):
    assert embed("edges.csv --dim 4 --motif triangle --output out.npz") == 0
    expected = nre.embed(KEY, nre.proximity.motif_graph(nre.read_graph("edges.csv")), dim=4)
    np.testing.assert_array_equal(nre.load("out.npz").vectors, expected.vectors)
    assert embed("edges.csv --dim 4 --seconds 0 --output out.npz") == 0
    assert nre.load("out.npz").settings["stage"] == 1
    assert embed("edges.csv --dim 4 --estimate --output none.npz") == 0
    assert "s to compile" in capsys.readouterr().out
    assert not (folder / "none.npz").exists()


@pytest.mark.slow
def test_harp_takes_the_options_of_its_base():
    assert embed("edges.csv -o a.npz --dim 4 --method harp --base line --proximity first") == 0
    assert nre.load("a.npz").settings["base"] == "line(proximity=first)"
    assert embed("edges.csv -o a.npz --method harp --base netmf") == 1
