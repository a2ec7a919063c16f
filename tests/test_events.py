"""Events, their reader, snapshots, and evaluation in order of time."""

import dataclasses
import datetime
import functools
import gzip

import jax
import numpy as np
import polars as pl
import pytest
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score, roc_auc_score

import jaxnre as nre
from jaxnre import evaluate
from jaxnre.base.bits import Stream
from jaxnre.sampling.temporal import PackedWalks
from jaxnre.sampling.timeline import Timeline
from tests.graphs import KEY, assert_law, dense


def random_events(seed=0, n=12, count=300, times=60, **settings):
    rng = np.random.default_rng(seed)
    u, v = rng.integers(n, size=(2, count))
    return nre.from_events(u, v, 1_700_000_000 + rng.integers(times, size=count), **settings)


def listed(events):
    ends = (events.ids[rows] for rows in events.pairs.T)
    return list(zip(*ends, events.times.tolist(), strict=True))


def test_unix_times_stay_distinct_and_equal_ones_stay_together(write):
    events = nre.read_events(write("a b 1700000002\nb c 1700000001\nc d 1700000002\n"))
    assert listed(events) == [
        ("b", "c", 1700000001),
        ("a", "b", 1700000002),
        ("c", "d", 1700000002),
    ]
    assert float(jax.jit(lambda x: x.gaps(2, 0))(events)) == 1
    assert (events.before(1700000002).num_events, events.since(1700000002).num_events) == (1, 2)
    assert [x.num_edges for x in events.snapshots(count=1)] == [1, 3]
    seen = []
    evaluate.future_links(
        KEY,
        lambda past, pairs: seen.append(listed(past)) or pairs[:, 0],
        events,
        test_ratio=0.6,
        batch_size=1,
    )
    assert seen == [[("b", "c", 1700000001)]]
    for part, later in zip(
        split := evaluate.split_events(random_events()), split[1:], strict=False
    ):
        assert part.times.max() < later.times.min()


@pytest.mark.parametrize(
    ("first", "second", "gap"),
    [
        ("1700000000000000001", "1700000000000000002", 1),
        ("1289241911.72836", "1289241911.72837", 1e-5),
        ("1700000000.000000001", "1700000000.000000002", 1e-9),
        ("2024-01-31T10:00:00.000000001", "2024-01-31T10:00:00.000000002", 1e-9),
        ("2024-01-31T12:00+02:00", "2024-01-31T11:00Z", 3600),
        ("20240131", "20240201", 86400),
        ("20240131235959", "20240201000001", 2),
        ("2024-01-31,10:00:01", "2024-01-31,10:00:03", 2),
    ],
)
def test_times_lose_no_resolution(write, first, second, gap):
    events = nre.read_events(write(f"a,b,{second}\nb,c,{first}\n"))
    assert (events.ids, events.ranks.tolist()) == (["b", "c", "a"], [0, 1])
    assert float(events.gaps(1, 0)) == pytest.approx(gap, rel=0.02)


@pytest.mark.parametrize(
    "text",
    [
        "% asym positive\r\n1 2  1 1700000005\r\n2 3\t1 1700000001\r\n1 2 1 1700000005",
        "\ufeffdate;to;from;note\n1700000005;2;1;x\n1700000001;3;2;y\n1700000005;2;1;z\n",
        "1700000005 1 2\n1700000001 2 3\n1700000005 1 2\n",
        "1 2 1700000005 1\n2 3 1700000001 1\n1 2 1700000005 1\n",
        "donor,candidate,year\n1,2,1700000005\n2,3,1700000001\n1,2,1700000005\n",
        "s,t,timestamp_ms\n1,2,1700000005\n2,3,1700000001\n1,2,1700000005\n",
        "u,i,ts\n1,2,1700000005\n2,3,1700000001\n1,2,1700000005\n",
    ],
)
def test_published_layouts_give_the_same_events(write, text):
    events = nre.read_events(write(gzip.compress(text.encode()), "edges.txt.gz"))
    assert listed(events) == [("2", "3", 1700000001), *[("1", "2", 1700000005)] * 2]
    assert (events.weights, events.directed) == (None, "asym" in text)


def test_signs_kinds_sides_and_frames(write):
    rated = nre.read_events(write("a,b,-3,1\nb,c,2,2\n"))
    assert (rated.weights.tolist(), rated.to_graph().degrees.tolist()) == ([-3, 2], [3, 5, 2])
    removed = nre.read_events(write("a b +1 1\nb c +1 2\nb a -1 3\n"))
    for weigh in None, "presence", "count":
        assert [x.num_edges for x in removed.snapshots(span=1, weigh=weigh)] == [1, 2, 1]
    shop = nre.read_events(write("user,item,action,day\n1,1,buy,2\n1,2,view,1\n"))
    assert (shop.ids, shop.kind_names[shop.kinds]) == (
        ["left:1", "right:2", "right:1"],
        ["view", "buy"],
    )
    assert shop.to_graph().ids_of("right") == ["right:2", "right:1"]
    days = [datetime.datetime(2024, 1, x) for x in (9, 1)]
    frame = nre.read_events(pl.DataFrame({"src": [7, 8], "dst": [8, 9], "time": days}))
    assert (frame.ids, frame.before("2024-01-02").num_events) == ([8, 9, 7], 1)
    assert [x.num_edges for x in frame.snapshots(span="3d", memory=1)] == [1, 0, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a b\nb c\n", "no column of times"),
        ("a,b,1\nb,c,\n", "line 2.*time is missing"),
        ("a,b,1\nb,c,nan\n", "line 2.*not finite"),
        ("a,b,31/01/2024\nb,c,01/02/2024\n", "2024-01-31"),
        ("a,b,1\n,c,2\n", "line 2.*id is missing"),
        ("a b 1700000001 1700000002\nb c 1700000003 1700000004\n", "Several columns"),
        ("1 0 2 1\n2 0 3 1\n3 0 1 2\n", "objects of relations"),
        ("from,to,travel_time,year\na,b,1,2020\n", "Name one as `time`"),
        ("a b 2001 5\nb c 2002 3\nc a 2003 4\n", "Several columns"),
        pytest.param(
            "".join(f"{k},{k % 3},7,2024-01-31\n" for k in range(30)), "could number", id="index"
        ),
        ("source,target,note\na,b,1\n", "Name one as `time`"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(write, text, cause):
    with pytest.raises(nre.InputError, match=cause):
        nre.read_events(write(text))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    ("memory", "weigh"), [(None, None), (2, "sum"), (1, "count"), (3, "presence")]
)
def test_snapshots_and_changes_are_those_of_dense_sums(directed, memory, weigh):
    weights = np.random.default_rng(1).uniform(0.1, 2, 300)
    events = random_events(weights=weights, directed=directed)
    steps, before = events.snapshots(span=7, memory=memory, weigh=weigh), 0
    traced, numbers = jax.jit(lambda x, t: x[t]), (events.times - events.times[0]) // 7
    assert len(steps) == 9
    for t, graph in enumerate(steps):
        kept, wanted = (numbers <= t) & (numbers > t - (memory or 99)), np.zeros((12, 12))
        np.add.at(
            wanted, tuple(events.pairs[kept].T), 1 if weigh == "count" else events.weights[kept]
        )
        wanted = wanted if directed else wanted + wanted.T - np.diag(np.diag(wanted))
        wanted = (wanted > 0) * 1.0 if weigh == "presence" else wanted
        np.testing.assert_allclose(dense(graph), wanted, rtol=1e-5)
        np.testing.assert_array_equal(dense(traced(steps, t).reverse()), dense(graph).T)
        change, found = steps.change(t), np.zeros((13, 13))
        np.add.at(found, tuple(np.asarray(change.ends)), np.asarray(change.amounts))
        np.testing.assert_allclose(found[:12, :12], wanted - before, atol=1e-5)
        assert np.array_equal(change.earlier_counts, np.count_nonzero(before + 0 * wanted, axis=1))
        before = wanted


def test_graphs_are_joined_by_id_with_their_features():
    old = nre.from_edges([("a", "b", 2.0)]).with_features([[1, 0], [0, -2]])
    new = nre.from_edges([("c", "b", 1.0)]).with_features([[3, 0], [0, 4]])
    steps = nre.from_snapshots([old, new])
    assert [np.asarray(x.features).tolist() for x in steps] == [
        [[1, 0], [0, -2], [0, 0]],
        [[0, 0], [0, 4], [3, 0]],
    ]
    assert nre.Change.between(old, new).touched.tolist() == [4, 5, 1]


def test_spans_cut_at_whole_steps_and_need_a_known_unit():
    events = nre.from_events(range(10), range(10), [float(f"2000.{k}") for k in range(10)])
    assert events.snapshots(span=0.1).ends.tolist() == list(range(1, 11))
    for span in "52w", "1.2.3d", np.timedelta64(1, "M"):
        with pytest.raises(nre.InputError, match="`span`"):
            events.snapshots(span=span)


def test_too_many_snapshots_are_refused_at_once():
    with pytest.raises(nre.TooLargeError, match="unit of the times"):
        nre.from_events([("a", "b", 0), ("a", "b", 1.7e12)]).snapshots(span=1)


def test_a_hundred_snapshots_compile_once(compilations):
    steps = random_events(n=40, count=2000, times=1000).snapshots(num_snapshots=100, memory=9)
    fits = nre.track(KEY, functools.partial(nre.adjacency_svd, dim=2), steps)
    assert len([next(fits), next(fits), compilations.clear(), *fits]) == 101
    assert compilations == []


def test_a_temporal_walk_follows_a_chain_only_forwards():
    for times, longest in (
        ([1, 2, 3], [0, 1, 2, 3]),
        ([3, 2, 1], [0, 1, -1, -1]),
        ([1] * 3, [0, 1, -1, -1]),
    ):
        events = nre.from_events([0, 1, 2], [1, 2, 3], times, ids=range(4), directed=True)
        walks = np.asarray(nre.sampling.temporal_walks(KEY, events, 50, walk_length=4))
        assert {tuple(x) for x in walks if x[0] == 0} == {tuple(longest)}
    assert np.all(np.asarray(nre.sampling.temporal_walks(KEY, events, 9, min_length=3)) == -1)


@pytest.mark.parametrize("bias", ["uniform", "linear", "exponential"])
def test_temporal_walks_have_their_exact_law(bias):
    times = 1_700_000_000 + np.array([0, 1, 1, 2, 5, 10])
    events = nre.from_events([0] * 6, np.arange(1, 7), times)
    walks = nre.sampling.temporal_walks(
        KEY, events, 60_000, walk_length=4, start_bias=bias, step_bias=bias, time_scale=0.5
    )
    walks, ages = np.asarray(walks), (times - times[0]) / 5
    starts = {"uniform": np.ones(6), "linear": np.arange(1, 7), "exponential": np.exp(ages)}[bias]
    assert_law(walks[:, :2].max(axis=1) - 1, starts)
    steps = {"uniform": np.ones(3), "linear": [3, 2, 1], "exponential": np.exp(-ages[3:])}[bias]
    assert_law(walks[walks[:, 0] == 2, 2] - 1, [0, 0, 0, *steps])
    assert np.all(walks[:, 3] == -1)  # a leaf has no later event


def test_times_rise_along_every_walk_and_short_ones_are_drawn_again():
    u, v = np.triu_indices(15, 1)
    times = np.random.default_rng(0).integers(40, size=len(u))
    events, when = nre.from_events(u, v, times, ids=range(15)), np.full((16, 16), 99)
    when[u, v] = when[v, u] = times
    walks = np.asarray(nre.sampling.temporal_walks(KEY, events, 500, walk_length=6, min_length=4))
    taken = when[walks[:, :-1], walks[:, 1:]]
    assert np.all((np.diff(taken) > 0) | (walks[:, 2:] == -1))
    assert np.all(walks[:, :4] >= 0)
    plain, inside = Timeline.of(events), jax.jit(Timeline.of)(events)
    jax.tree.map(np.testing.assert_array_equal, plain, inside)


def test_packed_walks_have_the_law_of_padded_ones_and_pair_only_their_own_nodes():
    chain = nre.from_events([0, 1, 2], [1, 2, 3], [1, 2, 3], directed=True)
    packed = PackedWalks(nre.sampling.temporal_sampler(chain, num_walks=1), 16)
    lines = jax.jit(PackedWalks.sample)(packed, Stream.of(KEY), 0, np.arange(16))
    assert_law(-2 - lines[lines < 0], [1, 1, 1, 0])
    objective = dataclasses.replace(nre.training.skip_gram(window=5), packed=True)
    batches = jax.jit(type(objective).batches, static_argnums=4)
    slots = batches(objective, Stream.of(KEY), lines, np.ones(4), 2).slots
    nodes, firsts = (np.reshape(x, (-1, 6)) for x in (slots.inputs, slots.first))
    assert np.sum(nodes >= 0) == lines.size
    together = (np.diff(firsts) == 0) & (nodes[:, :-1] >= 0) & (nodes[:, 1:] >= 0)
    assert np.all(np.diff(nodes)[together] == 1)
    assert together.mean() > 0.5


def test_edge_banks_memories():
    past = nre.from_events([0, 0, 1, 2], [1, 1, 2, 0], [0, 6, 7, 100], directed=True)
    pairs = np.array([[0, 1], [1, 0], [1, 2], [2, 0]])
    wanted = {"everything": "1011", "window": "0011", "interval": "0001", "threshold": "1000"}
    for memory, bits in wanted.items():
        assert evaluate.edge_bank(past, pairs, memory=memory).tolist() == list(map(int, bits))
    assert evaluate.edge_bank(dataclasses.replace(past, directed=False), pairs).all()


@pytest.mark.parametrize("negatives", ["random", "historical", "inductive"])
def test_future_links_draws_its_negatives_and_averages_ties(negatives):
    events, calls = random_events(n=40, count=2000, times=500, directed=True), []

    def method(past, pairs):
        calls.append((past, pairs, (pairs.sum(axis=1) % 3).astype(float)))
        return calls[-1][2]

    scores = evaluate.future_links(KEY, method, events, negatives=negatives, batch_size=40)
    for k, (past, pairs, given) in enumerate(calls):
        true, false = np.split(pairs, 2)
        batch, linked = events[past.num_events :][: len(true)], np.arange(len(pairs)) < len(true)
        assert np.array_equal(batch.pairs, true)
        assert past.times.max() < batch.times.min()
        assert float(scores.runs("ap")[k]) == pytest.approx(average_precision_score(linked, given))
        assert float(scores.runs("auc")[k]) == pytest.approx(roc_auc_score(linked, given))
    assert np.array_equal(true[:, 0], false[:, 0]) == (negatives == "random")
    assert evaluate.edge_bank(past, false).all() == (negatives != "random")
    assert (not evaluate.edge_bank(calls[0][0], false).any()) == (negatives == "inductive")
    assert negatives == "random" or not evaluate.edge_bank(batch, false).any()
    flat = evaluate.future_links(KEY, lambda past, pairs: 0 * pairs[:, 0], events, num_negatives=4)
    assert (float(flat.auc), float(flat.mrr)) == pytest.approx((0.5, 1 / 3))


def test_a_fitted_method_sees_only_the_past_and_an_embedding_is_refused():
    events, seen = random_events(n=40, count=600, directed=True), []

    def method(key, graph):
        seen.append(graph.to_scipy().sum())
        return np.eye(40)[:, :3]

    steps = events.snapshots(num_snapshots=6, weigh="count")
    scores = evaluate.future_links(KEY, method, steps, test_ratio=0.4)
    assert seen == steps.ends[3:5].tolist()
    assert len(scores.runs("ap")) == 2
    with pytest.raises(nre.InputError, match="seen the future"):
        evaluate.future_links(KEY, nre.Embedding(np.eye(40), events.ids), events)


def test_evolvegcns_protocol_is_that_of_dense_scores():
    events = random_events(n=30, count=200, directed=True)
    vectors, steps = (
        np.random.default_rng(0).integers(3, size=(30, 2)),
        events.snapshots(num_snapshots=2),
    )
    found = evaluate.evolvegcn_links(KEY, lambda key, graph: vectors, steps, start=1)
    scores, linked, off = vectors @ vectors.T, np.zeros((30, 30), bool), ~np.eye(30, dtype=bool)
    linked[tuple(events[steps.ends[0] :].pairs.T)] = True
    assert float(found.map) == pytest.approx(average_precision_score(linked[off], scores[off]))
    rows = zip(scores[off].reshape(30, -1), linked[off].reshape(30, -1), strict=True)
    means = [np.mean(1 / rankdata(-line)[own]) for line, own in rows if own.any()]
    assert float(found.mrr) == pytest.approx(np.mean(means))


@pytest.mark.slow
def test_planted_blocks_are_found_under_each_protocol():
    graph, labels = nre.block_model(KEY, 300, num_blocks=6, mean_degree=20, mixing=0.05)
    u, v, _ = graph.to_edges()
    events = nre.from_events(u, v, np.random.default_rng(0).permutation(len(u)), ids=graph.ids)
    steps, method = (
        events.snapshots(first_share=0.6, num_snapshots=3),
        functools.partial(nre.netmf, dim=6),
    )
    for scorer, data in (evaluate.ctdne_links, events), (evaluate.dysat_links, steps):
        assert scorer(KEY, method, data).auc > 0.85
        assert scorer(KEY, lambda key, graph: jax.random.normal(key, (300, 6)), data).auc < 0.6
    assert evaluate.snapshot_classification(KEY, method, steps, labels).runs("micro_f1").min() > 0.9
    scales = evaluate.snapshot_scales(KEY, functools.partial(nre.grarep, dim=18, order=3), steps)
    assert [x.best > 1 for x in scales] == [True] * 3
    first, second, _ = nre.track(KEY, method, steps)
    assert np.linalg.norm(second.vectors - first.vectors) < 0.4 * np.linalg.norm(first.vectors)
    mixed, false, start = evaluate.inject_anomalies(KEY, events, labels, ratio=0.1)
    assert np.array_equal(mixed[~false].pairs, events.pairs)
    assert (false.sum(), false[:start].sum()) == (round(0.1 * (len(u) - start)), 0)
    assert np.all(np.not_equal(*labels[mixed[false].pairs].T))
