"""Reading texts, typed edges, labelled edges and logs of cascades."""

import csv
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import jaxnre as nre
from tests.graphs import edges_of

TEXTS = {"042": "Plain words", "42": 'One, "two"; three\n\n# four', "Köln": "=x\ty"}


def as_csv(rows, **dialect):
    csv.writer(file := io.StringIO(), **dialect).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", as_csv([("id", "text"), *TEXTS.items()])),
        ("a.csv", as_csv(TEXTS.items())),
        (
            "a.csv",
            "\ufeff"
            + as_csv(
                [("Abstract", "year", "Paper ID"), *((x, 1, k) for k, x in TEXTS.items())],
                delimiter=";",
            ),
        ),
        ("a.csv", pd.DataFrame({"id": list(TEXTS), "body": list(TEXTS.values())}).to_csv()),
        ("a.tsv", as_csv(TEXTS.items(), delimiter="\t")),
        ("a.csv", "Exported today\n" + as_csv([("id", "text"), *TEXTS.items()])),
        ("a.csv", pd.DataFrame({"paper": list(TEXTS), "body_text": list(TEXTS.values())}).to_csv()),
        ("a.json", json.dumps(TEXTS)),
        ("a.jsonl", "\n".join(json.dumps({"text": x, "id": k}) for k, x in TEXTS.items())),
    ],
    ids=lambda x: x[:6],
)
def test_texts_are_read_whole(write, name, content):
    assert nre.read_texts(write(content, name)) == TEXTS


def test_random_texts_survive_a_spreadsheets_quoting(write):
    rng = np.random.default_rng(0)
    for _ in range(30):
        texts = {f"n{k}": "x" + "".join(rng.choice(list('ab ,;"\n\t#é'), 9)) for k in range(4)}
        rows = as_csv([("id", "text"), *texts.items()], delimiter=rng.choice(list(",;\t")))
        assert nre.read_texts(write(rows, "a.csv")) == texts


def test_lines_and_frames_of_text_are_joined_by_id(write):
    graph = nre.ring(3)
    with pytest.warns(nre.TableMismatch, match=r"without a text .*: 1 \(1\)"):
        assert nre.read_texts(write('2 a, b\n\n0 "c\n9 d\n'), graph) == {
            2: "a, b",
            0: '"c',
            "9": "d",
        }
    assert nre.read_texts(write("a b\n\na c\n"), graph, numbered=True) == {
        0: "a b",
        1: "",
        2: "a c",
    }
    assert nre.read_texts(write('text\na\n""\nb\n', "a.csv"), numbered=True) == {
        0: "a",
        1: "",
        2: "b",
    }
    assert nre.read_texts(write("d1 review\nd2 a b\n")) == {"d1": "review", "d2": "a b"}
    frame = {"title": ["a", None], "id": [5, 6], "abstract": ["b", "c"]}
    for kind in pd.DataFrame, pl.DataFrame:
        assert nre.read_texts(kind(frame)) == {5: "a\n\nb", 6: "c"}


def test_typed_tables_and_relations_give_one_graph(write):
    table = "Source Type,Source,Target Type,Target,Weight\nauthor,1,paper,1,2\npaper,1,venue,x,1\n"
    files = {
        ("author", "paper"): write("paper_id;author_id;weight\n1;1;2\n", "a.csv"),
        ("paper", "venue"): write("paper conf\n1 x\n", "b.txt"),
    }
    for source in write(table), pd.read_csv(io.StringIO(table), dtype={"Source": str}), files:
        graph = nre.read_typed_graph(source)
        assert edges_of(graph) == [("author:1", "paper:1", 2), ("paper:1", "venue:x", 1)]
        assert graph.types.links == ((0, 1), (1, 0), (1, 2), (2, 1))


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        ("subject,predicate,object\na,x,b\na,y,b\nb,z,c\n", {}),
        ("a b x y\nb c z\n", {}),
        ("source,target,label\na,b,x\nb,a,y\nb,c,z\n", {}),
        ("head\trelation\ttail\na\tx\tb\na\ty\tb\nb\tz\tc\n", {}),
        ('from,to,year,topics\na,b,1,"x; y"\nb,c,2,z\n', {"column": "topics", "separator": ";"}),
    ],
)
def test_edge_labels_are_read(write, content, settings):
    graph = nre.read_labelled_edges(write(content), **settings)
    assert nre.labelled_edges(graph) == [("a", "b", ["x", "y"]), ("b", "c", ["z"])]


@pytest.mark.parametrize(
    "content",
    [
        "1 b 1700000060\n1 a 1700000000\n2 b 5\n",
        "Timestamp;User ID;Post ID;likes\n60,5;b;1;0\n0,5;a;1;0\n7;b;2;3\n",
        "cascade,user,time\n1,b,2024-01-01T01:01:00+01:00\n1,a,2024-01-01T00:00:00Z\n2,b,2024-01-01T00:00Z\n",
        "cascade,user,time\n1,b,2024-01-01 00:01\n1,a,2024-01-01\n2,b,2020-01-01\n",
        "a 10,b 70,\nb 5,\n",
    ],
)
def test_logs_are_read(write, content):
    log = nre.read_cascades(write(content))
    assert ([log[x] for x in log.names], log.delays.tolist()) == ([["a", "b"], ["b"]], [0, 60, 0])


def test_hashtags_and_dates_without_dashes_are_read(write):
    log = nre.read_cascades(
        write("hashtag,user,date\n#ai,a,20240131\n#ai,b,20240201\n"), comments=""
    )
    assert (log["#ai"], log.delays.tolist()) == (["a", "b"], [0, 86400])
    with pytest.raises(nre.InputError, match="tolist"):
        nre.from_edges([(1, 2)]).with_texts(pd.Series(["a", "b"]))


def test_a_frame_keeps_its_ids_and_dates():
    times = pd.to_datetime(["2024-01-02", "2024-01-01"])
    log = nre.read_cascades(pd.DataFrame({"user": [7, 8], "item": ["x", "x"], "date": times}))
    assert (log["x"], log.delays.tolist()) == ([8, 7], [0, 86400])


@pytest.mark.parametrize(
    ("reader", "name", "content", "cause"),
    [
        (nre.read_texts, "a.txt", "the cat\nthe dog\n", "numbered"),
        (nre.read_texts, "a.csv", "id,text\n1,a, b\n", "line 2"),
        (nre.read_texts, "a.csv", 'id,text\n1,"a\n2,b\n', "quotes"),
        (nre.read_texts, "a.csv", "id,a,b\n1,x,y\n", "`columns`"),
        (nre.read_texts, "a.csv", "key,tweet\na,b c\n", "`header`"),
        (nre.read_texts, "a.csv", "user_id,doc_id,text\n1,2,a\n", "`id_column`"),
        (nre.read_labelled_edges, "a.tsv", "a\tx\tb\nb\tx\tc\n", "`column`"),
        (nre.read_labelled_edges, "a.txt", "a b kin 0.5\n", "weight"),
        (nre.read_texts, "a.txt", "", "no texts"),
        (nre.read_typed_graph, "a.csv", "a,b\n", "source_type"),
        (
            nre.read_typed_graph,
            "a.csv",
            "source,source_type,target,target_type\na,,b,x\n",
            "line 2",
        ),
        (nre.read_labelled_edges, "a.csv", "a,b\n", "column of labels"),
        (nre.read_labelled_edges, "a.csv", "a,b,x|y\nb,c,x\n", "`separator`"),
        (nre.read_cascades, "a.csv", "1,a\n", "`time`"),
        (nre.read_cascades, "a.csv", "cascade,user,time\n1,a,01/02/2024\n", "line 2"),
        (nre.read_cascades, "a.txt", "a 1,b 2\nc 1,d\n", "line 2"),
    ],
)
def test_bad_files_name_the_cause(write, reader, name, content, cause):
    with pytest.raises(nre.InputError, match=cause):
        reader(write(content, name))
