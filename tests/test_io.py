import dataclasses
import gzip
import json
import os
import subprocess

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io
import scipy.sparse

import jaxnre as nre
from jaxnre.io import files, table
from tests.graphs import KARATE, KEY, SMALL, dense, edges_of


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
        ("#node1\tnode2\ta\tb\tcombined_score\nP\tQ\t1\t2\t0.5\n", ("P", "Q", 0.5), False),
        ("V1,V2\na,b\n", ("a", "b", 1), False),
        (",0,1\n0,10,20\n", ("10", "20", 1), False),
        ("gene1,chr1,gene2,chr2\na,1,b,2\n", ("a", "b", 1), False),
        ("userId,movieId,rating\n1,1,5\n", ("left:1", "right:1", 1), False),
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
        ("gi|1 gi|2\ngi|2 gi|3\n", "`delimiter`"),
        ("source,target\n1,2.0\n2,1.0\n", "whole numbers"),
        ("1 2 1400000000\n", "Unix times"),
        ("1 2 20200105\n", "dates"),
        ("1,2.0\n2,3.0\n3,\n", "whole numbers"),
        ("#ai #ml\nx y\n", "a comment or an edge"),
        ("target,weight\na,1\n", "other end"),
        ("1 2 3 4 5 6\n2 1\n", "adjacency_list"),
        ("0,1,1,1,1\n" * 5, "`format` to matrix"),
        ("a;b;1,234\n", "decimals or thousands"),
        ('a,b\n"c,d\n', "quote"),
        ("Köln Bonn\n".encode("cp1252"), "encoding"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(nre.InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    "tail",
    [
        "7 1 1",
        "007 7 1",
        "+7 7 1",
        "x 7 1",
        "# end",
        "\n\n",
        "9",
        "7  8 1",
        "7 8 0,5",
        '"a b" 7 1',
        "é\xa0 7 1",
    ],
)
def test_the_fast_route_for_long_files_agrees_with_the_careful_one(read, monkeypatch, tail):
    text = "# a graph\nfrom to weight\n" + "".join(f"{k % 9} {k % 7} {k}\n" for k in range(1, 60))
    careful = read(f"{text}{tail}\n1 2 3\n\n", directed=True)
    monkeypatch.setattr(table, "_CAREFUL_CHARACTERS", 60)
    fast = read(f"{text}{tail}\n1 2 3\n\n", directed=True)
    assert (fast.ids, edges_of(fast), fast.notes) == (careful.ids, edges_of(careful), careful.notes)
    with pytest.raises(nre.InputError, match="line 62"):
        read(f"{text}1 2 -1\n")


def test_the_reader_says_what_it_assumed(read):
    assert read("from;to;count;year\na;b;1;2001\na;b;2;2002\n").notes == (
        "columns separated by semicolons",
        "edges from from to to",
        "weights from count",
        "not used: year",
        "undirected",
        "repeated edges merged by sum: 1",
    )


def test_a_file_past_the_limit_is_refused_even_if_it_is_small_when_packed(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2000)
    for content, name in (b"a b\n" * 501, "a.txt"), (gzip.compress(b"a b\n" * 501), "a.txt.gz"):
        with pytest.raises(nre.TooLargeError, match="the most that can be read"):
            read(content, name)


def test_the_ends_can_be_named(read):
    graph = read("id,friend_id,since\n1,2,2019\n", directed=True, source="friend_id", target="id")
    assert edges_of(graph) == [("2", "1", 1)]
    assert "edges from friend_id to id" in graph.notes
    assert edges_of(read("a pp b\n", source=1, target=3, weight=False)) == [("a", "b", 1)]


@pytest.mark.parametrize("index", [False, True])
def test_adjacency_matrices_as_frames_and_as_text(read, index):
    frame = pd.DataFrame([[0, 2, 0], [0, 0, 0], [1, 0, 0]], list("abc"), list("abc"))
    for graph in nre.read_graph(frame), read(frame.to_csv(index=index), format="matrix"):
        assert edges_of(graph) == [("a", "b", 2), ("c", "a", 1)]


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


def through_gensim(source, target):
    """gensim has no build for Python 3.14 or later, so uv gives it an environment of its own."""
    script = (
        "import sys; from gensim.models import KeyedVectors as K; "
        "K.load_word2vec_format(sys.argv[1]).save_word2vec_format(sys.argv[2])"
    )
    uv = [os.environ.get("UV", "uv"), "run", "--quiet", "--isolated", "--no-project"]
    environment = ["--python", ">=3.11,<3.14", "--with", "gensim>=4.4"]
    subprocess.run([*uv, *environment, "python", "-c", script, source, target], check=True)


@pytest.mark.slow
def test_gensim_and_pandas_read_what_is_written(tmp_path):
    embedding = nre.Embedding(jax.random.normal(KEY, (4, 3)), ["042", "NA", 'a,"b', "Köln"])
    for suffix in "emb", "csv":
        embedding.save(tmp_path / f"out.{suffix}")
    through_gensim(tmp_path / "out.emb", tmp_path / "again.emb")
    frame = pd.read_csv(tmp_path / "out.csv", dtype={"id": str}, keep_default_na=False)
    frames = frame, embedding.to_pandas(), embedding.to_polars()
    for loaded in nre.load(tmp_path / "again.emb"), *map(nre.load, frames):
        assert loaded.ids == embedding.ids
        np.testing.assert_array_equal(loaded.vectors, embedding.vectors)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_data_frames_of_edges(make):
    graph = nre.read_graph(make({"score": [2.0, 3], "Target": [5, 7], "Source": [7, 9]}), True)
    assert edges_of(graph) == [(7, 5, 2), (9, 7, 3)]
    assert edges_of(nre.read_graph(make({"u": ["042"], "v": ["NA"], "year": [5]}))) == [
        ("042", "NA", 1)
    ]
    with pytest.raises(nre.InputError, match=r"Row 1 .* no id in v"):
        nre.read_graph(make({"u": ["a", "b"], "v": ["b", None]}))
    assert nre.read_graph(make({"userId": [1], "movieId": [1]})).ids == ["left:1", "right:1"]
    with pytest.raises(nre.InputError, match="like an edge"):
        nre.read_graph(make({"10": [1], "20": [2]}))
    with pytest.raises(nre.InputError, match="one type"):
        nre.read_graph(make({"u": [1], "v": ["1"]}))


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
