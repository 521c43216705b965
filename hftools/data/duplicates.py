"""When two posts count as the same post."""

import html
import re
import string
import unicodedata

from hftools.data.wordlists import LINK, MENTION

_NOISE = re.compile(rf"{LINK}|{MENTION}|\brt\b|\burl\b")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufe0f\ufeff]")
_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}\u2010-\u2027]+")


def duplicate_key(text: str) -> str:
    """The text without its case, entities, links, mentions, retweet marks, punctuation and spacing."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", html.unescape(text))).casefold()
    return " ".join(_PUNCTUATION.sub(" ", _NOISE.sub(" ", text)).split())
