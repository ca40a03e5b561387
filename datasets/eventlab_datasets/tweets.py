"""Mentions in tweets, as the Twitter API gave them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eventlab.reading import Rows, files_in, first_records, reader
from eventlab_datasets.exports import json_top, spans_lines

if TYPE_CHECKING:
    from msgspec.json import Decoder

    from eventlab_datasets.batches import Batch
    from eventlab_datasets.shapes import Original, Tweet, User

_NOTHING = (b"null", b"false", b"0", b"{}", b"[]", b'""')
#: Keys that only the API writes.
_API_KEYS = re.compile(r'"(user_mentions|edit_history_tweet_ids|referenced_tweets)"\s*:\s*\[')
#: A retweet's text starts with "RT @name".
_RETWEETED_AT = len("RT ")


def _is_tweet(tweet: Any) -> bool:
    if not isinstance(tweet, dict) or not {"text", "full_text", "entities"} & tweet.keys():
        return False
    by_id = "author_id" in tweet and ("id" in tweet or "entities" in tweet)
    return by_id or isinstance(tweet.get("user"), dict)


def _holds_tweets(path: Path) -> bool:
    if spans_lines(start := json_top(next(files_in(path), path))):
        return bool(_API_KEYS.search(start)) or ('"author_id"' in start and '"entities"' in start)
    records = first_records(path) if start else []
    inner = (record.get("data") or record.get("statuses") or record for record in records)
    return any(any(map(_is_tweet, each if isinstance(each, list) else [each])) for each in inner)


def _kind(tweet: Tweet) -> str:
    cited = [each.type for each in tweet.referenced_tweets] if tweet.referenced_tweets else ()
    original = tweet.retweeted_status
    if "retweeted" in cited or (original and bytes(original) not in _NOTHING):
        return "retweet"
    if tweet.in_reply_to_status_id or "replied_to" in cited:
        return "reply"
    return "quote" if tweet.is_quote_status or "quoted" in cited else "tweet"


def _mentions(tweet: Tweet) -> Sequence[User]:
    # A long tweet's own entities stop where its text was cut.
    whole = tweet.extended_tweet or tweet.note_tweet
    if whole and (mentions := _mentions(whole)):
        return mentions
    entities = tweet.entities
    return (entities and (entities.user_mentions or entities.mentions)) or ()


@cache
def _originals() -> Decoder[Original]:
    from msgspec.json import Decoder

    from eventlab_datasets.shapes import Original

    return Decoder(Original)


def _retweeted(tweet: Tweet) -> Any:
    """The id of the original's author. A retweet's other mentions are that author's words."""
    if tweet.retweeted_status:
        with suppress(ValueError):
            if user := _originals().decode(tweet.retweeted_status).user:
                return user.id_str or user.id
    for cited in tweet.referenced_tweets or ():
        if cited.type == "retweeted" and cited.author_id:
            return cited.author_id
    # The mention of an account that is gone is missing, and the next must not take its place.
    first = (user for user in _mentions(tweet) if user.start in (None, _RETWEETED_AT))
    return next((user.id_str or user.id or None for user in first), None)


def _pages(records: list[Tweet]) -> list[list[Tweet] | None]:
    """An object is one tweet, or an envelope around one or around a page of them."""
    return [
        each.statuses if each.data is None and not each.includes else _page(each)
        for each in records
    ]


def _page(envelope: Tweet) -> list[Tweet]:
    """An envelope's tweets, with the ids that it gives for names and for cited tweets' authors."""
    inner = envelope if envelope.data is None else envelope.data
    page = inner if isinstance(inner, list) else [inner]
    if not (includes := envelope.includes):
        return page
    id_of = {user.username.lower(): user.id for user in includes.users or () if user.username}
    author_of = {each.id: each.author_id for each in includes.tweets or ()}
    for tweet in page:
        for user in _mentions(tweet):
            user.id = user.id or id_of.get((user.username or "").lower())
        for cited in tweet.referenced_tweets or ():
            cited.author_id = cited.author_id or author_of.get(cited.id)
    return page


def _columns(tweets: list[Tweet]) -> dict[str, list[Any]]:
    kinds, members, sizes = list(map(_kind, tweets)), [], []
    # Tools that go through floats round "id"; "id_str" is safe from them.
    for tweet, kind in zip(tweets, kinds, strict=True):
        if kind == "retweet":
            members.append(_retweeted(tweet))
            sizes.append(1)
        else:
            users = _mentions(tweet)
            members += [user.id_str or user.id or None for user in users]
            sizes.append(len(users))
    return {
        "time": [each.created_at for each in tweets],
        "source": [
            each.author_id or (each.user and (each.user.id_str or each.user.id)) for each in tweets
        ],
        "members": members,
        "sizes": sizes,
        "kind": kinds,
        "lang": [each.lang for each in tweets],
        "key": [each.id_str or each.id for each in tweets],
    }


def _keyed(batch: Batch) -> Batch:
    """Ids that were rounded may be shared, and a copy without mentions must not hide one with."""
    import polars as pl

    frame, places = batch
    parts = "key", "source", "time", pl.col("members").list.len() > 0
    return frame.with_columns(key=pl.concat_str(*parts, separator=" ")), places


@reader(recognises=_holds_tweets, together=True)
def tweets(paths: list[Path]) -> Iterator[Rows]:
    """The Twitter API's JSON, v1.1 and v2: an event from the author to each mentioned user."""
    from eventlab_datasets.batches import once_each, tabulate
    from eventlab_datasets.json_files import records_in
    from eventlab_datasets.shapes import Tweet

    files = dict.fromkeys(file for path in paths for file in files_in(path))
    return once_each(map(_keyed, tabulate(records_in(files, Tweet, _pages), _columns)))
