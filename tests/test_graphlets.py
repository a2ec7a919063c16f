import itertools
import math

import networkx as nx
import numpy as np
import pytest

import jaxnre as nre
from jaxnre.proximity.graphlets import skeleton
from jaxnre.proximity.graphlets.catalogue import PATTERNS
from tests.graphs import KARATE, clique, random_adjacency


def brute_force(adjacency):
    """Look up every connected set of nodes, in every order, among the rooted graphlets."""
    orbits = {}
    for orbit, (size, edges, root) in enumerate(PATTERNS):
        for order in itertools.permutations(range(size)):
            shape = frozenset(frozenset((order[u], order[v])) for u, v in edges)
            orbits.setdefault((size, shape), set()).add((order[root], orbit))
    counts = np.zeros((len(adjacency), 73), np.int64)
    for size in range(2, 6):
        for nodes in itertools.combinations(range(len(adjacency)), size):
            pairs = itertools.combinations(range(size), 2)
            shape = frozenset(frozenset((u, v)) for u, v in pairs if adjacency[nodes[u], nodes[v]])
            for place, orbit in orbits.get((size, shape), ()):
                counts[nodes[place], orbit] += 1
    return counts


@pytest.mark.parametrize("degree", [0, 1, 3, 6, 9, 12, 14])
def test_counts_match_brute_force(degree, monkeypatch):
    monkeypatch.setattr(skeleton, "CHUNK", 50)  # so that every loop takes several turns
    adjacency = random_adjacency(14, degree, seed=degree)
    graph, expected = nre.from_scipy(adjacency), brute_force(adjacency)
    np.testing.assert_array_equal(nre.graphlet_degrees(graph), expected, strict=True)
    np.testing.assert_array_equal(
        nre.graphlet_degrees(graph, size=4), expected[:, :15], strict=True
    )


def test_the_numbering_is_the_standard_one():
    counts = nre.graphlet_degrees(KARATE)
    assert counts[0, :15].tolist() == [16, 17, 102, 18, 81, 197, 13, 352, 10, 6, 34, 171, 2, 30, 7]
    assert (counts.sum(), counts[:, 72].sum(), len(np.unique(counts, axis=0))) == (69_622, 10, 27)
    petersen = nre.graphlet_degrees(nre.from_networkx(nx.petersen_graph()))[0]
    assert {orbit: count for orbit, count in enumerate(petersen) if count} == dict(
        zip(
            [0, 1, 2, 4, 5, 6, 7, 15, 16, 17, 18, 19, 20, 21, 34],
            [3, 6, 3, 12, 12, 3, 1, 12, 12, 6, 6, 12, 6, 6, 6],
            strict=True,
        )
    )


def test_direction_weights_and_loops_are_ignored():
    adjacency = random_adjacency(12, 4, directed=True) + np.eye(12)
    simple = (adjacency + adjacency.T > 0) * clique(12)
    np.testing.assert_array_equal(
        nre.graphlet_degrees(nre.from_scipy(adjacency)), brute_force(simple)
    )


def test_counts_are_exact_past_32_bits():
    assert nre.graphlet_degrees(nre.star(1500))[0, 23] == math.comb(1500, 4) > 2**31
    counts = nre.graphlet_degrees(nre.star(300_000), size=4)
    assert (counts[0, 7], counts[1, 6]) == (math.comb(300_000, 3), math.comb(299_999, 2))


@pytest.mark.parametrize(("leaves", "cause"), [(50_000, "out of reach"), (200_000, "int64")])
def test_hubs_that_are_too_large_are_refused_with_the_way_out(leaves, cause):
    with pytest.raises(nre.TooLargeError, match=f"{cause}.*size=4"):
        nre.graphlet_degrees(nre.star(leaves))


def test_the_ends_of_a_path_have_equal_roles():
    counts = nre.graphlet_degrees(nre.from_networkx(nx.path_graph(5)))
    np.testing.assert_array_equal(counts, counts[::-1])
    assert len(np.unique(counts, axis=0)) == 3
