"""What cleaning, disguising and augmenting must agree on: function words, links, and stand-ins for letters."""


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


# English, and the commonest of HASOC's other two languages.
NEGATIONS = _words(
    """no not never none nobody nothing nowhere neither nor without hardly barely cannot
    aint arent cant couldnt didnt doesnt dont hasnt havent isnt shouldnt wasnt werent wont wouldnt
    nicht nichts nie niemals niemand kein keine keinen keiner nahi nahin नहीं मत न ना"""
)

# Negations are left out on purpose: without them "you are not stupid" is an insult.
STOP_WORDS = _words(
    """a an the this that these those some any each every all both such other own same few more most
    i me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves
    i'm i've i'll i'd we're we've we'll you're you've you'll you'd he's she's it's that's they're they've they'll
    who whom whose which what when where why how there here then now again once too very just only also
    am is are was were be been being have has had having do does did doing
    will would shall should can could may might must
    and or but so if because as than while until
    of at by for with about against between into through during before after above below
    to from up down in out on off over under"""
)

# Cyrillic first, then Greek.
LOOKALIKES = {
    **{"a": "аα", "c": "с", "d": "ԁ", "e": "еε", "h": "һ", "i": "іι", "j": "ј", "k": "кκ", "l": "ӏ", "n": "η"},
    **{"o": "оο", "p": "рρ", "q": "ԛ", "s": "ѕ", "t": "τ", "u": "υ", "v": "ѵν", "w": "ԝω", "x": "хχ", "y": "уγ"},
    **{"A": "АΑ", "B": "ВΒ", "C": "С", "E": "ЕΕ", "H": "НΗ", "I": "ІΙ", "J": "Ј", "K": "КΚ", "M": "МΜ"},
    **{"N": "Ν", "O": "ОΟ", "P": "РΡ", "S": "Ѕ", "T": "ТΤ", "X": "ХΧ", "Y": "УΥ", "Z": "Ζ"},
}

LEETSPEAK = {"a": "4@", "e": "3", "i": "1", "o": "0", "s": "5$", "t": "7"}

# What follows "://". It ends at punctuation, at another script, and where the path turns into words.
_LINK_CHARACTER = r"(?!\.\.|/[A-Za-z]++(?:[-_+]|/[A-Za-z]++/)[A-Za-z]{2})[A-Za-z0-9_.~:/?=&%+-]"
_SENTENCE_AS_HOST = r"[A-Za-z]++(?:[.-][A-Za-z]++){4}"
LINK_BODY = rf"(?!{_SENTENCE_AS_HOST})(?:{_LINK_CHARACTER}){{0,2000}}(?={_LINK_CHARACTER})[A-Za-z0-9/]"
_LINK = rf"(?:https?://|www\.){LINK_BODY}"
# Chinese, Japanese and Thai put no space after a handle, so it ends with its Latin letters.
_MENTION = r"@[A-Za-z0-9_À-ɏ]+"
# Also matches e-mail addresses and HTML entities, which are no more made of words than links are.
LINK_OR_MENTION = rf"{_LINK}|(?<![A-Za-z0-9_.+-])[A-Za-z0-9_.+-]*+{_MENTION}(?:\.[A-Za-z]+)*|&#?\w+;"
