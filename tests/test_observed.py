"""Observed cascades."""

import dataclasses
import datetime
import shlex

import jax.numpy as jnp
import numpy as np
import pytest

import jaxnre as nre
from jaxnre import evaluate
from jaxnre.base.bits import Stream
from jaxnre.cli import run
from jaxnre.methods.cascades import cdk, deepcas
from tests.graphs import KEY, assert_law, dense

RNG = np.random.default_rng(0)


def test_times_lose_no_order_and_a_repeat_counts_once():
    late = 1_700_000_000_000_000_000
    log = nre.from_cascades(list("xxyxx"), list("abacb"), [late + 1, late + 5, 3, late + 1, late])
    assert (log["x"], log["y"], log.sources) == (["b", "a", "c"], ["a"], ["b", "a"])
    assert (log.ranks.tolist(), log.delays.tolist()) == ([0, 1, 1, 0], [0, 1, 1, 0])
    assert nre.from_cascades({"x": {"a": 5, "b": 1}})["x"] == ["b", "a"]
    days = [datetime.date(2024, 3, 1), datetime.date(2024, 2, 28)]
    assert nre.from_cascades([0, 0], ["a", "b"], days).delays.tolist() == [0, 2 * 86400]
    with pytest.raises(nre.InputError, match="finite"):
        nre.from_cascades([[("a", np.nan)]])


def test_a_cascade_on_a_line_has_no_loss_and_full_precision():
    log = nre.from_cascades([[0, 1, 2, 3], [4]])
    task, points = cdk._started(KEY, log, 1.0, 1)[0], jnp.arange(5.0)[:, None]
    rows, real = task.draw(Stream.of(KEY), 0)
    assert task.loss(points[rows], (), real) == 0 < task.loss((0 * points)[rows], (), real)
    scores = nre.spread_scores(nre.Embedding(points, log.ids), log.sources)
    assert evaluate.cascade_ranking(scores, log, log.ids).map == 1
    assert (
        evaluate.cascade_ranking(-np.arange(9), nre.from_cascades([[0, 8]]), nre.Ids(range(9))).map
        == 1 / 8
    )

    with pytest.raises(nre.InputError, match="Did you mean 0"):
        nre.spread_scores(nre.Embedding(points, log.ids), ["0"])


def test_cdk_sets_a_user_against_all_who_came_later_or_never():
    log = nre.from_cascades([[("s", 0), ("a", 1), ("b", 1), ("c", 2)], [("d", 0)]])
    task = dataclasses.replace(cdk._started(KEY, log, 1.0, 1)[0], batch_size=9000)
    rows, real = task.draw(Stream.of(KEY), 0)
    law = np.zeros((5, 5))
    law[1:3, 3:] = law[3, 4] = 1
    assert not rows[0][real].any()
    assert_law((5 * rows[1] + rows[2])[real], law.ravel())


@pytest.mark.slow
def test_cdk_beats_popularity_where_the_source_matters():
    lists = [(start + np.arange(6)) % 100 for start in RNG.integers(100, size=600)]
    train, test = evaluate.split_cascades(KEY, nre.from_cascades([x.tolist() for x in lists]))
    assert not set(train.names) & set(test.names)
    scores = nre.spread_scores(nre.cdk(KEY, train, dim=16), test.sources)
    popular = evaluate.cascade_ranking(np.bincount(train.nodes), test, train.ids).map
    assert evaluate.cascade_ranking(scores, test, train.ids).map > 0.4 > 0.15 > popular


def test_only_the_early_part_of_a_cascade_is_observed_and_walked():
    graph = nre.from_edges(
        [("a", "b", 1), ("a", "c", 3), ("b", "z", 1), ("c", "a", 2)], directed=True
    )
    log = nre.from_cascades([[("a", 0), ("b", 1), ("c", 2), ("out", 2), ("z", 3)], [("z", 7)]])
    early = nre.observe_cascades(log, graph, 2)
    assert (early.sizes.tolist(), early.growth.tolist()) == ([4, 1], [1, 0])
    np.testing.assert_array_equal(dense(early.graph), np.pad(dense(graph)[:3, :3], (0, 2)))
    walks = np.asarray(deepcas.cascade_walks(KEY, early, 8000, 2))
    assert sorted(walks[0, :4, 0]) == [0, 1, 2, 3]
    assert_law(walks[0, walks[0, :, 0] == 0, 1], [0, 0.51, 1.51])
    assert np.all(walks[1] == [4, -1])


@pytest.mark.slow
def test_deepcas_weighs_its_walks_by_block():
    np.testing.assert_allclose(
        deepcas.walk_weights(jnp.array([0.3]), 200).sum(), 20 * (1 - 0.7**10), 1e-5
    )
    model, vectors = deepcas.Regressor(4), RNG.normal(size=(1, 40, 3, 2)).astype("f4")
    rest = np.ones((1, 40, 3), bool), jnp.array([9])
    weights = {"params": model.init(KEY, vectors, *rest)["params"] | {"readout": jnp.ones(2)}}
    within = np.append(RNG.permutation(20), 20 + RNG.permutation(20))
    plain, same, other = (
        model.apply(weights, vectors[:, x], *rest) for x in (np.arange(40), within, within[::-1])
    )
    assert abs(same - plain) < 1e-5 < 1e-4 < abs(other - plain)


@pytest.mark.slow
def test_deepcas_tells_chains_from_stars_of_the_same_size(tmp_path):
    def cascades(count):
        users = [RNG.choice(50, 8, replace=False) for _ in range(count)]
        graphs = [
            nre.from_edges(x[np.arange(7) * (k % 2)], x[1:], directed=True)
            for k, x in enumerate(users)
        ]
        return nre.from_cascade_graphs(graphs, 3 + 28 * (np.arange(count) % 2))

    nre.deepcas(KEY, cascades(140), dim=4, hidden_dim=8, num_walks=20, walk_length=4).save(
        tmp_path / "a.npz"
    )
    new = cascades(20)
    found = nre.predict_growth(KEY, new, nre.load(tmp_path / "a.npz"))
    assert np.mean((np.log2(1 + found) - np.log2(1 + new.growth)) ** 2) < 0.3  # the mean has 2.25
    with pytest.raises(nre.InputError, match="growth"):
        nre.deepcas(KEY, nre.from_cascade_graphs([nre.ring(3)]))


@pytest.mark.slow
def test_the_command_line_names_the_next_users_of_a_new_cascade(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(
        "".join(
            f"{k},{x},{t}\n"
            for k in range(80)
            for t, x in enumerate(["a =b c", "d e f"][k % 2].split())
        ),
        "log.csv",
    )
    write("user,cascade,time\na,new,0\nc,new,5\n", "new.csv")
    assert run(shlex.split("embed log.csv --method cdk --dim 4 -o model.npz")) == 0
    assert run(shlex.split("infer new.csv model.npz --predictions next.csv")) == 0
    lines = [x.split(",")[:2] for x in (tmp_path / "next.csv").read_text().splitlines()]
    assert (lines[:2], len(lines)) == ([["cascade", "user"], ["new", "'=b"]], 5)


def test_cascades_are_ranked_as_a_full_sort_ranks_them():
    rng = np.random.default_rng(0)
    log = nre.from_cascades([rng.permutation(30)[:8].tolist() for _ in range(20)])
    ids, scores, expected = nre.Ids(range(25)), rng.integers(6, size=(20, 25)), []
    for name, line in zip(log.names, scores, strict=True):
        source, *users = log[name]
        order = np.lexsort((np.random.default_rng(0).random(25), -line))
        hits = np.isin(order[order != source], users)
        expected.append(np.sum(hits * hits.cumsum() / np.arange(1, len(hits) + 1)) / len(users))
    assert evaluate.cascade_ranking(scores, log, ids).map == pytest.approx(np.mean(expected))
