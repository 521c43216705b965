"""Models unlike BERT are right or refused: in prediction, in training and in an export."""

import numpy as np
import pytest
from transformers import pipeline

import hftools
from hftools.data.schema import Task
from hftools.workflows.export import export_model
from tests.runs import kept_validation, train
from tests.tiny import save_tiny_model

POSTS = ["no", "you &amp; your friends are sooooo dull", "thanks a lot for all of the help, see you at noon " * 2]
# XLNet reads the last position. ConvBERT's convolutions reach into padding on either side, and FNet has no mask.
MODELS = {
    "xlnet": ("xlnet", {}),
    "gpt2": ("gpt2", {}),
    "gpt2-padded": ("gpt2", {"pad_token_id": 3}),
    "llama": ("llama", {}),
    "fnet": ("fnet", {}),
    "convbert": ("convbert", {"embedding_size": 32}),
}


def assert_scores_as_the_pipeline(ours, folder, **options):
    stock = pipeline("text-classification", str(folder), top_k=None, device="cpu")(POSTS, **options)
    rows = hftools.load(ours, fp32=True).predict([*POSTS, ""])
    for row, theirs in zip(rows, stock, strict=False):
        assert row["scores"] == pytest.approx({one["label"]: one["score"] for one in theirs}, abs=1e-4)
    assert np.ptp([max(row["scores"].values()) for row in rows[:-1]]) > 1e-3
    assert rows[-1]["scores"] == pytest.approx(hftools.load(ours, fp32=True).predict("")[0]["scores"], abs=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_someone_elses_classifier_scores_a_batch_as_the_pipeline_scores_each_post(name, tmp_path):
    family, settings = MODELS[name]
    folder = save_tiny_model(tmp_path, family, **settings)
    assert_scores_as_the_pipeline(folder, folder)


@pytest.mark.parametrize("family", ["xlnet", "gpt2"])
def test_an_export_scores_as_the_pipeline(family, tmp_path):
    folder = save_tiny_model(tmp_path / "model", family, pad_token_id=3 if family == "gpt2" else 1)
    export_model(str(folder), tmp_path / "export", POSTS, fp32=True)
    assert_scores_as_the_pipeline(tmp_path / "export", folder)


@pytest.mark.parametrize(
    ("recipe", "family", "flags"),
    [("davidson", "xlnet", ["--lora"]), ("davidson", "gpt2", []), ("jigsaw", "llama", [])],
)
def test_a_run_is_the_model_that_was_validated_and_the_pipeline_can_batch_it(recipe, family, flags, tmp_path):
    """The decoders' heads have no bias, so they can hold only part of the usual calibration."""
    base, run = save_tiny_model(tmp_path / "base", family), tmp_path / "run"
    metrics = train(recipe, run, "--model", base, "--learning_rate", 5e-3, "--bf16", "false", *flags)
    assert metrics["validation"]["macro_f1"] == pytest.approx(kept_validation(metrics)["eval_macro_f1"])
    assert_scores_as_the_pipeline(run, run, batch_size=3)


def test_a_tokenizer_that_would_lose_its_cleaning_is_refused_before_training(tmp_path):
    base = save_tiny_model(tmp_path / "base", "qwen2")
    with pytest.raises(SystemExit, match="keep its cleaning") as refusal:
        train("hasoc_task1", tmp_path / "run", "--model", base)
    assert not list(tmp_path.rglob("checkpoint-*"))
    advice = str(refusal.value).rpartition(": ")[2].rstrip(".").split()
    train("hasoc_task1", tmp_path / "plain", "--model", base, "--learning_rate", 5e-3, *advice)
    assert_scores_as_the_pipeline(tmp_path / "plain", tmp_path / "plain")


def test_a_regression_head_is_not_read_as_probabilities(tmp_path):
    folder = save_tiny_model(tmp_path / "model", labels=["rudeness"], problem_type="regression")
    with pytest.raises(hftools.UserError, match="regression head"):
        hftools.load(folder)
    with pytest.raises(hftools.UserError, match="regression head"):
        export_model(str(folder), tmp_path / "export", POSTS)
    train("hasoc_task1", tmp_path / "run", "--model", folder)
    assert hftools.load(tmp_path / "run").task is Task.SINGLE_LABEL


def test_cleaning_may_remove_every_short_word(tiny_encoder, tmp_path):
    train("hasoc_task1", tmp_path, "--model", tiny_encoder, "--min_word_length", 5)
    rows = hftools.load(tmp_path, fp32=True).probabilities(["you are a stupid idiot", "stupid idiot"])
    np.testing.assert_allclose(rows[0], rows[1], atol=1e-6)
