"""The measure of scales, and answers in stages."""

import itertools
import time

import jax
import numpy as np
import pytest

import jaxnre as nre
from jaxnre import evaluate
from jaxnre.methods.granularity.cost import Prices
from tests.graphs import KARATE, KEY, dense, transition

RNG = np.random.default_rng(0)
GRAPH, BLOCKS = nre.block_model(KEY, 400, num_blocks=4, mixing=0.2)
SETTINGS = {"dim": 8, "num_cells": 64}


def test_waves_on_a_ring_have_the_measures_of_their_eigenvalues():
    angles = 2 * np.pi * np.arange(24) / 24
    waves = [np.column_stack([np.cos(k * angles), np.sin(k * angles)]) for k in (5, 1, 3)]
    mixed = 7 + 3 * (waves[0] + 2 * waves[2])
    found = evaluate.granularity(nre.ring(24), [waves[0], waves[1], mixed, waves[1], 0 * mixed + 1])
    squares = np.cos(angles[[5, 1, 3]]) ** 2
    np.testing.assert_allclose(found.coarseness[:2], squares[:2], atol=1e-5)
    np.testing.assert_allclose(found.signal[:2], 2 * squares[:2] * (0.5 / 0.52) ** 2, atol=1e-4)
    np.testing.assert_allclose(found.novelty, [1, 1, 0.8, 0, 0], atol=1e-4)
    assert (found.best, found.pick(3)) == (2, [2, 3, 1])
    assert "best" in str(found).splitlines()[2]


def test_a_sweep_a_joined_embedding_and_a_list_are_measured_alike():
    step, noise = transition(dense(KARATE)), RNG.normal(size=(34, 3)).astype("f4")
    scales = [np.linalg.matrix_power(step + np.eye(34), k) @ noise for k in (0, 2, 8)]
    joined = nre.Embedding(np.hstack(scales)[::-1], range(33, -1, -1), scale_widths=(3, 3, 3))
    expected = evaluate.granularity(KARATE, scales)
    assert np.all(np.diff(expected.coarseness) > 0)
    for given in joined, np.stack(scales):
        np.testing.assert_allclose(
            evaluate.granularity(KARATE, given).signal, expected.signal, 1e-3
        )
    with pytest.raises(nre.InputError, match="only 3 scales"):
        expected.pick(4)


def test_the_stages_are_useful_and_end_with_embed():
    stages = list(nre.progressive(KEY, GRAPH, **SETTINGS))
    assert [stage.settings["stage"] for stage in stages] == [1, 2, 3]
    np.testing.assert_array_equal(stages[-1].vectors, nre.embed(KEY, GRAPH, **SETTINGS).vectors)
    for stage in stages:
        assert (stage.ids, stage.dim, stage.fingerprint) == (GRAPH.ids, 8, GRAPH.fingerprint)
        assert evaluate.node_classification(KEY, stage, BLOCKS, num_splits=1).micro_f1 > 0.8


@pytest.mark.parametrize(("seconds", "count"), [(0, 1), (50, 1), (150, 2), (1000, 3)])
def test_a_stage_that_would_overrun_the_budget_is_not_begun(seconds, count, monkeypatch):
    monkeypatch.setattr(time, "perf_counter", itertools.count(step=0.01).__next__)
    costs = iter([100, 200])
    monkeypatch.setattr(Prices, "measured", lambda graph: Prices(0, 0, 0))
    monkeypatch.setattr(Prices, "running", lambda self, work: next(costs))
    assert len(list(nre.progressive(KEY, GRAPH, seconds=seconds, **SETTINGS))) == count


def test_stages_are_refused_at_once():
    with pytest.raises(nre.InputError, match="`seconds`"):
        nre.progressive(KEY, GRAPH, seconds=-1)
    with pytest.raises(nre.InputError, match="plain call"):
        jax.jit(lambda key: nre.progressive(key, GRAPH))(KEY)


def test_an_estimate_extends_the_first_rounds_or_counts_the_work(monkeypatch):
    clock, calls = [0.0], []

    def trained(key, graph, *, num_rounds=10, progress=None):
        clock[0] += 1 if calls else 6
        calls.append(0)
        for done in range(num_rounds):
            clock[0] += 2
            calls[-1] += 1
            progress(done + 1, num_rounds)

    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    assert nre.estimate_seconds(trained, KEY, GRAPH, num_rounds=50) == (101, 5)
    assert calls == [1, 2]
    monkeypatch.setattr(Prices, "measured", lambda graph: Prices(1, 0, 0))
    short, long = (nre.estimate_seconds(nre.embed, KEY, GRAPH, window=k) for k in (2, 5))
    assert long.running - short.running == 3 * 400
    with pytest.raises(nre.InputError, match="converges"):
        nre.estimate_seconds(nre.netmf, KEY, GRAPH)
