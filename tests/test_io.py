import dataclasses
import gzip
import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.io
import scipy.sparse

import jaxnre as nre
from tests.graphs import KARATE, KEY, SMALL, dense


@pytest.fixture
def read(tmp_path):
    def read(content, name="edges.txt", **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return nre.read_graph(tmp_path / name, **settings)

    return read


def edges_of(graph):
    sources, targets, weights = graph.to_edges()
    return list(zip(graph.ids[sources], graph.ids[targets], weights.tolist(), strict=True))


def test_ids_come_back_as_written(read):
    text = "042 42\nNA null\n1e3 1000\n9007199254740993 9007199254740992\n4294967297 1\nC# Köln\n"
    graph = read(text)
    assert (graph.ids, graph.num_edges) == (text.split(), 6)


@pytest.mark.parametrize(
    ("text", "edge", "directed"),
    [
        ("# FromNodeId\tToNodeId\n3\t8\n", ("3", "8", 1), False),
        ("% asym posweighted\n1 2 5 1400000000\n", ("1", "2", 5), True),
        (
            "protein1 protein2 combined_score\n9.P1 9.P2 700\n9.P2 9.P1 700\n",
            ("9.P1", "9.P2", 700),
            False,
        ),
        ("\ufeffSource;Target;Weight\r\nKöln;Bonn;0,5\r\n", ("Köln", "Bonn", 0.5), False),
        ('Source,Target,Type,Id,Label,Weight\n"x,1",y,Undirected,0,,3\n', ("x,1", "y", 3), False),
        ("node1,node2,start,end\na,b,2001,2005\n", ("a", "b", 1), False),
        ("Unnamed: 0,u,v\n0,1,2\n", ("1", "2", 1), False),
        ("name,name,year\na,b,2001\n", ("a", "b", 1), False),
        ("v,w,cost\n1,2,10\n", ("1", "2", 1), False),
        ("date,caller,callee\n2020-01-01,1,2\n", ("1", "2", 1), False),
        ("TF,Target\nMYC,TP53\n", ("MYC", "TP53", 1), False),
        ("parent,child\noak,elm\n", ("oak", "elm", 1), False),
        ("#source,target,year\na,b,2001\n", ("a", "b", 1), False),
        ("from,to,Weight (kg)\na,b,2\n", ("a", "b", 2), False),
        ("0 1 {'color': 'red', 'weight': 4}\n", ("0", "1", 4), False),
        ("0 1 {}\n", ("0", "1", 1), False),
        (",source,target\n0,a,b\n", ("a", "b", 1), False),
        ("\n  a \t  b\n\n", ("a", "b", 1), False),
        ("New York, Bad Homburg, 2", ("New York", "Bad Homburg", 2), False),
    ],
)
def test_files_as_people_save_them(read, text, edge, directed):
    for graph in read(text), read(gzip.compress(text.encode()), "edges.txt.gz"):
        assert (edges_of(graph), graph.num_nodes, graph.directed) == ([edge], 2, directed)


@pytest.mark.parametrize("seed", range(20))
def test_any_layout_of_random_edges_reads_back(read, seed):
    rng = np.random.default_rng(seed)
    pool = np.array(["7", "007", "oak", "NA", "é", "x_1", "-3", "1.5"])
    edges = [(*map(str, rng.choice(pool, 2)), int(rng.integers(1, 9)) / 4) for _ in range(12)]
    delimiter, ending = rng.choice([" ", "\t", ",", ";"]), rng.choice(["\n", "\r\n"])
    rows = [("source", "target", "weight")] * (seed % 2) + edges
    graph = read(ending.join(delimiter.join(map(str, row)) for row in rows), directed=True)
    assert edges_of(graph) == edges_of(nre.from_edges(edges, directed=True))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no edges"),
        ("source,target\n", "no edges"),
        ("a b 1\na c -1\n", "line 2.*from 'a' to 'c'"),
        ("a b 1\n\na c nan\n", "line 3"),
        ("a b inf\n", "line 1"),
        ("a b 1\na c heavy\n", "line 2.*not a number"),
        ("a b 1\na c\n", "line 2"),
        ("a,b\nc,\n,d\n", "line 3.*missing"),
        ("id,friend_id,since\n1,2,2019\n", "`source` and `target`"),
        ("% bip unweighted\n1 1\n1 2\n", "bipartite"),
        ("gi|1 gi|2\ngi|2 gi|3\n", "`delimiter`"),
        ("source,target\n1,2.0\n2,1.0\n", "whole numbers"),
        ("1 2 1400000000\n", "Unix times"),
        ("a;b;1,234\n", "decimals or thousands"),
        ('a,b\n"c,d\n', "quote"),
        ("%%MatrixMarket matrix coordinate real symmetric\n3 3 1\n2 1 0.5\n", "not an edge list"),
        ("Köln Bonn\n".encode("cp1252"), "encoding"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(nre.InputError, match=cause):
        read(content)


def test_the_ends_can_be_named(read):
    graph = read("id,friend_id,since\n1,2,2019\n", directed=True, source="friend_id", target="id")
    assert edges_of(graph) == [("2", "1", 1)]
    assert "edges from friend_id to id" in graph.notes


def test_missing_and_damaged_files_are_named(read, tmp_path):
    with pytest.raises(nre.InputError, match=r"absent\.txt"):
        nre.read_graph(tmp_path / "absent.txt")
    with pytest.raises(nre.InputError, match=r"cut\.gz"):
        read(gzip.compress(b"a b\n" * 1000)[:-10], "cut.gz")
    with pytest.raises(nre.InputError, match="MATLAB"):
        read(b"junk" * 100, "graph.mat")


@pytest.mark.parametrize("name", SMALL)
def test_matlab_files(tmp_path, name):
    path = tmp_path / "graph.mat"
    scipy.io.savemat(path, {"network": scipy.sparse.csc_array(SMALL[name]), "group": np.eye(12)})
    np.testing.assert_allclose(dense(nre.read_graph(path)), SMALL[name], rtol=1e-6)
    scipy.io.savemat(path, {"network": np.ones((2, 3))})
    with pytest.raises(nre.InputError, match="square"):
        nre.read_graph(path)


@pytest.mark.parametrize(
    "ids", [["042", "42", "Köln"], [5, 2**40, -1], [1, "1", (2, "a")], [0.5, 2**70, "a\0"]]
)
def test_an_archive_keeps_ids_and_their_types(tmp_path, ids):
    nre.Embedding(jnp.eye(3), ids).save(tmp_path / "out.npz")
    loaded = nre.load(tmp_path / "out.npz")
    assert [(node, type(node)) for node in loaded.ids] == [(node, type(node)) for node in ids]
    with np.load(tmp_path / "out.npz", allow_pickle=False) as archive:
        assert len(archive["ids"]) == len(archive["vectors"]) == 3


def test_an_archive_keeps_a_whole_sweep(tmp_path):
    sweep = jax.vmap(lambda w: nre.arope(KEY, KARATE, dim=3, weights=w))(jnp.eye(2))
    sweep.save(tmp_path / "out.npz")
    loaded = nre.load(tmp_path / "out.npz")
    assert jax.tree.structure(loaded) == jax.tree.structure(sweep)
    jax.tree.map(np.testing.assert_array_equal, loaded, sweep)


@pytest.mark.parametrize("suffix", [".csv", ".emb"])
def test_text_reads_back_bit_for_bit(tmp_path, suffix):
    ids = ["042", "NA", 'a,"b', "=1+1", "'=x", "-5"]
    embedding = nre.Embedding(jax.random.normal(KEY, (6, 3)), ids)
    embedding.save(tmp_path / f"out{suffix}")
    loaded = nre.load(tmp_path / f"out{suffix}")
    assert loaded.ids == ids
    np.testing.assert_array_equal(loaded.vectors, embedding.vectors)
    assert suffix != ".csv" or "\n=" not in (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize("suffix", [".npz", ".emb", ".csv"])
def test_a_truncated_file_is_a_clear_error(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    nre.Embedding(jnp.ones((40, 4)), range(40)).save(path)
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.raises(nre.InputError, match="cut short"):
        nre.load(path)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    np.savez(tmp_path / "new.npz", meta=json.dumps({"version": 99}))
    with pytest.raises(nre.InputError, match="version 99"):
        nre.load(tmp_path / "new.npz")


def test_a_refused_save_leaves_the_old_file_and_nothing_else(tmp_path):
    path, embedding = tmp_path / "out.emb", nre.Embedding(jnp.eye(2), ["a b", "c"])
    path.write_text("old")
    with pytest.raises(nre.InputError, match="'a b'"):
        embedding.save(path)
    with pytest.raises(nre.ComputationError):
        dataclasses.replace(embedding, status=nre.Status.DIVERGED).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
