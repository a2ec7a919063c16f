import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
from numpy.linalg import inv, matrix_power
from scipy.sparse.csgraph import shortest_path

import jaxnre as nre
from jaxnre import proximity
from jaxnre.proximity.cells import seeded_cells
from tests.graphs import KARATE, KEY, SMALL, dense, inverse, transition

EYE = np.eye(12)


def shifted_pmi(a):
    ratios = a * a.sum() * np.outer(inverse(a.sum(axis=1)), inverse(a.sum(axis=0)))
    return np.log(np.maximum(ratios / 1.5, 1))


DEFINITIONS = {
    "transition_power": (3, lambda a: matrix_power(transition(a), 3)),
    "polynomial": ([1, 0, 0.1], lambda a: a + 0.1 * matrix_power(a, 3)),
    "mean_power": (2, lambda a: (a + a @ a) / 2),
    "katz": (0.05, lambda a: inv(EYE - 0.05 * a) - EYE),
    "rooted_pagerank": (0.3, lambda a: 0.3 * inv(EYE - 0.7 * transition(a))),
    "log_pmi": (1.5, shifted_pmi),
}


@pytest.mark.parametrize("graph", ["pieces", "directed_with_sink"])
@pytest.mark.parametrize("name", DEFINITIONS)
def test_proximities_match_their_dense_definitions(name, graph):
    setting, definition = DEFINITIONS[name]
    matrix = getattr(proximity, name)(nre.from_scipy(SMALL[graph]), setting)
    entries, transposed = jax.jit(lambda m: (m.dense(), m.T @ EYE))(matrix)
    np.testing.assert_allclose(entries, definition(SMALL[graph]), rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(transposed.T, entries, rtol=1e-4, atol=1e-5)


def test_neighbourhood_indices_match_networkx():
    theirs = KARATE.to_networkx()
    common, adamic = (
        proximity.common_neighbours(KARATE).dense(),
        proximity.adamic_adar(KARATE).dense(),
    )
    common, adamic = np.asarray(common), np.asarray(adamic)
    for u, v, score in nx.adamic_adar_index(theirs):
        assert adamic[u, v] == pytest.approx(score, abs=1e-5)
        assert common[u, v] == len(nx.common_neighbors(theirs, u, v))


def test_katz_differentiates_in_its_decay():
    adjacency = dense(KARATE)
    slope = jax.jit(jax.grad(lambda d, g: (proximity.katz(g, d) @ jnp.ones(34)).sum()))(
        0.05, KARATE
    )
    resolvent = inv(np.eye(34) - 0.05 * adjacency)
    assert slope == pytest.approx((resolvent @ adjacency @ resolvent).sum(), rel=1e-4)


def test_katz_refuses_a_decay_past_the_spectral_radius():
    assert proximity.path_growth(KARATE) == pytest.approx(6.725698, rel=1e-4)
    with pytest.raises(nre.InputError, match=r"below 0\.149"):
        proximity.katz(KARATE, 0.2)


def test_cells_keep_to_the_blocks():
    graph, blocks = nre.block_model(KEY, 600, num_blocks=4, mixing=0.3)
    table = np.eye(40)[np.asarray(proximity.cells(KEY, graph, 40))].T @ np.eye(4)[blocks]
    assert table.max(axis=1).sum() > 0.95 * 600
    assert table.sum(axis=1).min() > 0


def test_every_node_starts_with_a_nearest_seed():
    seeds, cells = map(np.asarray, seeded_cells(KEY, KARATE, 8, 5))
    seeds = seeds[:5]
    distances = shortest_path(dense(KARATE))[:, seeds]
    assert len(set(seeds)) == 5
    np.testing.assert_array_equal(distances[np.arange(34), cells], distances.min(axis=1))
