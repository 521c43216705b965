import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from hftools.tokenization.emoji import add_emoji
from hftools.tokenization.normalizer import Cleaning
from hftools.tokenization.subwords import with_cleaning
from tests.tiny import save_tiny_model


def with_emoji(folder, family, cleaning):
    save_tiny_model(folder, family)
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer = with_cleaning(AutoTokenizer.from_pretrained(folder), cleaning)
    size = len(tokenizer)
    add_emoji(tokenizer, model)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    return tokenizer, AutoModelForSequenceClassification.from_pretrained(folder), len(tokenizer) - size


def test_unknown_emoji_become_distinct_tokens_that_start_from_their_names(tmp_path):
    tokenizer, model, _ = with_emoji(tmp_path, "distilbert", Cleaning())
    assert tokenizer.tokenize("you🐀🐍\ufe0f &#128557;") == ["you", "🐀", "🐍", "😭"]
    rows = model.get_input_embeddings().weight
    name = tokenizer.encode("snake", add_special_tokens=False)
    assert torch.allclose(rows[tokenizer.convert_tokens_to_ids("🐍")], rows[name].mean(dim=0))


def test_a_byte_level_vocabulary_needs_none(tmp_path):
    assert with_emoji(tmp_path, "roberta", Cleaning())[2] == 0


def test_dropped_emoji_get_no_tokens(tmp_path):
    assert with_emoji(tmp_path, "distilbert", Cleaning(drop_symbols=True))[2] == 0
