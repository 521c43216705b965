"""Checkpoints in the older file formats."""

import io
import json
import os
import subprocess
import sys
from fractions import Fraction

import pytest
import sentencepiece
import torch
from safetensors.torch import load_file
from transformers import AutoConfig, AutoTokenizer

import hftools
from tests.fake_hub import FakeHub, Repo
from tests.runs import train
from tests.tiny import sample_rows, save_tiny_model

POST = "you are a stupid idiot"
ONLINE_THEN_OFFLINE = """
import json, sys
import huggingface_hub.constants
import hftools

answers = [hftools.load("ada/old", fp32=True).predict(sys.argv[1])]
huggingface_hub.constants.HF_HUB_OFFLINE = True
answers.append(hftools.load("ada/old", fp32=True).predict(sys.argv[1]))
print(json.dumps(answers))
"""


def to_bin(folder, **extras):
    torch.save(load_file(folder / "model.safetensors") | extras, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    return folder


def test_deberta_v3_trains_from_a_sentencepiece_model_and_bin_weights(tmp_path):
    base = to_bin(save_tiny_model(tmp_path / "base", "deberta-v2", pad_token_id=0, pooler_hidden_size=32))
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(row["text"] for row in sample_rows()),
        model_writer=pieces,
        vocab_size=500,
        minloglevel=2,
        num_threads=1,
        user_defined_symbols=["[MASK]"],
        **{"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3},
        **{"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"},
    )
    (base / "tokenizer.json").unlink()
    (base / "spm.model").write_bytes(pieces.getvalue())
    (base / "tokenizer_config.json").write_text('{"do_lower_case": false, "vocab_type": "spm"}')
    train("hasoc_task1", tmp_path / "run", "--model", base)
    own = sentencepiece.SentencePieceProcessor(model_proto=pieces.getvalue()).encode("you & " + POST)
    assert AutoTokenizer.from_pretrained(tmp_path / "run")("you &amp; " + POST).input_ids == [1, *own, 2]
    assert (tmp_path / "run/model.safetensors").exists()


def test_a_bert_from_before_model_type_trains(tmp_path):
    base = save_tiny_model(tmp_path / "base", "bert")
    config = json.loads((base / "config.json").read_bytes())
    del config["model_type"]
    (base / "config.json").write_text(json.dumps(config | {"architectures": ["ElectraModel"]}))
    with pytest.raises(hftools.UserError, match="model_type"):
        hftools.load(base)
    (base / "config.json").write_text(json.dumps(config | {"architectures": ["BertForMaskedLM"]}))
    train("hasoc_task1", tmp_path / "run", "--model", base)
    assert AutoConfig.from_pretrained(tmp_path / "run").model_type == "bert"


def test_bin_weights_open_from_the_hub_and_its_cache_and_start_no_conversion(tmp_path):
    folder = save_tiny_model(tmp_path / "model")
    [expected] = hftools.load(folder, fp32=True).predict(POST)
    with FakeHub() as hub:
        hub.repos["ada/old"] = Repo({file.name: file.read_bytes() for file in to_bin(folder).iterdir()})
        environment = os.environ | hub.environment(tmp_path) | {"DISABLE_SAFETENSORS_CONVERSION": "0"}
        command = [sys.executable, "-c", ONLINE_THEN_OFFLINE, POST]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [row["scores"] for [row] in json.loads(done.stdout)] == [pytest.approx(expected["scores"])] * 2
    # A conversion begins by looking for an earlier one among the repository's commits and discussions.
    assert not [line for line in hub.requests if "commits" in line or "discussions" in line or "CONNECT" in line]


def test_bin_weights_that_hold_other_objects_are_refused(tmp_path):
    with pytest.raises(hftools.UserError, match="only tensors"):
        hftools.load(to_bin(save_tiny_model(tmp_path), extra=Fraction(1, 2)))


@pytest.mark.parametrize(("kept", "message"), [(0, "they are damaged"), (1000, "Cannot open")])
def test_cut_bin_weights_get_a_message(kept, message, tmp_path):
    weights = to_bin(save_tiny_model(tmp_path)) / "pytorch_model.bin"
    weights.write_bytes(weights.read_bytes()[:kept])
    with pytest.raises(hftools.UserError, match=message):
        hftools.load(tmp_path)
