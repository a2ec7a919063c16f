"""Neural networks over snapshots and signals."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import entropy

import jaxnre as nre
from jaxnre import nn
from jaxnre.methods.sequences import addgraph, attentive, burstgraph, evolvegcn, stgcn
from tests.graphs import KEY, random_adjacency

slow = pytest.mark.slow

VALUES = np.random.default_rng(0).normal(size=(3, 5, 4)).astype(np.float32)


def steps_of(*seeds):
    return nre.from_snapshots([nre.from_scipy(random_adjacency(10, 4, x)) for x in seeds])


def arcs_of(*seeds):
    return nn.tiled(steps_of(*seeds).recent(len(seeds))).edges


def test_causal_attention_is_the_dense_one():
    found, layers = nn.SelfAttention(2, causal=True).init_with_output(KEY, VALUES)
    q, k, v = (VALUES @ np.asarray(layers["params"][x]) for x in ("query", "key", "value"))
    for head in range(2):
        logits = np.einsum("tnd,snd->nts", q[..., head::2], k[..., head::2]) / 2**0.5
        weights = softmax(np.where(np.tri(3), logits, -np.inf), axis=2)
        np.testing.assert_allclose(
            found[..., head::2], np.einsum("nts,snd->tnd", weights, v[..., head::2]), atol=1e-5
        )
    np.testing.assert_allclose(found[0], v[0], atol=1e-6)


def test_pooling_weighs_only_the_real_places():
    real = np.arange(3)[:, None] <= np.array([0, 1, 2, 2, 2])
    (means, weights), _ = nn.AttentionPool().init_with_output(KEY, VALUES, real)
    np.testing.assert_allclose(weights.sum(axis=0), 1, rtol=1e-6)
    np.testing.assert_allclose(means[0], VALUES[0, 0], rtol=1e-6)
    assert not weights[~real].any()


def test_snapshots_keep_each_kind_of_edge():
    events = nre.from_events([0, 0, 1], [1, 1, 2], [1, 2, 2], kinds=["buy", "view", "buy"])
    steps = events.snapshots(span=1, memory=1)
    by_kind = [dataclasses.replace(steps, arcs=x)[1] for x in steps.kinds]
    assert [x.degrees.tolist() for x in by_kind] == [[0, 1, 1], [1, 1, 0]]


@slow
def test_dysat_never_looks_ahead():
    model = attentive.Attentive(11, 4, 2, positions=True, recurrent=False, every_step=True)
    layers = jax.jit(model.init)(KEY, [arcs_of(0, 1, 2)])
    one, other = (jax.jit(model.apply)(layers, [arcs_of(0, 1, x)]) for x in (2, 3))
    np.testing.assert_allclose(one[:2], other[:2], atol=1e-6)
    assert not np.allclose(one[2], other[2])


@slow
def test_dyhatr_without_its_lstm_is_dyhan_and_kinds_have_no_order():
    placed = attentive.Attentive(11, 4, 2, positions=True, recurrent=False, every_step=False)
    kinds = [arcs_of(0, 1), arcs_of(2, 3)]
    layers = jax.jit(placed.init)(KEY, kinds)["params"] | {"positions": jnp.zeros((2, 4))}
    swapped = layers | {f"GraphAttention_{k}": layers[f"GraphAttention_{1 - k}"] for k in range(2)}
    dyhan = jax.jit(dataclasses.replace(placed, positions=False).apply)(
        {"params": swapped}, kinds[::-1]
    )
    np.testing.assert_allclose(jax.jit(placed.apply)({"params": layers}, kinds), dyhan, atol=1e-6)


@slow
@pytest.mark.parametrize("summarised", [False, True])
def test_evolving_weights_follow_the_matrix_gru(summarised):
    model, present = evolvegcn.EvolvingWeights(2, 3, summarised), np.tile(np.arange(5) > 0, (3, 1))
    found, layers = model.init_with_output(KEY, VALUES, present)
    w = jax.tree.map(np.asarray, layers["params"])
    matrix = w["first"]
    for step, rows in enumerate(VALUES[:, 1:]):
        given = matrix
        if summarised:
            scores = rows @ w["direction"][:, 0] / np.linalg.norm(w["direction"])
            given = (rows * np.tanh(scores)[:, None])[np.argsort(-scores)[:2]]
        x = given @ w["gru_given"]
        update, reset = np.split(1 / (1 + np.exp(-x[:, :8] - matrix @ w["gru_gates"])), 2, axis=1)
        matrix = (1 - update) * matrix + update * np.tanh(
            x[:, 8:] + (reset * matrix) @ w["gru_new"]
        )
        np.testing.assert_allclose(found[step], matrix, atol=1e-5)
    assert np.allclose(model.apply(layers, -VALUES, present), found) != summarised
    closed = {"params": w | {"gru_bias": w["gru_bias"] - 50 * (np.arange(12) < 4)}}
    np.testing.assert_allclose(model.apply(closed, VALUES, present)[-1], w["first"], atol=1e-6)


@slow
def test_addgraph_has_no_loss_past_its_margin():
    task, layers = addgraph._started(
        KEY, steps_of(0, 1).anonymous(), 0.0, addgraph.Recurrence(4, 1), False
    )
    graph, states = steps_of(0)[0].anonymous(), task.start()[0]
    _, left, right = task.model.apply({"params": layers}, graph, states)
    scores = np.asarray(addgraph.oddness(left[:, None], right))
    low, high = (np.array(np.divmod(x, 10))[:, None] for x in (scores.argmin(), scores.argmax()))
    for margin, wanted in (0.9 * np.ptp(scores), 0), (np.ptp(scores) + 0.25, 0.25):
        loss = dataclasses.replace(task, margin=margin).loss(
            layers, (graph, states, low, high, np.array([True]))
        )
        assert float(loss) == pytest.approx(wanted, abs=1e-6)


@slow
def test_burstgraphs_sampled_loss_has_the_mean_of_the_dense_one(monkeypatch):
    windows = burstgraph.Windows.of(KEY, steps_of(0, 1).anonymous(), 1, 1)
    model, places = burstgraph.Bursts(10, 3), jnp.arange(10)
    layers, task = burstgraph._start(KEY, windows, model), burstgraph.Evidence(windows, 4, 0, model)
    monkeypatch.setattr(burstgraph, "_TARGETS", 4)
    monkeypatch.setattr(burstgraph, "_LINKS", 2)

    def dense(key):
        nodes, (before,), after = windows.drawn(key, places)
        codes, heads, _ = model.apply({"params": layers}, nodes, [before], key)
        total, usual, linked = 0, before.dense() > 0, after.dense() > 0
        for code, head, own in zip(codes, heads, (usual, ~usual), strict=True):
            chances = jax.nn.sigmoid(code @ head.T + windows.logit(2))
            total -= jnp.where(linked & own, 4 * jnp.log(chances), jnp.log1p(-chances)).sum()
        return total / 10

    keys = jax.random.split(KEY, 2000)
    sampled = jax.jit(jax.vmap(lambda key: task.loss(layers, key, places)))(keys)
    np.testing.assert_allclose(sampled.mean(), jax.jit(jax.vmap(dense))(keys).mean(), rtol=0.01)


@slow
def test_dyhan_trains_before_an_empty_snapshot_and_takes_fewer_kinds():
    events = nre.from_events([0, 1, 2, 0], [1, 2, 3, 3], [0, 0, 1, 3], kinds=list("abab"))
    fitted = nre.dyhan(KEY, events.snapshots(span=1, memory=1)[:3], dim=4, num_epochs=3)
    assert np.all(fitted.losses > 0)
    one_kind = nre.from_events([0], [3], [3], kinds=["b"])
    found, wanted = (nre.infer(x.snapshots(memory=1), fitted) for x in (one_kind, events[3:]))
    np.testing.assert_array_equal(found.vectors, wanted.vectors)
    with pytest.raises(nre.InputError, match="memory=1"):
        nre.infer(events.snapshots(span=1), fitted)


def test_burstgraphs_divergence_is_that_of_its_laws():
    one, other = VALUES.reshape(2, 6, 5)
    spikes = [1 / (1 + np.exp(np.outer([1, -1], x[:, 4]))) for x in (one, other)]
    (m, s), (n, t) = ((x[:, :2], np.exp(x[:, 2:4])) for x in (one, other))
    normal = np.log(t / s) + (s**2 + (m - n) ** 2) / (2 * t**2) - 0.5
    np.testing.assert_allclose(
        burstgraph.divergence(one, other), normal.sum(1) + entropy(*spikes), rtol=1e-4
    )
    np.testing.assert_allclose(burstgraph.divergence(one, one), 0, atol=1e-6)


@slow
def test_stgcn_filters_in_the_eigenbasis_and_its_gates_are_causal():
    matrix = -nre.proximity.normalized_adjacency(steps_of(0)[0])
    (values, axes), signal = np.linalg.eigh(matrix.dense()), VALUES.reshape(10, 6)
    for k, term in enumerate(stgcn.chebyshev_terms(matrix, signal, 4)):
        gains = np.cos(k * np.arccos(values.clip(-1, 1)))
        np.testing.assert_allclose(term, axes * gains @ axes.T @ signal, atol=1e-4)
    steps = VALUES.reshape(12, 5, 1)
    found, layers = stgcn.Gate(2).init_with_output(KEY, steps)
    changed = stgcn.Gate(2).apply(layers, np.where(np.arange(12)[:, None, None] < 7, steps, 0))
    assert np.all(found == changed, axis=(1, 2)).tolist() == [True] * 5 + [False] * 5


@slow
def test_stgcn_forecasts_a_wave_that_travels_round_a_ring():
    wave = 50 + np.sin(2 * np.pi * (np.arange(203) - np.arange(10)[:, None]) / 10)
    graph = nre.ring(10).with_features(wave[:, :200])
    ahead = nre.next_signals(
        graph, nre.stgcn(KEY, graph, dim=8, num_epochs=150, learning_rate=0.02), 3
    )
    np.testing.assert_allclose(ahead, wave[:, 200:], atol=0.15)


@slow
@pytest.mark.parametrize("name", ["dysat", "dyhatr", "burstgraph", "thige"])
def test_recurring_links_are_forecast(name):
    (u, v), rng = np.nonzero(random_adjacency(60, 4)), np.random.default_rng(0)
    picks = rng.integers(len(u), size=1500)
    events = nre.from_events(u[picks], v[picks], np.arange(1500), kinds=picks % 2)
    method = functools.partial(getattr(nre, name), dim=16)
    assert (
        nre.evaluate.future_links(
            KEY, method, events.snapshots(num_snapshots=5, memory=1), test_ratio=0.4
        ).auc
        > 0.7
    )


def test_the_lstm_is_the_plain_recurrence():
    found, layers = nn.LSTM(2).init_with_output(KEY, list(VALUES))
    inputs, kernel = (np.asarray(layers["params"][x]) for x in ("inputs", "kernel"))
    cell = output = np.zeros((5, 2))
    for rows, own in zip(VALUES, found, strict=True):
        admit, forget, new, show = np.split(rows @ inputs + output @ kernel, 4, axis=1)
        cell = expit(forget + 1) * cell + expit(admit) * np.tanh(new)
        output = expit(show) * np.tanh(cell)
        np.testing.assert_allclose(own, output, atol=1e-6)
