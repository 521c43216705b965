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
DECODERS = ["gpt2", "llama", "qwen2"]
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


def decoder_tokenizer(limit):
    """Like GPT-2's: no pad token, and nothing added around a post."""
    backend = tiny_tokenizer("roberta").backend_tokenizer
    backend.post_processor = processors.ByteLevel(trim_offsets=False)
    return PreTrainedTokenizerFast(tokenizer_object=backend, model_max_length=limit, eos_token="[SEP]")


def xlnet_tokenizer():
    """Like XLNet's: the class token comes last, in a segment of its own, and no limit is stated."""
    backend = tiny_tokenizer("xlm-roberta").backend_tokenizer
    backend.post_processor = processors.TemplateProcessing(
        "$A [SEP] [CLS]:2", special_tokens=[("[CLS]", 0), ("[SEP]", 2)]
    )
    inputs = ["input_ids", "token_type_ids", "attention_mask"]
    return PreTrainedTokenizerFast(tokenizer_object=backend, padding_side="left", model_input_names=inputs, **SPECIAL)


def save_tiny_model(
    folder, family="distilbert", task=Task.SINGLE_LABEL, labels=("HOF", "NOT"), limit=LIMIT, **settings
):
    names = tag_names(list(labels)) if task is Task.TAGGING else labels
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.1}
    sizes |= {"hidden_dim" if family == "distilbert" else "intermediate_size": 64, "max_position_embeddings": limit + 2}
    markers = {"bos_token_id": 0, "cls_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "sep_token_id": 2}
    if family == "xlnet":
        tokenizer = xlnet_tokenizer()
        sizes = {"d_model": 32, "n_layer": 2, "n_head": 2, "d_head": 16, "d_inner": 64, "initializer_range": 0.1}
        sizes["use_mems_eval"] = False  # The pipeline cannot take these apart after a batch.
    elif family in DECODERS:
        tokenizer = decoder_tokenizer(limit)
        sizes["num_key_value_heads"], markers["pad_token_id"] = 2, None
    else:
        tokenizer = tiny_tokenizer(family, limit)
    config = AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        id2label=dict(enumerate(names)),
        label2id={name: index for index, name in enumerate(names)},
        **{"problem_type": "multi_label_classification" if task is Task.MULTI_LABEL else None}
        | markers
        | sizes
        | settings,
    )
    torch.manual_seed(0)
    auto_model = AutoModelForTokenClassification if task is Task.TAGGING else AutoModelForSequenceClassification
    auto_model.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
