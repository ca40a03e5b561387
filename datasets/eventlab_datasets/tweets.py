"""Mentions in tweets, as the Twitter API gave them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eventlab.reading import Rows, first_records, json_records, reader
from eventlab_datasets.records import Record, tabulate


def _tweets(record: Record) -> list[Record]:
    """A line holds one tweet, or version 2's envelope around one or around a page of them."""
    inner = record.get("data", record)
    return inner if isinstance(inner, list) else [inner]


def _is_tweet(tweet: Any) -> bool:
    if not isinstance(tweet, dict) or not {"text", "full_text", "entities"} & tweet.keys():
        return False
    by_id = "author_id" in tweet and ("id" in tweet or "entities" in tweet)
    return by_id or isinstance(tweet.get("user"), dict)


def _holds_tweets(path: Path) -> bool:
    return any(_is_tweet(tweet) for record in first_records(path) for tweet in _tweets(record))


def _kind(tweet: Record) -> str:
    cited = {each.get("type") for each in tweet.get("referenced_tweets") or []}
    if tweet.get("retweeted_status") or "retweeted" in cited:
        return "retweet"
    if tweet.get("in_reply_to_status_id") or "replied_to" in cited:
        return "reply"
    return "quote" if tweet.get("is_quote_status") or "quoted" in cited else "tweet"


def _id(user: Record) -> Any:
    # Tools that go through floats round "id"; "id_str" is safe from them.
    return user.get("id_str") or user.get("id")


def _rows(record: Record) -> Iterator[tuple[Any, ...]]:
    users = (record.get("includes") or {}).get("users") or []
    id_of = {user["username"].lower(): user["id"] for user in users if "username" in user}
    for tweet in _tweets(record):
        # A long tweet's own entities stop where its text was cut.
        whole = tweet.get("extended_tweet") or tweet.get("note_tweet") or {}
        entities = whole.get("entities") or tweet.get("entities") or {}
        mentioned = [
            _id(each) or id_of.get(each.get("username", "").lower())
            for each in entities.get("user_mentions") or entities.get("mentions") or []
        ]
        author = tweet.get("author_id") or _id(tweet.get("user") or {})
        yield tweet.get("created_at"), author, mentioned, _kind(tweet), tweet.get("lang")


@reader(recognises=_holds_tweets)
def tweets(path: Path) -> Iterator[Rows]:
    """Twitter API JSON Lines, v1.1 and v2: an event from the author to each mentioned user."""
    return tabulate(json_records(path), ("time", "source", "members", "kind", "lang"), _rows)
