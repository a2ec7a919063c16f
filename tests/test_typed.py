"""Typed graphs, labelled edges and anomalies."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
import scipy.linalg

import jaxnre as nre
from jaxnre import proximity, sampling, training
from jaxnre.base.bits import Stream
from jaxnre.base.tracing import pytree, static
from jaxnre.methods.relations import transnet
from jaxnre.methods.typed import eoe, hine, rhine
from tests.graphs import KEY, assert_law, clique, dense, inverse, random_adjacency, slow_but

KINDS = np.array(list("aaaapppppvvx"))
ALLOWED = np.isin(np.char.add(KINDS[:, None], KINDS), ["ap", "pa", "pp", "pv", "vp"])
ADJACENCY = random_adjacency(12, 6, seed=1) * ALLOWED
GRAPH = nre.from_scipy(ADJACENCY).with_types(KINDS)
WALK = sum(inverse((x := ADJACENCY * (kind == KINDS)).sum(1))[:, None] * x for kind in "apv")
STREAM, RNG = Stream.of(KEY), np.random.default_rng(0)


def enumerated(step, kinds):
    """The weight of the paths between each two nodes, one path at a time."""
    total = np.zeros((12, 12))
    for nodes in itertools.product(*(np.flatnonzero(kind == KINDS) for kind in kinds)):
        total[nodes[0], nodes[-1]] += step[nodes[:-1], nodes[1:]].prod()
    return total


def library(seed=0):
    """Authors and venues of three fields, and papers that mostly keep to theirs."""
    rng, papers = np.random.default_rng(seed), np.repeat(np.arange(240), 2)
    fields = np.where(rng.random(480) < 0.9, papers, rng.integers(3, size=480)) % 3
    writes = np.column_stack([3 * rng.integers(40, size=480) + fields, papers])
    graph = nre.from_relations(
        {("author", "paper"): writes, ("paper", "venue"): [(k, k % 6) for k in range(240)]}
    )
    return graph, nre.graph.join_labels(
        graph.ids, {x: int(x[7:]) % 3 for x in graph.ids_of("author")}
    )


def test_ids_are_kept_unless_types_share_them():
    graph = nre.from_relations({("user", "item"): [("ann", 7, 2.0)], ("item", "tag"): [(7, "red")]})
    assert (graph.ids, graph.ids_of("tag"), dense(graph)[0].tolist()) == (
        [7, "red", "ann"],
        ["red"],
        [0, 1, 2],
    )
    assert library()[0].ids_of("venue") == [f"venue:{k}" for k in range(6)]
    with pytest.raises(nre.InputError, match="type of 1 is None"):
        nre.ring(3).with_types({0: "a", 2: "b"})
    with pytest.raises(nre.InputError, match="spelling"):
        nre.ring(3).with_types(["Paper", "paper", "venue"])
    with pytest.raises(nre.TooLargeError, match="not ids"):
        nre.ring(99).with_types(range(99))


def test_a_meta_path_is_its_enumeration_and_a_broken_one_names_its_link():
    for kinds, normalize in itertools.product(["apv", "appa"], [False, True]):
        found = proximity.meta_path(GRAPH, list(kinds), normalize=normalize).dense()
        np.testing.assert_allclose(found, enumerated(WALK if normalize else ADJACENCY, kinds), 1e-5)
    for call in [
        lambda: proximity.meta_path(GRAPH, "p-a-v"),
        lambda: sampling.meta_path_walks(KEY, GRAPH, [4], "p-a-v"),
        lambda: nre.rhine(KEY, GRAPH, meta_paths=["p-a-v"]),
    ]:
        with pytest.raises(nre.InputError, match="no edge is of the kind a-v"):
            call()


def test_a_hub_makes_nothing_dense():
    graph = nre.star(200_000).with_types(["venue"] + ["paper"] * 200_000)
    assert (proximity.meta_path(graph, "paper-venue-paper") @ jnp.ones(200_001))[1] == 200_000


@pytest.mark.slow
def test_typed_walks_repeat_their_path_and_end_where_they_must():
    walks = np.asarray(
        sampling.meta_path_walks(KEY, GRAPH, [9] * 20_000, "v-p-a-p-v", walk_length=7)
    )
    assert np.all((KINDS[walks] == list("vpapvpa")) | (walks < 0))
    assert np.all(np.diff(walks < 0, axis=1) <= (walks[:, 1:] < 0))
    for place, kinds in (2, "vpa"), (4, "vpapv"):
        law = enumerated(WALK, kinds)[9]
        assert_law(walks[:, place] % 13, np.append(law, max(round(1 - law.sum(), 9), 0)))
    assert np.any(walks[:, 4] < 0)
    with pytest.raises(nre.InputError, match="Row 0 is no v"):
        sampling.meta_path_walks(KEY, GRAPH, [0], "v-p-v")


@pytest.mark.slow
def test_paths_and_hines_pairs_are_drawn_by_their_proximity():
    paths = ["apv", "pa", "vpv"]
    table = sampling.PathPairs.of_types(GRAPH, [GRAPH.types.path(list(x)) for x in paths])
    for kinds, pairs in zip(paths, table.pairs(STREAM, 20_000).swapaxes(0, 1), strict=True):
        assert_law(pairs[:, 0] * 12 + pairs[:, 1], enumerated(ADJACENCY, kinds).ravel())
    counts = ADJACENCY / ADJACENCY[ADJACENCY > 0].mean()
    for kind, step, length in ("walk", WALK, 3), ("count", counts, 2), ("count", counts, 1):
        kinds = (x for k in range(length) for x in itertools.product("apv", repeat=k + 2))
        law = sum(enumerated(step, x) for x in kinds) * (1 - np.eye(12))
        pairs = hine.proximity_pairs(GRAPH, kind, length, 1).sample(STREAM, 0, jnp.arange(40_000))
        assert_law((pairs[:, 0] * 12 + pairs[:, 1])[pairs[:, 0] >= 0], law.ravel())


@pytest.mark.slow
def test_each_part_converges_to_its_own_shifted_pmi():
    weights = RNG.uniform(1, 9, (2, 4, 4)) * [[[1]], [[100]]] * [1, 1, 2, 6]
    upper = np.zeros((12, 12))
    upper[:4, 4:8], upper[:4, 8:] = weights
    graph = nre.from_scipy(upper + upper.T).with_types(np.arange(12) // 4)
    paths = sampling.PathPairs.of_types(graph, [(0, 1), (0, 2)])
    sampler = sampling.PairSampler((paths,), 4.0, ((0, 0),), 12, 600_000)
    objective = training.pairs(num_negatives=2, part_weights=[1, 0.5])
    fitted = training.fit_tables(KEY, sampler, objective, dim=8, learning_rate=0.02)
    noise = weights.sum(1, keepdims=True) ** 0.75
    pmi = np.log(
        weights / weights.sum(2, keepdims=True) / (2 * noise / noise.sum(2, keepdims=True))
    )
    np.testing.assert_allclose(fitted.vectors[:4] @ fitted.context[4:].T, np.hstack(pmi), atol=0.15)


@pytree
class Targets:
    points: jax.Array
    batch_size: int = static(default=4)

    def draw(self, stream, done):
        rows = (stream.words(jnp.arange(4))[0] % 5).astype(jnp.int32) - 1
        return rows, self.points[rows]

    def loss(self, vectors, shared, wanted):
        return jnp.sum((vectors - wanted) ** 2) + (shared - 3) ** 2


@pytest.mark.parametrize("optimizer", slow_but([optax.sgd, optax.adam], optax.sgd))
def test_rows_reach_their_optimum_and_others_stay(optimizer, tmp_path):
    task, start = Targets(jnp.arange(12.0).reshape(6, 2) / 9), (jnp.ones((6, 2)), jnp.float32(0))
    settings = {"num_steps": 400, "learning_rate": 0.1, "shared_rate": 0.1, "optimizer": optimizer}
    fit = training.fit_rows(KEY, task, *start, **settings)
    np.testing.assert_allclose(fit.parameters[0], task.points.at[4:].set(1), atol=1e-2)
    assert fit.parameters[1] == pytest.approx(3, 1e-2)
    jitted = jax.jit(lambda: training.fit_rows(KEY, task, *start, **settings))()
    np.testing.assert_allclose(jitted.parameters[0], fit.parameters[0], atol=1e-6)


def test_rhines_loss_is_the_papers_and_ignores_a_shift():
    graph, _ = library()
    paths = rhine.default_paths(graph)
    task, table, shifts = rhine._started(KEY, graph, 10.0, 1.0, paths, 4)
    assert (paths, task.ratios[1]) == (((0, 1), (1, 2), (0, 1, 2)), 240 / 6)
    (rows, batch), shifts, kinds = task.draw(STREAM, 0), shifts + 0.1, np.asarray(graph.types.codes)
    expected, x = 0, 9 * np.asarray(table)
    for pair, relation in np.argwhere(batch[1]):
        head, tail, other = rows[:, pair, relation].tolist()
        wrong = (other, tail) if batch[0][pair, relation] else (head, other)
        assert kinds[list(wrong)].tolist() == [paths[relation][0], paths[relation][-1]]
        gaps = np.array([x[head] - x[tail], x[wrong[0]] - x[wrong[1]]])
        near, far = np.sum(gaps**2 if relation else np.abs(gaps + 0.1), axis=1)
        expected += max(0, 1 + near - far)
    for shift in 0, 2:
        assert task.loss(x[rows] + shift, shifts, batch) == pytest.approx(expected, 1e-4)


@pytest.mark.slow
def test_eoe_ignores_rotations_of_its_spaces_and_scores_through_its_maps():
    graph, _ = library()
    task, table, maps = eoe._started(KEY, graph, 5.0, 0.1, 4)
    (rows, batch), turns = task.draw(STREAM, 0), np.linalg.qr(RNG.normal(size=(3, 4, 4)))[0]
    turned = np.einsum("nd,nde->ne", 5 * table, turns[graph.types.codes])
    others = {k: turns[k[0]].T @ x @ turns[k[1]] for k, x in maps.items()}
    assert task.loss(turned[rows], others, batch) == pytest.approx(
        float(task.loss(5 * table[rows], maps, batch)), 1e-5
    )
    split = nre.evaluate.split_edges(KEY, graph, 0.1, keep_connected=True)
    fitted = nre.eoe(KEY, split.train, dim=4)
    fields = np.array([int(x.partition(":")[2]) % 3 for x in graph.ids])
    pairs = np.array(
        list(itertools.product(*(graph.ids.rows(graph.ids_of(x)) for x in ("paper", "author"))))
    )
    scores, alike = nre.coupled_scores(graph, fitted, pairs), np.equal(*fields[pairs.T])
    assert nre.evaluate.auc(scores[alike], scores[~alike]) > 0.65
    np.testing.assert_array_equal(
        nre.coupled_scores(graph, fitted.select(graph.ids[::-1]), pairs[:, ::-1]), scores
    )
    assert nre.coupled_scores(graph, fitted, [graph.ids.rows(["author:0", "venue:0"])]) == -np.inf


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pte", "hine", "rhine"])
def test_the_fields_of_authors_are_found(name):
    graph, labels = library()
    fitted = getattr(nre, name)(KEY, graph, dim=16)
    assert nre.evaluate.node_classification(KEY, fitted, labels, train_ratio=0.5).micro_f1 > 0.8


@pytest.mark.slow
def test_lshms_unlabelled_nodes_are_harmonic_and_each_type_has_its_own_classes():
    graph, _ = library()
    names = {x: f"{x[0]}{int(x.partition(':')[2]) % 3}" for x in graph.ids}
    known = {x: names[x] for x in [*graph.ids_of("author")[:30], *graph.ids_of("venue")]}
    fitted, free = nre.lshm(KEY, graph, labels=known), np.array([x not in known for x in graph.ids])
    laplacian, vectors = np.diag(dense(graph).sum(1)) - dense(graph), np.asarray(fitted.vectors)
    harmonic = -np.linalg.solve(
        laplacian[free][:, free], laplacian[free][:, ~free] @ vectors[~free]
    )
    np.testing.assert_allclose(vectors[free], harmonic, atol=1e-4)
    found = fitted.predicted()
    assert np.mean([found[x] == names[x] for x in graph.ids_of("author")[30:]]) > 0.8


@pytest.mark.slow
def test_lshm_tells_classes_apart_far_from_their_labels():
    graph, labels = nre.block_model(KEY, 3000, num_blocks=10, mean_degree=8, mixing=0.3)
    fitted = nre.lshm(
        KEY, graph.with_types(np.arange(3000) % 3), labels=labels, train=np.arange(90)
    )
    assert np.mean(np.argmax(fitted.memberships, axis=1) == labels) > 0.6


def test_edge_labels_follow_their_arcs():
    edges = [
        ("a", "b", ["x", "y"]),
        ("b", "c", "z"),
        ("c", "a", None),
        ("c", "d", "x"),
        ("a", "b", "x"),
    ]
    graph = nre.from_labelled_edges(edges, directed=True)
    listed = [("a", "b", ["x", "y"]), ("b", "c", ["z"]), ("c", "d", ["x"])]
    assert nre.labelled_edges(graph.pad(9)) == listed
    assert sorted((u, v, x) for v, u, x in nre.labelled_edges(graph.pad(9).reverse())) == listed
    split = nre.evaluate.split_edges(KEY, graph, 0.5)
    held = {tuple(graph.ids[pair]) for pair in split.positives}
    assert nre.labelled_edges(split.train) == [x for x in listed if x[:2] not in held]


def test_transnets_error_and_the_hits_have_their_closed_forms():
    truth = np.arange(7) < np.array([[3], [1]])
    assert transnet.label_error(0.5, truth, 20).tolist() == [(20 * 3 + 4) / 2, (20 + 6) / 2]
    assert nre.evaluate.label_hits(truth, truth, [1, 3]).values.ravel().tolist() == [0.5, 1]
    assert nre.evaluate.label_hits(np.zeros(7), truth, [2]).hits_at_2 == pytest.approx(2 / 7)


@pytest.mark.slow
def test_transnet_labels_edges_that_it_has_not_seen(tmp_path):
    pairs = RNG.permutation(np.argwhere(random_adjacency(60, 20, directed=True)))
    edges = [(u, v, [f"from {u % 3}", f"to {v % 4}"]) for u, v in pairs.tolist()]
    nre.transnet(KEY, nre.from_labelled_edges(edges[100:], directed=True), dim=32).save(
        tmp_path / "a.npz"
    )
    fitted = nre.load(tmp_path / "a.npz")
    best = np.argsort(nre.edge_label_scores(fitted, pairs[:100]), axis=1)[:, -2:]
    assert (
        np.mean([sorted(fitted.vocabulary[x]) == y[2] for x, y in zip(best, edges, strict=False)])
        > 0.9
    )


def bridged(size):
    """Four cliques, a hub with an edge to each, and an isolated node."""
    adjacency = scipy.linalg.block_diag(*[clique(size)] * 4, np.zeros((2, 2)))
    adjacency[-2, : 4 * size : size] = adjacency[: 4 * size : size, -2] = 1
    return nre.from_scipy(adjacency)


def test_a_hub_between_four_cliques_scores_four():
    points = np.vstack([np.repeat(np.eye(4), 5, axis=0) / 2**0.5, np.full((2, 4), 2**0.5 / 4)])
    np.testing.assert_allclose(nre.anomaly_scores(bridged(5), points), [1] * 20 + [4, 0], 1e-5)


@pytest.mark.slow
def test_the_anomaly_embedding_keeps_its_bounds_and_finds_the_hub():
    fitted = nre.anomaly_embedding(KEY, bridged(8), dim=6)
    assert fitted.vectors.min() >= 0
    assert np.linalg.norm(fitted.vectors, axis=1).max() <= 0.5**0.5 + 1e-6
    assert fitted.losses[-1] < fitted.losses[0]
    scores = nre.anomaly_scores(bridged(8), fitted)
    assert scores[32] > 2.5 > 1.5 > scores[:32].max()
