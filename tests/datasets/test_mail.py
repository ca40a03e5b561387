"""The mbox reader, on messages written here in the shapes that mail programs save."""

import mailbox

import pytest
from accounts import days, dropped, pairs, said

from eventlab import read
from eventlab_datasets import messages

DATE = "Thu, 28 Jan 2021 09:00:00 +0100"


def message(envelope="a@x Thu Jan 28 08:00:00 2021", body="Hello\n", **headers):
    fields = {"From": "a@x", "To": "b@x", "Date": DATE} | headers
    lines = "".join(f"{name.replace('_', '-')}: {text}\n" for name, text in fields.items() if text)
    return f"From {envelope}\n{lines}\n{body}\n"


def short(log):
    return [each.replace("@x", "") for each in pairs(log)]


def test_a_message_is_one_group_from_its_sender_to_to_and_cc(folder):
    text = message(From='"Roe, A" <A@X>', To="b@x,\n\tC <c@x>", CC="a@x, B@x, d@x", Bcc="e@x")
    earlier = message(From="b@x", To="a@x", Date="28 Jan 2021 09:30 +0200 (EET)")
    log = read(folder({"Inbox": text + earlier, "Inbox.msf": "// index"}))
    assert short(log) == ["ba", "ab", "ac", "ad"]
    assert log.group.tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize(
    "field",
    [
        "=?utf-8?Q?Ro=C3=A9,_B?= <b@x>, =?utf-8?B?Um/DqQ==?=\n =?utf-8?B?Qw==?= <c@x>",
        "Roe, B <b@x>, Li, C <c@x>",
        "b@x; c@x;",
        "'b@x', \"z@x\" <c@x>",
        "z@x <b@x>, c@x (Li, C)",
        "Team: b@x, c@x;, undisclosed-recipients:;",
        "Roé <b@x>,, <c@x>",
    ],
)
def test_recipients_as_programs_write_them(folder, field):
    log = read(folder({"m.mbox": message(To=field)}))
    assert short(log) == ["ab", "ac"]
    assert "members_dropped" not in log.origin.record


def test_bodies_in_any_charset_and_with_any_lines(folder):
    body = "caf\xe9\n\nFrom here on\n\nFrom now\nNote: this\n\n> From: q@x\nTo: q@x\n"
    text = (message(body=body) + message("", To="c@x") + message("- Fri", To="d@x")).encode(
        "cp1252"
    )
    for name, data in {"a.gz": text, "b": b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")}.items():
        log = read(folder({name: data}) / name)
        assert (short(log), dropped(log)) == (["ab", "ac", "ad"], {})


def test_a_bad_date_gives_way_to_the_time_of_delivery(folder):
    text = (
        message("17@xxx Tue Feb 02 23:30:00 +0000 2021", Date="")
        + message(Date="31 Feb 2021 10:00", Received="by x; 3 Feb 2021 10:00:00 -0000")
        + message("a@x Thu Feb  4 10:00:00 2021", Date="Thu, 1 Jan 1970 00:00:00 +0000")
        + message("- Fri Feb 05 10:00:00 2021", Date="soon")
        + message(To="undisclosed-recipients:;")
    )
    log = read(folder({"m": text}))
    assert days(log) == ["2021-02-02", "2021-02-03", "2021-02-04"]
    assert dropped(log) == {"missing_time": 1, "missing_node": 1}
    assert "bad Date in 3 messages" in said(log)
    assert "bad Date" not in said(read(folder({"m": message()})))


def test_a_message_in_two_folders_counts_once_and_a_draft_never(folder):
    both = message(Message_ID="<1@x>")
    path = folder(
        {
            "Drafts": message(To="z@x"),
            "Inbox": both + message(To="c@x") * 2,
            "Inbox.sbd/Work": both + message(From="d@x", Message_ID="<1@x>"),
            "Takeout.mbox": message(To="z@x", X_Gmail_Labels="Archived,Drafts")
            + message(To="s@x", X_Gmail_Labels="Spam,Unread"),
            "Trash": "",
            "msgFilterRules.dat": 'version="9"',
        }
    )
    log = read(path, where="folder != Spam")
    assert short(log) == ["ab", "ac", "ac", "db"]
    assert dropped(log) == {"repeated_record": 1, "unsent": 2, "where": 1}


def test_a_file_for_each_message(folder):
    texts = [message(To=to, body=message(To="z@x")).partition("\n")[2] for to in ("b@x", "c@x")]
    path = folder({"Sent/cur/1.host:2,S": texts[0], "Work/note.eml": texts[1]})
    assert short(read(path)) == ["ab", "ac"]
    assert short(read(path, where="folder == Sent")) == ["ab"]


def test_a_table_of_mail_is_no_mailbox(folder):
    for text in (
        "From To Date\na@x b@x 2021-01-01\n",
        "From: 2021\nTo: 2022\n\nfrom,to\na@x,b@x\n",
    ):
        assert "reader" not in read(folder({"t.txt": text})).origin.record


@pytest.mark.parametrize("chunk", [*range(7, 30), 97, 1 << 20])
def test_messages_split_as_the_standard_library_splits_them(folder, monkeypatch, chunk):
    text = "".join(message(To=f"p{n}@x", body=">From x\n" * (n % 4)) for n in range(12))
    file = folder({"m": text}) / "m"
    monkeypatch.setattr(messages, "_CHUNK", chunk)
    box = mailbox.mbox(file)
    assert [(envelope, each.items()) for envelope, each in messages.heads(file)] == [
        (each.get_from(), each.items()) for each in box
    ]
    box.close()
