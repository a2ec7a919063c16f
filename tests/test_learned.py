"""Gradients to the weights of orders, and fitting them."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import jaxnre as nre
from jaxnre import evaluate
from tests.graphs import KARATE, KEY, clique, dense

RNG = np.random.default_rng(0)
GRAPH, BLOCKS = nre.block_model(KEY, 150, num_blocks=3, mean_degree=12)
TRAIN = np.arange(0, 150, 2)
MEMBER = np.eye(3, dtype=bool)[BLOCKS[TRAIN]]
NOISY = (np.eye(3, 6)[BLOCKS] + RNG.normal(size=(150, 6))).astype("f4")


def test_the_label_loss_is_of_ridge_regression_with_each_node_left_out():
    features, targets = np.column_stack([NOISY[TRAIN], np.ones(75)]), MEMBER.astype(float)
    ridge = Ridge(1 / targets.var(axis=0).mean(), fit_intercept=False)
    scores = cross_val_predict(ridge, features, targets, cv=LeaveOneOut())
    scores -= scores.mean(axis=1, keepdims=True)
    squares = np.sum(scores**2, axis=1)
    cosines = scores[MEMBER] / np.sqrt(2 / 3 * (squares + squares.mean() / 4))
    assert evaluate.label_loss(NOISY[TRAIN], MEMBER) == pytest.approx(1 - cosines.mean(), 1e-3)


def test_the_link_loss_is_near_the_share_of_wrong_pairs_at_any_scale():
    positives, negatives = RNG.normal(1, size=4000), RNG.normal(size=3000)
    loss = evaluate.auc_loss(positives, negatives)
    assert loss == pytest.approx(1 - float(evaluate.auc(positives, negatives)), abs=0.015)
    assert evaluate.auc_loss(1e4 * positives, 1e4 * negatives) == pytest.approx(
        float(loss), abs=1e-4
    )


@pytest.mark.parametrize("adjacency", [clique(9), dense(nre.star(8)), dense(nre.ring(9))])
def test_aropes_gradient_is_the_polynomials_at_repeated_eigenvalues(adjacency):
    graph, probe = nre.from_scipy(adjacency), RNG.normal(size=(9, 9))

    def fitted(weights):
        embedding = nre.arope(KEY, graph, dim=12, weights=weights)
        return jnp.sum(probe * (embedding.vectors @ embedding.context.T))

    expected = [np.sum(probe * np.linalg.matrix_power(adjacency, k)) for k in (1, 2, 3)]
    np.testing.assert_allclose(jax.grad(fitted)(jnp.array([1, 0.1, 0.01])), expected, 2e-3, 1e-3)


def test_neus_gradient_matches_differences():
    def loss(point):
        enhanced = nre.neu(GRAPH, NOISY, one_step=point[0], two_step=point[1])
        return evaluate.label_loss(enhanced.vectors[TRAIN], MEMBER)

    point = np.array([0.5, 0.25], "f4")
    expected = [(loss(point + step) - loss(point - step)) / 0.02 for step in 0.01 * np.eye(2)]
    np.testing.assert_allclose(jax.grad(loss)(point), expected, 0.02)


def test_learned_neu_beats_a_grid_and_sees_only_training_labels():
    learned = nre.learn_neu(KEY, GRAPH, NOISY, labels=BLOCKS, train=TRAIN)
    found = {name: learned.settings[name] for name in ("one_step", "two_step")}
    np.testing.assert_array_equal(learned.vectors, nre.neu(GRAPH, NOISY, **found).vectors)
    reached = evaluate.label_loss(learned.vectors[TRAIN], MEMBER)
    assert reached == pytest.approx(float(learned.losses.min()), 1e-3)
    for one, two in np.random.default_rng(1).uniform(0, 2, (32, 2)):
        other = nre.neu(GRAPH, NOISY, one_step=one, two_step=two)
        assert reached <= evaluate.label_loss(other.vectors[TRAIN], MEMBER) + 2e-3
    scrambled = np.where(np.arange(150) % 2, 0, BLOCKS)
    again = nre.learn_neu(KEY, GRAPH, NOISY, labels=scrambled, train=TRAIN)
    np.testing.assert_array_equal(again.vectors, learned.vectors)
    with pytest.raises(nre.InputError, match="labels of test nodes"):
        evaluate.node_classification(KEY, learned, BLOCKS)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["links", "labels"])
def test_learned_arope_is_arope_and_beats_a_grid(task):
    split = evaluate.split_edges(KEY, GRAPH)
    given = {"links": split} if task == "links" else {"labels": BLOCKS, "train": TRAIN}
    learned = nre.learn_arope(KEY, split.train, dim=8, **given)

    def loss(weights):
        fit = nre.arope(KEY, split.train, dim=8, weights=weights)
        scores = fit.vectors @ fit.context.T
        if task == "labels":
            return evaluate.label_loss(fit.vectors[TRAIN], MEMBER)
        return 1 - evaluate.auc(scores[*split.positives.T], scores[*split.negatives.T])

    same = nre.arope(KEY, split.train, dim=8, weights=learned.settings["weights"])
    np.testing.assert_allclose(learned.vectors, same.vectors, atol=1e-3)
    assert (
        loss(learned.settings["weights"])
        <= min(map(loss, 10 ** RNG.uniform(-3, 1, (16, 3)))) + 0.01
    )
    if task == "links":
        with pytest.raises(nre.InputError, match="test edges"):
            evaluate.score_links(KEY, learned, split)


@pytest.mark.slow
def test_arope_holds_out_its_own_links_and_neu_needs_a_clean_embedding(tmp_path):
    learned = nre.learn_arope(KEY, KARATE, dim=4)
    same = nre.arope(KEY, KARATE, dim=4, weights=learned.settings["weights"])
    np.testing.assert_allclose(learned.vectors, same.vectors, atol=1e-3)
    learned.save(tmp_path / "learned.npz")
    np.testing.assert_array_equal(
        nre.load(tmp_path / "learned.npz").settings["weights"], same.settings["weights"]
    )
    split = evaluate.split_edges(KEY, KARATE)
    with pytest.raises(nre.InputError, match="test edges"):
        nre.learn_neu(KEY, split.train, same, links=split)
    enhanced = nre.learn_neu(KEY, split.train, nre.arope(KEY, split.train, dim=4), links=split)
    assert enhanced.losses.min() < enhanced.losses[0]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "Give `labels`"),
        ({"train": TRAIN}, "Give those too"),
        ({"labels": BLOCKS, "train": np.flatnonzero(BLOCKS == 1)}, "one label"),
        ({"links": evaluate.split_edges(KEY, GRAPH)}, "must be `links.train`"),
        ({"links": evaluate.split_edges(KEY, GRAPH), "labels": BLOCKS}, "not both"),
    ],
)
def test_a_task_that_cannot_teach_is_named(given, message):
    with pytest.raises(nre.InputError, match=message):
        nre.learn_neu(KEY, GRAPH, NOISY, **given)
