"""Several devices give what one does, and each holds its share."""

import contextlib

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import jaxnre as nre
from jaxnre import linalg, proximity, sampling, training
from tests.graphs import KEY, gram, random_adjacency

pytestmark = pytest.mark.mesh
GRAPH, LABELS = nre.block_model(KEY, 701, num_blocks=4, mixing=0.4)  # no even split


@pytest.fixture(autouse=True, scope="module")
def _several_devices():
    assert jax.device_count() == 4, "set JAX_NUM_CPU_DEVICES=4"


def both(function):
    """The result on one device, and on all."""
    single = function()
    with nre.sharded(jax.make_mesh((2, 2), ("a", "b"))):
        return single, function()


def score(embedding):
    return float(nre.evaluate.node_classification(KEY, embedding, LABELS).micro_f1)


@pytest.mark.parametrize("width", [1, 3, 10])
def test_the_product_its_transpose_and_its_gradient_are_numpys(width):
    dense = np.triu(random_adjacency(31, 6))
    graph, block = (
        nre.from_scipy(dense, directed=True),
        np.random.default_rng(0).random((31, width)),
    )
    made_outside = proximity.adjacency(graph)
    with nre.sharded():
        for matrix in made_outside, proximity.adjacency(graph):
            np.testing.assert_allclose(matrix @ block, dense @ block, rtol=1e-5)
            slopes = jax.grad(lambda x, matrix=matrix: jnp.sum((matrix @ x) * block))(block)
            np.testing.assert_allclose(slopes, dense.T @ block, rtol=1e-5)


def test_the_eigensolver_finds_numpys_values():
    with nre.sharded():
        found = linalg.eigh(KEY, proximity.adjacency(GRAPH), 8)
    expected = np.linalg.eigvalsh(GRAPH.to_scipy().toarray())[::-1][:8]
    np.testing.assert_allclose(found.values, expected, rtol=1e-4)


def test_first_order_walks_and_edges_are_the_same():
    starts = np.arange(701)
    np.testing.assert_array_equal(*both(lambda: sampling.walks(KEY, GRAPH, starts, walk_length=9)))
    np.testing.assert_array_equal(*both(lambda: sampling.edges(KEY, GRAPH, 1001)))


def test_the_other_samplers_keep_their_law_and_devices_are_independent():
    edge, sources = nre.from_edges([(0, 1), (1, 2)]), np.zeros(20_001, int)
    rates = {"infection_rate": 2.0, "recovery_rate": 1.0}
    with nre.sharded():
        events = [
            (sampling.walks(KEY, edge, sources, walk_length=3, p=0.5)[:, 2] == 0, 2 / 3),
            (sampling.cascades(KEY, edge, sources, max_size=2, **rates).nodes[:, 1] == 1, 2 / 3),
            (sampling.infection_times(KEY, edge, sources, **rates)[:, 1] < np.inf, 2 / 3),
        ]
    for happened, chance in events:
        happened = np.asarray(happened)
        assert happened.mean() == pytest.approx(chance, abs=0.015)
        assert abs(np.corrcoef(happened[:5001], happened[5001:10_002])[0, 1]) < 0.05


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        (nre.embed, {"num_cells": 100}),
        (nre.netmf, {"num_cells": 100}),
        (nre.netmf, {}),
        (nre.grarep, {"num_cells": 100, "order": 2}),
        (nre.arope, {}),
        (nre.deepwalk, {"num_walks": 2}),
        (nre.deepwalk, {"num_walks": 1, "walk_length": 20, "optimizer": optax.adagrad}),
        (nre.line, {"samples_per_node": 100}),
    ],
    ids=lambda x: getattr(x, "__name__", ""),
)
def test_a_method_gives_the_vectors_of_one_device(method, settings):
    single, several = both(lambda: method(KEY, GRAPH, dim=16, **settings))
    scale = np.abs(gram(single.vectors)).max()
    np.testing.assert_allclose(gram(several.vectors), gram(single.vectors), atol=2e-3 * scale)
    assert {shard.data.shape for shard in several.vectors.addressable_shards} == {(701, 4)}


@pytest.mark.parametrize(
    ("method", "settings"),
    [(nre.node2vec, {"q": 0.5, "num_walks": 3}), (nre.epirep, {"num_runs": 30})],
    ids=["node2vec", "epirep"],
)
def test_a_method_whose_devices_draw_other_samples_scores_as_well(method, settings):
    single, several = map(score, both(lambda: method(KEY, GRAPH, dim=16, **settings)))
    assert single > 0.8
    assert several == pytest.approx(single, abs=0.03)


def test_each_device_holds_its_rows_of_the_tables_and_the_optimizer():
    with nre.sharded():
        walks = sampling.walk_sampler(GRAPH, num_walks=1, walk_length=8)
        trainer = training.Trainer(walks, training.skip_gram(), None, optax.adam)
        state = jax.jit(training.Trainer.step)(trainer, KEY, trainer.init(KEY, 16))
    tables = [leaf for leaf in jax.tree.leaves(state) if leaf.ndim == 2]
    assert len(tables) == 6
    assert {shard.data.shape for x in tables for shard in x.addressable_shards} == {(176, 16)}


@pytest.mark.parametrize("method", [nre.deepwalk, nre.line, nre.embed, nre.arope])
def test_no_device_needs_much_more_than_its_share_of_the_memory(method):
    graph, needs = nre.ring(1_000_000), []
    for place in contextlib.nullcontext, nre.sharded:
        with place():
            program = jax.jit(lambda key, graph: method(key, graph).vectors).lower(KEY, graph)
            stats = program.compile().memory_analysis()
        needs.append(stats.temp_size_in_bytes + stats.output_size_in_bytes)
    assert needs[1] < 0.42 * needs[0]


def test_a_sweep_deals_its_members_out():
    places = []

    def spy(key, graph, *, window: nre.base.settings.Order):
        places.append(jax.sharding.get_abstract_mesh().manual_axes)
        return nre.netmf(key, graph, dim=8, window=window)

    tables = both(lambda: nre.evaluate.sweep(spy, GRAPH, {"window": range(1, 6)}, task=score))
    np.testing.assert_allclose(*(table["score"] for table in tables), atol=0.01)
    assert [len(axes) for axes in places] == [0, 1]


def test_a_sharded_run_resumes_with_its_bits(tmp_path):
    def run(**hooks):
        return nre.deepwalk(KEY, GRAPH, dim=16, num_walks=2, **hooks).vectors

    def stop(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with nre.sharded():
        with pytest.raises(KeyboardInterrupt):
            run(checkpoint=nre.Checkpoint(tmp_path, every=0), progress=stop)
        np.testing.assert_array_equal(run(checkpoint=tmp_path), run())
    with pytest.raises(nre.InputError, match="`devices` was 4 cpu, not 1 cpu"):
        run(checkpoint=tmp_path)


def test_a_gathered_result_moves_to_another_mesh():
    with nre.sharded():
        first = nre.gathered(nre.arope(KEY, GRAPH, dim=16))
    with nre.sharded(jax.devices()[:2]):
        moved = nre.neu(GRAPH, first)
    np.testing.assert_allclose(moved.vectors, nre.neu(GRAPH, first).vectors, atol=1e-3)


def test_what_is_no_mesh_is_refused():
    with pytest.raises(nre.InputError, match="Give a mesh"), nre.sharded(4):
        pass


@pytest.mark.parametrize("name", ["gcn", "gat", "tadw", "sdne"])
def test_methods_with_features_or_a_model_match_one_device(name):
    graph = GRAPH.with_features(np.random.default_rng(0).random((701, 30)) < 0.1)
    settings = {} if name == "tadw" else {"num_epochs": 2}
    settings |= {"labels": LABELS} if name in ("gcn", "gat") else {}
    single, split = both(lambda: getattr(nre, name)(KEY, graph, dim=8, **settings).vectors)
    np.testing.assert_allclose(gram(split), gram(single), rtol=0.01, atol=0.01)
