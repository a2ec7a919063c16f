"""Sparse features, the layers and the loop for models, against dense NumPy."""

import jax
import jax.numpy as jnp
import jraph
import numpy as np
import optax
import pytest
import scipy.sparse

import jaxnre as nre
from jaxnre import linalg, nn, proximity, sampling, training
from jaxnre.graph import as_undirected
from jaxnre.nn.projection import by_heads, dropped
from tests.graphs import KEY, SMALL, assert_law, dense, random_adjacency, transition

RNG = np.random.default_rng(0)
WORDS = (RNG.random((12, 9)) < 0.2) * RNG.uniform(0.5, 2, (12, 9))
CLOSE = {"rtol": 1e-4, "atol": 1e-5}


def output(layer, graph, change=lambda parameters: parameters):
    parameters = change(jax.jit(layer.init)(KEY, graph)["params"])
    nodes = jax.jit(layer.apply)({"params": parameters}, graph).nodes
    return nodes, jax.tree.map(np.asarray, parameters)


def smoothing(adjacency):
    closed = adjacency.T + np.eye(len(adjacency))
    scales = closed.sum(axis=1) ** -0.5
    return scales[:, None] * closed * scales


def attention(parameters, adjacency, features):
    """A dense masked softmax for each head."""
    values = jnp.einsum("nf,fdh->hnd", features, parameters["kernel"])
    asking, offering = (
        jnp.einsum("hnd,dh->hn", values, parameters[x][:, 0]) for x in ("receiver", "sender")
    )
    weights = np.where(np.eye(len(adjacency)), 1, adjacency.T)
    terms = weights * jnp.exp(jax.nn.leaky_relu(asking[:, :, None] + offering[:, None], 0.2))
    means = jnp.einsum("hij,hjd->idh", terms / terms.sum(axis=2, keepdims=True), values)
    return means.reshape(len(adjacency), -1) + parameters["bias"]


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.coo_array, scipy.sparse.csc_matrix])
def test_features_are_sparse_if_mostly_zeros_however_they_come(form):
    sparse, full = (nre.ring(12).with_features(form(x)).features for x in (WORDS, WORDS + 1))
    assert isinstance(sparse, nre.SparseFeatures)
    assert isinstance(full, jax.Array)
    np.testing.assert_allclose(sparse, WORDS, rtol=1e-6)
    np.testing.assert_allclose(sparse[3], WORDS[3], rtol=1e-6)
    broken = np.where(np.arange(12)[:, None] == 7, np.nan, WORDS)
    with pytest.raises(nre.InputError, match="features of 7 are not finite"):
        nre.ring(12).with_features(form(broken))


def test_measurements_among_counts_are_neither_dropped_nor_overwhelming():
    ages, gains = RNG.normal(5e4, 1e4, 40), 1e6 * (np.arange(40) < 3)
    graph = nre.ring(40).with_features(np.column_stack([ages, gains, np.tile(np.eye(20), (2, 1))]))
    found = np.asarray(proximity.feature_matrix(graph, idf=True).dense())
    assert np.corrcoef(found[:, 0], ages)[0, 1] > 0.999
    assert abs(found[:, 0].mean()) < 1e-3
    assert np.abs(found[:, :2]).max(axis=0).min() / found[0, 2] > 0.2
    assert np.abs(found).max() / found[0, 2] < 40
    constant = proximity.feature_matrix(graph.with_features(np.ones((40, 1))))
    np.testing.assert_array_equal(constant.dense(), 1)


@pytest.mark.parametrize("picked", [False, True])
def test_rectangular_products_and_their_gradients(picked):
    features, rows = nre.SparseFeatures.of(WORDS), np.array([5, 0, 5, 11, 2], np.int32)
    matrix = linalg.Picked(features.rows, rows, 9) if picked else linalg.Sparse.of(features)
    expected, blocks = WORDS[rows] if picked else WORDS, RNG.normal(size=(2, 9, 3)).astype("f4")
    np.testing.assert_allclose(matrix.T.dense(), expected.T, **CLOSE)
    slopes = jax.jit(jax.vmap(jax.grad(lambda x: jnp.sum((matrix @ x) ** 2) / 2)))(blocks)
    np.testing.assert_allclose(slopes, expected.T @ expected @ blocks, **CLOSE)


def test_gcns_matrix_on_a_path():
    path = nre.from_edges([(0, 1), (1, 2)]).with_features(np.eye(3)).to_jraph()
    matrix, _ = output(nn.GraphConvolution(3), path, lambda _: {"kernel": jnp.eye(3)})
    np.testing.assert_allclose(np.diag(matrix), [1 / 2, 1 / 3, 1 / 2], **CLOSE)
    np.testing.assert_allclose(matrix[0, 1], 6**-0.5, **CLOSE)
    kernel = {"kernel": jnp.tile(jnp.eye(3), 2)}
    hops, _ = output(nn.MixHopConvolution((0, 3, 3)), path, lambda _: kernel)
    np.testing.assert_allclose(hops[:, :3], matrix, **CLOSE)
    np.testing.assert_allclose(hops[0, [2, 5]], [0, 1 / 6], **CLOSE)


@pytest.mark.parametrize(
    "name", [pytest.param(x, marks=[] if "sink" in x else pytest.mark.slow) for x in SMALL]
)
def test_layers_match_their_dense_formulas(name):
    adjacency = SMALL[name]
    graph = nn.tiled(nre.from_scipy(adjacency, WORDS))
    found, weights = output(nn.GraphConvolution(4), graph)
    np.testing.assert_allclose(found, smoothing(adjacency) @ WORDS @ weights["kernel"], **CLOSE)
    found, weights = output(nn.SageConvolution(5), graph)
    own, others = np.split(WORDS @ weights["kernel"], [3], axis=1)
    np.testing.assert_allclose(found, np.hstack([own, transition(adjacency.T) @ others]), **CLOSE)
    found, weights = output(nn.SageConvolution(4, "pool", 6), graph)
    pooled = np.maximum((adjacency.T > 0)[:, :, None] * (WORDS @ weights["pool"]), 0).max(axis=1)
    np.testing.assert_allclose(found[:, 2:], pooled @ weights["senders"], **CLOSE)


def test_attention_and_its_gradient_match_a_dense_softmax():
    adjacency, layer = (
        SMALL["directed_with_sink"] + np.diag(np.arange(12) % 2),
        nn.GraphAttention(2, 3),
    )
    graph = nn.tiled(nre.from_scipy(adjacency, WORDS))
    weights = jax.jit(layer.init)(KEY, graph)["params"]
    ours, theirs = (
        jax.jit(jax.value_and_grad(lambda x, f=f: jnp.sin(f(x)).sum()))(weights)
        for f in (
            lambda x: layer.apply({"params": x}, graph).nodes,
            lambda x: attention(x, adjacency, WORDS),
        )
    )
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, **CLOSE), ours, theirs)


@pytest.mark.slow
def test_constant_attention_is_a_mean_and_huge_scores_stay_finite():
    adjacency = random_adjacency(12, 4, weighted=False)
    graph, layer = nre.from_scipy(adjacency, WORDS).to_jraph(), nn.GraphAttention(3)

    def scaled(factor):
        return lambda x: x | {name: factor * x[name] for name in ("sender", "receiver")}

    found, weights = output(layer, graph, scaled(0))
    expected = transition(adjacency + np.eye(12)) @ WORDS @ weights["kernel"][..., 0]
    np.testing.assert_allclose(found, expected, **CLOSE)
    assert np.isfinite(output(layer, graph, scaled(1e4))[0]).all()


@pytest.mark.slow
def test_a_padded_jraph_batch_gives_what_each_graph_does():
    graphs = [nre.from_scipy(SMALL[name], WORDS).to_jraph() for name in SMALL]
    batch, layer = jraph.pad_with_graphs(jraph.batch(graphs), 40, 300, 4), nn.GraphConvolution(2)
    alone = np.vstack([output(layer, graph)[0] for graph in graphs])
    np.testing.assert_allclose(output(layer, batch)[0][:36], alone, **CLOSE)
    with pytest.raises(nre.InputError, match="one weight per arc"):
        layer.init(KEY, batch._replace(edges=jnp.ones((300, 2))))


def test_dropout_is_fair_and_the_same_for_sparse_rows_and_their_transpose():
    ones = dropped(KEY, 0.3, jnp.ones((300, 200))) != 0
    assert_law(np.ravel(ones + 0), [0.3, 0.7])
    for pairs in ones[::2] * 2 + ones[1::2], ones[:, ::2] * 2 + ones[:, 1::2]:
        assert_law(np.ravel(pairs), np.outer([0.3, 0.7], [0.3, 0.7]).ravel())
    sparse = linalg.Sparse.of(nre.SparseFeatures.of(WORDS))
    kernel = jax.random.normal(KEY, (9, 2, 3))
    slopes = [
        jax.jit(jax.grad(lambda x, rows: jnp.sin(by_heads(KEY, 0.5, rows, x)).sum()))(kernel, rows)
        for rows in (sparse, jnp.float32(WORDS))
    ]
    np.testing.assert_allclose(*slopes, **CLOSE)


def test_neighbours_follow_the_weights_and_their_mean_is_unbiased():
    adjacency = SMALL["directed_with_sink"]
    drawn = sampling.neighbours(KEY, nre.from_scipy(adjacency), jnp.arange(12), 4000)
    assert_law(drawn[0], adjacency[0])
    assert np.all(drawn[3] == -1)
    arcs, values = nn.SampledArcs(jnp.arange(12), drawn), jnp.float32(WORDS)
    np.testing.assert_allclose(arcs.mean(values), transition(adjacency) @ WORDS, atol=0.06)
    slopes = jax.grad(lambda x: arcs.mean(x).sum())(values)
    np.testing.assert_allclose(slopes[:, 0], transition(adjacency).sum(axis=0), atol=0.06)


def test_strongest_links_each_node_to_its_likest():
    points = RNG.normal(size=(70, 5)).astype("f4")
    found = proximity.strongest(proximity.cosine(linalg.Dense(points)), 3)
    rows = points / np.linalg.norm(points, axis=1, keepdims=True)
    cosines = rows @ rows.T - 2 * np.eye(70)
    chosen = cosines * (cosines >= np.sort(cosines)[:, [-3]])
    np.testing.assert_allclose(dense(found), np.maximum(chosen, chosen.T), **CLOSE)


def test_a_directed_graph_becomes_its_sum_with_its_transpose():
    adjacency = SMALL["directed_with_sink"]
    found = jax.jit(as_undirected)(nre.from_scipy(adjacency))
    assert not found.directed
    np.testing.assert_allclose(dense(found), adjacency + adjacency.T, rtol=1e-6)


def squared_error(data, weights, key, rows):
    return jnp.mean((data[0][rows] @ weights - data[1][rows]) ** 2)


def distance_from_half(data, weights):
    return jnp.sum((weights - 0.5) ** 2)


def regression(key=KEY, **settings):
    points = np.random.default_rng(1).normal(size=(50, 3)).astype("f4")
    given = {"num_examples": 50, "batch_size": 16, "num_epochs": 60, "learning_rate": 0.05}
    data = points, points.sum(axis=1)
    return training.fit_model(key, squared_error, data, jnp.zeros(3), **given | settings)


def test_the_loop_finds_the_optimum_with_the_same_bits_under_jit():
    reports = []
    fit = regression(progress=lambda *report: reports.append(report))
    np.testing.assert_allclose(fit.parameters, 1, atol=1e-3)
    assert reports == sorted(reports)
    assert reports[-1] == (60, 60)
    np.testing.assert_array_equal(jax.jit(regression)(KEY).losses, fit.losses)
    assert regression(optimizer=optax.sgd, learning_rate=3.0).status == nre.Status.DIVERGED


def test_early_stopping_returns_the_best_epoch():
    fit = regression(validate=distance_from_half, patience=4, learning_rate=0.02)
    ran = int(np.isfinite(fit.losses).sum())
    assert 5 < ran < 60
    assert fit.status == nre.Status.OK
    best = regression(num_epochs=ran - 4, learning_rate=0.02)
    np.testing.assert_allclose(fit.parameters, best.parameters, rtol=1e-6)


@pytest.mark.slow
def test_an_interrupted_loop_resumes_to_the_same_bits(tmp_path):
    checkpoint, reports = nre.Checkpoint(tmp_path, every=0), []

    def interrupt(done, total):
        if done > 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        regression(checkpoint=checkpoint, progress=interrupt)
    resumed = regression(checkpoint=checkpoint, progress=lambda done, _: reports.append(done))
    assert reports[0] > 3
    np.testing.assert_array_equal(resumed.losses, regression().losses)
    with pytest.raises(nre.InputError, match="learning_rate"):
        regression(checkpoint=checkpoint, learning_rate=0.01)
