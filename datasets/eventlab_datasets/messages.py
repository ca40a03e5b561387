"""Who wrote to whom and when, from the headers of email. Imported only when `mbox` reads."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.message import Message
from email.parser import HeaderParser
from email.utils import getaddresses, parsedate_to_datetime
from functools import lru_cache
from itertools import batched, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from eventlab.reading import Rows, open_text
from eventlab.text import counted
from eventlab_datasets.batches import Places, closing_note, once_each, tabulate
from eventlab_datasets.exports import UTF8_MARK

_CHUNK = 1 << 20
#: An envelope line and the headers below it. Not every program escapes a body's "From ".
_HEAD = re.compile(r"\nFrom (.*)\n(?:>From .*\n)?([!-9;-~]+:.*(?:\n(?!From [^:]).+)*+)")
_WANTED = re.compile(
    r"^(?:from|to|cc|date|received|message-id|x-gmail-labels|x-unsent) *:.*(?:\n[ \t].*)*",
    re.I | re.M,
)
#: Display names that mislead the parser: encoded words, and an address outside quotes.
_ODD_NAME = re.compile(
    r'=\?[^?\s]+\?[bq]\?[^?]*\?=|(?<![^\s,;])[^\s,;<>"@]+@[^\s,;<>"]+ *(?=<)', re.I
)
_UNSENT = {"draft", "drafts", "templates", "unsent messages"}
_GMAIL_FOLDERS = ("Draft", "Drafts", "Spam", "Trash", "Chat", "Sent", "Inbox")


class _Mail(NamedTuple):
    sender: str | None
    recipients: tuple[str | None, ...]
    time: str | None
    folder: str
    key: str | None


def heads(file: Path) -> Iterator[tuple[str, Message]]:
    """Each message's envelope line and the headers that matter here.

    `mailbox.mbox` would take no archive, split a message at a body's "From ", and walk every
    attachment line by line. Bodies mix charsets, so bytes are read as Latin-1.
    """
    parser = HeaderParser()
    with open_text(file, default="latin-1") as stream:
        text = stream.read(_CHUNK).removeprefix(UTF8_MARK).lstrip()
        alone = not text.startswith("From ")
        text = "\nFrom \n" + text.partition("\n\n")[0] if alone else "\n" + text
        while text:
            more = "" if alone else stream.read(_CHUNK)
            # The last headers may go on in the next chunk, and so may the word "From".
            last = text.rfind("\nFrom ")
            unfinished = last >= 0 and text.find("\n\n", last) < 0
            cut = len(text) if not more else last if unfinished else max(0, len(text) - 5)
            for envelope, fields in _HEAD.findall(text, 0, cut if unfinished else len(text)):
                if wanted := _WANTED.findall(fields):
                    yield envelope, parser.parsestr("\n".join(wanted))
            text = more and text[cut:] + more


@lru_cache(1 << 12)
def addresses(field: str) -> tuple[str | None, ...]:
    """The addresses in a header, in lower case, with None for a name that has none.

    >>> addresses('Roe, Pat <P@x.org>; "Li, X" <li@x.org>, Bo Ek, undisclosed-recipients:;')
    ('p@x.org', 'li@x.org', None)
    """
    with suppress(UnicodeError):
        field = field.encode("latin-1").decode()
    plain = _ODD_NAME.sub("name", " ".join(field.split()))
    found = [pair for pair in getaddresses([plain], strict=False) if any(pair)]
    # A comma outside quotes leaves a surname before the entry that it belongs to.
    return tuple(
        address.strip("'").lower() if "@" in address else None
        for (_, address), (next_name, _) in zip_longest(found, found[1:], fillvalue=("", ""))
        if "@" in address or not next_name
    )


def _moment(text: str) -> datetime | None:
    """None for what is no date, or is the date of a clock that was never set."""
    try:
        moment = parsedate_to_datetime(text)
    except ValueError, OverflowError:
        try:
            moment = datetime.fromisoformat(text.strip())
        except ValueError:
            return None
    return moment.replace(tzinfo=moment.tzinfo or UTC) if 1970 < moment.year < 2100 else None


def _delivery(envelope: str, headers: Message) -> datetime | None:
    stamps = [each.rpartition(";")[2] for each in headers.get_all("received", ())]
    sender, _, stamp = envelope.partition(" ")
    # Under these two senders, the envelope has the time at which a program saved the message.
    if sender not in ("-", "MAILER-DAEMON"):
        stamps.append(re.sub(r"([-+]\d{4}) (\d{4})", r"\2 \1", stamp))
    return next(filter(None, map(_moment, stamps)), None)


def _folder(file: Path, headers: Message) -> str:
    if "x-gmail-labels" in headers:
        labels = set(map(str.strip, headers["x-gmail-labels"].split(",")))
        return next((each for each in _GMAIL_FOLDERS if each in labels), "Archived")
    return _folder_of(file)


@lru_cache(1)
def _folder_of(file: Path) -> str:
    """Apple Mail writes Sent.mbox/mbox, and a Maildir has Sent/cur/ and a file for each message."""
    if file.parent.name in ("cur", "new"):
        return file.parent.parent.name.lstrip(".")
    in_folder = file.name == "mbox" or file.suffix == ".eml" or file.name.rstrip(".").isdigit()
    return (file.parent if in_folder else file).name.partition(".")[0]


def _mails(file: Path, counts: Counter[str]) -> Iterator[_Mail]:
    for envelope, headers in heads(file):
        folder = _folder(file, headers)
        if folder.casefold() in _UNSENT or headers.get("x-unsent", "").strip() == "1":
            counts["unsent"] += 1
            continue
        if not (moment := _moment(headers.get("date", ""))):
            moment = _delivery(envelope, headers)
            counts["undated"] += moment is not None
        sender = next(filter(None, addresses(headers.get("from", ""))), None)
        fields = (*headers.get_all("to", ()), *headers.get_all("cc", ()))
        recipients = tuple(each for field in fields for each in addresses(field))
        # Some programs give many messages one id, so the sender and the time count too.
        identifier = headers.get("message-id", "").strip()
        key = f"{identifier} {sender} {moment and moment.timestamp()}" if identifier else None
        yield _Mail(sender, recipients, moment.isoformat() if moment else None, folder, key)


def _columns(mails: list[_Mail]) -> dict[str, list[Any]]:
    return {
        "time": [each.time for each in mails],
        "source": [each.sender for each in mails],
        "members": [address for each in mails for address in each.recipients],
        "sizes": [len(each.recipients) for each in mails],
        "folder": [each.folder for each in mails],
        "key": [each.key for each in mails],
    }


def message_rows(files: Iterable[Path]) -> Iterator[Rows]:
    """A row for each message that was sent, once."""
    counts = Counter[str]()
    found = (
        (list(some), Places([file.name] * len(some)))
        for file in files
        for some in batched(_mails(file, counts), 1000, strict=False)
    )
    yield from once_each(tabulate(found, _columns))
    remark = (
        f"The time of delivery stands in for a missing or bad Date in "
        f"{counted(counts['undated'], 'message')}."
    )
    yield closing_note([remark] if counts["undated"] else [], unsent=counts["unsent"])
