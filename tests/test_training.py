import re

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from scipy.special import expit

import jaxnre as nre
from jaxnre import sampling, training
from jaxnre.base.bits import Stream
from tests.graphs import KARATE, KEY, SMALL, inverse

RNG = np.random.default_rng(0)
SEQUENCES = np.where(
    np.arange(12) < RNG.integers(1, 13, (40, 1)), RNG.integers(9, size=(40, 12)) ** 2 // 8, -1
)
COUNTS = np.bincount(SEQUENCES[SEQUENCES >= 0], minlength=9)


def mean_gradients(objective, inputs, outputs):
    """The gradient of one pass over the corpus, averaged over phases and negatives."""

    def one_pass(key):
        batches = objective.batches(Stream.of(key), jnp.asarray(SEQUENCES), jnp.asarray(COUNTS), 4)

        def gradients(index):
            batch = objective.batch(batches, index)
            _, *sides = objective.evaluate(jnp.asarray(inputs), jnp.asarray(outputs), batch)
            rows = batch.slots.inputs, batch.slots.outputs
            return [jax.nn.one_hot(r, 9).T @ g for r, g in zip(rows, sides, strict=True)]

        return jnp.array(jax.vmap(gradients)(jnp.arange(len(batches.shared)))).sum(axis=1)

    return jax.jit(lambda keys: jax.lax.map(one_pass, keys).mean(axis=0))(
        jax.random.split(KEY, 3000)
    )


@pytest.mark.parametrize(("window", "stride", "dim"), [(4, 1, 16), (1, 3, 5), (30, 1, 8)])
def test_the_expected_gradient_is_that_of_word2vec(window, stride, dim):
    inputs, outputs = np.random.default_rng(1).normal(0, 0.5, (2, 9, dim)).astype(np.float32)
    positives = np.zeros((9, 9))
    for r in range(1, min(window, 11 // stride) + 1):
        left, right = SEQUENCES[:, : -r * stride], SEQUENCES[:, r * stride :]
        np.add.at(positives, (left[right >= 0], right[right >= 0]), (window - r + 1) / window)
    positives += positives.T
    negatives = 5 * np.outer(positives.sum(axis=1), COUNTS**0.75 / np.sum(COUNTS**0.75))
    slopes = negatives * expit(inputs @ outputs.T) - positives * expit(-inputs @ outputs.T)
    expected = np.array([slopes @ outputs, slopes.T @ inputs])
    actual = mean_gradients(training.skip_gram(window=window, stride=stride), inputs, outputs)
    assert np.linalg.norm(actual - expected) < 0.03 * np.linalg.norm(expected)


def test_the_cbow_gradient_is_that_of_its_loss():
    objective = training.cbow(window=4, num_negatives=1e-9)
    tables = jax.random.normal(KEY, (2, 9, 8))
    sequence = jnp.array([[3, 1, 4, 1, 5]])
    batches = objective.batches(Stream.of(KEY), sequence, jnp.ones(9, int), 2)
    batch = objective.batch(batches, 0)
    rows = np.asarray(batch.slots.inputs).reshape(2, 5)

    def loss(tables):
        total = 0
        for block in (block[block >= 0] for block in rows if np.sum(block >= 0) > 1):
            weights = objective.weights[: len(block), : len(block)]
            means = weights @ tables[0, block] / weights.sum(axis=1, keepdims=True)
            total -= weights.sum(axis=1) @ jax.nn.log_sigmoid(jnp.sum(means * tables[1, block], 1))
        return total

    actual = [jax.nn.one_hot(rows.ravel(), 9).T @ g for g in objective.evaluate(*tables, batch)[1:]]
    np.testing.assert_allclose(actual, jax.grad(loss)(tables), atol=1e-4)


def test_at_full_rank_edges_converge_to_their_shifted_pmi():
    adjacency = SMALL["weighted"]
    sampler = sampling.edge_sampler(nre.from_scipy(adjacency), num_samples=400_000)
    fitted = training.fit_tables(KEY, sampler, training.pairs(), dim=16, learning_rate=0.02)
    degrees = adjacency.sum(axis=1)
    noise = degrees**0.75 / np.sum(degrees**0.75)
    ratios = (adjacency * np.outer(inverse(5 * degrees), inverse(noise)))[adjacency > 0]
    scores = np.asarray(fitted.vectors @ fitted.context.T)
    np.testing.assert_allclose(scores[adjacency > 0], np.log(ratios), atol=0.15)
    assert scores[adjacency == 0].max() < -3


@pytest.mark.parametrize("objective", [training.skip_gram(window=5), training.cbow(window=5)])
@pytest.mark.parametrize("optimizer", [optax.sgd, optax.adam])
def test_default_training_finds_planted_blocks(objective, optimizer):
    graph, labels = nre.block_model(KEY, 400, num_blocks=4, mean_degree=12, mixing=0.15)
    sampler = sampling.walk_sampler(graph)
    fitted = training.fit_tables(KEY, sampler, objective, dim=16, optimizer=optimizer).check()
    assert fitted.losses[-3:].mean() < fitted.losses[0]
    assert nre.evaluate.node_classification(KEY, fitted, labels).micro_f1 > 0.9


def test_an_elementwise_optimizer_sees_only_the_touched_rows():
    table, rows = jnp.ones((5, 2)), jnp.array([3, -1, 3, 1])
    gradients = jnp.arange(8.0).reshape(4, 2)
    state = jax.tree.map(jnp.ones_like, optax.adam(0.1).init(table))
    new, after = training.update_rows(optax.adam, 0.1, 1.0, table, state, rows, gradients)
    summed = jnp.zeros((5, 2)).at[3].set(gradients[0] + gradients[2]).at[1].set(gradients[3])
    updates, expected = optax.adam(0.1).update(summed, state)
    touched = np.isin(np.arange(5), [1, 3])[:, None]
    np.testing.assert_allclose(new, table + updates * touched, rtol=1e-6)
    np.testing.assert_allclose(after[0].mu, np.where(touched, expected[0].mu, 1), rtol=1e-6)


def test_any_other_optimizer_takes_the_dense_step():
    assert training.is_elementwise(optax.rmsprop)
    assert not training.is_elementwise(optax.lamb)
    table, summed = jnp.ones((3, 2)), jnp.array([[0.0, 0], [2, 4], [0, 0]])
    state, gradients = optax.lamb(0.1).init(table), jnp.array([[1.0, 2], [1, 2]])
    new, _ = training.update_rows(optax.lamb, 0.1, 1.0, table, state, jnp.array([1, 1]), gradients)
    np.testing.assert_allclose(new, table + optax.lamb(0.1).update(summed, state, table)[0])


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="reads the CPU compiler's output")
@pytest.mark.parametrize("optimizer", [optax.sgd, optax.adam])
@pytest.mark.parametrize("objective", [training.skip_gram(), training.cbow(), training.pairs()])
def test_a_step_never_copies_a_table(objective, optimizer):
    sampler = sampling.walk_sampler(nre.ring(5003), walk_length=2 if objective.paired else 20)
    trainer = training.Trainer(sampler, objective, None, optimizer)
    step = jax.jit(training.Trainer.step, donate_argnums=2)
    program = step.lower(trainer, KEY, trainer.init(KEY, 24)).compile().as_text()
    assert "f32[5003,24]" in program
    assert not re.findall(r"= f32\[5003,24\]\S* copy\(", program)


def test_a_warm_start_is_joined_by_id_and_left_unchanged():
    first = nre.deepwalk(KEY, KARATE, dim=8)
    shuffled, before = first.select(KARATE.ids[::-1]), np.array(first.vectors)
    resumed = nre.deepwalk(KEY, KARATE, dim=8, init=shuffled, learning_rate=1e-9)
    np.testing.assert_allclose(resumed.vectors, before, atol=1e-5)
    np.testing.assert_array_equal(shuffled.vectors, before[::-1])
    assert resumed.losses[0] < first.losses[0]


def test_progress_counts_every_round():
    calls = []
    fitted = nre.deepwalk(KEY, KARATE, dim=8, progress=lambda *call: calls.append(call))
    assert calls == [(k + 1, len(fitted.losses)) for k in range(len(fitted.losses))]


def test_divergence_is_an_error_outside_jit_and_a_status_inside():
    def train(rate):
        return nre.deepwalk(KEY, KARATE, dim=8, optimizer=optax.adam, learning_rate=rate)

    with pytest.raises(nre.ComputationError, match="diverged"):
        train(1e4)
    assert jax.jit(train)(1e4).status == nre.Status.DIVERGED


@pytest.mark.parametrize(
    "method", [nre.deepwalk, pytest.param(nre.walklets, marks=pytest.mark.slow)]
)
def test_default_settings_are_stable_on_a_huge_star(method):
    fitted = method(KEY, nre.star(100_000), dim=8, num_walks=1)
    assert fitted.losses[-1] < 6 * np.log(2)
    assert np.abs(fitted.vectors).max() < 20
