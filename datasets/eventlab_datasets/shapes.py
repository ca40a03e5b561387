"""The fields that the readers need from JSON records. Imported only when one of them reads."""

from typing import Any

from msgspec import Raw, Struct


class _Shape(Struct, gc=False):
    """JSON has no cycles, so the garbage collector need not look at these."""


class User(_Shape):
    id: Any = None
    id_str: Any = None
    username: str | None = None
    #: Where a mention starts in the text, in version 2.
    start: Any = None


class Entities(_Shape):
    user_mentions: list[User] | None = None
    mentions: list[User] | None = None


class Reference(_Shape):
    type: Any = None
    id: Any = None
    author_id: Any = None


class Original(_Shape):
    """The tweet that a retweet of version 1.1 repeats."""

    user: User | None = None


class Includes(_Shape):
    users: list[User] | None = None
    tweets: list[Reference] | None = None


class Tweet(_Shape):
    id: Any = None
    created_at: Any = None
    lang: Any = None
    entities: Entities | None = None
    # Version 1.1, and the envelope of its searches.
    id_str: Any = None
    user: User | None = None
    extended_tweet: Tweet | None = None
    retweeted_status: Raw = Raw()
    in_reply_to_status_id: Any = None
    is_quote_status: Any = None
    statuses: list[Tweet] | None = None
    # Version 2, and its envelope.
    author_id: Any = None
    note_tweet: Tweet | None = None
    referenced_tweets: list[Reference] | None = None
    data: Tweet | list[Tweet] | None = None
    includes: Includes | None = None


class Author(_Shape):
    id: str | int | float | None = None


class Authorship(_Shape):
    author: Author | None = None


class Work(_Shape):
    id: Any = None
    publication_date: Any = None
    publication_year: Any = None
    type: Any = None
    authorships: list[Authorship] | None = None
    is_authors_truncated: Any = None
    authors_count: Any = None
    results: list[Work] | None = None


class Byline(_Shape):
    type: str | None = "Person"
    name: str | None = None
    firstname: str | None = None
    surname: str | None = None


class Article(_Shape):
    date: Any = None
    journal: Any = None
    authors: list[Byline] | None = None
