import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxnre as nre
from jaxnre import sampling
from jaxnre.base.bits import Stream, philox
from tests.graphs import KEY, SMALL, assert_law, random_adjacency, transition

MANY = 200_000


def test_philox_gives_the_known_answer_of_its_reference():
    assert [int(word) for word in philox(jnp.uint32(0), jnp.uint32(0))] == [0xFF1DAE59, 0x6CD10DF2]


@pytest.mark.parametrize("size", [1, 2, 7, 1000])
def test_a_shuffle_is_a_permutation(size):
    order = jax.jit(Stream.shuffled, static_argnums=2)(Stream.of(KEY), jnp.arange(size), size)
    assert sorted(order.tolist()) == list(range(size))


def law_of_four_nodes(adjacency, p, q):
    """The chance of every walk of four nodes from node 0. The last row stands for "ended"."""
    n = len(adjacency)
    bias = np.where(np.eye(n), 1 / p, np.where(adjacency > 0, 1, 1 / q))
    steps = np.zeros((n + 1, n + 1, n + 1))
    steps[:n, :n, :n] = [transition(adjacency * bias[previous]) for previous in range(n)]
    steps[..., n] = np.round(1 - steps.sum(axis=2))
    first = np.append(transition(adjacency)[0], 0)
    return np.einsum("a,ab,abc->abc", first, steps[0], steps)


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (2, 0.5), (0.01, 100), (100, 0.01)])
@pytest.mark.parametrize(("directed", "weighted"), [(False, False), (False, True), (True, True)])
def test_walks_follow_the_exact_law(directed, weighted, p, q):
    adjacency = random_adjacency(7, 4, 1, directed=directed, weighted=weighted)
    adjacency[2, 2] = 1
    adjacency[5] *= not directed
    walks = sampling.walks(
        KEY, nre.from_scipy(adjacency), np.zeros(MANY, int), walk_length=4, p=p, q=q
    )
    chances = law_of_four_nodes(adjacency, p, q).ravel()
    drawn = np.ravel_multi_index(np.asarray(walks).T[1:], (8, 8, 8), mode="wrap")
    assert chances[drawn].min() > 0
    rare = np.append(chances * MANY < 10, True)  # pooled, so that the normal approximation holds
    pooled = np.where(rare, len(chances), np.arange(len(rare)))
    assert_law(pooled[drawn], np.bincount(pooled, np.append(chances, 0)))


def test_the_worked_node2vec_step():
    graph = nre.from_edges([("t", "v", 1), ("t", "x", 1), ("v", "x", 1), ("v", "y", 2)])
    walks = np.asarray(sampling.walks(KEY, graph, np.zeros(MANY, int), walk_length=3, p=2, q=0.5))
    assert_law(walks[walks[:, 1] == 1, 2], [1, 0, 2, 8])


def test_walks_end_at_dead_ends_and_skip_arcs_of_weight_zero():
    graph = nre.from_edges([("s", "m"), ("m", "t"), ("s", "z")], directed=True)
    graph = graph.with_weights([1, 0, 1]).pad(8)
    for p in 1, 0.5:
        walks = sampling.walks(KEY, graph, [0, 3, 2], walk_length=4, p=p)
        assert walks.tolist() == [[0, 1, 2, -1], [3, -1, -1, -1], [2, -1, -1, -1]]


@pytest.mark.parametrize(("p", "q"), [(0.01, 100), (100, 0.01), (100, 100), (0.01, 0.01)])
def test_walks_on_a_huge_star_return_at_the_exact_rate(p, q):
    leaves = 100_000
    walks = np.asarray(
        sampling.walks(KEY, nre.star(leaves), np.arange(1, 20_001), walk_length=3, p=p, q=q)
    )
    assert not walks[:, 1].any()
    assert_law((walks[:, 2] == walks[:, 0]).astype(int), [(leaves - 1) / q, 1 / p])


def test_a_sweep_over_p_equals_its_single_runs():
    graph, ps = nre.from_scipy(SMALL["weighted"]), jnp.array([0.5, 1.0, 2.0])

    def walk(p):
        return sampling.walks(KEY, graph, np.arange(12), walk_length=9, p=p)

    np.testing.assert_array_equal(jax.vmap(walk)(ps), [walk(p) for p in ps])


@pytest.mark.parametrize("starts", [[-1], [12], ["a"], [[0]], [0.5]])
def test_starts_must_be_rows(starts):
    with pytest.raises(nre.InputError, match="rows"):
        sampling.walks(KEY, nre.ring(12), starts)


def test_each_pass_of_the_corpus_starts_once_at_every_node():
    sampler = sampling.walk_sampler(nre.ring(50), num_walks=2, walk_length=2)
    starts = np.asarray(sampler.sample(Stream.of(KEY), 0, jnp.arange(100)))[:, 0].reshape(2, 50)
    assert np.all(np.sort(starts) == np.arange(50))
    assert np.any(starts[0] != starts[1])


@pytest.mark.parametrize("name", SMALL)
def test_edges_and_negatives_follow_their_weights(name):
    adjacency, graph = SMALL[name], nre.from_scipy(SMALL[name])
    assert_law(np.asarray(sampling.edges(KEY, graph, MANY)) @ [12, 1], adjacency.ravel())
    degrees = adjacency.sum(axis=1) + graph.directed * adjacency.sum(axis=0)
    assert_law(sampling.negatives(KEY, graph, MANY), degrees**0.75)
