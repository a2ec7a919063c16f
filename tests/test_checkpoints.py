"""Training that is stopped and resumed."""

import functools
import json
import signal
import subprocess
import sys
import time

import jax
import numpy as np
import optax
import pandas as pd
import pytest

import jaxnre as nre
from jaxnre import sampling, training
from jaxnre.cli import program
from tests.graphs import KEY

GRAPH = nre.block_model(KEY, 200, num_blocks=4).graph
deepwalk = functools.partial(nre.deepwalk, dim=8, num_walks=2, walk_length=10)


def stop_at(last):
    def progress(done, total):
        if done == last:
            raise KeyboardInterrupt

    return progress


@pytest.mark.parametrize(
    ("method", "last"),
    [
        (deepwalk, 5),
        pytest.param(functools.partial(deepwalk, optimizer=optax.adam), 5, marks=pytest.mark.slow),
        pytest.param(
            functools.partial(nre.line, dim=8, samples_per_node=20), 20, marks=pytest.mark.slow
        ),
        pytest.param(functools.partial(nre.epirep, dim=8, num_runs=2), 5, marks=pytest.mark.slow),
        pytest.param(
            functools.partial(nre.cl_walk, dim=8, num_walks=2, size=4), 5, marks=pytest.mark.slow
        ),
    ],
)
def test_a_resumed_run_has_the_bits_of_a_whole_one(method, last, tmp_path):
    whole, rounds = method(KEY, GRAPH), []
    with pytest.raises(KeyboardInterrupt):
        method(KEY, GRAPH, checkpoint=nre.Checkpoint(tmp_path, every=0), progress=stop_at(last))
    for _ in range(2):  # the second time, nothing is left to do
        resumed = method(KEY, GRAPH, checkpoint=tmp_path, progress=lambda k, _: rounds.append(k))
        jax.tree.map(np.testing.assert_array_equal, resumed, whole)
    assert rounds == list(range(last + 1, rounds[-1] + 1))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    (folder / "7").mkdir()
    (folder / "7" / "mine.txt").write_text("kept")
    deepwalk(KEY, GRAPH, checkpoint=folder)
    return folder


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"key": jax.random.key(1)}, "its `key` differs"),
        ({"graph": nre.block_model(jax.random.key(1), 200).graph}, "its `graph` differs"),
        ({"num_negatives": 4}, "`num_negatives` was 5.0, not 4.0"),
        ({"optimizer": lambda rate: optax.sgd(2 * rate)}, "its `optimizer` differs"),
    ],
)
def test_another_run_is_refused_and_nothing_is_lost(saved, change, message):
    before = {path: path.read_bytes() for path in saved.rglob("*") if path.is_file()}
    with pytest.raises(nre.InputError, match=message):
        deepwalk(**{"key": KEY, "graph": GRAPH} | change, checkpoint=saved)
    assert {path: path.read_bytes() for path in saved.rglob("*") if path.is_file()} == before
    assert (saved / "7" / "mine.txt").read_text() == "kept"


def test_a_newer_format_a_damaged_folder_and_a_file_are_named(tmp_path):
    deepwalk(KEY, GRAPH, checkpoint=tmp_path)
    (about,) = tmp_path.glob("*/*/about/metadata")
    for text, message in (json.dumps({"version": 2}), "format version 2"), ("{", "damaged"):
        about.write_text(text)
        with pytest.raises(nre.InputError, match=message):
            deepwalk(KEY, GRAPH, checkpoint=tmp_path)
    with pytest.raises(nre.InputError, match="writable"):
        deepwalk(KEY, GRAPH, checkpoint=about)


@pytest.mark.parametrize("folder", ["", "proj [old]/state", 3])
def test_a_path_that_could_not_be_resumed_from_is_refused_first(folder):
    with pytest.raises(nre.InputError, match="path"):
        deepwalk(KEY, GRAPH, checkpoint=folder)


def test_optimizers_that_part_ways_late_are_told_apart():
    def run(scale):
        def optimizer(rate):
            return optax.sgd(optax.piecewise_constant_schedule(rate, {20: scale}))

        return nre.Checkpoint("unused").of({"optimizer": optimizer}).run

    assert run(0.5) == run(0.5) != run(0.1)


@pytest.mark.slow
def test_other_labels_are_another_run(tmp_path):
    run = functools.partial(
        nre.cl_walk, KEY, GRAPH, dim=8, num_walks=1, size=4, checkpoint=tmp_path
    )
    labels = pd.Series(["a", "b"] * 100)
    run(labels=labels)
    with pytest.raises(nre.InputError, match="its `labels` differs"):
        run(labels=labels.mask(labels.index == 100, "b"))


def test_a_traced_call_cannot_keep_checkpoints(tmp_path):
    with pytest.raises(nre.InputError, match="under `jit`"):
        jax.jit(lambda key: deepwalk(key, GRAPH, checkpoint=tmp_path))(KEY)
    with pytest.raises(nre.InputError, match="a sweep"):
        nre.evaluate.sweep(nre.deepwalk, GRAPH, {"num_walks": [1, 2]}, checkpoint=tmp_path)


def test_fit_tables_knows_a_run_by_its_sampler(tmp_path):
    def fit(graph):
        walks = sampling.walk_sampler(graph, num_walks=2, walk_length=10)
        checkpoint = nre.Checkpoint(tmp_path)
        return training.fit_tables(KEY, walks, training.skip_gram(), dim=8, checkpoint=checkpoint)

    np.testing.assert_array_equal(fit(GRAPH).vectors, fit(GRAPH).vectors)
    with pytest.raises(nre.InputError, match="its `sampler` differs"):
        fit(nre.ring(200))


def test_a_notebook_shows_a_bar_and_a_script_does_not(monkeypatch, capsys):
    monkeypatch.setattr("jaxnre.io.progress._DELAY", 0)
    deepwalk(KEY, GRAPH)
    assert capsys.readouterr().err == ""
    monkeypatch.setitem(sys.modules, "ipykernel", object())
    deepwalk(KEY, GRAPH, num_walks=200)
    assert "deepwalk:" in (shown := capsys.readouterr().err)
    assert "%|" in shown


@pytest.mark.slow
def test_a_command_that_is_killed_again_and_again_ends_with_the_same_bits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", str(tmp_path / "compiled"))
    np.savetxt("edges.txt", np.transpose(GRAPH.to_edges()[:2]), "%d")
    common = "embed edges.txt --method deepwalk --dim 16 --num-walks 100"
    resumable = f"{common} -o resumed.npz --checkpoint state --checkpoint-every 0".split()

    def saves():
        return {path.name for path in tmp_path.glob("state/*/*") if path.name.isdigit()}

    for wait, how in zip(
        [0, 0.01, 0.03, 0.07, 0.1], [signal.SIGKILL] * 4 + [signal.SIGINT], strict=True
    ):
        before, process = saves(), subprocess.Popen([sys.executable, "-m", "jaxnre", *resumable])
        while not saves() - before:
            assert process.poll() is None
            time.sleep(0.002)
        time.sleep(wait)  # saves take most of the time, so most kills cut one short
        process.send_signal(how)
        assert process.wait() == -how
    assert program.run(resumable) == program.run(f"{common} -o whole.npz".split()) == 0
    np.testing.assert_array_equal(nre.load("resumed.npz").vectors, nre.load("whole.npz").vectors)
