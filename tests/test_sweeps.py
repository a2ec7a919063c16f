import functools

import jax
import numpy as np
import pytest

import jaxnre as nre
from jaxnre import evaluate
from tests.graphs import KARATE

DATA = nre.karate_club()
SCORING = {"train_ratio": 0.5, "num_splits": 2}


def test_each_row_is_its_single_run():
    grid = {"window": [1, 2, 3], "dim": [2, 4], "c": [1.0, 0.1]}
    table = evaluate.sweep(nre.netmf, DATA, grid, seeds=[3, 4], chunk_size=2, **SCORING)
    assert table.columns == ["method", *grid, "seed", "run", "micro_f1", "macro_f1", "protocol"]
    assert table.height == 3 * 2 * 2 * 2 * 2
    for row in table.iter_rows(named=True):
        key = jax.random.key(row["seed"])
        embedding = nre.netmf(key, KARATE, window=row["window"], dim=row["dim"])
        single = evaluate.node_classification(key, embedding, DATA.labels, c=row["c"], **SCORING)
        assert (row["macro_f1"], row["protocol"]) == (
            single.runs("macro_f1")[row["run"]],
            single.protocol,
        )
    first = evaluate.summarize(table).row(0, named=True)
    assert first["runs"] == 4
    assert first["micro_f1"] == pytest.approx(np.mean(table["micro_f1"][:4].to_numpy()))
    assert first["micro_f1_std"] == pytest.approx(np.std(table["micro_f1"][:4].to_numpy()))


def test_traced_settings_compile_once_whatever_the_chunks_and_seeds(compilations):
    def size(embedding):
        return {"size": np.linalg.norm(embedding.vectors)}

    table = evaluate.sweep(
        nre.grarep, KARATE, {"order": range(1, 6)}, seeds=[0, 1], task=size, chunk_size=2, dim=10
    )
    assert sum("grarep" in name for name in compilations) == 1
    assert table["max_order"].to_list() == [5] * 10
    np.testing.assert_allclose(table["size"] ** 2, 34 * table["order"], rtol=1e-4)


def test_several_methods_share_splits_and_fit_only_on_training_edges():
    sizes = []

    def degrees(key, graph):
        sizes.append(graph.num_edges)
        return np.asarray(graph.degrees)[:, None]

    methods = {"AROPE": functools.partial(nre.arope, dim=3), "degree": degrees}
    grid = {"weights": [(1.0,), (1.0, 0.1)], "test_ratio": [0.1, 0.5]}
    table = evaluate.sweep(methods, KARATE, grid, operator="dot")
    assert sizes == [70, 39]
    assert table["weights"].to_list() == ["1", "1", "1, 0.1", "1, 0.1", None, None]
    key = jax.random.key(0)
    split = evaluate.split_edges(key, KARATE, 0.5)
    single = evaluate.score_links(key, degrees(key, split.train), split, operator="dot")
    assert table["auc"][-1] == single.auc


def test_a_failed_member_is_reported_and_the_others_are_kept():
    with pytest.warns(RuntimeWarning, match="diverges"):
        table = evaluate.sweep(
            nre.hope, KARATE, {"decay": [0.01, 5.0]}, task="reconstruction", dim=4
        )
    assert (
        table["map"].is_null().to_list()
        == table["failure"].is_not_null().to_list()
        == [False, True]
    )
    assert evaluate.summarize(table)["runs"].to_list() == [1, 0]


@pytest.mark.parametrize(
    ("grid", "settings", "cause"),
    [
        ({"windwo": [1]}, {}, "`windwo` is no setting of netmf"),
        ({"window": 3}, {}, "list of one or more"),
        ({"window": [1, 0]}, {}, "`window` must be"),
        ({"dim": [2]}, {"dim": 2}, "both fixed and in the grid"),
        ({}, {"task": "link"}, "`task` must be one of"),
        ({}, {"classifier": "forest"}, "`classifier` must be one of"),
    ],
)
def test_a_bad_grid_is_named_before_any_fit(grid, settings, cause, compilations):
    with pytest.raises(nre.InputError, match=cause):
        evaluate.sweep(nre.netmf, DATA, grid, **settings)
    assert compilations == []
