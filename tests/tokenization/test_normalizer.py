import re
import unicodedata
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import AddedToken
from transformers import AutoTokenizer

from hftools.augmentation.disguises import DISGUISES
from hftools.data.schema import MAX_POST_CHARACTERS
from hftools.errors import UserError
from hftools.tokenization.normalizer import MARK, Cleaning, build_normalizer
from hftools.tokenization.subwords import with_cleaning
from tests.tiny import FAMILIES, sample_rows, save_tiny_model, tiny_tokenizer

clean = build_normalizer(Cleaning()).normalize_str
MESSY = "@USER @user you &amp; that іd\u200biоt 😂 https://example.com/a?b=1 sooooo ｓｔｕｐｉｄ"
TIDY = "user you & that idiot 😂 http soo stupid"


@pytest.fixture(scope="module", params=FAMILIES)
def reloaded(request, tmp_path_factory):
    """A family's own tokenizer, and the same with cleaning after a save and a load."""
    folder = save_tiny_model(tmp_path_factory.mktemp(request.param), request.param)
    plain = tiny_tokenizer(request.param)
    with_cleaning(plain, Cleaning()).save_pretrained(folder)
    return plain, AutoTokenizer.from_pretrained(folder)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (MESSY, TIDY),
        ("a &amp;amp; b &lt;3 &quot;c&quot; it&#39;s", 'a & b <3 "c" it\'s'),
        ("&#8220;ha&#8221;&#128514;&#9733;&#128999;ok", "“ha”😂 ok"),
        ("see HTTPS://t.co/x1, or www.example.org/a.", "see Http, or http."),
        ("https://example.com/你好", "http你好"),
        ("RT @user: hi .@user @user (@username) @user你好", "RT user: hi .user (@ username) user你好"),
        ("a @stupid @StupidIdiot @big_fool @sam你好", "a @ stupid @ Stupid Idiot @ big fool @ sam你好"),
        ("#YouAreAStupidIdiot #USAToday #lol #1 C#", "# You Are A Stupid Idiot # USAToday # lol #1 C#"),
        ("#IDIOTs #STUPIDfool #iDiOt #youFOOL", "# IDIOTs # STUPIDfool # iDiOt # you FOOL"),
        ("Mr_fool mock_em u@fool fool4ever", "Mr fool mock em u@fool fool4ever"),
        ("https://x.example/you/stupid/fool", "http/you/stupid/fool"),
        ("http://you.are.a.fool.example", "http://you.are.a.fool.example"),
        ("https://t.co/abc,you fool http://t.co/x...fool", "http,you fool http...fool"),
        ("https://my-site.example/2020/you-stupid-fool", "http/you-stupid-fool"),
        ("&#105;&#x64;&#0105;&#X6F;&#84;&#32;&#228;", "idiot &#228;"),
        ("a m o r o n, a n i d i o t, A C L O W N", "a moron, an idiot, A CLOWN"),
        ("a w f u l a p e, a p e s, an a n i m a l", "awfulape, apes, an animal"),
        ("stupid_idiot u_fool you_are_a_clown you@idiot", "stupid idiot u fool you are a clown you@idiot"),
        ("𝐢𝐝𝐢𝐨𝐭 ⓘⓓⓘⓞⓣ ɪᴅɪᴏᴛ 🅸🅳🅸🅾🆃 i̶d̶i̶o̶t̶", "idiot idiot idiot idiot idiot"),
        ("i\u200dd\u200ci\u00ado\ufefft\u202e", "idiot"),
        ("HАΤЕ мир lοsеr һατе", "HATE мир loser hate"),
        ("1d10t h4t3 tr@sh lo$er", "idiot hate trash loser"),
        ("you i d i o t, f.o.o.l and l_o_s_e_r or id_iot", "you idiot, fool and loser or idiot"),
        ("sooo stuuupid NOOOOO", "soo stuupid NOO"),
        ("", ""),
    ],
)
def test_default_cleaning(text, expected):
    assert clean(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Write to first.last@example.com or meet me @ 5, it's $100 for H1N1 shots in the 1920s",
        "u r a star, am I a fan of the U.S.A. and of mp3s? Henry VIII, b4u, 1000000",
        "Die Schifffahrt grüßt: Brennnesseln, Kaffeeernte, z.B. Öl, i.d.R. süß",
        "Я и в с о сор, а роса у моря. Длинношеее животное купило iPhone",
        "Tôi ở Hà Nội, người Việt rất thân thiện ạ",
        "मुझे हिन्दी पसंद है, क्\u200dष और र्\u200cय भी। ज़रूर",
        "من می\u200cخواهم کتاب\u200cها را بخوانم",
        "السَّلَامُ عَلَيْكُمْ، كيف حالك؟ ههههه \ufdfa",
        "Το νερό και ο ουρανός",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert clean(text) == clean(unicodedata.normalize("NFD", text)) == unicodedata.normalize("NFC", text)


@pytest.mark.parametrize("name", ["lookalikes", "zero_width"])
def test_disguises_are_undone_in_the_sample(name):
    random = Random(0)
    texts = [row["text"] for row in sample_rows() if row["text"].isascii()]
    undone = [clean(DISGUISES[name](text, random)) == clean(text) for text in texts]
    # A word with no Latin letter left may be a Russian one, and stays.
    assert sum(undone) / len(undone) > 0.75


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "I don't like the 2 sooo BIG dogs, not at all! 😂 हिन्दी"),
        ({"squeeze_letters": True}, "I don't like the 2 soo BIG dogs, not at all! 😂 हिन्दी"),
        ({"drop_stop_words": True}, "don't like 2 sooo BIG dogs, not ! 😂 हिन्दी"),
        ({"drop_symbols": True}, "I dont like the sooo BIG dogs not at all हिन्दी"),
        ({"min_word_length": 4}, "don't like sooo dogs, ! 😂 हिन्दी"),
    ],
)
def test_each_of_the_papers_options(options, expected):
    normalizer = build_normalizer(Cleaning(**{"normalize": False, "squeeze_letters": False, **options}))
    assert (
        normalizer.normalize_str("I don't like the 2 sooo BIG dogs, not at all! 😂 हिन्दी").split() == expected.split()
    )


PLAIN_WORDS = st.lists(
    st.sampled_from(["you", "stupid", "idiot", "are", "big", "clown", "fool"]), min_size=2, max_size=5
)
WAYS_TO_JOIN = [
    *(separator.join for separator in [" @", " #", "_", "__", "-", "@", ",", "&#32;"]),
    lambda words: "#" + "".join(map(str.title, words)),
    lambda words: "@" + "_".join(words),
    lambda words: "https://t.co/aB3," + " ".join(words),
    lambda words: "https://example.com/" + "-".join(words),
    lambda words: "".join(f"&#{ord(letter)};" for letter in " ".join(words)),
]


@pytest.mark.parametrize("join", WAYS_TO_JOIN)
@given(PLAIN_WORDS)
def test_cleaning_loses_no_word_that_a_reader_sees(join, words):
    assert re.findall("[a-z]+", clean(join(words)).lower().removeprefix("http")) == words


def test_an_absurd_word_length_is_refused():
    with pytest.raises(UserError, match="min_word_length"):
        Cleaning(min_word_length=500)


@pytest.mark.parametrize(
    "unit", ["a", "а", "a1", "a ", "a m o ", "a_", "_", "@user ", "#aB", "aB", "http://", "&amp;", "\u0301"]
)
def test_the_longest_repetitive_post_does_not_exhaust_the_regex_engine(unit):
    assert clean(unit * (MAX_POST_CHARACTERS // len(unit) - 10) + "\nіdiot").endswith("\nidiot")


def test_cleaning_survives_a_reload(reloaded):
    plain, cleaned = reloaded
    assert dict(cleaned(MESSY)) == dict(plain(TIDY))
    assert (cleaned.model_max_length, cleaned.pad_token_id) == (plain.model_max_length, plain.pad_token_id)


def test_offsets_cover_the_original_words(reloaded):
    _, cleaned = reloaded
    offsets = [pair for pair in cleaned(MESSY, return_offsets_mapping=True)["offset_mapping"] if pair[0] < pair[1]]
    for word in ["@USER @user", "you", "іd\u200biоt", "https://example.com/a?b=1", "sooooo", "ｓｔｕｐｉｄ"]:
        first = MESSY.index(word)
        touching = [pair for pair in offsets if pair[0] < first + len(word) and pair[1] > first]
        assert MESSY[touching[0][0] : touching[-1][1]].strip() == word


@given(st.lists(st.sampled_from([*MESSY.split(), *"aо1@_ .\u200b\u0301ﷺ", MARK]) | st.text(max_size=3)).map("".join))
def test_offsets_stay_in_order_and_inside_any_text(reloaded, text):
    offsets = reloaded[1](text, return_offsets_mapping=True, add_special_tokens=False)["offset_mapping"]
    assert all(0 <= start <= end <= len(text) for start, end in offsets)
    assert [start for start, _ in offsets] == sorted(start for start, _ in offsets)
    assert MARK not in clean(text)


def test_cleaning_again_replaces_the_earlier_cleaning(reloaded):
    plain, cleaned = reloaded
    undone = with_cleaning(cleaned, Cleaning(normalize=False, squeeze_letters=False))
    assert undone.encode(MESSY) == plain.encode(MESSY)


def test_a_special_token_without_its_symbols_matches_no_letter():
    plain = tiny_tokenizer("roberta")
    plain.add_tokens([AddedToken("<s>", normalized=True, special=True)])
    cleaned = with_cleaning(plain, Cleaning(drop_symbols=True))
    assert cleaned.encode("it s so") == plain.encode("it s so")
