"""The methods for changing graphs, against dense formulas."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
from scipy.special import expit

import jaxnre as nre
from jaxnre import nn
from jaxnre.base.bits import Stream
from jaxnre.methods import METHODS
from jaxnre.methods.evolving import dyngraph2vec, growth, netwalk
from jaxnre.methods.fitted import nested
from jaxnre.methods.perturbation.dane import consensus
from jaxnre.methods.temporal import dne, dynamic_triad, dynnode2vec, htne
from jaxnre.sampling.reservoirs import Reservoirs
from jaxnre.sampling.timeline import Timeline
from tests.graphs import KEY, assert_law, clique, dense, gram, random_adjacency, slow_but

slow = pytest.mark.slow

A = random_adjacency(12, 8)
FEATURES = np.random.default_rng(0).random((12, 15))
INCREMENTAL = [name for name, entry in METHODS.items() if hasattr(entry.function, "update")]


def steps_of(*matrices, **settings):
    return nre.from_snapshots([nre.from_scipy(x, **settings) for x in matrices])


def fit(embedding):
    return np.asarray(embedding.vectors @ embedding.context.T)


@functools.cache
def growing(n=300):
    """Blocks, whose last nodes arrive late, and of whose edges the first leave again."""
    graph, labels = nre.block_model(KEY, n, num_blocks=4, mean_degree=14, mixing=0.1)
    (u, v, _), rng = graph.to_edges(), np.random.default_rng(0)
    times = np.maximum(rng.random(len(u)), 0.9 * (v >= n - 6))
    events = nre.from_events(u, v, times, ids=graph.ids)
    events = events.with_features(np.eye(4)[labels] @ rng.random((4, 20)) + rng.random((n, 20)))
    return events.snapshots(first_share=0.8, num_snapshots=9), labels


def pencils(name, adjacency):
    degrees, identity = np.diag(adjacency.sum(axis=1)), np.eye(len(adjacency))
    if name == "dhpe":
        return 0.03 * adjacency, identity - 0.03 * adjacency
    step = identity - np.linalg.solve(degrees, adjacency)
    return degrees - adjacency + (name == "dyhne") * step.T @ step, degrees


@pytest.mark.parametrize("name", ["dane", "dhpe", "dyhne"])
def test_the_error_of_a_perturbation_is_of_second_order(name):
    errors, (p, q) = [], pencils(name, A)
    values, vectors = scipy.linalg.eigh(p, q)
    for size in 2e-3, 1e-3:
        new_p, new_q = pencils(name, A + size * random_adjacency(12, 6, seed=1))
        changes = (vectors.T @ x @ vectors for x in (new_p - p, new_q - q))
        with jax.enable_x64():
            found = list(map(np.asarray, nre.linalg.perturbed(values, vectors, *changes)))
        true, axes = scipy.linalg.eigh(new_p, new_q)
        axes *= np.sign(np.sum(axes * vectors, axis=0))
        errors.append([np.linalg.norm(found[0] - true), np.linalg.norm(found[1] - axes)])
    np.testing.assert_allclose(np.divide(*errors), 4, rtol=0.05)


@pytest.mark.parametrize("dim", slow_but([5, 12], 5))
def test_dhpe_is_the_best_fit_of_katzs_index(dim):
    new = A + random_adjacency(12, 1, seed=3)
    step = 0.8 * new / np.abs(np.linalg.eigvalsh(new)).max()
    katz = np.linalg.solve(np.eye(12) - step, step)
    dropped = np.sort(np.linalg.eigvalsh(katz) ** 2)[: 12 - dim].sum()
    error = np.sum((katz - fit(nre.dhpe(KEY, steps_of(A, new), dim=dim))) ** 2)
    assert error == pytest.approx(dropped, abs=1e-4)


@slow
@pytest.mark.parametrize("name", ["dane", "dhpe", "dyhne"])
def test_the_papers_update_follows_a_small_change(name):
    new = A + 0.002 * random_adjacency(12, 6, seed=1)  # so that second-order terms are small
    method, steps = getattr(nre, name), steps_of(A, new, features=FEATURES)
    moved = gram(method(KEY, steps, dim=12, updater="first_order").vectors)
    before, after = (gram(method.init(KEY, x, dim=12).vectors) for x in steps)
    assert np.linalg.norm(moved - after) < 0.1 * np.linalg.norm(before - after)


@slow
def test_dane_is_the_consensus_of_two_dense_eigenmaps():
    unit = FEATURES / np.linalg.norm(FEATURES, axis=1, keepdims=True)
    maps = [scipy.linalg.eigh(*pencils("dane", x))[1][:, 1:4] for x in (A, unit @ unit.T)]
    both = np.hstack(maps)
    values, mixing = scipy.linalg.eigh(
        both.T @ both, scipy.linalg.block_diag(*(x.T @ x for x in maps))
    )
    correlations = np.asarray(consensus(*map(jnp.asarray, maps))[0])
    np.testing.assert_allclose(
        values, np.sort([*(1 - correlations), *(1 + correlations)]), atol=1e-4
    )
    found = nre.dane.init(KEY, nre.from_scipy(A, features=FEATURES), dim=3).vectors
    np.testing.assert_allclose(gram(found), 4 * gram(both @ mixing[:, 3:]), atol=5e-3)


@slow
@pytest.mark.parametrize("gamma", [0.0, 1.0])
def test_dyhne_solves_its_dense_problem(gamma):
    rng, kinds = np.random.default_rng(0), np.repeat(["a", "p", "v"], [10, 14, 3])
    wrote, appeared = (
        (rng.random((10, 14)) < 0.3) | np.eye(10, 14, dtype=bool),
        np.eye(3)[np.arange(14) % 3],
    )
    whole = np.zeros((27, 27))
    whole[:10, 10:24], whole[10:24, 24:] = wrote, appeared
    fused = 0.5 * (1.0 * wrote) @ wrote.T + gram(wrote @ appeared)
    (first, degrees), second = pencils("dane", fused), pencils("dyhne", fused)[0]
    values, vectors = scipy.linalg.eigh(first + gamma * (second - first), degrees)
    assert abs(values[0]) < 1e-9
    graph = nre.from_scipy(whole + whole.T).with_types(kinds)
    paths = {"meta_paths": ["a-p-a", "a-p-v-p-a"], "path_weights": [0.5, 1]}
    found = nre.dyhne.init(KEY, graph, dim=3, second_order=gamma, **paths).vectors
    np.testing.assert_allclose(
        gram(found[:10]), gram(nre.linalg.normalize(vectors[:, 1:4])), atol=5e-3
    )
    assert not found[10:].any()


@slow
@pytest.mark.parametrize("updater", ["subspace", "first_order", "none"])
def test_timers_keeps_its_bound_through_insertions_and_deletions(updater):
    rng, matrices = np.random.default_rng(0), [random_adjacency(40, 8, weighted=False)]
    for _ in range(40):
        flips = np.triu(rng.random((40, 40)) < 0.004 * rng.random(), 1)
        matrices.append(np.abs(matrices[-1] - flips - flips.T))
    method = functools.partial(nre.timers, dim=4, threshold=0.05, updater=updater)
    for matrix, state in zip(matrices, nre.track(KEY, method, steps_of(*matrices)), strict=True):
        optimum, kept = np.sort(np.linalg.eigvalsh(matrix) ** 2)[:-4].sum(), state.parameters
        assert float(kept["loss"]) == pytest.approx(np.sum((matrix - fit(state)) ** 2), rel=1e-3)
        assert kept["bound"] <= optimum * 1.0001
        assert kept["loss"] <= 1.05 * optimum
    assert 0 < kept["restart/number"] < 20
    same = method(KEY, steps_of(matrix, matrix)).parameters
    assert (float(same["bound"]), int(same["restart/number"])) == (pytest.approx(optimum, 1e-4), 0)


@slow
@pytest.mark.parametrize("name", ["dane", "dhpe", "dyhne", "timers"])
def test_eigenpairs_do_not_drift_and_new_nodes_get_vectors(name):
    steps, method = growing(1200)[0], getattr(nre, name)
    states = list(
        nre.track(KEY, functools.partial(method, dim=3 + (name in ("dhpe", "timers"))), steps)
    )
    for graph, state, last in zip(steps, states, [states[0], *states], strict=False):
        exact = gram(method.init(KEY, graph, dim=state.dim).vectors)
        assert np.linalg.norm(gram(state.vectors) - exact) < 0.2 * np.linalg.norm(exact)
        assert np.linalg.norm(state.vectors - last.vectors) < 0.4 * np.linalg.norm(last.vectors)
    assert name == "dane" or not states[0].vectors[-6:].any()
    assert np.corrcoef(gram(state.vectors)[-6:].ravel(), exact[-6:].ravel())[0, 1] > 0.95


@slow
def test_dhpe_notices_a_direction_that_the_old_vectors_lack():
    old = scipy.linalg.block_diag(random_adjacency(900, 12, weighted=False), np.zeros((12, 12)))
    new = old + scipy.linalg.block_diag(np.zeros((900, 900)), clique(12))
    state = nre.dhpe(KEY, steps_of(old, new), dim=4)
    assert state.parameters["drift"] > 0  # no restart
    assert float(state.parameters["values"][1]) == pytest.approx(11, rel=0.02)


@slow
@pytest.mark.parametrize("name", INCREMENTAL)
def test_a_scan_and_a_saved_state_go_on_alike(name, tmp_path, request):
    if name == "dyngem":  # it runs for longer than it compiles
        request.getfixturevalue("optimised")
    steps, method = growing()[0][:3], getattr(nre, name)
    whole, first = method(KEY, steps, dim=4), method.init(KEY, steps[0], dim=4)
    method.update(KEY, first, steps.change(1)).save(tmp_path / "state.npz")
    resumed = method.update(KEY, nre.load(tmp_path / "state.npz"), steps.change(2))
    np.testing.assert_array_equal(resumed.vectors, whole.vectors)
    with pytest.raises(nre.ComputationError, match="once, in order"):
        method.update(KEY, resumed, steps.change(2))
    scanned = jax.lax.scan(
        lambda state, t: (method.update(KEY, state, steps.change(t)), None), first, np.arange(1, 3)
    )[0]
    np.testing.assert_allclose(gram(scanned.check().vectors), gram(whole.vectors), atol=2e-3)


@slow
@pytest.mark.parametrize("name", INCREMENTAL)
def test_a_state_takes_new_ids(name):
    def graph(n):
        edges = [(k, (k + j) % 20) for k in range(n) for j in (1, 2, 5)]
        return nre.from_edges(edges[::-1], ids=range(n)[::-1]).with_features(
            np.eye(24)[:n][::-1] + 1
        )

    method = getattr(nre, name)
    state = method.update(
        KEY, method.init(KEY, graph(20), dim=4), nre.Change.between(graph(20), graph(24))
    )
    assert sorted(state.ids) == list(range(24))
    assert np.all(state[[20, 21, 22, 23]].any(axis=1))


@slow
@pytest.mark.parametrize("name", ["dne", "dynnode2vec", "ctdne", "htne", "dynamic_triad", "dyngem"])
def test_trained_methods_find_blocks_with_their_defaults(name, optimised):
    steps, labels = growing()
    found = getattr(nre, name)(
        KEY, steps.events if METHODS[name].takes == "events" else steps, dim=16
    )
    rows = np.arange(200), np.arange(200, 300)
    assert nre.evaluate.node_classification(KEY, found, labels, splits=rows, c=10).micro_f1 > 0.9


def test_a_skipped_change_of_weights_is_noticed():
    steps = steps_of(A, 2 * A, 3 * A)
    with pytest.raises(nre.ComputationError, match="once, in order"):
        nre.dhpe.update(KEY, nre.dhpe.init(KEY, steps[0], dim=5), steps.change(2))


def test_dynnode2vec_walks_only_from_what_changed():
    new = A.copy()
    (u, v), *_ = np.argwhere(np.triu(A == 0, 1))
    new[u, v] = new[v, u] = 1
    steps = steps_of(A, A, new)
    assert np.flatnonzero(dynnode2vec.evolving(steps.change(2))).tolist() == [u, v]
    first, same, moved = nre.track(KEY, functools.partial(nre.dynnode2vec, dim=4), steps)
    np.testing.assert_array_equal((same.vectors, same.context), (first.vectors, first.context))
    assert np.any(moved.vectors != same.vectors)


@slow
def test_dne_moves_only_new_nodes_and_the_worst_fitted():
    optima = np.log(np.where(A > 0, A, 1) * A.sum() / np.outer(A.sum(1), A.sum(0)) / 5)
    graph, gaps = nre.from_scipy(A), np.random.default_rng(0).normal(size=(12, 12))
    np.testing.assert_allclose(dne.misfits(graph, jnp.array(optima), jnp.eye(12), 5), 0, atol=1e-5)
    wanted = (np.sum(A * abs(gaps), 0) + np.sum(A * abs(gaps), 1)) / (2 * A.sum(0))
    np.testing.assert_allclose(
        dne.misfits(graph, jnp.array(optima + gaps), jnp.eye(12), 5), wanted, 1e-4
    )
    steps = steps_of(A * (np.arange(12) < 11) * (np.arange(12) < 11)[:, None], A)
    old, new = nre.track(
        KEY, functools.partial(nre.dne, dim=4, num_moved=2, choice="misfit"), steps
    )
    worst = np.argsort(dne.misfits(steps[1], old.vectors, old.context, 5))[-2:]
    moved = np.any(old.vectors != new.vectors, axis=1) | np.any(old.context != new.context, axis=1)
    assert np.flatnonzero(moved).tolist() == sorted([*worst.tolist(), 11])


@pytest.mark.parametrize("attention", slow_but([False, True], True))
def test_htnes_loss_is_that_of_its_intensity(attention):
    times = np.array([0, 1, 1, 4, 4, 10])
    table = np.random.default_rng(0).normal(size=(7, 4)).astype(np.float32) / 3

    def intensity(x, y, t):
        past = [(k + 1, when) for k, when in enumerate(times) if when < t][-2:] if x == 0 else []
        near = np.array([-np.sum((table[x, :3] - table[h, :3]) ** 2) for h, _ in past])
        weights = np.exp(near) / np.exp(near).sum() if attention else np.ones(len(past))
        terms = [(x, 1)] + [
            (h, w * np.exp(-np.exp(table[x, 3]) * (t - when) / 10))
            for (h, when), w in zip(past, weights, strict=True)
        ]
        return -sum(w * np.sum((table[h, :3] - table[y, :3]) ** 2) for h, w in terms)

    for shift in 0, 1_700_000_000:
        events = nre.from_events([0] * 6, np.arange(1, 7), times + shift).anonymous()
        task = htne.Hawkes.of(events, Timeline.of(events), 5.0, 2, attention, 24)
        rows, batch = jax.jit(htne.Hawkes.draw)(task, Stream.of(KEY), 0)
        wanted = 0
        for x, y in np.asarray(rows[:48]).reshape(2, -1).T:
            scores = [intensity(x, z, times[x + y - 1]) for z in [y, *np.asarray(rows[-32:])]]
            wanted += np.logaddexp(0, -scores[0]) + 5 * np.logaddexp(0, scores[1:]).mean()
        moved = (table + np.float32([1, -2, 1, 0]) * bool(shift))[np.asarray(rows)]
        assert float(jax.jit(htne.Hawkes.loss)(task, moved, (), batch)) == pytest.approx(
            wanted, 1e-4
        )


@slow
def test_triads_have_their_em_targets_and_still_nodes_cost_nothing():
    old = random_adjacency(12, 4, weighted=False)
    new = np.maximum(old, random_adjacency(12, 6, seed=2, weighted=False))
    task, (_, theta, _) = dynamic_triad._started(
        KEY, steps_of(old, new).recent(2), 1.0, 1.0, 12, 3, 16
    )
    table = np.random.default_rng(0).normal(size=(26, 3)).astype(np.float32) / 3
    triads, scores = (
        task.open_triads(Stream.of(KEY), 400, table, theta),
        table @ np.asarray(theta[:3]),
    )
    counts = set()
    for (k, i, j), target in zip(
        np.asarray(triads.rows).T, np.asarray(triads.targets), strict=True
    ):
        if k >= 0:
            chances = (
                expit(2 * scores[:12] - scores[i] - scores[j] + float(theta[3])) * old[i] * old[j]
            )
            assert (old[i, j], old[i, k], old[j, k]) == (0, 1, 1)
            assert target == pytest.approx(
                new[i, j] * chances[k] / (1 - np.prod(1 - chances)), abs=1e-4
            )
            counts.add(new[i, j] * np.count_nonzero(chances))
    assert counts >= {0, 1, 2}
    rows, batch = dataclasses.replace(task, triads=triads).draw(Stream.of(KEY), 0)
    for given, still in (table, False), (np.tile(table[:13], (2, 1)), True):
        losses = [
            dataclasses.replace(task, smoothness=x).loss(given[rows], theta, batch) for x in (0, 9)
        ]
        assert (losses[0] == losses[1]) == still


@slow
def test_growth_keeps_what_an_autoencoder_computes():
    rows, small = FEATURES.astype(np.float32), nn.Autoencoder((15,), (6, 3), activation=jax.nn.relu)
    layers = jax.tree.map(lambda x: x + 0.1, small.init(KEY, [rows])["params"])
    widths = growth.proportioned(100, (6, 3), 0.3)
    assert widths == (30, 9, 3)
    large = {"params": growth.grown(KEY, layers, widths)}
    jax.tree.map(
        functools.partial(np.testing.assert_allclose, atol=1e-5),
        dataclasses.replace(small, widths=widths).apply(large, [rows]),
        small.apply({"params": layers}, [rows]),
    )
    settings = {
        "dim": 2,
        "hidden_dim": 4,
        "size_ratio": 0.3,
        "learning_rate": 1e-12,
        "num_epochs": 1,
    }
    old, new = nre.ring(8), nre.from_edges([(k, (k + 1) % 8) for k in range(8)], num_nodes=40)
    first = nre.dyngem.init(KEY, old, **settings)
    second = nre.dyngem.update(KEY, first, nre.Change.between(old, new))
    assert [growth.widths_of(nested(x)["layers"]) for x in (first, second)] == [(4, 2), (12, 4, 2)]
    np.testing.assert_allclose(second.vectors[:8], first.vectors, atol=1e-5)


@slow
@pytest.mark.parametrize("variant", ["ae", "rnn", "aernn"])
def test_dyngraph2vec_reads_every_input_and_predicts_the_next_snapshot(variant):
    model, rows = dyngraph2vec.Forecaster(12, 8, 4, variant), [jnp.array(A > 0, "float32")] * 3
    layers = model.init(KEY, rows)
    assert all(x.any() for x in jax.grad(lambda x: model.apply(layers, x)[2].sum())(rows))
    assert nn.weighted_error(0 * rows[0], rows[0], 5).sum() == 25 * np.count_nonzero(A)
    one, other = (random_adjacency(30, 4, seed, weighted=False) for seed in range(2))
    steps = steps_of(*[one, one, other, other] * 3)  # the last row alone does not tell the next
    fitted = nre.dyngraph2vec(
        KEY, steps[:9], dim=16, variant=variant, hidden_dim=32, learning_rate=0.01
    )
    for end, wanted, rest in (9, one, other), (10, other, one):
        found = nre.infer(steps[:end], fitted)
        true, false = (
            nre.evaluate.link_scores(found, np.argwhere(x)) for x in (wanted, rest > wanted)
        )
        assert nre.evaluate.auc(true, false) > 0.9


@pytest.mark.parametrize("directed", slow_but([False, True], False))
def test_reservoirs_keep_their_law_through_any_change(directed):
    matrices = [random_adjacency(6, 4, seed, directed=directed) for seed in range(3)]
    steps = steps_of(
        matrices[0], matrices[0] + matrices[1], matrices[2], matrices[2], directed=directed
    )
    kept = Reservoirs.empty(6, 5000)
    for t, graph in enumerate(steps):
        old, kept = kept, jax.jit(Reservoirs.of)(Stream.of(KEY).fork(t), steps.change(t), kept)
        for slots, weights in zip(kept.slots, dense(graph) + dense(graph).T, strict=True):
            assert_law(slots + 1, [not weights.any(), *weights])
    np.testing.assert_array_equal(kept.slots, old.slots)


@slow
def test_netwalks_cliques_clusters_and_scores():
    codes = np.random.default_rng(0).random((3, 5, 4))
    pairs = sum(np.sum((codes[p] - codes[q]) ** 2, axis=1) for p, q in ((0, 1), (0, 2), (1, 2)))
    np.testing.assert_allclose(netwalk.clique_spread(jnp.array(codes)), pairs, rtol=1e-5)
    new = A.copy()
    (u, v), *_ = np.argwhere(np.triu(A == 0, 1))
    new[u, v] = new[v, u] = 1
    old, state = nre.track(KEY, functools.partial(nre.netwalk, retention=0.3), steps_of(A, new))
    code, (centres, sizes) = (
        state[u] * state[v],
        (np.array(old.parameters[x]) for x in ("centres", "sizes")),
    )
    k = np.linalg.norm(centres - code, axis=1).argmin()
    centres[k] = (0.3 * sizes[k] * centres[k] + 0.7 * 2 * code) / (0.3 * sizes[k] + 0.7 * 2)
    np.testing.assert_allclose(state.parameters["centres"], centres, atol=1e-4)
    np.testing.assert_allclose(
        nre.edge_anomalies(state, [[u, v]]), np.linalg.norm(centres[k] - code), atol=1e-4
    )
