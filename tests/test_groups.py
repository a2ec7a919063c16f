"""Breaking evaluations down by degree."""

import numpy as np
import pytest
from sklearn import metrics

import jaxnre as nre
from jaxnre import evaluate
from tests.graphs import KEY, dense

GRAPH, BLOCKS = nre.block_model(KEY, 200, num_blocks=3, mean_degree=8)
DEGREES = np.asarray(GRAPH.degrees)
GROUPS = evaluate.degree_groups(GRAPH)
VECTORS = (
    np.eye(3)[BLOCKS]
    + np.random.default_rng(0).normal(size=(200, 3)) / DEGREES.clip(1)[:, None] ** 0.5
)


def test_degree_groups_are_quantiles_that_keep_ties_together():
    np.testing.assert_array_equal(sum(GROUPS.values()), 1)
    spans = [(DEGREES[mask].min(), DEGREES[mask].max()) for mask in GROUPS.values()]
    assert list(GROUPS) == [f"degree {a:g}" + f"-{b:g}" * int(a < b) for a, b in spans]
    assert np.all(np.diff(np.ravel(spans))[1::2] > 0)
    assert np.mean(spans[0][1] > DEGREES) < 0.25 <= np.mean(spans[0][1] >= DEGREES)
    assert list(evaluate.degree_groups(nre.ring(9))) == ["degree 2"]


def test_a_group_scores_as_its_test_nodes_do_alone():
    train, test = np.arange(60), np.arange(60, 200)
    groups = GROUPS | {"by id": [70, 71, 72], "none": []}
    scores = evaluate.node_classification(KEY, VECTORS, BLOCKS, splits=(train, test), groups=groups)
    member = np.eye(3, dtype=bool)[BLOCKS[train]]
    weights = np.asarray(evaluate.fit_linear(VECTORS[train], member)[0])
    predicted = np.argmax(VECTORS @ weights[:-1] + weights[-1], axis=1)
    assert scores.micro_f1 == pytest.approx(np.mean(predicted[test] == BLOCKS[test]))
    tested = {name: test[mask[test]] for name, mask in GROUPS.items()} | {"by id": [70, 71, 72]}
    for name, rows in tested.items():
        for average in "micro", "macro":
            expected = metrics.f1_score(BLOCKS[rows], predicted[rows], average=average)
            assert scores.group(name).mean(f"{average}_f1") == pytest.approx(expected, abs=1e-6)
    assert np.isnan(scores.group("none").values).all()
    assert scores.groups == tuple(groups)
    assert str(scores).splitlines()[1].startswith(f"  {next(iter(GROUPS))}: Micro-F1")


def test_a_pair_counts_for_its_end_of_lower_degree():
    split = evaluate.split_edges(KEY, GRAPH)
    scores = evaluate.score_links(KEY, VECTORS, split, operator="dot", groups=GROUPS)
    pairs = np.vstack(split[1:])
    lower = pairs[np.arange(len(pairs)), DEGREES[pairs].argmin(axis=1)]
    is_edge, products = np.arange(len(pairs)) < len(pairs) / 2, VECTORS[pairs].prod(1).sum(1)
    for name, mask in GROUPS.items():
        expected = metrics.roc_auc_score(is_edge[mask[lower]], products[mask[lower]])
        assert scores.group(name).auc == pytest.approx(expected, abs=1e-4)


def test_rankings_and_clusters_are_broken_down_by_node():
    name, mask = list(GROUPS.items())[-1]
    adjacency, products = dense(GRAPH), VECTORS @ VECTORS.T
    expected = [
        metrics.average_precision_score(np.delete(adjacency[i], i), np.delete(products[i], i))
        for i in np.flatnonzero(mask)
    ]
    ranked = evaluate.reconstruction(KEY, VECTORS, GRAPH, groups=GROUPS)
    assert ranked.group(name).map == pytest.approx(np.mean(expected), abs=1e-4)
    clustered = evaluate.node_clustering(KEY, VECTORS, BLOCKS, groups={name: mask}, num_runs=1)
    alone = evaluate.node_clustering(KEY, VECTORS, np.where(mask, BLOCKS, -1), num_runs=1)
    np.testing.assert_allclose(clustered.group(name).values, alone.values, atol=1e-6)


def test_a_sweep_has_a_column_for_each_group():
    table = evaluate.sweep(lambda key, graph: VECTORS, (GRAPH, BLOCKS), groups=GROUPS, num_splits=1)
    assert {f"micro_f1[{name}]" for name in GROUPS} < set(evaluate.summarize(table).columns)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (DEGREES, "must map names"),
        ({"a": [True]}, "200 entries"),
        ({"a": [200]}, "No node"),
        ({"a": BLOCKS % 2}, "boolean"),
    ],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(nre.InputError, match=message):
        evaluate.node_classification(KEY, VECTORS, BLOCKS, groups=groups)


def test_groups_follow_the_ids_of_an_embedding_in_another_order():
    def scores(embedding, groups):
        return evaluate.node_clustering(
            KEY, embedding, dict(enumerate(BLOCKS)), groups=groups, num_runs=1
        ).values

    crisp = nre.Embedding(np.eye(3)[VECTORS.argmax(axis=1)], GRAPH.ids)
    turned = crisp.select(range(199, -1, -1))
    by_id = {name: dict(enumerate(mask)) for name, mask in GROUPS.items()}
    for groups in GROUPS, by_id:
        np.testing.assert_allclose(scores(turned, groups), scores(crisp, GROUPS), atol=1e-5)
