"""Mailboxes, as Gmail's Takeout, Thunderbird and Apple Mail save them."""

import re
from collections.abc import Iterator
from pathlib import Path

from eventlab.reading import Rows, reader
from eventlab_datasets.exports import filled_files, only_exports, starts_with_export, top

#: What mail programs keep beside the mail: indexes, filters and settings.
_NOT_MAIL = re.compile(
    r".*\.(msf|dat|html|json|plist|sqlite)|table_of_contents|dovecot.*|maildirfolder|subscriptions",
    re.I,
)
_MAILBOX = re.compile(r"\s*From .*\n(>From .*\n)?[!-9;-~]+:")
_FIELDS = re.compile(r"[\w-]+:.*\n([\w-]+:.*\n|[ \t].*\n)+")


def _mail_files(path: Path) -> Iterator[Path]:
    return (
        file for file in filled_files(path) if file == path or not _NOT_MAIL.fullmatch(file.name)
    )


def _is_mail(file: Path) -> bool:
    """A mailbox, or one message, as in a Maildir or an .eml file."""
    start = top(file, 1 << 15)
    if _MAILBOX.match(start):
        return bool(re.search(r"^(from|to|date|received|message-id):", start, re.I | re.M))
    fields = _FIELDS.match(start)
    names = set(re.findall(r"^[\w-]+", fields[0].lower(), re.M)) if fields else set()
    return bool(names & {"message-id", "received", "mime-version"}) or (
        {"from", "date"} <= names and bool(names & {"to", "subject"}) and "@" in start
    )


@reader(recognises=lambda path: starts_with_export(_mail_files(path), _is_mail), together=True)
def mbox(paths: list[Path]) -> Iterator[Rows]:
    """Mailboxes, or a folder of messages: an event from the sender to each of To and Cc."""
    from eventlab_datasets.messages import message_rows

    return message_rows(only_exports(paths, _is_mail, "a mailbox or a message", _mail_files))
