"""Mentions in tweets, as the Twitter API gave them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eventlab.reading import Rows, files_in, first_records, reader

if TYPE_CHECKING:
    from eventlab_datasets.shapes import Tweet, User

_NOTHING = (b"null", b"false", b"0", b"{}", b"[]", b'""')


def _is_tweet(tweet: Any) -> bool:
    if not isinstance(tweet, dict) or not {"text", "full_text", "entities"} & tweet.keys():
        return False
    by_id = "author_id" in tweet and ("id" in tweet or "entities" in tweet)
    return by_id or isinstance(tweet.get("user"), dict)


def _holds_tweets(path: Path) -> bool:
    inner = (record.get("data", record) for record in first_records(path))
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


def _pages(records: list[Tweet]) -> list[list[Tweet] | None]:
    """A line holds one tweet, or version 2's envelope around one or around a page of them."""
    return [None if each.data is None and not each.includes else _page(each) for each in records]


def _page(envelope: Tweet) -> list[Tweet]:
    """An envelope's tweets, with the ids that it gives for mentions by name."""
    inner = envelope if envelope.data is None else envelope.data
    page = inner if isinstance(inner, list) else [inner]
    users = (envelope.includes and envelope.includes.users) or ()
    id_of = {user.username.lower(): user.id for user in users if user.username}
    for tweet in page:
        for user in _mentions(tweet):
            user.id = user.id or id_of.get((user.username or "").lower())
    return page


def _columns(tweets: list[Tweet]) -> dict[str, list[Any]]:
    mentions = list(map(_mentions, tweets))
    # Tools that go through floats round "id"; "id_str" is safe from them.
    return {
        "time": [each.created_at for each in tweets],
        "source": [
            each.author_id or (each.user and (each.user.id_str or each.user.id)) for each in tweets
        ],
        "members": [user.id_str or user.id or None for users in mentions for user in users],
        "sizes": list(map(len, mentions)),
        "kind": list(map(_kind, tweets)),
        "lang": [each.lang for each in tweets],
    }


@reader(recognises=_holds_tweets)
def tweets(path: Path) -> Iterator[Rows]:
    """Twitter API JSON Lines, v1.1 and v2: an event from the author to each mentioned user."""
    from eventlab_datasets.records import records_in, tabulate
    from eventlab_datasets.shapes import Tweet

    return tabulate(records_in(files_in(path), Tweet, _pages), _columns)
