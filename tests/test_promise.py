"""What we train is an ordinary checkpoint, and the scores that we report are that checkpoint's."""

import json
import re

import numpy as np
import pytest
from transformers import AutoTokenizer

import hftools
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus
from hftools.data.schema import Task
from hftools.workflows.promise import check_promise
from tests.runs import kept_validation, metrics_of, stock_pipeline, train
from tests.tiny import FAMILIES, sample_rows, save_tiny_model

AWKWARD = [
    "you &amp; your friends are idiots &#128514;",
    "@someone @other look https://example.com/a?b=1 what a clown",
    "😂😂 sooooo stupid 🤡",
    "तुम बहुत बेवकूफ हो",
    "i\u200bdi\u043et, cafe\u0301 [SEP] null",
    "",
]
CLASSIFIERS = {family: ("hasoc_task1", family) for family in FAMILIES}
CLASSIFIERS |= {"multi-label": ("jigsaw", "bert"), "lora": ("davidson", "roberta", "--lora")}
TAGGERS = {f"{family}-tagger": ("hate_spans", family) for family in FAMILIES}
TAGGERS |= {"lora-tagger": ("hate_spans", "modernbert", "--lora"), "lstm-head": ("hate_spans", "bert", "--lstm_head")}
TAGGERS |= {"atlantis": ("hate_spans", "atlantis", "--model_settings", "num_blocks=1")}


def write_easy_spans(path):
    """On the sample's own spans, a tiny tagger learns to mark nothing, which would leave nothing to compare."""

    def spans(text):
        phrases = re.finditer(r"(?i)\b(?!(you|the|a|and|to)\b)\w+( (?!(you|the|a|and|to)\b)\w+)*", text)
        return [{"start": phrase.start(), "end": phrase.end()} for phrase in phrases]

    path.write_text("\n".join(json.dumps({"text": row["text"], "spans": spans(row["text"])}) for row in sample_rows()))
    return path


@pytest.fixture(scope="module")
def test_posts():
    return load_corpus(DataArguments(), Task.SINGLE_LABEL).splits["test"][:]


@pytest.fixture(scope="module")
def texts(test_posts):
    posts = test_posts["text"]
    # The joined one is longer than the windows in which a post past the model's limit would be read.
    return [*AWKWARD, *posts[:30], max(posts, key=len), " ".join(posts[30:38])]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    encoders = {family: save_tiny_model(root / f"base-{family}", family, limit=256) for family in FAMILIES}
    spans = ["--train_file", write_easy_spans(root / "spans.jsonl"), "--num_train_epochs", 4, "--frozen_layers", 0]
    spans += ["--eval_strategy", "no", "--save_strategy", "no"]
    for name, (recipe, model, *flags) in (CLASSIFIERS | TAGGERS).items():
        data = spans if name in TAGGERS else []
        train(recipe, root / name, "--model", encoders.get(model, model), "--learning_rate", 5e-3, *data, *flags)
    return root


@pytest.fixture(scope="module")
def stock(runs, texts):
    jobs = [(runs / name, "text-classification") for name in CLASSIFIERS]
    return stock_pipeline(jobs + [(runs / name, "token-classification") for name in TAGGERS], texts)


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize(("fp32", "tolerance"), [(True, 1e-4), (False, 0.02)])
def test_the_pipeline_gives_our_probabilities(runs, stock, texts, name, fp32, tolerance):
    ours = hftools.load(runs / name, fp32=fp32).predict(texts)
    for row, theirs in zip(ours, stock[str(runs / name)], strict=True):
        assert row["scores"] == pytest.approx({entry["label"]: entry["score"] for entry in theirs}, abs=tolerance)
        flagged = sorted(entry["label"] for entry in theirs if entry["score"] >= 0.5)
        assert (
            sorted(row["prediction"]) == flagged if name == "multi-label" else row["prediction"] == theirs[0]["label"]
        )


@pytest.mark.parametrize("name", TAGGERS)
@pytest.mark.parametrize(("fp32", "tolerance"), [(True, 1e-4), (False, 0.02)])
def test_the_pipeline_gives_our_spans(runs, stock, texts, name, fp32, tolerance):
    ours = hftools.load(runs / name, fp32=fp32).predict(texts)
    found = [(row, span) for row, answer in enumerate(ours) for span in answer["spans"]]
    theirs = [(row, span) for row, spans in enumerate(stock[str(runs / name)]) for span in spans]
    assert sum(len(answer["spans"]) > 1 for answer in ours) >= 10
    assert any(" " in span["text"].strip() for _, span in found)
    assert [(row, span["start"], span["end"], span["label"]) for row, span in found] == [
        (row, span["start"], span["end"], span["entity_group"]) for row, span in theirs
    ]
    assert [span["score"] for _, span in found] == pytest.approx([span["score"] for _, span in theirs], abs=tolerance)
    assert all(span["text"] == texts[row][span["start"] : span["end"]] for row, span in found)


def test_the_posts_compared_are_of_every_length_that_the_pipeline_reads(runs, texts):
    signature = hftools.load(runs / "bert").score.__self__.signature
    longest = max(map(len, AutoTokenizer.from_pretrained(runs / "bert")(texts).input_ids))
    assert signature.window < longest <= signature.limit


@pytest.mark.parametrize(
    ("file", "change", "finding"),
    [
        ("tokenizer_config.json", {"tokenizer_class": "BertTokenizer"}, "tokenizer reads posts differently"),
        ("config.json", {"problem_type": "multi_label_classification"}, "differ from the trained model's"),
        ("config.json", {"n_layers": 1}, "differ from the trained model's"),
    ],
)
def test_a_run_that_saves_another_model_does_not_finish(tiny_encoder, tmp_path, monkeypatch, file, change, finding):
    def spoil_and_check(folder, *rest):
        (folder / file).write_text(json.dumps(json.loads((folder / file).read_bytes()) | change))
        check_promise(folder, *rest)

    monkeypatch.setattr("hftools.workflows.finishing.check_promise", spoil_and_check)
    with pytest.raises(SystemExit, match=finding):
        train("davidson", tmp_path, "--model", tiny_encoder, "--learning_rate", 5e-3)
    assert not (tmp_path / "config.json").exists()


def test_a_run_that_we_would_score_wrongly_does_not_finish(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("hftools.inference.torch_runtime.speed_up", lambda model, **_: model.classifier.weight.neg_())
    with pytest.raises(SystemExit, match=r"differ from hftools\.load's"):
        train("davidson", tmp_path, "--model", tiny_encoder, "--learning_rate", 5e-3)


def test_the_reported_score_is_the_saved_models(runs, test_posts):
    predicted = hftools.load(runs / "bert").probabilities(test_posts["text"]).argmax(1)
    assert metrics_of(runs / "bert")["test"]["accuracy"] == pytest.approx(np.mean(predicted == test_posts["label"]))


@pytest.mark.parametrize("flags", [[], ["--lora"]])
def test_the_saved_model_is_the_best_checkpoint_with_its_calibration(tiny_encoder, tmp_path, monkeypatch, flags):
    monkeypatch.setattr("hftools.inference.torch_runtime.has_bf16", lambda device: False)
    metrics = train(
        "davidson",
        tmp_path,
        "--model",
        tiny_encoder,
        "--bf16",
        "false",
        "--learning_rate",
        5e-3,
        "--num_train_epochs",
        6,
        *flags,
    )
    assert metrics["validation"]["macro_f1"] == pytest.approx(kept_validation(metrics)["eval_macro_f1"])


def test_the_adapter_on_its_base_is_the_merged_model(runs):
    import torch
    from peft import PeftModel
    from transformers import AutoModelForSequenceClassification as Auto

    merged = Auto.from_pretrained(runs / "lora")
    base = Auto.from_pretrained(runs / "base-roberta", config=merged.config, ignore_mismatched_sizes=True)
    ids = torch.tensor([[0, 50, 60, 70, 2]])
    adapted = PeftModel.from_pretrained(base, runs / "lora/adapter")
    torch.testing.assert_close(adapted(input_ids=ids).logits, merged(ids).logits, atol=1e-4, rtol=0)
    assert (runs / "lora/adapter/adapter_model.safetensors").stat().st_size < (
        runs / "lora/model.safetensors"
    ).stat().st_size / 4
