"""What every method promises. One method a family runs by default; `-m slow` runs the rest."""

import dataclasses
import functools
import subprocess
import sys
import warnings

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxnre as nre
from jaxnre.base import memory
from jaxnre.base.settings import Number
from jaxnre.graph.compiled import Signature
from jaxnre.graph.cuts import cut
from jaxnre.graph.events import from_timed_rows
from jaxnre.methods import METHODS
from jaxnre.methods.decorator import DATA
from tests.graphs import KEY, SMALL, gram, random_adjacency, slow_but, texts_for

DIM = 12
TIMED = "snapshots", "events"
QUICK = {"embed", "deepwalk", "gcn", "tadw", "rhine", "dynnode2vec"}
SMALL_BUDGET = {
    "num_walks": 4,
    "walk_length": 12,
    "samples_per_node": 50,
    "num_runs": 4,
    "max_size": 8,
    "num_epochs": 3,
    "num_rounds": 3,
    "hidden_dim": 16,
    "size_ratio": 1e-5,
    "history": 3,
    "num_samples": 500,
    "lookback": 2,
}
IDS = [f"node {k}" for k in range(30)]
ADJACENCY = random_adjacency(30, 6)
GRAPH = nre.from_scipy(ADJACENCY, ids=IDS)


@functools.cache
def features_for(n):
    """Dense for the smallest graphs, and sparse for the others."""
    rng = np.random.default_rng(0)
    words = rng.random((n, 20)) * (rng.random((n, 20)) < 0.2)
    with jax.ensure_compile_time_eval():
        return nre.ring(n).with_features(words if n > 11 else words + 1).features


ROLES = nre.proximity.role_features(nre.graphlet_degrees(GRAPH))  # prepared for `jit`


@pytest.fixture(scope="module", params=slow_but(METHODS, *QUICK))
def name(request):
    yield request.param
    jax.clear_caches()


@functools.cache
def texts_of(n):
    return nre.graph.Texts.of(texts_for(np.arange(n) % 2, 12 if n < 10_000 else 5))


def cascades_of(graph):
    """A cascade from each of the first nodes to its neighbours, and one of every node."""
    rows = np.split(np.asarray(graph.targets), np.asarray(graph.offsets[1:41]))[:-1]
    lists = [list(graph.ids), *(graph.ids[np.append(k, row)] for k, row in enumerate(rows))]
    return nre.from_cascades(lists)


def events_of(graph):
    """Every edge once, at a time that does not depend on its direction."""
    u, v, weights = graph.to_edges()
    u, v, weights = (u, v, weights) if len(u) else (np.zeros(1, int),) * 3
    ends, times = np.column_stack([u, v]), (7 * (u + v) + u * v) % 101
    return from_timed_rows(ends, times, weights, None, graph.ids, graph.directed, False)


def snapshots_of(graph, entry):
    """Most of the graph, then a few edges more, twice."""
    events = events_of(graph)
    if "features" in entry.needs:
        events = dataclasses.replace(events, features=features_for(graph.num_nodes))
    ends = events.whole_times((np.array([0.94, 0.97, 1]) * events.num_events).astype(int))
    return dataclasses.replace(cut(events, ends, None, None), events=None, ends=None)


def data_for(name, graph=GRAPH):
    """What a method takes, made from a concrete graph. Data that is ready stays as it is."""
    entry = METHODS[name]
    if not isinstance(graph, nre.Graph) or isinstance(graph.offsets, jax.core.Tracer):
        return graph
    with jax.ensure_compile_time_eval():
        if entry.takes == "cascades":
            log = cascades_of(graph)
            return log if name == "cdk" else nre.observe_cascades(log, graph, 3)
        if entry.takes in TIMED:
            return events_of(graph) if entry.takes == "events" else snapshots_of(graph, entry)
        if "texts" in entry.needs:
            return dataclasses.replace(graph, texts=texts_of(graph.num_nodes))
        if "edge_labels" in entry.needs:
            ends, names = graph.to_edges()[:2], nre.Ids("abc")
            labels = nre.graph.EdgeLabels.of(graph, *ends, sum(ends) % 3, names)
            return dataclasses.replace(graph, edge_labels=labels)
        return (
            graph.with_types(np.arange(graph.num_nodes) % 2) if entry.family == "typed" else graph
        )


def run(name, key=KEY, graph=GRAPH, **settings):
    function, graph = METHODS[name].function, data_for(name, graph)
    wanted = Signature(function).parameters
    known = SMALL_BUDGET | {"key": key, "dim": DIM} | dict.fromkeys(DATA, graph)
    if METHODS[name].takes == "graph and embedding":
        known_dim = settings.pop("dim", DIM)
        known["embedding"] = jax.random.normal(key, (graph.num_nodes, known_dim))
    if "features" in METHODS[name].needs and graph.features is None:
        known["graph"] = dataclasses.replace(graph, features=features_for(graph.num_nodes))
    if "labels" in METHODS[name].needs:
        known["labels"] = np.where(
            np.arange(graph.num_nodes) < 20, np.arange(graph.num_nodes) % 2, -1
        )
    if "roles" in wanted and isinstance(graph.offsets, jax.core.Tracer):
        known["roles"] = ROLES if graph.num_nodes == 30 else jnp.ones((graph.num_nodes, 15))
    if "base" in wanted:
        known["base"] = functools.partial(nre.deepwalk, num_walks=4, walk_length=12)
        if not isinstance(graph.offsets, jax.core.Tracer) or graph.num_nodes == 30:
            prepared = GRAPH if isinstance(graph.offsets, jax.core.Tracer) else graph
            known["hierarchy"] = nre.proximity.coarsen(prepared, min_nodes=20)
        else:
            known["hierarchy"] = nre.proximity.Hierarchy((graph,), ())
    return function(**{k: v for k, v in known.items() if k in wanted} | settings)


@functools.cache
def jitted(name):
    return jax.jit(lambda key, graph, **settings: run(name, key, graph, **settings))


def default_of(name, setting):
    return Signature(METHODS[name].function).parameters[setting].default


def ruinous(name):
    """Settings that make a method fail if it has no weights to break."""
    if METHODS[name].takes not in ("cascades", "events"):
        return {}
    # The steps of these tables are damped, whatever the rate.
    more = {"ctdne": "num_negatives", "htne": "num_negatives", "thige": "shared_rate"}
    return {"learning_rate": 1e30} | ({more[name]: 3e38} if name in more else {})


def real_settings(name):
    """Two values for each traced setting that is not a count."""
    signature = Signature(METHODS[name].function)
    values = {}
    for setting, rule in signature.rules.items():
        if isinstance(rule, Number) and not rule.static and not rule.integer:
            default = signature.parameters[setting].default
            if setting == "path_weights":  # they belong to `meta_paths`
                continue
            default = np.float32(0.02 if default is None else default)
            values[setting] = np.stack([default, 0.8 * default])
    return values


def test_the_method_is_public_under_its_name(name):
    assert getattr(nre, name) is METHODS[name].function
    assert METHODS[name].field("Paper")
    assert METHODS[name].field("Cost")


def test_a_result_has_the_width_the_ids_and_the_settings(name):
    embedding = run(name)
    chex.assert_shape(embedding.vectors, (30, DIM))
    chex.assert_type(embedding.vectors, jnp.float32)
    assert (embedding.ids, embedding.method) == (IDS, name)
    assert embedding.settings.keys() >= Signature(METHODS[name].function).rules.keys()
    np.testing.assert_array_equal(embedding["node 7"], embedding.vectors[7])


def test_a_key_decides_the_bits_with_or_without_jit(name):
    plain = run(name).vectors
    np.testing.assert_array_equal(run(name).vectors, plain)
    inside = jitted(name)(KEY, data_for(name), **{x: default_of(name, x) for x in ruinous(name)})
    assert inside.ids == IDS
    rounding = 1e-4 * max(gram(plain).max() / 4, 1)
    np.testing.assert_allclose(gram(inside.vectors), gram(plain), rtol=1e-3, atol=rounding)
    if METHODS[name].family == "walks":
        assert not np.allclose(run(name, jax.random.key(1)).vectors, plain)


def test_a_sweep_over_keys_and_settings_matches_its_single_runs(name):
    keys, values = jax.random.split(KEY), real_settings(name)
    sweep = jax.vmap(lambda key, settings: run(name, key, **settings))(keys, values).check()
    for k in range(2):
        single = run(name, keys[k], **{setting: value[k] for setting, value in values.items()})
        np.testing.assert_allclose(
            gram(sweep.vectors[k]), gram(single.vectors), rtol=1e-3, atol=1e-3
        )


def test_new_keys_settings_weights_and_ids_compile_nothing(name, compilations):
    values, key = real_settings(name), jax.random.key(5)
    other = data_for(name, nre.from_scipy(2 * ADJACENCY, ids=range(100, 130)))
    run(name, **{setting: value[0] for setting, value in values.items()})
    compilations.clear()
    embedding = run(name, key, other, **{k: value[1].tolist() for k, value in values.items()})
    assert compilations == []
    assert embedding.ids == other.ids


def pieces():
    """Components, a loop and isolated nodes. It has the shapes of `GRAPH`, and so its code."""
    u, v, weights = nre.from_scipy(SMALL["pieces"]).to_edges()
    more = 12 + np.array(np.triu_indices(16, 1))[:, : GRAPH.num_edges - len(u)]
    weights = np.append(weights, np.ones(more.shape[1]))
    return nre.from_edges(*np.hstack([[u, v], more]), weights, num_nodes=30).pad(GRAPH.capacity)


@pytest.mark.parametrize(
    "graph",
    [
        pieces(),
        nre.from_edges([("a", "b")]),
        nre.from_scipy(np.zeros((2, 2))).pad(2),
    ],
    ids=["pieces", "two nodes", "no edges"],
)
def test_awkward_graphs_give_finite_vectors(name, graph):
    vectors = run(name, graph=graph).vectors
    assert vectors.shape == (graph.num_nodes, DIM)
    assert np.isfinite(vectors).all()


@functools.lru_cache(1)
def both_ways(name):
    """On a directed graph and its reverse, with 64-bit types on; and whether it said anything."""
    with jax.enable_x64(), warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always", nre.DirectionDropped)
        graph = nre.from_scipy(SMALL["directed_with_sink"])
        return [run(name, graph=x) for x in (graph, graph.reverse())], bool(said)


def test_it_runs_with_64_bit_types_switched_on(name):
    with jax.enable_x64():
        data = data_for(name, nre.from_scipy(ADJACENCY))
        undirected = jax.eval_shape(lambda key, graph: run(name, key, graph).vectors, KEY, data)
    (forward, _), _ = both_ways(name)
    assert forward.vectors.dtype == undirected.dtype == jnp.float32
    assert np.any(forward.vectors)


def test_weights_are_used(name):
    if name == "cdk":
        pytest.skip("it takes no graph")
    said = "Weights are not used" in " ".join(METHODS[name].function.__doc__.split())
    squared = nre.from_scipy(ADJACENCY**2, ids=IDS)
    same = np.allclose(gram(run(name, graph=squared).vectors), gram(run(name).vectors), atol=1e-5)
    assert same == said


def test_direction_is_used_or_said_to_be_dropped(name):
    if name == "cdk":
        pytest.skip("it takes no graph")
    results, said = both_ways(name)
    assert np.isfinite(results[0].vectors).all()
    # Turning the arcs around swaps HOPE's two halves.
    forward, backward = (gram((x.scale(1) if name == "hope" else x).vectors) for x in results)
    assert np.allclose(forward, backward, rtol=1e-3, atol=1e-5) == said


def test_a_setting_out_of_range_is_named(name):
    for setting, rule in Signature(METHODS[name].function).rules.items():
        for bad in [np.nan, "many"] + [-1] * (getattr(rule, "low", -1) >= 0):
            with pytest.raises(nre.InputError, match=setting):
                run(name, **{setting: bad})


def test_failure_is_never_silent(name, tmp_path):
    broken = dataclasses.replace(GRAPH, stored_weights=GRAPH.weights.at[0].set(jnp.nan))
    if settings := ruinous(name):
        broken = GRAPH
    elif METHODS[name].takes == "snapshots":
        steps = data_for(name)
        arcs = dataclasses.replace(steps.arcs, values=steps.arcs.values.at[0].set(jnp.nan))
        broken = dataclasses.replace(steps, arcs=arcs)
    failed = jitted(name)(KEY, data_for(name, broken), **settings)
    assert failed.status != nre.Status.OK
    with pytest.raises(nre.ComputationError):
        run(name, graph=broken, **settings)
    with pytest.raises(nre.ComputationError):
        failed.save(tmp_path / "failed.npz")
    with pytest.raises(nre.ComputationError):
        nre.evaluate.node_classification(KEY, failed, np.arange(30) % 2)


@pytest.mark.parametrize(
    "name", slow_but([x for x in METHODS if METHODS[x].takes in TIMED], *QUICK)
)
def test_changing_the_future_changes_no_forecast(name):
    events, ends = events_of(GRAPH).with_features(features_for(30)), np.array([60, 64, 68, 1000])
    u, v = events.pairs.T
    future = events.ranks > events.ranks[ends[2] - 1]
    other = dataclasses.replace(events, targets=np.where(future, (u + v + 1) % 30, v))
    wanted = Signature(METHODS[name].function).parameters
    settings = {k: v for k, v in SMALL_BUDGET.items() if k in wanted}
    method, forecasts = functools.partial(METHODS[name].function, dim=DIM, **settings), []
    for stream in events, other, events[~future]:
        steps = cut(stream, stream.whole_times(ends), None, None)
        found = next(nre.track(KEY, method, steps, start=2))
        forecasts.append(nre.evaluate.link_scores(found, events.pairs))
    assert np.ptp(forecasts[0]) > 0
    np.testing.assert_array_equal(forecasts[1:], [forecasts[0]] * 2)


@functools.cache
def large_ring():
    return dataclasses.replace(nre.ring(500_000), features=features_for(500_000))


def test_memory_is_linear(name):
    graph = large_ring()
    data = data_for(name, graph)
    program = jax.jit(lambda key, graph: run(name, key, graph)).lower(KEY, data).compile()
    assert program.memory_analysis().temp_size_in_bytes < 12_000 * graph.num_nodes


def test_a_job_that_cannot_fit_says_what_would(name, monkeypatch):
    data = data_for(name, nre.ring(60_000))
    monkeypatch.setattr(memory, "available_memory", lambda: 2**30)
    with pytest.raises(nre.TooLargeError, match=r"Lower .* to [\d,]+, which would fit"):
        jax.eval_shape(lambda key, graph: run(name, key, graph, dim=4096), KEY, data)


@pytest.mark.parametrize(("backend", "target"), [("tpu", "tpu"), ("gpu", "cuda")])
def test_the_core_exports_for_accelerators_with_their_kernels(name, backend, target, kernels_of):
    kernels_of(backend)
    graph = data_for(name, nre.block_model(KEY, 1500, mean_degree=50).graph)
    routes = [{"route": "exact"}, {"route": "sketch", "num_cells": 100}]
    for route in routes if "route" in Signature(METHODS[name].function).parameters else [{}]:

        def core(key, arrays, route=route):
            return run(
                name, key, jax.tree.unflatten(jax.tree.structure(graph), arrays), **route
            ).vectors

        exported = jax.export.export(jax.jit(core), platforms=[target])(KEY, jax.tree.leaves(graph))
        assert "callback" not in exported.mlir_module()


def test_importing_changes_no_setting_and_loads_nothing_heavy():
    script = """
import sys, jax
before = dict(jax.config.values)
import jaxnre
assert before.items() <= jax.config.values.items()
heavy = {"matplotlib", "pandas", "sklearn", "polars", "networkx", "orbax.checkpoint"}
assert not heavy & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-W", "error", "-c", script], check=True)
