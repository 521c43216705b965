"""Tiny random checkpoints of each encoder family, built without the network."""

import json
from functools import cache
from importlib.resources import files

import torch
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    PreTrainedTokenizerFast,
)

from hftools.data.schema import Task
from hftools.data.spans import tag_names

FAMILIES = ["distilbert", "bert", "roberta", "xlm-roberta", "modernbert"]
SPECIAL = {"cls_token": "[CLS]", "pad_token": "[PAD]", "sep_token": "[SEP]", "unk_token": "[UNK]"}
LIMIT = 64


@cache
def sample_rows():
    return [json.loads(line) for line in files("hftools.data").joinpath("sample.jsonl").read_bytes().splitlines()]


def tiny_tokenizer(family, limit=LIMIT):
    """Each family's own kind of tokenizer, since each keeps offsets in its own way."""
    texts = [row["text"] for row in sample_rows()]
    options = {"vocab_size": 1200, "special_tokens": list(SPECIAL.values()), "show_progress": False}
    if family in ("distilbert", "bert"):
        words = {word for text in texts for word, _ in pre_tokenizers.BertPreTokenizer().pre_tokenize_str(text.lower())}
        letters = sorted(set("".join(words)))
        pieces = dict.fromkeys([*SPECIAL.values(), *sorted(words), *letters, *(f"##{letter}" for letter in letters)])
        backend = Tokenizer(models.WordPiece({piece: index for index, piece in enumerate(pieces)}, unk_token="[UNK]"))
        backend.normalizer = normalizers.BertNormalizer()
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    elif family == "xlm-roberta":
        backend = Tokenizer(models.Unigram())
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
        backend.train_from_iterator(texts, trainers.UnigramTrainer(unk_token="[UNK]", **options))
    else:
        backend = Tokenizer(models.BPE())
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        backend.train_from_iterator(texts, trainers.BpeTrainer(initial_alphabet=alphabet, **options))
    backend.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", special_tokens=[("[CLS]", 0), ("[SEP]", 2)]
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, model_max_length=limit, model_input_names=["input_ids", "attention_mask"], **SPECIAL
    )


def save_tiny_model(
    folder, family="distilbert", task=Task.SINGLE_LABEL, labels=("HOF", "NOT"), limit=LIMIT, **settings
):
    tokenizer = tiny_tokenizer(family, limit)
    names = tag_names(list(labels)) if task is Task.TAGGING else labels
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.1}
    sizes["hidden_dim" if family == "distilbert" else "intermediate_size"] = 64
    config = AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        max_position_embeddings=limit + 2,
        id2label=dict(enumerate(names)),
        label2id={name: index for index, name in enumerate(names)},
        problem_type="multi_label_classification" if task is Task.MULTI_LABEL else None,
        **{"bos_token_id": 0, "cls_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "sep_token_id": 2},
        **sizes | settings,
    )
    torch.manual_seed(0)
    auto_model = AutoModelForTokenClassification if task is Task.TAGGING else AutoModelForSequenceClassification
    auto_model.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
