"""Defaults for posts that are not in English, and a warning where the user's model cannot read them."""

from transformers import AutoTokenizer

from hftools.augmentation.copies import ENGLISH_METHODS
from hftools.console import say
from hftools.data.corpus import Corpus
from hftools.data.language import known_word_share
from hftools.data.reading import split_entries
from hftools.models.names import find_model
from hftools.models.opening import explain_failure
from hftools.workflows.flags import Flags

MULTILINGUAL = "xlm-roberta"
MIN_KNOWN_WORDS = 0.6


def flags_for_language(given: Flags, flags: Flags, corpus: Corpus) -> Flags:
    """What must differ from a recipe's defaults. `given` are the user's own flags, and those are kept."""
    if corpus.is_english:
        return {}
    changed: Flags = {}
    methods = split_entries(flags.get("augment"))
    if "augment" not in given and set(methods) & set(ENGLISH_METHODS):
        changed["augment"] = ",".join(name for name in methods if name not in ENGLISH_METHODS) or "none"
        say(f"The posts are not in English, so --augment is {changed['augment']}.")
    for name in split_entries(flags["model"]):
        if not (trouble := reading_trouble(name, flags, corpus)):
            continue
        if "model" not in given:
            changed["model"] = MULTILINGUAL
            say(f"Many of the posts are not in English, and {trouble}. Training {MULTILINGUAL}; --model overrides it.")
        elif name != MULTILINGUAL:
            say(f"Warning: many of the posts are not in English, and {trouble}. Try --model {MULTILINGUAL}.")
    return changed


def reading_trouble(name: str, flags: Flags, corpus: Corpus) -> str | None:
    spec = find_model(name, corpus.task)
    if spec.kind != "pretrained":
        needs_glove = spec.settings.get("pretrained_vectors") and not (flags.get("vectors") or flags.get("teacher"))
        return f"{name} reads English word vectors" if needs_glove else None
    with explain_failure(spec.source):
        tokenizer = AutoTokenizer.from_pretrained(spec.source, trust_remote_code=flags.get("trust_remote_code", False))
    if not hasattr(tokenizer, "backend_tokenizer"):
        return None  # It is refused when the model is built.
    share = known_word_share(corpus.train_posts["text"][:], tokenizer.backend_tokenizer)
    return f"{name} knows only {share:.0%} of their commonest words" if share < MIN_KNOWN_WORDS else None
