"""The graph neural networks, and what every method with labels or features promises."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxnre as nre
from jaxnre.cli import run
from jaxnre.graph.compiled import Signature
from jaxnre.methods import METHODS
from tests.graphs import KEY, slow_but, texts_for

PLAIN, LABELS = nre.block_model(KEY, 150, num_blocks=3, mixing=0.15)
RNG = np.random.default_rng(0)
WORDS = RNG.random((150, 60)) < np.where(np.arange(60) % 3 == LABELS[:, None], 0.12, 0.04)
GRAPH, TRAIN, TEST = PLAIN.with_features(WORDS), np.arange(30), np.arange(50, 150)
NO_EDGES = nre.from_edges([], [], num_nodes=150)
NETWORKS = [name for name, entry in METHODS.items() if entry.family == "networks"]
TAUGHT = [x for x, entry in METHODS.items() if "labels" in Signature(entry.function).parameters]


def fit(name, graph=GRAPH, labels=LABELS, train=TRAIN, **settings):
    function = METHODS[name].function
    if name in ("tridnr", "pte"):
        graph = (graph if name == "tridnr" else NO_EDGES).with_texts(texts_for(LABELS))
    budget = {"num_epochs": 300} if name in NETWORKS else {}
    return function(KEY, graph, labels=labels, train=train, dim=16, **budget | settings)


def accuracy(embedding, rows=TEST):
    return np.mean(np.array(list(embedding.predicted().values()))[rows] == LABELS[rows])


@pytest.mark.parametrize("name", slow_but(TAUGHT, "gcn"))
def test_only_training_labels_are_seen(name):
    fitted = fit(name)
    scrambled = np.where(np.arange(150) < 30, LABELS + 1, RNG.integers(-1, 9, 150))
    np.testing.assert_array_equal(fit(name, labels=scrambled).vectors, fitted.vectors)
    assert not np.allclose(fit(name, train=TRAIN + 30).vectors, fitted.vectors)
    assert np.flatnonzero(fitted.labels_seen).tolist() == TRAIN.tolist()
    with pytest.raises(nre.InputError, match="labels of test nodes"):
        nre.evaluate.node_classification(KEY, fitted, LABELS)
    if METHODS[name].predicts:
        assert accuracy(fitted) > 0.85
        assert accuracy(fit(name, labels=LABELS * 2 % 3)) < 0.6


@pytest.mark.parametrize("name", slow_but(NETWORKS, "gcn"))
def test_a_saved_network_applies_to_a_reordered_graph(name, tmp_path):
    fitted, order = fit(name), RNG.permutation(150)
    fitted.save(tmp_path / "model.npz")
    shuffled = nre.from_scipy(GRAPH.to_scipy()[order][:, order], WORDS[order], ids=order.tolist())
    found = nre.infer(shuffled, nre.load(tmp_path / "model.npz")).select(GRAPH.ids)
    np.testing.assert_allclose(found.vectors, fitted.vectors, atol=1e-4)
    assert found.predicted() == fitted.predicted()
    np.testing.assert_array_equal(found.labels_seen, fitted.labels_seen)
    with pytest.raises(nre.InputError, match="same columns"):
        nre.infer(PLAIN.with_features(WORDS[:, 1:]), fitted)


@pytest.mark.slow
def test_gcn_is_its_formula_and_beats_itself_without_edges():
    fitted, closed = fit("gcn"), GRAPH.to_scipy().toarray() + np.eye(150)
    matrix = closed / np.sqrt(np.outer(closed.sum(axis=1), closed.sum(axis=1)))
    first, last = (fitted.parameters[f"network/{x}/kernel"] for x in ("first", "last"))
    hidden = np.maximum(matrix @ (WORDS / np.maximum(WORDS.sum(axis=1), 1)[:, None]) @ first, 0)
    np.testing.assert_allclose(fitted.vectors, hidden, atol=1e-4)
    np.testing.assert_allclose(
        fitted.memberships, jax.nn.softmax(matrix @ hidden @ last), atol=1e-4
    )
    assert (
        accuracy(fit("gcn", nre.from_scipy(np.zeros((150, 150)), WORDS))) < accuracy(fitted) - 0.2
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"aggregator": "pool"},
        {"batch_size": 5, "num_neighbours": 3, "num_second_neighbours": 3, "num_epochs": 30},
    ],
    ids=["mean", "pool", "trees"],
)
@pytest.mark.parametrize("offset", [0, 1], ids=["sparse", "dense"])
def test_graphsage_classifies_nodes_that_it_never_saw(settings, offset):
    old = nre.from_scipy(GRAPH.to_scipy()[:100, :100], WORDS[:100] + offset)
    fitted = fit("graphsage", old, LABELS[:100], np.arange(100), **settings)
    found = nre.infer(PLAIN.with_features(WORDS + offset), fitted)
    assert accuracy(found, np.arange(100, 150)) > 0.8


@pytest.mark.slow
def test_graphsage_learns_without_labels():
    score = functools.partial(nre.evaluate.node_classification, KEY, labels=LABELS, train_ratio=0.3)
    trained, untrained = (
        score(nre.graphsage(KEY, GRAPH, dim=8, num_epochs=100, learning_rate=rate)).micro_f1
        for rate in (0.01, 1e-9)
    )
    assert trained > untrained + 0.15


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gcn", "lane", "mnmf", "graph_factorization"])
def test_the_unit_of_the_weights_does_not_matter(name):
    given = {"labels": LABELS, "num_epochs": 20} if name == "gcn" else {}
    small, large = (
        METHODS[name].function(KEY, GRAPH.with_weights(GRAPH.weights * x), dim=8, **given).vectors
        for x in (2.0**-10, 64.0)
    )
    np.testing.assert_allclose(small, large, atol=1e-4)


@pytest.mark.slow
def test_validation_stops_training_and_counts_as_seen():
    fitted = fit("gcn", validation=np.arange(30, 50), num_epochs=3000, weight_decay=0.0)
    assert np.isnan(fitted.losses[-1])
    assert accuracy(fitted) > 0.85
    assert fitted.labels_seen.sum() == 50


@pytest.mark.slow
def test_splits_can_be_traced_and_nodes_can_have_several_classes():
    several = np.column_stack([np.eye(3)[LABELS], LABELS < 2]) > 0
    fits = jax.vmap(lambda rows: fit("gcn", labels=several, train=rows))(
        np.stack([TRAIN, TRAIN + 9])
    )
    assert np.mean((fits.check().memberships > 0.5) == several) > 0.85
    assert fits.labels_seen[1, 38]
    found = fit("gcn", labels=several).predicted()
    assert np.mean([found[k] == np.flatnonzero(several[k]).tolist() for k in TEST]) > 0.6


def test_a_class_of_one_is_learnt_and_an_untaught_one_is_never_predicted():
    named = {row: "xyz"[label] for row, label in enumerate(LABELS)} | {0: "single", 149: "absent"}
    fitted = fit("gcn", labels=named)
    assert fitted.classes == ("absent", "single", "x", "y", "z")
    assert not fitted.memberships[:, 0].any()
    assert fitted.memberships[:, 1].all()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"graph": PLAIN}, "needs features"),
        ({"labels": None, "train": None}, "needs the labels"),
        ({"labels": LABELS[:-1]}, "150 nodes but labels for 149"),
        ({"train": np.flatnonzero(LABELS == 1)}, "two classes"),
        ({"validation": [3, 70]}, "both `train` and `validation`"),
        ({"validation": [150]}, "`validation` must be rows"),
        ({"labels": np.where(np.arange(150) == 99, 7, LABELS), "validation": [99]}, "trained on"),
        ({"dropout": 1.0}, "`dropout`"),
    ],
)
def test_bad_input_is_named(settings, cause):
    with pytest.raises(nre.InputError, match=cause):
        fit("gcn", **settings)


@pytest.mark.slow
def test_the_command_line_trains_predicts_infers_and_scores(write, tmp_path, monkeypatch, capsys):
    def table(name, lines):
        write("\n".join(",".join(map(str, line)) for line in lines), name)

    monkeypatch.chdir(tmp_path)
    table("edges.csv", zip(*GRAPH.to_edges()[:2], strict=True))
    words = [("id", *(f"w{k}" for k in range(60))), *((k, *x + 0) for k, x in enumerate(WORDS))]
    table("words.csv", words)
    table("turned.csv", [line[::-1] for line in words])
    for name, rows in {"train": TRAIN, "valid": range(30, 50), "all": range(150)}.items():
        table(f"{name}.csv", [(row, ["=a", "b", "c"][LABELS[row]]) for row in rows])
    given = "--method gcn --features words.csv --dim 8"
    with pytest.warns(nre.TableMismatch):
        tables = "--labels train.csv --validation valid.csv --predictions a.csv"
        assert run(f"embed edges.csv -o a.npz {given} {tables}".split()) == 0
    command = "infer edges.csv a.npz --features turned.csv -o b.emb --predictions"
    assert run(f"{command} turned.csv".split()) == 1
    assert run(f"{command} b.csv".split()) == 0
    lines = (tmp_path / "b.csv").read_text().split()
    assert lines == (tmp_path / "a.csv").read_text().split()
    pairs = [line.split(",") for line in lines[1:]]
    assert np.mean([["'=a", "b", "c"][LABELS[int(row)]] == name for row, name in pairs]) > 0.85
    assert run(f"evaluate --graph edges.csv --labels all.csv --num-splits 2 {given}".split()) == 0
    assert "a fit to each" in capsys.readouterr().out
    assert (
        run(f"evaluate --graph edges.csv --labels words.csv --label-column w1 {given}".split()) == 1
    )
    assert "leak" in capsys.readouterr().err


def _squared_gap(target, point, key, rows):
    return (point - target) ** 2


def test_a_budget_of_epochs_is_a_shorter_run():
    fit = functools.partial(nre.training.fit_model, KEY, _squared_gap, 3.0, jnp.zeros(()))
    cut, short = fit(num_epochs=9, budget=4), fit(num_epochs=4)
    assert cut.parameters == pytest.approx(short.parameters) != 0
    assert np.isnan(cut.losses).tolist() == [False] * 4 + [True] * 5
