"""New nodes, warm starts, alignment, and nodes of low degree."""

import dataclasses

import numpy as np
import pytest
from scipy.stats import ortho_group
from sklearn.linear_model import Ridge

import jaxnre as nre
from jaxnre import evaluate
from jaxnre.graph.compiled import Signature
from jaxnre.methods import METHODS
from tests.graphs import KARATE, KEY, SMALL, dense, gram, transition

RNG = np.random.default_rng(0)
PATH = nre.Embedding(
    RNG.normal(size=(3, 4)).astype("f4"), "abc", RNG.normal(size=(3, 4)).astype("f4")
)


def unit(vectors):
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def test_a_new_node_is_unknown_until_it_is_added_and_the_old_rows_stay():
    with pytest.raises(nre.UnknownIdError):
        PATH["z"]
    with pytest.raises(nre.UnknownIdError):
        PATH[3]
    chain = [(f"z{k}", f"z{k + 1}") for k in range(20)]
    grown = nre.from_edges([("z0", "a"), ("c", "b"), ("a", "b"), ("x", "y"), *chain])
    extended = nre.extend(grown, PATH)
    assert extended.ids == grown.ids
    np.testing.assert_array_equal(extended[["a", "b", "c"]], PATH.vectors)
    np.testing.assert_array_equal(extended.swapped()[["a", "b", "c"]], PATH.context)
    assert extended["z20"].any()
    assert not extended[["x", "y"]].any()


def test_new_nodes_get_the_regression_on_their_neighbours_means():
    adjacency, vectors = dense(KARATE), RNG.normal(size=(34, 5))
    old = ~np.isin(np.arange(34), [9, 14, 16, 21])  # no two are linked
    extended = nre.extend(KARATE, nre.Embedding(vectors[old], np.flatnonzero(old)))
    length = np.sqrt(np.mean(np.sum(vectors[old] ** 2, axis=1)))
    vectors[~old] = length * unit(adjacency[~old][:, old] @ vectors[old])
    means = unit(adjacency @ vectors)
    discounted = adjacency @ (vectors / adjacency.sum(axis=1, keepdims=True))
    views = np.hstack([means, unit(discounted), unit(adjacency @ means)])
    ridge = Ridge(3e-3 * 30 / 5, fit_intercept=False)
    ridge.fit(views[old], (vectors - length * means)[old])
    expected = length * unit(length * means + ridge.predict(views))
    np.testing.assert_allclose(extended.vectors[~old], expected[~old], atol=1e-3)


def test_extending_records_that_the_old_graph_was_seen():
    split = evaluate.split_edges(KEY, KARATE)
    whole = nre.arope(KEY, KARATE, dim=4)
    with pytest.raises(nre.InputError, match="test edges"):
        evaluate.score_links(KEY, nre.extend(split.train, whole.select(range(30))), split)
    with pytest.raises(nre.InputError, match="share no id"):
        nre.extend(KARATE, PATH)


WARM = [name for name, entry in METHODS.items() if "init" in Signature(entry.function).parameters]


@pytest.mark.parametrize(
    "name", [pytest.param(x, marks=[] if x == "deepwalk" else pytest.mark.slow) for x in WARM]
)
def test_a_warm_start_is_joined_by_id_and_may_lack_new_nodes(name):
    old = nre.Embedding(unit(RNG.normal(size=(30, 8))).astype("f4"), range(29, -1, -1))
    warm = METHODS[name].function(KEY, KARATE, dim=8, init=old, learning_rate=1e-9)
    start = dataclasses.replace(nre.extend(KARATE, old), scale_widths=warm.scale_widths)
    for ours, theirs in zip(warm.scales, start.scales, strict=True):
        np.testing.assert_allclose(unit(ours.vectors), unit(theirs.vectors), atol=1e-3)


def test_alignment_by_id_undoes_a_rotation_and_a_reordering():
    vectors, turn = RNG.normal(size=(40, 6)).astype("f4"), ortho_group.rvs(6, random_state=0)
    ids, order = [f"n{k}" for k in range(40)], RNG.permutation(40)
    moved = nre.Embedding(vectors[order] @ turn, np.take(ids, order), 2 * vectors[order] @ turn)
    aligned = nre.align(moved, nre.Embedding(vectors[10:], ids[10:]))
    assert aligned.ids == moved.ids
    np.testing.assert_allclose(aligned[ids], vectors, atol=1e-5)
    np.testing.assert_allclose(aligned.context, 2 * aligned.vectors, atol=1e-5)
    noisy = nre.align(moved, nre.Embedding(RNG.normal(size=(40, 6)), ids))
    np.testing.assert_allclose(gram(noisy.vectors), gram(moved.vectors), atol=1e-4)


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (nre.Embedding(PATH.vectors, "xyz"), "share no id"),
        (nre.Embedding(PATH.vectors[:, :2], "abc"), "widths differ"),
        (nre.Embedding(np.nan * PATH.vectors, "abc"), "NaN"),
        (PATH.vectors, "joins by id"),
    ],
)
def test_alignment_names_what_it_cannot_join(reference, message):
    with pytest.raises(nre.InputError, match=message):
        nre.align(PATH, reference)


@pytest.mark.parametrize("name", ["weighted", "pieces"])
def test_the_degree_correction_matches_its_formula(name):
    adjacency, vectors = SMALL[name], RNG.normal(size=(12, 5))
    counts, expected = (adjacency > 0).sum(axis=1, keepdims=True), unit(vectors)
    means = unit(transition(adjacency) @ expected)
    views, weights = np.hstack([means, unit(transition(adjacency) @ means)]), counts[:, 0] ** 0.5
    ridge = Ridge(0.03 * weights.sum() / 5, fit_intercept=False).fit(
        views, expected - means, weights
    )
    expected = unit(counts * expected + 2 * unit(means + ridge.predict(views)))
    expected *= np.sqrt(np.sum(vectors**2 * (counts > 0)) / np.sum(counts > 0))
    corrected = nre.degree_correction(nre.from_scipy(adjacency), vectors, strength=2)
    np.testing.assert_allclose(corrected.vectors, np.where(counts, expected, vectors), atol=1e-4)


def test_a_warm_start_is_refused_if_it_covers_little_and_its_zeros_start_at_random():
    few = nre.Embedding(np.ones((5, 8), "f4"), range(5))
    with pytest.raises(nre.InputError, match="only 5 of"):
        nre.deepwalk(KEY, KARATE, dim=8, init=few)
    narrow = np.pad(RNG.normal(size=(30, 2)), ((0, 4), (0, 6)))
    warm = nre.deepwalk(KEY, KARATE, dim=8, init=narrow, learning_rate=1e-9).vectors
    assert np.linalg.matrix_rank(warm) == 8
    assert np.linalg.norm(warm[30:], axis=1).min() > 0.05


@pytest.mark.parametrize("name", ["links/left", "layers/nodes"])
def test_parameters_of_single_rows_never_pass_to_other_nodes(name):
    kept = {name: np.eye(3), "links/right": np.eye(3), "links/on_right": np.eye(3, 1, dtype=bool)}
    fitted = dataclasses.replace(PATH, parameters=kept, method="dysat")
    turned = fitted.select("cab")
    assert "layers/nodes" not in turned.parameters
    assert turned.parameters["links/on_right"].ravel().tolist() == [False, True, False]
    moved = nre.extend(nre.from_edges([("b", "c"), ("c", "z")]), fitted)
    assert not any(map(np.size, moved.parameters.values()))
    assert moved.select("zb").ids == ["z", "b"]
