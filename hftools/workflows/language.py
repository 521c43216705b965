"""Defaults for posts that are not in English, and a warning where the user's model cannot read them."""

from contextlib import suppress

from hftools.augmentation.copies import ENGLISH_METHODS
from hftools.console import say
from hftools.data.corpus import Corpus
from hftools.data.language import is_german, known_word_share
from hftools.data.reading import split_entries
from hftools.errors import UserError
from hftools.models.names import find_model
from hftools.models.opening import open_config, open_tokenizer
from hftools.workflows.flags import Flags

MULTILINGUAL, GERMAN = "xlm-roberta", "gbert"
MIN_KNOWN_WORDS = 0.6


def flags_for_language(given: Flags, flags: Flags, corpus: Corpus) -> Flags:
    """What must differ from a recipe's defaults. `given` are the user's own flags, and those are kept."""
    if corpus.is_english:
        return {}
    changed: Flags = {}
    if given.get("mention_share"):
        say("Warning: the posts are not in English, so --mention_share adds none of its English sentences.")
    methods = split_entries(flags.get("augment"))
    if "augment" not in given and set(methods) & set(ENGLISH_METHODS):
        changed["augment"] = ",".join(name for name in methods if name not in ENGLISH_METHODS) or "none"
        say(f"The posts are not in English, so --augment is {changed['augment']}.")
    for name in split_entries(flags["model"]):
        if not (trouble := reading_trouble(name, flags, corpus)):
            continue
        reader = best_reader(flags, corpus)
        if "model" not in given:
            changed["model"] = reader
            say(f"Many of the posts are not in English, and {trouble}. Training {reader}; --model overrides it.")
        elif name != reader:
            say(f"Warning: many of the posts are not in English, and {trouble}. Try --model {reader}.")
    return changed


def best_reader(flags: Flags, corpus: Corpus) -> str:
    """An encoder of the posts' own language, if one can be downloaded. It is smaller, and cuts fewer words up."""
    with suppress(UserError):
        if is_german(corpus.train_posts["text"][:]) and not reading_trouble(GERMAN, flags, corpus):
            return GERMAN
    return MULTILINGUAL


def reading_trouble(name: str, flags: Flags, corpus: Corpus) -> str | None:
    spec = find_model(name, corpus.task)
    if spec.kind != "pretrained":
        needs_glove = spec.settings.get("pretrained_vectors") and not (flags.get("vectors") or flags.get("teacher"))
        return f"{name} reads English word vectors" if needs_glove else None
    trusted = flags.get("trust_remote_code", False)
    tokenizer = open_tokenizer(spec.source, open_config(spec.source, trusted), trusted)
    if not hasattr(tokenizer, "backend_tokenizer"):
        return None  # It is refused when the model is built.
    share = known_word_share(corpus.train_posts["text"][:], tokenizer.backend_tokenizer)
    return f"{name} knows only {share:.0%} of their commonest words" if share < MIN_KNOWN_WORDS else None
