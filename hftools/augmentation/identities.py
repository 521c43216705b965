"""Groups of people by their English names: finding where a post mentions one, and swapping one for another."""

import re
from dataclasses import dataclass
from importlib.resources import files
from typing import NamedTuple

from hftools.data.wordlists import LINK_OR_MENTION, STOP_WORDS


@dataclass(frozen=True)
class Group:
    """`name` is the plural, such as "Muslims" or "deaf people"."""

    category: str
    name: str
    singular: str
    adjective: str
    other_terms: tuple[str, ...]
    adjective_is_ambiguous: bool


class Mention(NamedTuple):
    """`form` is the attribute of `group` that `text[start:end]` spells, or None for one of its other terms."""

    start: int
    end: int
    group: Group
    form: str | None


def _read_group(line: str) -> Group:
    category, name, singular, adjective, others = (cell.strip() for cell in line.split("|"))
    other_terms = tuple(others.split(", ")) if others else ()
    return Group(category, name, singular, adjective.rstrip("?"), other_terms, adjective.endswith("?"))


_LINES = files(__package__).joinpath("identities.txt").read_text(encoding="utf-8").splitlines()
GROUPS = tuple(_read_group(line) for line in _LINES if not line.startswith("#"))
_TERMS: dict[str, tuple[Group, str | None]] = {
    **{term.lower(): (group, None) for group in GROUPS for term in group.other_terms},
    **{getattr(group, form).lower(): (group, form) for group in GROUPS for form in ("name", "singular", "adjective")},
}
_TERM = re.compile(
    rf"{LINK_OR_MENTION}|\b(?P<term>(?ai:{'|'.join(map(re.escape, sorted(_TERMS, key=len, reverse=True)))}))\b"
)
_PEOPLE = re.compile(
    r" (?:(?:wo)?m[ae]n|child(?:ren)?|famil(?:y|ies)|communit(?:y|ies)|lad(?:y|ies)|ppl"
    r"|(?:folk|guy|girl|boy|kid|friend|neighbou?r|student|worker|couple|voter|parent)s?)\b",
    re.IGNORECASE,
)
_ARTICLE = re.compile(r"\b(an?) $", re.IGNORECASE)
_NEXT_WORD = re.compile(r" (\w+)")


def find_mentions(text: str) -> list[Mention]:
    """Every mention of a group, in order. Links and user names mention nobody."""
    mentions = []
    for match in _TERM.finditer(text):
        if not match["term"]:
            continue
        group, form = _TERMS[match[0].lower()]
        if form == "adjective" and group.adjective_is_ambiguous and not _PEOPLE.match(text, match.end()):
            continue
        if form == "adjective" and group.singular == group.adjective and _is_noun(text, match):
            form = "singular"
        mentions.append(Mention(*match.span(), group, form))
    return mentions


def mentioned_groups(text: str) -> list[Group]:
    """The groups that a post mentions, each once."""
    return list(dict.fromkeys(mention.group for mention in find_mentions(text)))


def swap_group(text: str, old: Group, new: Group) -> str:
    """The post with `new` named wherever `old` was, keeping number, capitals and "a" or "an" right."""
    pieces, position = [], 0
    for start, end, group, form in find_mentions(text):
        if group != old or form is None:
            continue
        before, found, term = text[position:start], text[start:end], getattr(new, form)
        if found.isupper():
            term = term.upper()
        elif found.islower() and not getattr(old, form).islower():
            term = term.lower()
        elif found[0].isupper() and (start == 0 or getattr(old, form).islower()):
            term = term[0].upper() + term[1:]
        if article := _ARTICLE.search(before, max(0, len(before) - 3)):
            before = before[: article.start() + 1] + ("n " if term[0] in "aeiouAEIOU" else " ")
        pieces += [before, term]
        position = end
    return "".join([*pieces, text[position:]])


def _is_noun(text: str, match: re.Match[str]) -> bool:
    """Tell "a Muslim who" from "a Muslim doctor"."""
    following = _NEXT_WORD.match(text, match.end())
    has_article = _ARTICLE.search(text, max(0, match.start() - 3), match.start())
    return bool(has_article) and (not following or following[1].lower() in STOP_WORDS)
