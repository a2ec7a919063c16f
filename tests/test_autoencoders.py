"""SDNE and FSADA."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxnre as nre
from jaxnre import nn, proximity
from jaxnre.methods.autoencoders import fitting, fsada
from tests.graphs import KEY, SMALL, dense, random_adjacency


def test_the_two_terms_have_their_closed_forms():
    adjacency = random_adjacency(12, 5, weighted=False)
    assert nn.weighted_error(0 * adjacency, adjacency, 10).sum() == 100 * adjacency.sum()
    codes, weights = np.random.default_rng(0).normal(size=(12, 3)).astype("f4"), SMALL["pieces"]
    gaps = np.sum((codes[:, None] - codes) ** 2, axis=2)
    found = nn.laplacian_penalty(proximity.adjacency(nre.from_scipy(weights)), codes)
    np.testing.assert_allclose(found, np.sum(weights * gaps) / 2, rtol=1e-5)


def test_the_loss_of_a_batch_is_on_average_the_dense_loss():
    adjacency = SMALL["weighted"]
    graph, model = nre.from_scipy(adjacency), nn.Autoencoder((12,), (7, 3))
    view = jax.jit(fitting.View.of)(graph)
    task, weights = fitting._started(KEY, model, ((view,), (view,), (1.0,)), graph, (3.0, 4.0, 0.5))
    losses = jax.jit(jax.vmap(lambda key: task.loss(weights, key, jnp.arange(12))))
    rows = adjacency / adjacency.max(axis=1, keepdims=True)
    kernels = [weights[x]["kernel"] for x in ("joining_0", "encoder_0", "decoder_0", "heads_0")]
    codes = np.tanh(np.tanh(rows @ kernels[0]) @ kernels[1])
    outputs = jax.nn.sigmoid(np.tanh(codes @ kernels[2]) @ kernels[3])
    laplacian = (np.diag(adjacency.sum(axis=1)) - adjacency) / adjacency[adjacency > 0].mean()
    total = np.sum(((outputs - rows) * np.where(rows > 0, 3, 1)) ** 2)
    total += 4 * np.trace(codes.T @ laplacian @ codes) + 3 * sum(np.sum(x**2) for x in kernels)
    np.testing.assert_allclose(losses(jax.random.split(KEY, 3000)).mean(), total / 12, rtol=3e-3)


def crossed(n=240):
    """Four classes. Edges tell only the first bit of a class, and features only the second."""
    rng, labels = np.random.default_rng(0), np.arange(n) % 4
    edges = np.triu(rng.random((n, n)) < 0.1 * (labels[:, None] // 2 == labels // 2), 1)
    words = rng.random((n, 60)) < 0.3 * (labels[:, None] % 2 == np.arange(60) % 2)
    return nre.from_scipy(edges + edges.T, words), labels


def score(**settings):
    graph, labels = crossed()
    fitted = nre.fsada(KEY, graph, dim=8, hidden_dim=32, **settings)
    return nre.evaluate.node_classification(KEY, fitted, labels, train_ratio=0.5).micro_f1


def test_fsada_tells_classes_apart_that_neither_view_can():
    assert score() > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("views", ["structure", "attributes"])
def test_one_view_stays_near_a_half(views):
    assert 0.4 < score(views=views) < 0.6


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"preprocessing": "learned"},
        {"preprocessing": "none"},
        {"joint": False},
        {"smoothness": 0.0},
        {"attribute_target": "features"},
    ],
    ids=str,
)
def test_each_module_can_be_switched(settings):
    assert score(**settings) > 0.9


@pytest.mark.slow
def test_the_constraints_are_the_best_pairs_of_the_mixed_likeness():
    def cosines(matrix):
        rows = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
        return rows @ rows.T - np.eye(len(rows))

    adjacency, features = random_adjacency(40, 9), np.random.default_rng(0).normal(size=(40, 6))
    ties = fsada._graphs(nre.from_scipy(adjacency, features), 3, 2, 0.3)[2]
    standard = (features - features.mean(axis=0)) / features.std(axis=0)
    likeness = 0.3 * cosines(adjacency) + 0.7 * cosines(standard)
    best = likeness >= np.sort(likeness)[:, [-2]]
    np.testing.assert_array_equal(dense(ties), best | best.T)


@pytest.mark.slow
def test_a_failed_preprocessing_is_not_silent(monkeypatch):
    solve = proximity.cell_factors
    failed = jnp.int32(nre.Status.NOT_CONVERGED)
    monkeypatch.setattr(proximity, "cell_factors", lambda *given: (solve(*given)[0], failed))
    with pytest.raises(nre.ComputationError, match="did not converge"):
        score()
