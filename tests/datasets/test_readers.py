"""The readers of known layouts, on samples written here, and the plugin contract."""

import json

import numpy as np
import polars as pl
import pytest
from accounts import days, dropped, groups, pairs, said
from helpers import shared
from hypothesis import given, settings
from hypothesis import strategies as st

from eventlab import EventlabError, plugins, read
from eventlab.reading import json_records, reader
from eventlab_datasets.batches import Repeats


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
    with pytest.raises(EventlabError, match=r"02\.dat has a comma"):
        read(folder({"timed-net-2008-01-02.dat": "1 2,\n"}))


@pytest.mark.parametrize(
    ("name", "heading"), [("timed-net-2008-01-01.dat", ""), ("out.a", "% ASYM dynamic\n")]
)
def test_a_title_is_no_event(folder, name, heading):
    text = "My export\n" + heading + "1 2\n" * 9
    with pytest.raises(EventlabError, match="above"):
        read(folder({name: text}))
    assert pairs(read(folder({name: "% " + text}))) == ["12"] * 9


@pytest.mark.parametrize("end", ["\n", ",\n", ";;\r\n"])
def test_papers(folder, end):
    log = read(folder({"b.dat": f"3\t1\t2{end}4{end}", "a.dat": f"1\t2\t{end}{end}"}))
    assert pairs(log) == ["12", "21", "31", "32", "13", "12", "23", "21"]
    assert log.time is None
    assert log.origin.record["rows"] == 3


def test_untidy_papers_never_pass_for_a_table(folder):
    clean = "1\t2\n3\t4\t5\n6\n2\t7\t1\t3\n" * 3
    expected = pairs(read(folder({"a.dat": clean})))
    assert pairs(read(folder({"a.dat": clean.replace("\n", ",\n")}) / "a.dat")) == expected
    for untidy in ("Papers\n" + clean, clean + "8\tNA\n", clean.replace("2", '"2"')):
        assert pairs(read(folder({"a.dat": untidy}))) == expected
    for untidy in ("Saved\tMay\n" + clean, clean.replace("\t", ";")):
        with pytest.raises(EventlabError, match=r"line 1.*split by tabs"):
            read(folder({"a.dat": untidy}))
    table = "from,to,a,b\n" + "1,2\n2,3,4\n3,1,4,5\n6\n" * 4
    assert pairs(read(folder({"a.dat": table}))) == ["12", "23", "31"] * 4
    decimals = "1;2;1;1;1\n2;3;1,5;1;1\n3;1;1,5;1,5;1\n1;2;1,5;1,5;1,5\n" * 3
    assert len(read(folder({"a.dat": decimals}), time="none")) == 12


def test_papers_whose_ids_were_saved_as_floats(folder):
    papers = [range(start, start + 2 + start % 5) for start in range(20)]
    plain, floats = (
        "".join("\t".join(f"{author}{end}" for author in paper) + "\n" for paper in papers)
        for end in ("", ".0")
    )
    expected = read(folder({"a.txt": plain}))
    saved = folder({"a.txt": floats})
    for path in (saved, saved / "a.txt"):
        assert read(path).to_polars().equals(expected.to_polars())
    gaps = "1\t2\t\t\n2\t3\t4.0\t\n3\t1\t4.0\t5.0\n" * 4
    assert pairs(read(folder({"a.txt": gaps}), time="none")) == ["12", "23", "31"] * 4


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
        tweet("retweet", retweeted_status={"id": 1}, text="half an emoji \ud83d"),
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


def test_simplices_files_may_differ_in_their_endings(folder):
    files = {"e-nverts.TXT": "2\n", "e-simplices.txt.gz": "7\n007\n", "e-times.txt": "1\n"}
    assert groups(read(folder(files))) == [["7", "007"]]


def test_konect(folder):
    log = read(folder({"out.a": "% sym positive\n% 2 3 3\n1 2\t1 9\n2  3 1 8\n", "meta.a": "x"}))
    assert (pairs(log), log.directed) == (["23", "12"], False)
    assert read(folder({"out.a": "% asym unweighted\n1 2 \n2 3 \n"})).directed
    for content in ("% sym x\n1 2 5\n2 3 1\n", "% sym posweighted\n1 2 5 0\n2 3 1 0\n"):
        with pytest.raises(EventlabError, match="aggreg"):
            read(folder({"out.a": content}))


@pytest.mark.parametrize("times", [("1", "2", "3"), ("", "", "")])
def test_konect_removals_are_no_contacts_but_bad_ratings_are(folder, times):
    rows = "1 2 +1 {}\n1 2 -1 {}\n2 3 +1 {}\n".format(*times)
    log = read(folder({"out.a": "% sym dynamic\n" + rows}))
    assert (pairs(log), sum(dropped(log).values())) == (["12", "23"], 1)
    assert pairs(read(folder({"out.a": "% asym signed\n" + rows}))) == ["12", "12", "23"]


@pytest.mark.parametrize("undated", ["1 2\n", "1 2 1\n", "1 2 1 0\n"])
def test_konect_times_that_start_late(folder, undated):
    rows = undated * 70_000 + "3 4 1 1200000009\n2 3 1 1200000008\n"
    log = read(folder({"out.a": "% asym positive\n" + rows}))
    assert (pairs(log), dropped(log)) == (["23", "34"], {"missing_time": 70_000})


def test_konect_times_of_zero_are_no_clock(folder):
    log = read(folder({"out.a": "% asym unweighted\n% 2 3 3 9\n2 3 1 0\n1 2 1 0.0\n"}))
    assert (pairs(log), log.time) == (["23", "12"], None)


def test_konect_two_modes_stay_apart(folder):
    log = read(folder({"out.a": "% bip unweighted\n1 1 1 5\n2 1 1 6\n1 2 1 7\n"}))
    assert (log.bipartite, len(log), len(log.ids)) == (True, 3, 4)


@pytest.mark.parametrize(
    "names",
    [
        ("a_1960-02.dat", "a_1960-10.dat"),
        ("b_1960_2", "a_1960_10"),
        ("196002.txt.gz", "196010.txt"),
        ("1960/02.txt", "1960/10.txt"),
        ("1960-02-01.txt", "1960-10-01.txt"),
    ],
)
def test_papers_take_their_dates_from_the_names(folder, names):
    log = read(folder(dict(zip(names, ["3\t1\n4\n", "1\t2\t3\n"], strict=True))))
    assert (groups(log), days(log)) == ([["3", "1"], ["1", "2", "3"]], ["1960-02-01", "1960-10-01"])


def test_aps_spells_a_name_one_way(folder):
    def article(*names):
        return [{"date": "1990-01-01", "authors": [{"name": each} for each in names]}]

    path = folder(
        {
            "a.json": article("J.\u2009D. Roe", "E\u0301. Li"),
            "b.json": article("J. D.\u00a0Roe", "\u00c9.\u202fLi "),
        }
    )
    assert groups(read(path)) == [["J. D. Roe", "\u00c9. Li"]] * 2


def work(id, date, *authors, **fields):
    authorships = [{"author": {"id": each, "orcid": None}, "raw": "x"} for each in authors]
    return {"id": id, "publication_date": date, "authorships": authorships} | fields


WORKS = [work("W1", "2020-05-01", "a", "A9999999999", "b"), work("W2", "2019-01-01", "c", "a")]
PAGE = {"meta": {"count": 2}, "results": WORKS}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(WORKS),
        json.dumps(WORKS, indent=2),
        json.dumps(PAGE, indent=2),
        json.dumps([PAGE, PAGE], indent=1),
        "\n".join(json.dumps(each | {"x": float("nan")}, indent=2) for each in WORKS),
        "\ufeff" + json.dumps(WORKS, indent="\t").replace("\n", "\r\n"),
    ],
    ids=["list", "indented", "page", "pages", "one after another", "windows"],
)
def test_openalex_as_one_document(folder, text):
    assert groups(read(folder({"works.json": text}) / "works.json")) == [["c", "a"], ["a", "b"]]


def test_a_cut_off_document_names_its_line(folder):
    with pytest.raises(EventlabError, match=r"w\.json, line 21: this is not whole JSON"):
        read(folder({"w.json": "\n".join(json.dumps(WORKS, indent=1).split("\n")[:21])}))


@pytest.mark.parametrize("as_json", [False, True])
def test_openalex_as_parquet(tmp_path, as_json):
    works = [
        each | {"authorships": json.dumps(each["authorships"])} if as_json else each
        for each in WORKS
    ]
    table = pl.DataFrame(works).with_columns(pl.col("publication_date").str.to_date())
    table.write_parquet(tmp_path / "part_0000.parquet")
    log = read(tmp_path / "part_0000.parquet")
    assert (groups(log), days(log)) == ([["c", "a"], ["a", "b"]], ["2019-01-01", "2020-05-01"])


def test_an_openalex_snapshot_gives_each_work_once_as_last_updated(folder):
    path = folder(
        {
            "RELEASE_NOTES.txt": "notes",
            "data/jsonl/authors/updated_date=2024-01-01/part_0000.gz": [{"id": "a"}],
            "data/jsonl/works/deleted_ids.csv.gz": "work_id,deleted_date\nW9,2024-01-01\n",
            "data/jsonl/works/manifest.json": "{}",
            "data/jsonl/works/updated_date=2024-01-01/part_0000.gz": WORKS,
            "data/jsonl/works/updated_date=2024-02-01/part_0000.gz": [
                work("W1", "2020-05-01", "a", "d")
            ],
            "data/parquet/works/manifest.json": "{}",
        }
    )
    for each in (path, path / "data/jsonl/works", path / "data/jsonl/works/*/*.gz"):
        log = read(each)
        assert (groups(log), dropped(log)) == ([["c", "a"], ["a", "d"]], {"repeated_record": 1})


@pytest.mark.parametrize(
    ("size", "fields", "truncated"),
    [
        (100, {"is_authors_truncated": True}, True),
        (100, {}, True),
        (3, {"authors_count": 4}, True),
        (100, {"is_authors_truncated": False}, False),
        (100, {"authors_count": 100}, False),
        (101, {}, False),
    ],
)
def test_openalex_remarks_on_truncated_authors(folder, size, fields, truncated):
    path = folder({"w.jsonl": [*WORKS, work("W3", "2021-01-01", *range(size), **fields)]})
    assert ("truncated in 1 work" in said(read(path))) == truncated


def test_a_retweet_reaches_only_the_first_author(folder):
    def old(id, **fields):
        mentions = {"user_mentions": [{"id_str": "o"}, {"id_str": "x"}]}
        base = {"id_str": id, "created_at": "2021-01-01", "text": "", "entities": mentions}
        return base | {"user": {"id_str": id}} | fields

    def new(id, *mentions):
        base = {"id": id, "author_id": id, "created_at": "2021-01-02", "text": ""}
        cited = [{"type": "retweeted", "id": f"of {id}"}]
        listed = [{"start": start, "id": user} for start, user in mentions]
        return base | {"referenced_tweets": cited, "entities": {"mentions": listed}}

    tweets = [
        old("1"),
        old("2", retweeted_status={"user": {"id_str": "p"}}),
        old("3", retweeted_status={"id": 1}),
        new("4", (3, "o"), (20, "x")),
        new("5", (20, "x")),
        {"data": [new("6", (20, "x"))], "includes": {"tweets": [{"id": "of 6", "author_id": "q"}]}},
    ]
    log = read(folder({"t.jsonl": tweets}))
    assert (pairs(log), dropped(log)) == (["1o", "1x", "2p", "3o", "4o", "6q"], {"missing_node": 1})


def test_overlapping_searches_give_a_tweet_once(folder):
    def tweet(id):
        base = {"id": id, "created_at": "2021-01-01", "text": "", "user": {"id": 1}}
        return base | {"entities": {"user_mentions": [{"id": 2}]}}

    path = folder(
        {
            "a.json": json.dumps({"statuses": [tweet(7), tweet(8)]}, indent=2),
            "b.json": json.dumps([tweet(8), tweet(9)]),
        }
    )
    for log in (read(path), read(path / "*.json")):
        assert (len(log), dropped(log)) == (3, {"repeated_record": 1})


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.lists(st.none() | st.integers(0, 40).map(str), max_size=12), max_size=12))
def test_repeats_agree_with_a_set(batches):
    repeats, seen = Repeats(), set()
    for keys in batches:
        expected = []
        for key in keys:
            expected.append(key is not None and key in seen)
            seen.add(key)
        assert repeats.marks(pl.Series(keys, dtype=pl.String)).tolist() == expected


def plain_json(record):
    return json.dumps(record, ensure_ascii=False)


TWEET = {"created_at": "2021-01-01", "text": "", "user": {"id": "é"}}
ACCENTED = {
    "aps": {"a.json": plain_json({"date": "1990", "authors": [{"name": "é"}, {"name": "b"}]})},
    "daily": {"timed-net-2008-01-01.dat": "é b\n"},
    "konect": {"out.a": "% asym x\né b\n"},
    "mbox": {"m": "From x\nFrom: é@x\nTo: b@x\nDate: 1 Jan 2021 10:00 +0000\n\n"},
    "openalex": {"w.json": plain_json(work("W", "2020-01-01", "é", "b"))},
    "papers": {"a.txt": "é\tb\n"},
    "ris": {"a.ris": "TY  - JOUR\nAU  - é\nAU  - b\nPY  - 2020\nER  - \n"},
    "scopus": {"a.csv": "Authors,Year,EID\né; b,2020,1\n"},
    "simplices": {"e-nverts.txt": "2\n", "e-simplices.txt": "é\nb\n", "e-times.txt": "1\n"},
    "tweets": {"t.json": plain_json(TWEET | {"entities": {"user_mentions": [{"id": "b"}]}})},
    "wos": {"a.txt": "PT\tAU\tPY\nJ\té; b\t2020\n"},
}


@pytest.mark.parametrize("encoding", ["cp850", "utf-16"])
@pytest.mark.parametrize("name", ACCENTED)
def test_every_reader_honours_the_encoding(folder, name, encoding):
    path = folder(ACCENTED[name], encoding)
    log = read(path, encoding=encoding, reader="papers" if name == "papers" else None)
    assert (log.origin.record["reader"], pairs(log)[0].replace("@x", "")) == (name, "éb")


@pytest.mark.parametrize("name", ["aps", "konect", "openalex", "ris", "scopus", "tweets", "wos"])
def test_a_wrong_encoding_names_the_option(folder, name):
    with pytest.raises(EventlabError, match="--encoding"):
        read(folder(ACCENTED[name], "cp1252"))


@pytest.mark.parametrize(
    ("name", "layout", "events", "nodes"),
    [
        ("scopus.csv", "scopus", 318, 29),
        ("savedrecs.txt", "wos", 318, 29),
        ("library.ris", "ris", 318, 29),
        ("openalex-indented.json", "openalex", 318, 29),
        ("openalex-snapshot", "openalex", 318, 29),
        ("mail.mbox", "mbox", 222, 12),
        ("out.dynamic", "konect", 120, 12),
    ],
)
def test_other_programs_exports(name, layout, events, nodes):
    log = read(shared(f"exports/{name}"))
    assert (log.origin.record["reader"], len(log), len(log.ids)) == (layout, events, nodes)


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
