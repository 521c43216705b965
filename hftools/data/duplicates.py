"""When two posts count as the same post."""

import hashlib
import html
import re
import string
import unicodedata

# Indic scripts to Khmer, and Chinese, Japanese and Korean: a sentence in these may follow a handle with no space.
_ATTACHED = "\u0900-\u17ff\u2e80-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff"
_NOISE = re.compile(rf"(?:https?://|www\.)[^\s{_ATTACHED}]+|@[^\W{_ATTACHED}]+|\brt\b|\burl\b")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufe0f\ufeff]")
_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}\u2010-\u2027]+")


def duplicate_key(text: str) -> str:
    """The text without its case, entities, links, mentions, retweet marks, punctuation and spacing."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", html.unescape(text))).casefold()
    return " ".join(_PUNCTUATION.sub(" ", _NOISE.sub(" ", text)).split())


def digest(text: str) -> str:
    """A short hash by which a post is recognised without being stored."""
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()
