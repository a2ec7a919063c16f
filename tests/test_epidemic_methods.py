import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxnre as nre
from jaxnre import evaluate, sampling, training
from jaxnre.base.bits import Stream
from tests.graphs import KEY, SMALL

BLOCKS, LABELS = nre.block_model(KEY, 400, num_blocks=4, mean_degree=12, mixing=0.15)
CASCADES = [[3, 1, 4, 0], [2, -1, -1, -1], [5, 2, 1, -1]]


@pytest.mark.parametrize("name", ["prefixes", "pairs"])
def test_the_objectives_have_the_gradients_of_their_definitions(name):
    settings = {"length": 4} if name == "prefixes" else {}
    objective = getattr(training, name)(num_negatives=1e-9, **settings)
    tables = jax.random.normal(KEY, (2, 6, 8))

    def loss(tables):
        total = 0
        for cascade in (np.array([v for v in row if v >= 0]) for row in CASCADES):
            for k in range(1, len(cascade)):
                known = tables[0, cascade[: k if name == "prefixes" else 1]].mean(axis=0)
                total -= jax.nn.log_sigmoid(known @ tables[1, cascade[k]])
        return total

    @jax.jit
    def gradients(tables):
        batches = objective.batches(Stream.of(KEY), jnp.array(CASCADES), jnp.ones(6, int), 8)
        batch = objective.batch(batches, 0)
        rows, sides = (
            (batch.slots.inputs, batch.slots.outputs),
            objective.evaluate(*tables, batch)[1:],
        )
        return [jax.nn.one_hot(r, 6).T @ g for r, g in zip(rows, sides, strict=True)], batch.slots

    actual, slots = gradients(tables)
    assert slots.positives.sum() == pytest.approx(5)  # m examples for m + 1 nodes
    np.testing.assert_allclose(actual, jax.jit(jax.grad(loss))(tables), atol=1e-4)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"objective": "skip_gram", "infection_rate": 1.0, "recovery_rate": 2.0},
        {"probability": 0.2},
    ],
    ids=["cbow, SI", "skip-gram, SIR", "cbow, independent"],
)
@pytest.mark.slow
def test_epirep_finds_planted_blocks(settings):
    embedding = nre.epirep(KEY, BLOCKS, dim=16, **settings)
    assert evaluate.node_classification(KEY, embedding, LABELS).micro_f1 > 0.9


def test_epiem_multiplies_back_to_the_influence_matrix():
    graph = nre.from_edges([(0, 1), (2, 3), (3, 4)])
    found = nre.epiem(
        KEY, graph, dim=5, num_runs=4000, entries="share", infection_rate=1, horizon=0.7
    )
    influence = np.asarray(found.vectors @ found.context.T)
    one_step, two_steps = 1 - np.exp(-0.7), 1 - 1.7 * np.exp(-0.7)
    np.testing.assert_allclose(
        influence[[0, 2]], [[1, one_step, 0, 0, 0], [0, 0, 1, one_step, two_steps]], atol=0.03
    )
    endless = nre.epiem(KEY, graph, dim=5, num_runs=4000, entries="share", horizon=np.inf)
    np.testing.assert_allclose(np.sum(endless.vectors**2, axis=0), [3, 2, 0, 0, 0], atol=1e-3)


def test_epiems_log_ratios_compare_a_share_with_its_columns_mean():
    graph = nre.from_scipy(SMALL["directed_with_sink"])
    fits = (nre.epiem(KEY, graph, dim=12, max_size=4, entries=x) for x in ("share", "log_ratio"))
    shares, logs = (np.asarray(fit.vectors @ fit.context.T) for fit in fits)
    np.testing.assert_allclose(logs, np.log(np.maximum(shares / shares.mean(axis=0), 1)), atol=1e-3)


def test_rankings_match_outbreaks_from_every_node():
    graph, runs = nre.from_scipy(SMALL["directed_with_sink"]), 4000
    rates = {"infection_rate": np.linspace(0.05, 0.6, 12), "recovery_rate": 1.0}
    times = sampling.infection_times(KEY, graph, np.tile(np.arange(12), runs), **rates)
    reached = np.isfinite(times).reshape(runs, 12, 12).mean(axis=0)
    influence = nre.influence(KEY, graph, num_runs=runs, **rates)
    np.testing.assert_allclose(influence, reached.sum(axis=1), rtol=0.08)
    vulnerability = nre.vulnerability(KEY, graph, num_runs=runs, **rates)
    np.testing.assert_allclose(vulnerability, reached.mean(axis=0), rtol=0.08)


def test_the_default_rate_follows_the_threshold_and_the_weights():
    graph = nre.from_scipy(4 * (1 - np.eye(12)))
    assert nre.spreading_rate(graph) == pytest.approx(0.15 / 0.85 / 4)


def test_epidemic_communities_are_the_planted_blocks():
    assert evaluate.nmi(nre.epidemic_communities(KEY, BLOCKS, 4), LABELS) > 0.8


def test_labels_race_by_the_exact_law():
    graph = nre.from_edges([("a", "x"), ("b", "x"), ("b", "y")], ids=["a", "b", "x", "y", "z"])
    shares = nre.spread_labels(KEY, graph, {"a": "red", "b": "blue"}, num_runs=5000)
    np.testing.assert_allclose(shares, [[0, 1], [1, 0], [1 / 3, 2 / 3], [1, 0], [0, 0]], atol=0.03)
    with pytest.raises(nre.UnknownIdError, match="'q'"):
        nre.spread_labels(KEY, graph, {"q": "red"})


def test_spreading_sees_only_the_training_labels():
    train, changed = np.arange(40), np.where(np.arange(400) < 40, LABELS, 0)
    shares = nre.spread_labels(KEY, BLOCKS, LABELS, train=train)
    np.testing.assert_array_equal(shares, nre.spread_labels(KEY, BLOCKS, changed, train=train))
    assert np.mean(shares.argmax(axis=1) == LABELS) > 0.7
