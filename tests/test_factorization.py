import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
from numpy.linalg import matrix_power

import jaxnre as nre
from tests.graphs import (
    KARATE,
    KEY,
    SMALL,
    clique,
    dense,
    gram,
    inverse,
    random_adjacency,
    transition,
    truncated,
)


def singular_values(embedding):
    return np.sum(np.asarray(embedding.vectors) ** 2, axis=0)


def grarep_scale(adjacency, k, dim):
    power = matrix_power(transition(adjacency * (1 - np.eye(len(adjacency)))), k)
    matrix = np.log(np.maximum(len(power) * power * inverse(power.sum(axis=0)), 1))
    left, values, _ = truncated(matrix, dim)
    vectors = left * values**0.5
    lengths = np.linalg.norm(vectors, axis=1)
    return vectors * inverse(lengths * (lengths > 1e-8))[:, None], values


def test_the_grarep_oracle_has_the_known_singular_values():
    values = [grarep_scale(dense(KARATE), k, 3)[1] for k in (1, 2)]
    known = [[10.930121, 8.736502, 6.477794], [9.051852, 8.279119, 6.876555]]
    np.testing.assert_allclose(values, known, atol=1e-6)


@pytest.mark.parametrize("adjacency", [dense(KARATE) + np.eye(34), SMALL["directed_with_sink"]])
def test_each_grarep_scale_matches_the_dense_definition(adjacency):
    embedding = nre.grarep(KEY, nre.from_scipy(adjacency), dim=14, order=3)
    assert embedding.scale_widths == (5, 5, 4)
    for k, scale in enumerate(embedding.scales, 1):
        expected, _ = grarep_scale(adjacency, k, scale.dim)
        np.testing.assert_allclose(gram(scale.vectors), gram(expected), atol=1e-3)


def test_grarep_converges_to_the_definition_on_a_graph_too_large_to_solve_directly():
    graph = nre.block_model(KEY, 700, num_blocks=4, mixing=0.1).graph
    embedding = nre.grarep(KEY, graph, dim=12, order=3, tolerance=1e-5)
    for k in 2, 3:
        expected, _ = grarep_scale(dense(graph), k, 4)
        np.testing.assert_allclose(gram(embedding.scale(k).vectors), gram(expected), atol=0.01)


@pytest.mark.parametrize(
    ("window", "known"), [(1, [7.844371, 7.273981, 6.315298]), (10, [7.655725, 5.704628, 4.020735])]
)
def test_netmf_has_the_known_singular_values_on_karate(window, known):
    embedding = nre.netmf(KEY, KARATE, dim=3, window=window)
    np.testing.assert_allclose(singular_values(embedding), known, rtol=1e-4)


def test_netmf_takes_the_papers_low_rank_route_on_a_dense_graph():
    graph = nre.block_model(KEY, 1100, num_blocks=6, mean_degree=60).graph
    adjacency, windows = dense(graph), jnp.array([1, 5])
    scale = inverse(adjacency.sum(axis=1), 0.5)
    values, vectors = (x[..., -6:] for x in np.linalg.eigh(scale[:, None] * adjacency * scale))
    means = np.mean([values**k for k in range(1, 6)], axis=0)
    low_rank = gram(scale[:, None] * vectors * means**0.5)
    exact = transition(adjacency) * scale**2

    def run(window):
        return nre.netmf(
            KEY, graph, dim=6, window=window, rank=6, num_negatives=0.5, tolerance=1e-5
        )

    sweep = jax.vmap(run)(windows).check()
    np.testing.assert_allclose(run(5).vectors, sweep.vectors[1], atol=1e-3)
    np.testing.assert_allclose(run(1).vectors, sweep.vectors[0], atol=1e-3)
    for vectors, matrix in zip(sweep.vectors, (exact, low_rank), strict=True):
        _, expected, _ = truncated(np.log(np.maximum(2 * adjacency.sum() * matrix, 1)), 6)
        np.testing.assert_allclose(np.sum(vectors**2, axis=0), expected, rtol=5e-3)


def test_one_arope_sweep_gives_the_dense_svd_of_every_polynomial():
    adjacency = random_adjacency(300, 8)
    weights = np.array([[1, 0, 0], [0, 1, 0], [1, 0.1, 0.01], [0.1, 1, 0.5]])
    graph = nre.from_scipy(adjacency)
    sweep = jax.vmap(lambda w: nre.arope(KEY, graph, dim=12, weights=w, tolerance=1e-6))(weights)
    for w, sources, targets in zip(weights, sweep.check().vectors, sweep.context, strict=True):
        matrix = sum(x * matrix_power(adjacency, k) for k, x in enumerate(w, 1))
        left, values, right = truncated(matrix, 12)
        np.testing.assert_allclose(
            sources @ targets.T, left * values @ right.T, atol=1e-4 * values[0]
        )


@pytest.mark.parametrize("method", [nre.grarep, nre.netmf, nre.neu])
def test_a_sweep_over_orders_equals_its_single_runs(method):
    start = jax.random.normal(KEY, (34, 6))

    def run(order):
        if method is nre.neu:
            return nre.neu(KARATE, start, order=order)
        name = "order" if method is nre.grarep else "window"
        return method(KEY, KARATE, dim=6, max_order=3, **{name: order})

    sweep = jax.vmap(run)(jnp.arange(1, 4))
    np.testing.assert_allclose(sweep.vectors, [run(k).vectors for k in (1, 2, 3)], atol=1e-4)
    assert sweep[33].shape == (3, 6)
    if method is nre.grarep:
        assert not np.any(sweep.vectors[0, :, 2:])
        assert jax.jit(run)(4).status == nre.Status.BAD_SETTING


def test_a_traced_grarep_order_asks_for_its_bound():
    with pytest.raises(nre.InputError, match="max_order"):
        jax.vmap(lambda order: nre.grarep(KEY, KARATE, order=order))(jnp.arange(1, 3))


def test_neu_matches_the_dense_update():
    adjacency, start = SMALL["directed_with_sink"], np.random.default_rng(0).normal(size=(12, 3))
    step = transition(adjacency)
    expected = matrix_power(np.eye(12) + step / 2 + step @ step / 4, 3) @ start
    actual = nre.neu(nre.from_scipy(adjacency), start).vectors
    expected *= np.linalg.norm(start) / 3**0.5 / np.linalg.norm(expected, axis=0)
    np.testing.assert_allclose(actual, expected, atol=1e-5)
    constant = nre.neu(KARATE, np.ones((34, 1)), normalize=False).vectors
    np.testing.assert_allclose(constant, 5.359375, rtol=1e-5)


def test_hope_reconstructs_katz_on_a_directed_path():
    path = nre.from_edges([(0, 1), (1, 2)], directed=True)
    sources, targets = (half.vectors for half in nre.hope(KEY, path, dim=4, decay=0.5).scales)
    np.testing.assert_allclose(
        sources @ targets.T, [[0, 0.5, 0.25], [0, 0, 0.5], [0, 0, 0]], atol=1e-5
    )


def test_hope_names_a_decay_that_diverges():
    with pytest.raises(nre.JaxnreError, match="decay"):
        nre.hope(KEY, KARATE, dim=4, decay=0.5)


def test_laplacian_eigenmaps_draws_a_cycle_as_a_regular_polygon():
    vectors = nre.laplacian_eigenmaps(KEY, nre.ring(300), dim=2).vectors
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 300**-0.5, rtol=0.01)


def test_laplacian_eigenmaps_drops_the_constant_of_every_component():
    adjacency = scipy.linalg.block_diag(dense(KARATE), clique(3), [[0]])
    y, degrees = (
        np.asarray(nre.laplacian_eigenmaps(KEY, nre.from_scipy(adjacency), dim=3).vectors),
        np.diag(adjacency.sum(axis=1)),
    )
    np.testing.assert_allclose(y.T @ degrees @ y, np.eye(3), atol=1e-5)
    lambdas = np.diag([0.132272, 0.287049, 0.387313])
    np.testing.assert_allclose(y.T @ (degrees - adjacency) @ y, lambdas, atol=1e-5)


def test_adjacency_svd_and_pca_match_numpy():
    values = singular_values(nre.adjacency_svd(KEY, KARATE, dim=3))
    np.testing.assert_allclose(values, [6.725698, 4.977074, 4.487229], rtol=1e-5)
    adjacency = SMALL["directed_with_sink"]
    left, values, _ = truncated(adjacency - adjacency.mean(axis=0), 3)
    vectors = nre.adjacency_pca(KEY, nre.from_scipy(adjacency), dim=3).vectors
    np.testing.assert_allclose(gram(vectors), gram(left * values), atol=1e-3)


def test_embed_finds_blocks_through_cells():
    graph, labels = nre.block_model(KEY, 3000, mixing=0.4)
    embedding = nre.embed(KEY, graph, dim=16)
    assert nre.evaluate.node_classification(KEY, embedding, labels).micro_f1 > 0.95


@pytest.mark.parametrize("method", [nre.grarep, nre.netmf])
def test_dense_routes_state_their_need_before_allocating(method):
    with pytest.raises(nre.TooLargeError, match=r"GiB.*sketch"):
        method(KEY, nre.ring(2_000_000), route="exact")


def test_columns_past_the_rank_are_zero():
    path = nre.from_edges([(0, 1), (1, 2), (2, 3)])
    for method in nre.arope, nre.netmf, nre.adjacency_svd, nre.laplacian_eigenmaps, nre.embed:
        vectors = np.asarray(method(KEY, path, dim=128).vectors)
        assert vectors.shape == (4, 128)
        assert vectors[:, 0].any()
        assert not vectors[:, 4:].any()


def test_embed_joins_three_scales_of_the_log_visits():
    adjacency = random_adjacency(56, 8) + np.roll(np.eye(56), 1, 0) + np.roll(np.eye(56), 1, 1)
    step, shares = transition(adjacency), adjacency.sum(axis=0) / adjacency.sum()

    def unit(rows):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def factors(window, width):
        powers = [np.linalg.matrix_power(step, k + 1) for k in range(window)]
        logs = np.log1p(np.mean(powers, axis=0) / shares)
        left, values, _ = truncated(logs - logs.mean(axis=0), width)
        return left * values**0.5

    embedding = nre.embed(KEY, nre.from_scipy(adjacency), dim=50)
    window = round(48 / np.mean(np.sum(adjacency > 0, axis=1)))
    smoothed = factors(window, 44)
    for _ in range(2):
        smoothed = unit(smoothed + step @ smoothed)
    parts = [1.3 * 3**0.5 * unit(factors(k, 3)) for k in (1, window)] + [44**0.5 * smoothed]
    assert (embedding.scale_widths, embedding.settings["window"]) == ((3, 3, 44), window)
    np.testing.assert_allclose(
        gram(embedding.vectors), gram(2.25 * unit(np.hstack(parts))), atol=2e-3
    )
