import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
from scipy import stats

import jaxnre as nre
from jaxnre import sampling
from tests.graphs import KEY, SMALL, assert_law, clique

RUNS = 20_000


def whole(graph, source=0, key=KEY, **settings):
    return np.asarray(sampling.infection_times(key, graph, np.full(RUNS, source), **settings))


def local(graph, source=0, key=KEY, **settings):
    """`cascades`, laid out as `infection_times` is."""
    settings = {"max_size": graph.num_nodes} | settings
    nodes, times = map(np.asarray, sampling.cascades(key, graph, np.full(RUNS, source), **settings))
    assert np.all((nodes < 0) == np.isinf(times))
    assert np.all(times[:, 1:] >= times[:, :-1])
    table = np.full((RUNS, graph.num_nodes + 1), np.inf)
    table[np.arange(RUNS)[:, None], nodes] = times
    assert np.isfinite(table).sum() == np.sum(nodes >= 0)  # nobody is infected twice
    return table[:, :-1]


@pytest.fixture(params=[whole, local])
def simulate(request):
    return request.param


def test_one_edge_transmits_with_the_rates_share(simulate):
    times = simulate(nre.from_edges([(0, 1, 4.0)]), infection_rate=0.5, recovery_rate=1.0)[:, 1]
    assert_law(np.isfinite(times).astype(int), [1, 2])
    assert stats.kstest(times[np.isfinite(times)], stats.expon(scale=1 / 3).cdf).pvalue > 1e-4


def test_a_stars_centre_recovers_once_for_all_its_leaves(simulate):
    times = simulate(nre.star(6), infection_rate=1.0, recovery_rate=1.0)
    assert_law(np.isfinite(times).sum(axis=1) - 1, np.ones(7))


def test_a_clique_fills_in_its_harmonic_time(simulate):
    times = simulate(nre.from_scipy(clique(7)), infection_rate=2.0, recovery_rate=0.0)
    assert times.max(axis=1).mean() == pytest.approx(np.sum(1 / np.arange(1, 7)) / 7, rel=0.02)


def test_depth_in_a_tree_is_poisson(simulate):
    tree = nre.from_edges([(0, 1), (1, 2), (2, 3), (1, 4), (0, 5), (5, 6)])
    times = simulate(tree, infection_rate=1.5, recovery_rate=0.0, horizon=1.2)
    expected = stats.poisson(1.8).sf(np.array([0, 1, 2, 3, 2, 1, 2]) - 1)
    np.testing.assert_allclose(np.isfinite(times).mean(axis=0), expected, atol=0.015)
    assert times[np.isfinite(times)].max() <= 1.2


def test_independent_cascades_try_each_arc_once(simulate):
    diamond = nre.from_edges([(0, 1, 1), (0, 2, 0.5), (1, 3, 1), (2, 3, 4)], directed=True)
    times = simulate(diamond, probability=0.5)
    reached = [1, 0.5, 0.25, 1 - (1 - 0.25) * (1 - 0.25)]
    np.testing.assert_allclose(np.mean(times == [0, 1, 1, 2], axis=0), reached, atol=0.015)
    assert np.isinf(simulate(diamond, probability=0.5, horizon=1.9)[:, 3]).all()


def test_certain_spread_stays_in_its_component(simulate):
    times = simulate(nre.from_edges([("a", "b"), ("b", "c"), ("d", "e")]), probability=1.0)
    assert np.all(times == [0, 1, 2, np.inf, np.inf])


def test_rates_can_differ_by_node(simulate):
    path = nre.from_edges([(0, 1), (1, 2), (2, 3)])
    times = simulate(path, infection_rate=[1.0, 3, 0, 9], recovery_rate=[0.0, 1, 1, 1])
    np.testing.assert_allclose(np.isfinite(times).mean(axis=0), [1, 1, 0.75, 0], atol=0.015)


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("size", [4, 12])
def test_the_two_samplers_agree(name, size):
    graph = nre.from_scipy(SMALL[name])
    settings = {"infection_rate": 0.7, "recovery_rate": 1.0, "max_size": size}
    first, second = whole(graph, **settings), local(graph, key=jax.random.key(1), **settings)
    for view in np.asarray, np.sort:
        assert stats.ks_2samp(view(first), view(second), method="asymp").pvalue.min() > 1e-4


def test_a_cascade_leaves_a_heavy_pocket_by_its_light_arcs():
    graph = nre.from_edges([(1, 0, 1), (1, 2, 1e7), (1, 3, 3), (2, 4, 1e7), (1, 4, 1e7)]).pad(13)
    last = sampling.cascades(KEY, graph, np.full(RUNS, 2), max_size=4).nodes[:, 3]
    assert_law(last, [1, 0, 0, 3, 0])


def test_a_cascade_that_is_walled_in_ends():
    graph = nre.from_scipy(scipy.linalg.block_diag(clique(90), clique(20)))
    nodes = np.sort(sampling.cascades(KEY, graph, [0, 95, 0], max_size=100).nodes)
    assert np.sum(nodes >= 0, axis=1).tolist() == [90, 20, 90]
    np.testing.assert_array_equal(nodes[0, 10:], np.arange(90))


@pytest.mark.parametrize("size", [150, 1100])
@pytest.mark.slow
def test_long_cascades_cover_a_stretch_of_a_ring(size):
    nodes, times = sampling.cascades(KEY, nre.ring(3000), np.full(8, 1500), max_size=size)
    assert np.all(np.diff(np.sort(nodes)) == 1)
    assert times[:, -1].mean() == pytest.approx((size - 1) / 2, rel=0.12)


def test_a_sweep_over_rates_equals_its_single_runs():
    graph, rates = nre.from_scipy(SMALL["weighted"]), jnp.array([0.1, 1.0])
    for sampler in sampling.infection_times, lambda *a, **k: sampling.cascades(*a, **k).times:

        def run(rate, sampler=sampler):
            return sampler(KEY, graph, np.arange(12), infection_rate=rate, recovery_rate=1.0)

        np.testing.assert_allclose(jax.vmap(run)(rates), [run(rate) for rate in rates], rtol=1e-5)


@pytest.mark.parametrize("sampler", [sampling.infection_times, sampling.cascades])
def test_working_memory_does_not_grow_with_the_sources(sampler):
    graph = nre.from_scipy(clique(200))

    def extra_bytes(count):
        usage = (
            jax.jit(sampler).lower(KEY, graph, jnp.zeros(count, int)).compile().memory_analysis()
        )
        return usage.temp_size_in_bytes - 2 * usage.output_size_in_bytes

    assert extra_bytes(100_000) <= extra_bytes(1000)


@pytest.mark.parametrize("sampler", [sampling.infection_times, sampling.cascades])
@pytest.mark.parametrize(
    ("sources", "settings", "cause"),
    [
        ([0], {"infection_rate": -1}, "infection_rate"),
        ([0], {"recovery_rate": [1, 1, np.nan]}, "recovery_rate"),
        ([0], {"recovery_rate": [1, 1]}, "each of the 3 nodes"),
        ([0], {"probability": 1.5}, "probability"),
        ([0], {"horizon": -1}, "horizon"),
        ([3], {}, "sources"),
        (["a"], {}, "graph.ids.rows"),
    ],
)
def test_bad_input_is_named(sampler, sources, settings, cause):
    with pytest.raises(nre.InputError, match=cause):
        sampler(KEY, nre.ring(3), sources, **settings)
