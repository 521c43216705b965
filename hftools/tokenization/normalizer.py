"""Text cleaning that is saved inside the tokenizer, so that it travels with the checkpoint.

`Replace` aligns its output with the last character it removed. Patterns therefore use `\\K` to keep a word's
first character and rewrite only what follows, and the word's offsets still cover all of the original.
"""

from dataclasses import dataclass, field
from html import unescape
from string import ascii_letters

from tokenizers import Regex
from tokenizers.normalizers import NFKC, Normalizer, Replace, Sequence

from hftools.data.wordlists import LEETSPEAK, LINK_BODY, LOOKALIKES, STOP_WORDS
from hftools.errors import UserError
from hftools.tokenization.emoji import COMMON_EMOJI

MAX_MIN_WORD_LENGTH = 20
# A normalizer cannot compute a character from its number, so each decoded entity costs a pass over the post.
DECODED_CHARACTERS = "\"'‘’“”…–—" + COMMON_EMOJI[:24]
NAMED_ENTITIES = ("lt", "gt", "quot", "apos", "nbsp")
# Marks a character for replacement. An earlier step removes invisible characters, so no post contains it.
MARK = "\u2063"
# Matches where the previous match ended, which continues a word that has already been checked.
CONTINUED = r"\G(?!\A)"
# No default step looks across a space before these. Some do before "@user", and before what may become a lone letter.
SAFE_CUT = r"(?= (?:[A-Za-z][A-Za-z']|[!-%'-?]|@[A-TV-Za-tv-z]))"
SHORT_WORDS = frozenset({"af", "dr", "em", "fr", "go", "im", "mf", "mr", "ms", "no", "u", "ur", "xd", "ya", "yo"})
# Styles that NFKC leaves alone: small capitals, and white letters on black circles and squares.
SMALL_CAPITALS = dict(zip("abcdefghijklmnopqrstuvwyz", "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢ", strict=True))
STYLED = {
    letter: SMALL_CAPITALS.get(letter, "") + chr(0x1F150 + index) + chr(0x1F170 + index)
    for index, letter in enumerate(ascii_letters[:26])
}


@dataclass
class Cleaning:
    """How the saved tokenizer cleans a post."""

    normalize: bool = field(
        default=True, metadata={"help": "Decode HTML entities, mask links, split hashtags and undo disguises."}
    )
    keep_emoji: bool = field(default=True, metadata={"help": "Give common emoji tokens where an encoder lacks them."})
    squeeze_letters: bool = field(default=True, metadata={"help": "Shorten stretched words: 'sooooo' becomes 'soo'."})
    drop_stop_words: bool = field(default=False, metadata={"help": "Remove English stop words, but not negations."})
    drop_symbols: bool = field(default=False, metadata={"help": "Remove punctuation, numbers and emoji."})
    min_word_length: int = field(default=1, metadata={"help": "Remove words with fewer letters than this."})
    stem: bool = field(default=False, metadata={"help": "Apply the Porter stemmer (word-level models only)."})

    def __post_init__(self) -> None:
        if not 0 <= self.min_word_length <= MAX_MIN_WORD_LENGTH:
            raise UserError(
                f"--min_word_length must be from 0 to {MAX_MIN_WORD_LENGTH}, but is {self.min_word_length}. "
                "Leave it out to keep every word."
            )


def build_normalizer(cleaning: Cleaning) -> Normalizer:
    """The steps that `cleaning` asks for, as one normalizer."""
    steps: list[Normalizer] = []
    if cleaning.normalize:
        steps += [*_decode_entities(), *_unify_characters(), *_mask_links()]
        steps += [*_restore_letters(), *_split_hashtags_and_mentions(), *_join_split_words()]
    if cleaning.squeeze_letters:
        # Exactly three can be a spelling ("Schifffahrt", "VIII", "KKK"), unless they end a word or are long vowels.
        steps.append(_replace(r"([A-Za-z])\K(?:\1{2,}(?=\1)|(?<=[A-Za-z][a-z])\1(?=\1(?:\b|(?<=[aiouy]))))"))
    if cleaning.drop_stop_words:
        words = "|".join(sorted(STOP_WORDS)).replace("'", "['’]")
        steps.append(_replace(rf"(?<!\w|\w['’])(?i:{words})(?!['’]?\w) ?"))
    if cleaning.drop_symbols:
        steps += [_replace(r"['’](?<=\p{L}.)(?=\p{L})"), _replace(r"[^\p{L}\p{M}\s\u200c\u200d]++", " ")]
    if cleaning.min_word_length > 1:
        letter = r"[\w'’\u200c\u200d]"
        steps.append(_replace(rf"(?<!{letter}){letter}{{1,{cleaning.min_word_length - 1}}}(?!{letter}) ?"))
    return Sequence(steps)


def _replace(pattern: str, replacement: str = "") -> Normalizer:
    return Replace(Regex(pattern), replacement)


def _decode_entities() -> list[Normalizer]:
    return [
        _replace(r"&\K(?:amp;)++"),
        _replace(r"&#[Xx]?\K0++(?=\h++;)"),
        *(Replace(f"&{name};", unescape(f"&{name};")) for name in NAMED_ENTITIES),
        Replace("&#x27;", "'"),
        *(Replace(f"&#{ord(character)};", character) for character in DECODED_CHARACTERS),
        # Spaces, and the rarer punctuation, symbols and emoji, which would each cost several meaningless tokens.
        _replace(r"(?:&#(?:32|160|[Xx]20|[89]\d{3}|1[0-2]\d{3}|65\d{3}|12\d{4});)++", " "),
    ]


def _unify_characters() -> list[Normalizer]:
    invisible = r"[[\p{Default_Ignorable_Code_Point}\p{Cc}]&&[^\s\u200c\u200d]]"
    # From Arabic to Mongolian, by way of the Indic scripts, joiners are part of the spelling.
    stray_joiner = r"[\u200c\u200d](?<![\u0600-\u109f\u1780-\u18af].)"
    strokes_and_stacked_accents = r"[\u0300-\u036f]{3,}|[\u0305\u0332-\u0338]"
    return [
        _replace(f"{invisible}|{stray_joiner}|{strokes_and_stacked_accents}"),
        Replace("´", "'"),  # NFKC would turn it into a space and an accent.
        # NFKC would spell this ligature out, making a post up to 18 times as long.
        Replace("\ufdfa", MARK),
        NFKC(),
        Replace(MARK, "\ufdfa"),
    ]


def _mask_links() -> list[Normalizer]:
    return [
        _replace(r"w(?<![\w.@/]w)(?=ww\.\w)", "http://w"),
        _replace(rf"[Hh]\K(?i:ttps?)://{LINK_BODY}", "ttp"),
    ]


def _split_hashtags_and_mentions() -> list[Normalizer]:
    """They keep their words, which may be the abuse. Only a run of the placeholder "@user" shrinks, to "user"."""
    placeholder = r"(?i:user)(?![A-Za-z0-9_])"
    # Nothing tells "#USAToday" from "#STUPIDfool", so a run of capitals stays whole. So does "#iDiOt".
    rest_of_word = (
        r"(?=\w{0,40}?\p{Ll}{2})(?:\p{Lu}?[\p{Ll}\d_]++(?=\p{Lu}\p{Ll}|(?<=\p{Ll})\p{Lu})|[AIU](?=\p{Lu}\p{Ll}))"
    )
    return [
        # By way of "@ser", so that the word starts and ends where the run did.
        _replace(rf"@(?<![A-Za-z0-9_@$]@)\K{placeholder}(?: +@{placeholder})*+", "ser"),
        _replace(r"@(?<![A-Za-z0-9_@$]@)(?=ser(?![A-Za-z0-9_]))", "u"),
        _replace(rf"[#@](?<![A-Za-z0-9&].)(?=\p{{L}})\K|{CONTINUED}{rest_of_word}\K", " "),
    ]


def _restore_letters() -> list[Normalizer]:
    """Mark the stand-ins of each disguised word, which needs context, then replace marked ones letter by letter."""
    tables = (LOOKALIKES, STYLED, LEETSPEAK)
    lookalikes, styled, leet = ("".join(table.values()) for table in tables)
    latin = rf"\p{{Latin}}{styled}"
    # A word made of look-alikes alone may be Russian or Greek, unless it would have to be both.
    mixed_word = (
        rf"(?<![\p{{L}}{styled}])"
        rf"(?=[{lookalikes}]*+[{latin}]|\p{{Cyrillic}}++\p{{Greek}}|\p{{Greek}}++\p{{Cyrillic}})"
        rf"(?=[{latin}{lookalikes}]++(?!\p{{L}}))"
    )
    # Digits between letters, but not in "b4u", "H1N1", "mp3s", "fool4ever", a mention, an e-mail address or "u@fool".
    leet_word = (
        rf"(?<![\w@$])(?=[{leet}]*+[A-Za-z]++[{leet}]{{1,3}}(?!s\b)[a-z])"
        rf"(?=[A-Za-z{leet}]{{4,24}}(?![\w@$]|[.-]\w))"
        r"(?!@|(?:[A-Za-z]{3,}+|(?i:a|ur?|ya))@[A-Za-z]{3}|[A-Za-z]{4,}+4(?:u|ever|life)\b)"
    )
    stand_ins = {letter: "".join(table.get(letter, "") for table in tables) for letter in ascii_letters}
    return [
        _replace(rf"(?:{mixed_word}|{CONTINUED})[\p{{Latin}}&&[^{styled}]]*+[{lookalikes}{styled}]\K", MARK),
        _replace(rf"(?:{leet_word}|{CONTINUED})[A-Za-z]*+[{leet}]\K", MARK),
        _replace(r"&#(?:6[5-9]|[78]\d|9[07-9]|1[01]\d|12[0-2]|(?i:x(?:[46][1-9a-f]|[57][0-9a])));\K", MARK),
        *(_replace(f"(?:[{odd}]{_entities_of(letter)}){MARK}", letter) for letter, odd in stand_ins.items() if odd),
    ]


def _entities_of(letter: str) -> str:
    """Further alternatives for a small letter's pattern. Its capital shares them, which saves a pass."""
    if letter.isupper():
        return ""
    small, capital = ord(letter), ord(letter.upper())
    return f"|&#(?:{small}|{capital}|[Xx](?:{small:x}|{capital:x}|{small:X}|{capital:X}));"


def _join_split_words() -> list[Normalizer]:
    separators, single = " ._*-", r"[A-Za-z](?![^\W_]|['’])"
    # A spaced word swallows the "a" before it. It is an article if what follows could be a singular English word.
    may_be_article = r"[Aa](?<![\w'’].)(?= )(?<!\b(?i:an|the|you) .)"
    onset = r"(?:[bcfgps] l|[bcdfgpt] r|[cstw] h|s [cklmnptw]|s [cpt] r|[dt] w|[b-df-hj-np-tvwz]) [aeiouy]"
    singular = rf"(?={single}(?: {single}){{2,30}}(?! {single})(?<![Ss]))"
    article = rf"{may_be_article} (?=(?i:{onset})){singular}"
    # Four or more single letters with the same separator between them: fewer may be "u r a" or "U.S.A".
    first_gap = rf"(?<![\w'’])(?!{article})[A-Za-z]\K([{separators}])(?=(?:{single}\1){{2}}{single})"
    later_gaps = (rf"\G(?<=[{separator}])[A-Za-z]\K[{separator}](?={single})" for separator in separators)
    short_word = "|".join(sorted(word for word in STOP_WORDS | SHORT_WORDS if len(word) <= 2))
    fragment = rf"(?!(?i:{short_word})(?![A-Za-z]))[A-Za-z]{{1,2}}"
    return [
        _replace(rf"{may_be_article}\K (?=(?i:n [aeiou])(?: {single}){{3}})"),
        _replace("|".join([first_gap, *later_gaps])),
        # An underscore stands for a space, unless it cuts off a letter or two that are no word.
        _replace(rf"\b{fragment}\K_(?=[A-Za-z]++\b)|_(?<=[A-Za-z]_)(?={fragment}\b)"),
        _replace(r"_(?<=\p{L}_)_*+(?=\p{L})", " "),
    ]
