"""Scopus, Web of Science and RIS, on samples written here in the shapes that they export."""

import pytest
from accounts import days, dropped, groups, said

from eventlab import EventlabError, read

SCOPUS = """\ufeff"Authors","Author full names","Author(s) ID","Title","Year","Abstract",\
"Document Type","Source","EID"
"Li X.; Li X.","Li, Xi (11); Li, Xu (12)","11; 12","B, or ""b""\","2021","Two
lines; long","Review","Scopus","2-s2.0-2"
"[No author name available]","","[No author id available]","C","2021","","Note","Scopus","2-s2.0-3"
"Roe J.; Li X.","Roe, Jo (13); Li, Xi (11)","13;11;","A","2020","","Article","Scopus","2-s2.0-1"
"""


def test_scopus_knows_authors_by_id(folder):
    path = folder({"scopus.csv": SCOPUS}) / "scopus.csv"
    log = read(path)
    assert (groups(log), dropped(log)) == ([["13", "11"], ["11", "12"]], {"missing_node": 1})
    assert log.time.tolist() == [2020, 2020, 2021, 2021]
    for test in ("type == Review", "Document Type == Review", "Year > 2020"):
        assert groups(read(path, where=test, time="Year")) == [["11", "12"]]


def test_whoever_names_the_columns_gets_a_table(folder):
    log = read(folder({"s.csv": SCOPUS}), members="Authors", member_sep=";")
    assert "reader" not in log.origin.record
    assert groups(log) == [["Roe J.", "Li X."]]


@pytest.mark.parametrize(
    "names", ["Roe J.-P.; van Li X.", "Roe J.-P., van Li X.", "Roe, J.-P., van Li, X."]
)
def test_scopus_without_ids_splits_names(folder, names):
    path = folder({"s.csv": f'Authors,Title,Year,EID\n"{names}",A,2020,2-s2.0-1\n'})
    assert groups(read(path)) == [["Roe J.-P.", "van Li X."]]


def test_scopus_has_named_its_ids_in_two_ways(folder):
    assert groups(read(folder({"s.csv": "Authors,Author Ids,Year,EID\na,1;2,2020.0,9\n"}))) == [
        ["1", "2"]
    ]
    other = "source,target,author_ids,year\na,b,1|2,2020\n"
    assert "reader" not in read(folder({"s.csv": other})).origin.record


def test_scopus_after_a_spreadsheet(folder):
    text = 'My search\n\nAuthor(s) ID;Year;\n"1;2;";2020;\n5,72E+10;2021;\n;;\n'
    log = read(folder({"s.csv": text}))
    assert (groups(log), log.origin.record["rows"]) == ([["1", "2"]], 2)


def test_a_cell_may_be_long(folder):
    assert len(read(folder({"s.csv": SCOPUS.replace("long", "long " * 100_000)}))) == 4


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"s.csv": SCOPUS[:-5]}, r"s\.csv, line 5: a quote is unclosed"),
        ({"s.csv": SCOPUS + '"a","b"\n'}, "line 6: this row has 2 cells"),
        ({"s.csv": SCOPUS.replace('"2020"', '"soon"')}, "line 5.*soon"),
        ({"s.csv": SCOPUS.replace('"2020"', '"2.020"')}, "line 5.*year"),
        ({"s.csv": SCOPUS.replace("Year", "Volume")}, "no Year"),
        ({"s.csv": SCOPUS, "t.csv": "Authors,Year,EID\na; b,2020,9\n"}, r"t\.csv has no Author"),
        ({"s.csv": SCOPUS, "calls.csv": "a,b\n"}, r"calls\.csv is not a CSV file from Scopus"),
    ],
)
def test_scopus_faults(folder, files, message):
    with pytest.raises(EventlabError, match=message):
        read(folder(files))


WOS = [
    {"AF": "Li, Xi; Li, Xu", "TI": '"Open quote', "PD": "MAR 5", "PY": "2020", "UT": "WOS:1"},
    {"AF": "LI, XU; Roe, Jo", "TI": "B", "PD": "JAN-FEB", "PY": "2020", "UT": "WOS:2"},
    {"AF": "[Anonymous]", "TI": "C", "PD": "MAY", "PY": "2020", "UT": "WOS:3"},
    {"AF": "Roe, Jo; Li, Xi", "TI": "D", "EA": "DEC 2021", "UT": "WOS:4"},
]


def tabbed(records):
    tags = ["PT", "AU", "AF", "TI", "OI", "PD", "PY", "EA", "UT", "DA"]
    full = [{"PT": "J", "AU": "Li, X", "DA": "2025-01-01"} | each for each in records]
    rows = ["".join(each.get(tag, "") + "\t" for tag in tags) for each in full]
    return "\r\n".join(["\ufeff" + "\t".join(tags), *rows, ""])


def plain(records):
    text = "\ufeffFN Clarivate Analytics Web of Science\nVR 1.0\n"
    for each in records:
        fields = "".join(f"{tag} {value.replace('; ', '\n   ')}\n" for tag, value in each.items())
        text += f"PT J\nAU Li, X\n{fields}AB One\n   PT two\nDA 2025-01-01\nER\n\n"
    return text + "EF"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("form", [tabbed, plain, lambda records: tabbed(records).replace("\n", "")])
def test_web_of_science(folder, form, encoding):
    log = read(folder({"savedrecs.txt": form(WOS)}, encoding) / "savedrecs.txt")
    assert groups(log) == [["Li, Xu", "Roe, Jo"], ["Li, Xi", "Li, Xu"], ["Roe, Jo", "Li, Xi"]]
    assert days(log) == ["2020-01-01", "2020-03-05", "2021-12-01"]
    assert dropped(log) == {"missing_node": 1}
    assert "1 January" not in said(log)


def test_web_of_science_after_a_spreadsheet(folder):
    text = '"pt"\t"au "\t"py"\t""\n"J"\t"Li, X; Roe, J"\t"2020"\t""\n'
    assert groups(read(folder({"w.txt": text}))) == [["Li, X", "Roe, J"]]
    with pytest.raises(EventlabError, match=r"line 2.*soon"):
        read(folder({"w.txt": text.replace("2020", "soon")}))


@pytest.mark.parametrize("form", [tabbed, plain])
def test_orcids_join_spellings_and_split_namesakes(folder, form):
    one, two, three = (f"0000-0001-0000-000{n}" for n in "12X")
    records = [
        {"AF": "Roe, Jo; Li, Xi", "PY": "2001"},
        {"AF": "Roe, Jo; Li, Xi", "OI": f"Roe, Jo/{one}; Li, Xi/{two}", "PY": "2002"},
        {"AF": "Roe, J.; Li, Xi", "OI": f"Li, Xi/{three}; Roe, J/{one};", "PY": "2003"},
    ]
    assert groups(read(folder({"w.txt": form(records)}))) == [
        [one, "Li, Xi"],
        [one, two],
        [one, three],
    ]


RIS = """Provider: A library

TY  - JOUR
AU  - Roe, Jo
AU  - Li,\u2009Xi

A2  - Editor, An
TI  - A title
AB  - An abstract that wraps
TYPE of line
PY  - 2020
DA  - 2020/03/05/
Y2  - 2024/01/01
DO  - 10.1/a
ER  -

TY - CONF
A1 - Li, Xi
A1 - Ek, Bo
A1 - et al.
Y1 - 2019///
ER -
TY  - JOUR
AU  - Ek, Bo
AU  - Roe, Jo
ER  - """


@pytest.mark.parametrize("text", [RIS, "\ufeff" + RIS.partition("\n\n")[2].replace("\n", "\r\n")])
def test_ris(folder, text):
    log = read(folder({"export.txt": text}) / "export.txt")
    assert groups(log) == [["Li, Xi", "Ek, Bo"], ["Roe, Jo", "Li, Xi"]]
    assert (days(log), dropped(log)) == (["2019-01-01", "2020-03-05"], {"missing_time": 1})
    assert "Only the year is given for 1 of 2 dated papers" in said(log)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RIS.removesuffix("ER  - "), "line 23: this record has no ER"),
        (RIS.replace("ER  -\n", ""), "line 3: this record has no ER"),
        (RIS.replace("TY - CONF\n", ""), "line 17: this record has no TY"),
        (plain(WOS)[:-8], "this record has no ER"),
        (tabbed(WOS)[:-25], "line 5: this row has 8 cells"),
    ],
    ids=["cut", "no end", "no start", "cut plain text", "cut table"],
)
def test_no_record_is_lost_or_joined_unsaid(folder, text, message):
    with pytest.raises(EventlabError, match=message):
        read(folder({"a.txt": text}))


@pytest.mark.parametrize(
    ("first", "second", "repeated"),
    [
        (SCOPUS, SCOPUS, 3),
        (tabbed(WOS), plain(WOS[1:3]), 2),
        (RIS, RIS.partition("TY - ")[0].replace("10.1/a", "https://doi.org/10.1/A"), 1),
    ],
    ids=["scopus", "wos", "ris"],
)
def test_overlapping_exports_give_a_paper_once(folder, first, second, repeated):
    path = folder({"a.txt": first, "b.txt.gz": second, "c.txt": ""})
    for log in (read(path), read(path / "*.txt*")):
        assert groups(log) == groups(read(path / "a.txt"))
        assert dropped(log)["repeated_record"] == repeated


@pytest.mark.parametrize("text", [SCOPUS, tabbed(WOS), plain(WOS)], ids=["scopus", "tabs", "plain"])
def test_exports_joined_into_one_file(folder, text):
    path = folder({"one.txt": text, "two.txt": text + "\n" + text})
    assert groups(read(path / "two.txt")) == groups(read(path / "one.txt"))
