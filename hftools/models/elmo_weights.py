"""Build ELMo from AllenNLP's files: options.json and the HDF5 weights that TensorFlow wrote."""

import json
from pathlib import Path
from typing import Any

import h5py
import torch
from tokenizers import Tokenizer

from hftools.console import say
from hftools.data.corpus import Corpus
from hftools.errors import UserError
from hftools.models.architectures.bilm import BiLm
from hftools.models.architectures.elmo import ElmoConfig, ElmoForSequenceClassification
from hftools.models.arguments import ModelArguments
from hftools.tokenization.normalizer import Cleaning
from hftools.tokenization.words import BYTE_MARKERS, byte_tokenizer

# What a run on the bundled sample uses when it is given no weights.
UNTRAINED_OPTIONS = {
    "lstm": {
        "n_layers": 2,
        "dim": 64,
        "projection_dim": 32,
        "cell_clip": 3,
        "proj_clip": 3,
        "use_skip_connections": True,
    },
    "char_cnn": {
        "embedding": {"dim": 16},
        "filters": [[2, 32], [4, 64]],
        "n_highway": 1,
        "max_characters_per_token": 20,
        "activation": "relu",
    },
}


def build_elmo(
    config: ElmoConfig, arguments: ModelArguments, cleaning: Cleaning, corpus: Corpus
) -> tuple[ElmoForSequenceClassification, Tokenizer, dict[str, str]]:
    if arguments.elmo_weights:
        config.options, weights = read_elmo(Path(arguments.elmo_weights))
        model = ElmoForSequenceClassification(config)
        model.bilm.load_state_dict(weights)
    elif corpus.is_sample:
        say("No --elmo_weights: on the bundled sample only, a small untrained language model stands in for ELMo.")
        config.options = UNTRAINED_OPTIONS
        model = ElmoForSequenceClassification(config)
        model.bilm.words.characters.weight.normal_(std=10)  # Untrained layers shrink the differences between words.
    else:
        raise UserError("elmo needs pretrained weights. Pass --elmo_weights a folder with AllenNLP's two ELMo files.")
    return model, byte_tokenizer(cleaning), BYTE_MARKERS


def read_elmo(folder: Path) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
    """The options in a folder, and its weights as a state dict for `BiLm(options)`."""
    options_file, weights_file = _only_file(folder, "*options.json"), _only_file(folder, "*weights.hdf5")
    try:
        options = json.loads(options_file.read_bytes())
        with h5py.File(weights_file) as file:
            weights = _character_weights(file, options["char_cnn"]) | _lstm_weights(file, options["lstm"])
        with torch.device("meta"):
            BiLm(options).load_state_dict(weights, assign=True)
    except (KeyError, TypeError, ValueError, RuntimeError, OSError) as error:
        raise UserError(
            f"Expected {options_file} and {weights_file} to be the two files of one AllenNLP ELMo model, "
            f"but reading them failed: {error}"
        ) from error
    return options, weights


def _only_file(folder: Path, pattern: str) -> Path:
    found = list(folder.glob(pattern))
    if len(found) != 1:
        raise UserError(
            f"Expected one {pattern} in {folder}, found {len(found)}. "
            "Pass --elmo_weights a folder with the options and weights of one ELMo model."
        )
    return found[0]


def _read(file: h5py.File, name: str) -> torch.Tensor:
    return torch.from_numpy(file[name][...]).float()


def _character_weights(file: h5py.File, options: dict[str, Any]) -> dict[str, torch.Tensor]:
    weights = {
        "words.characters.weight": _read(file, "char_embed"),
        "words.projection.weight": _read(file, "CNN_proj/W_proj").T,
        "words.projection.bias": _read(file, "CNN_proj/b_proj"),
    }
    for index in range(len(options["filters"])):
        weights[f"words.convolutions.{index}.weight"] = _read(file, f"CNN/W_cnn_{index}")[0].permute(2, 1, 0)
        weights[f"words.convolutions.{index}.bias"] = _read(file, f"CNN/b_cnn_{index}")
    for index in range(options["n_highway"]):
        for part in ("transform", "carry"):
            weights[f"words.highways.{index}.{part}.weight"] = _read(file, f"CNN_high_{index}/W_{part}").T
            weights[f"words.highways.{index}.{part}.bias"] = _read(file, f"CNN_high_{index}/b_{part}")
    return weights


def _lstm_weights(file: h5py.File, options: dict[str, Any]) -> dict[str, torch.Tensor]:
    weights: dict[str, torch.Tensor] = {}
    for index, direction in enumerate(("ahead", "back")):
        for depth in range(options["n_layers"]):
            cell = f"RNN_{index}/RNN/MultiRNNCell/Cell{depth}/LSTMCell"
            from_input, from_state = _read(file, f"{cell}/W_0").T.chunk(2, 1)
            weights |= {
                f"{direction}.{depth}.input.weight": from_input,
                f"{direction}.{depth}.input.bias": _read(file, f"{cell}/B"),
                f"{direction}.{depth}.recurrent.weight": from_state,
                f"{direction}.{depth}.projection.weight": _read(file, f"{cell}/W_P_0").T,
            }
    return weights
