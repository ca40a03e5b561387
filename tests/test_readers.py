"""The readers of known layouts, on samples written here, and the plugin contract."""

import gzip
import json

import numpy as np
import pytest

from eventlab import EventlabError, plugins, read
from eventlab.reading import json_records, reader


def pairs(log):
    return ["".join(each) for each in log.to_polars().select("source", "target").rows()]


@pytest.fixture
def folder(tmp_path):
    def fill(files):
        for name, content in files.items():
            text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            pack = gzip.compress if name.endswith(".gz") else bytes
            (tmp_path / name).write_bytes(pack(text.encode()))
        return tmp_path

    return fill


def test_daily(folder):
    path = folder(
        {
            "timed-net-2008-01-02.dat": "3\t1 x\n1 2\n\n2  3 x y\n",
            "timed-net-2008-01-01.dat.gz": "1 2\r\n2 2\r\n",
            "timed-net-2008-01-03.dat": "",
        }
    )
    for log in (read(path), read(path / "timed-*")):
        assert pairs(log) == ["12", "31", "12", "23"]
        assert log.time[1] == np.datetime64("2008-01-02")
        assert log.origin.record["reader"] == "daily"


def test_a_day_with_another_separator_is_not_dropped(folder):
    path = folder({"timed-net-2008-01-01.dat": "1 2\n", "timed-net-2008-01-02.dat": "\n1,2\n"})
    with pytest.raises(EventlabError, match=r"02\.dat, line 2.*split by ','"):
        read(path)


def test_papers(folder):
    log = read(folder({"b.dat": "3\t1\t2\n4\n", "a.dat": "1\t2\t\n\n"}))
    assert pairs(log) == ["12", "21", "31", "32", "13", "12", "23", "21"]
    assert log.time is None
    assert log.origin.record["rows"] == 3


def test_a_folder_of_pairs_is_not_papers(folder):
    assert pairs(read(folder({"a.tsv": "1\t2\n3\n2\t3\n"}))) == ["12", "23"]


def test_aps(folder):
    def article(date, *names):
        authors = [{"type": "person", "name": name} for name in names]
        return [{"date": date, "journal": {"id": "PR"}, "authors": [*authors, {"type": "Group"}]}]

    path = folder(
        {
            "PR/1/a.json": article("1930-02-01", "A", "B"),
            "PR/2/b.json": article("1913-01-01", "C", "A"),
            "PR/2/c.json": [{"date": "1914-01-01", "journal": {"id": "PR"}}],
        }
    )
    assert pairs(read(path, where="journal == PR")) == ["CA", "AC", "AB", "BA"]
    with pytest.raises(EventlabError, match=r"d\.json.*'soon'"):
        read(folder({"PR/2/d.json": article("soon", "A", "B")}))


def test_tweets(folder):
    def mentions(*ids):
        return {"user_mentions": [{"id": 0, "id_str": each} for each in ids]}

    old = {"created_at": "Wed Oct 10 20:19:24 +0000 2018", "text": "", "user": {"id_str": "1"}}
    new = {"id": "9", "created_at": "2018-10-10T20:00:00.000Z", "text": "", "author_id": "2"}
    page = {
        "data": [new | {"entities": {"mentions": [{"username": "Ann"}, {"id": "3"}]}}, new],
        "includes": {"users": [{"id": "1", "username": "ann"}]},
    }
    long = old | {"entities": mentions("2"), "extended_tweet": {"entities": mentions("2", "3")}}
    path = folder({"t.jsonl": [{"delete": {}}, long, page]}) / "t.jsonl"
    log = read(path)
    assert pairs(log) == ["21", "23", "12", "13"]
    assert log.group.tolist() == [0, 0, 1, 1]
    assert log.origin.record["dropped"]["missing_node"] == 2
    with pytest.raises(EventlabError, match=r"t\.jsonl, line 2"):
        read(folder({"t.jsonl": [long, old | {"entities": 5}]}))


def test_tweets_as_real_exports_spell_them(folder):
    def tweet(kind, author=10**25 + 1, **fields):
        mention = {"user_mentions": [{"id": kind}]}
        base = {"created_at": "2021-02-03", "text": "", "user": {"id": author}, "entities": mention}
        return base | fields

    tweets = [
        tweet("retweet", retweeted_status={"anything": 1}, text="half an emoji \ud83d"),
        tweet("tweet", retweeted_status={}, extended_tweet=[], place=float("nan")),
        tweet("tweet", retweeted_status=None, note_tweet={"entities": {"urls": []}}),
        {"data": [tweet("quote", is_quote_status=True), tweet("reply", in_reply_to_status_id=1)]},
    ]
    events = read(folder({"t.jsonl": tweets}), by="kind").to_polars()
    assert events["source"].to_list() == [str(10**25 + 1)] * 5
    assert events["type"].to_list() == events["target"].to_list()
    for late, message in (
        (tweet("x", created_at="soon"), "soon"),
        (tweet("x", author=1.2345678901234568e18), "lost digits"),
    ):
        path = folder({"t.jsonl": [*tweets, {"data": [tweets[0], late]}]})
        with pytest.raises(EventlabError, match=rf"t\.jsonl, line 5.*{message}"):
            read(path)


def test_json_records_gives_whole_objects(folder):
    path = folder({"a.jsonl": '{"a": {"b": 1.5}}\n\n{"c": []}\n'})
    assert dict(json_records(path)) == {
        "a.jsonl, line 1": {"a": {"b": 1.5}},
        "a.jsonl, line 3": {"c": []},
    }


def test_openalex(folder):
    def work(date, *ids):
        return {"publication_date": date, "authorships": [{"author": {"id": n}} for n in ids]}

    works = [work("2020-05-01", "a", None, "b"), {"results": [work("2019-01-01", "c", "a")]}]
    path = folder({"manifest": "{}", "updated_date=2024/part_000.gz": works})
    assert pairs(read(path)) == ["ca", "ac", "ab", "ba"]


def test_simplices(folder):
    files = {"nverts": "2\n1\n2\n", "simplices": "1\n2\n3\n3\n1\n", "times": "9\n8\n7\n", "x": "?"}
    path = folder({f"e-{name}.txt": content for name, content in files.items()})
    for log in (read(path), read(path / "e-times.txt"), read(path / "e-*s.txt")):
        assert pairs(log) == ["31", "13", "12", "21"]
        assert path / "e-nverts.txt" in log.origin.files
    with pytest.raises(EventlabError, match="does not match"):
        read(folder({"e-times.txt": "9\n8\n"}))


def test_konect(folder):
    log = read(folder({"out.a": "% sym positive\n% 2 3 3\n1 2\t1 9\n2  3 1 8\n", "meta.a": "x"}))
    assert (pairs(log), log.directed) == (["23", "12"], False)
    assert read(folder({"out.a": "% asym unweighted\n1 2 \n2 3 \n"})).directed
    for content, message in (
        ("% bip x\n1 1\n", "bipartite"),
        ("% sym x\n1 2 5\n2 3 1\n", "aggreg"),
    ):
        with pytest.raises(EventlabError, match=message):
            read(folder({"out.a": content}))


def test_a_reader_can_be_passed_directly(folder):
    @reader
    def arrows(path):
        """Lines such as a->b."""
        source, target = zip(*(line.split("->") for line in path.read_text().split()), strict=True)
        yield {"source": source, "target": target}

    path = folder({"good": "a->b\nb->c", "bad": "a"})
    assert arrows.summary == "Lines such as a->b."
    assert pairs(read(path / "good", reader=arrows)) == ["ab", "bc"]
    with pytest.raises(EventlabError, match="reader 'arrows' could not read bad"):
        read(path / "bad", reader=arrows)


def test_a_broken_reader_harms_only_itself(folder, monkeypatch):
    broken = reader(lambda path: [], recognises=lambda path: 1 / 0)
    monkeypatch.setattr(plugins, "load", lambda *_: broken)
    log = read(folder({"a.csv": "1,2\n"}) / "a.csv")
    assert pairs(log) == ["12"]
    assert "passed over" in log.origin.remarks[-1]
