"""The hierarchy, HARP, and motif weights."""

import functools
import itertools

import jax
import numpy as np
import pytest
import scipy.linalg

import jaxnre as nre
from jaxnre import proximity
from tests.graphs import KARATE, KEY, SMALL, dense, gram, random_adjacency

QUICK = functools.partial(nre.deepwalk, num_walks=4, walk_length=12)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_each_level_is_the_one_before_with_its_members_merged(seed, directed):
    adjacency = random_adjacency(60, 2 + 2 * seed, seed, directed=directed) + np.eye(60) * (
        seed % 2
    )
    hierarchy = proximity.coarsen(nre.from_scipy(adjacency, directed=directed), min_nodes=4)
    assert len(hierarchy.sizes) > 2
    for level, graph in enumerate(hierarchy.graphs[1:], 1):
        members = np.eye(graph.num_nodes)[np.asarray(hierarchy.ancestors(level))]
        expected = members.T @ adjacency @ members
        np.testing.assert_allclose(dense(graph), expected - np.diag(np.diag(expected)), 1e-5)
        assert graph.directed == directed
        assert set(np.bincount(hierarchy.parents[level - 1])) <= {1, 2, 3, 4}
    linked = [
        np.count_nonzero((dense(graph) + dense(graph).T).any(axis=1)) for graph in hierarchy.graphs
    ]
    assert linked[-1] < 4 <= linked[-2]


@pytest.mark.parametrize("k", [1, 2, 7])
def test_a_star_keeps_half_its_leaves(k):
    halved = proximity.coarsen(nre.star(2 * k), min_nodes=2, collapse="stars").graphs[1]
    np.testing.assert_array_equal(dense(halved), 2 * dense(nre.star(k)))


def test_edge_collapsing_merges_along_a_maximal_matching():
    adjacency = random_adjacency(80, 4)
    graph = nre.from_scipy(adjacency)
    parents = np.asarray(proximity.coarsen(graph, min_nodes=2, collapse="edges").parents[0])
    together = (parents[:, None] == parents) & ~np.eye(80, dtype=bool)
    alone = ~together.any(axis=1)
    assert together.sum(axis=1).max() == 1
    assert adjacency[together].all()
    assert not adjacency[alone][:, alone].any()


def test_graphs_of_hubs_and_chains_take_few_levels():
    two_sided = nre.from_edges(list(itertools.product(range(20), range(20, 3000))))
    chain = nre.from_edges(np.arange(3000), np.arange(1, 3001), np.arange(1.0, 3001))
    for graph in two_sided, chain, nre.star(3000):
        sizes = proximity.coarsen(graph).sizes
        assert len(sizes) <= 8
        assert sizes[-1] < 100


def test_vectors_go_down_as_copies_and_up_as_means():
    hierarchy = proximity.coarsen(nre.from_scipy(dense(KARATE), ids=range(34, 0, -1)), min_nodes=5)
    members = np.eye(hierarchy.sizes[2])[np.asarray(hierarchy.ancestors(2))]
    vectors = np.random.default_rng(0).normal(size=(34, 3))
    means = hierarchy.up(vectors, 0, 2)
    np.testing.assert_allclose(means, np.linalg.pinv(members) @ vectors, atol=1e-6)
    np.testing.assert_allclose(hierarchy.down(means, 2, 0), members @ means, atol=1e-6)
    by_id = hierarchy.up(nre.Embedding(vectors[::-1], range(1, 35)), 0, 2)
    np.testing.assert_allclose(by_id.vectors, means, atol=1e-6)
    assert hierarchy.down(by_id, 2, 0).ids == hierarchy.graphs[0].ids
    with pytest.raises(nre.InputError, match="Level 1 has"):
        hierarchy.down(vectors, 1)
    with pytest.raises(nre.InputError, match="Levels run from 0"):
        hierarchy.down(vectors, 0)


def test_harp_starts_each_level_from_the_one_above():
    hierarchy, calls = proximity.coarsen(KARATE, min_nodes=5), []

    def base(key, graph, *, dim, init):
        calls.append(graph.num_nodes)
        own = np.tile(graph.degrees[:, None], dim)
        return nre.Embedding(own if init is None else own + init.vectors, graph.ids)

    embedding = nre.harp(KEY, KARATE, dim=2, base=base, hierarchy=hierarchy)
    expected = sum(g.degrees[hierarchy.ancestors(k)] for k, g in enumerate(hierarchy.graphs))
    assert tuple(calls) == hierarchy.sizes[::-1]
    np.testing.assert_allclose(embedding.vectors[:, 0], expected)


@pytest.mark.slow
def test_the_levels_are_harps_and_share_one_space(tmp_path):
    graph = nre.block_model(KEY, 120, num_blocks=3, mixing=0.1).graph
    hierarchy, seen = proximity.coarsen(graph, min_nodes=40), []
    settings = {"dim": 8, "base": QUICK, "hierarchy": hierarchy}
    levels = nre.harp_levels(KEY, graph, **settings)
    plain = nre.harp(KEY, graph, progress=lambda *x: seen.append(x), **settings)
    np.testing.assert_array_equal(levels[0].vectors, plain.vectors)
    assert tuple(len(level.ids) for level in levels) == hierarchy.sizes
    assert seen == sorted(seen)
    assert seen[-1] == (sum(hierarchy.sizes),) * 2
    for k, level in enumerate(levels[1:], 1):
        means = hierarchy.up(plain.vectors, 0, k)
        turn = scipy.linalg.orthogonal_procrustes(level.vectors, means)[0]
        np.testing.assert_allclose(level.vectors @ turn, level.vectors, atol=1e-3)
    for _ in range(2):
        kept = nre.harp(KEY, graph, checkpoint=tmp_path, **settings)
        np.testing.assert_array_equal(kept.vectors, plain.vectors)
    with pytest.raises(nre.InputError, match="another run"):
        nre.harp(jax.random.key(1), graph, checkpoint=tmp_path, **settings)
    jitted = jax.jit(lambda g, h: nre.harp(KEY, g, dim=8, base=QUICK, hierarchy=h))(
        graph, hierarchy
    )
    np.testing.assert_allclose(gram(jitted.vectors), gram(plain.vectors), atol=1e-3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"base": nre.netmf}, "warm start"),
        ({"base": functools.partial(nre.line, dim=4)}, "`dim`"),
        ({"hierarchy": proximity.coarsen(nre.ring(34))}, "of this graph"),
    ],
)
def test_harp_names_what_it_cannot_use(settings, message):
    with pytest.raises(nre.InputError, match=message):
        nre.harp(KEY, KARATE, **settings)


def motifs_by_brute_force(adjacency, motif):
    linked = ((adjacency + adjacency.T) > 0) & ~np.eye(len(adjacency), dtype=bool)
    size, edges = {"wedge": (3, 2), "triangle": (3, 3), "4-clique": (4, 6)}[motif]
    counts = np.zeros(adjacency.shape)
    for nodes in itertools.combinations(range(len(adjacency)), size):
        inner = np.ix_(nodes, nodes)
        counts[inner] += linked[inner] * (linked[inner].sum() == 2 * edges)
    return counts


@pytest.mark.parametrize("motif", ["wedge", "triangle", "4-clique"])
@pytest.mark.parametrize("name", [*SMALL, "dense", "empty"])
def test_motif_weights_match_brute_force(name, motif):
    adjacency = (SMALL | {"dense": random_adjacency(16, 10), "empty": np.zeros((3, 3))})[name]
    graph, counts = nre.from_scipy(adjacency), motifs_by_brute_force(adjacency, motif)
    for floor in 0, 1:
        weighted = proximity.motif_graph(graph.pad(graph.capacity + 3), motif, floor=floor)
        np.testing.assert_allclose(dense(weighted), adjacency * (floor + counts), 1e-6)


def test_a_method_on_the_motifs_of_a_training_graph_can_be_scored():
    split = nre.evaluate.split_edges(KEY, KARATE)
    embedding = nre.arope(KEY, proximity.motif_graph(split.train), dim=2)
    assert nre.evaluate.score_links(KEY, embedding, split, operator="fitted").auc > 0.6


def test_neither_the_hierarchy_nor_motifs_let_a_leak_through():
    split, hierarchy = (
        nre.evaluate.split_edges(KEY, KARATE),
        proximity.coarsen(KARATE, min_nodes=20),
    )
    whole = nre.Embedding(
        np.eye(34), KARATE.ids, fingerprint=KARATE.fingerprint, labels_seen=np.arange(34) == 0
    )
    back = hierarchy.down(hierarchy.up(whole), 1)
    assert back.fingerprint == KARATE.fingerprint
    np.testing.assert_array_equal(back.labels_seen, hierarchy.parents[0] == hierarchy.parents[0][0])
    with pytest.raises(nre.InputError, match="test edges"):
        nre.evaluate.score_links(KEY, back, split)
    with pytest.raises(nre.InputError, match="leak"):
        nre.evaluate.split_edges(KEY, proximity.motif_graph(KARATE))
