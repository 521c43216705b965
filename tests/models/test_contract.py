"""What every custom model promises, checked on a small trained copy of each."""

import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import onnxruntime
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification, AutoTokenizer

from hftools.data.schema import Task
from hftools.models.names import CLASSIFIERS, TAGGERS, find_model
from hftools.tokenization.normalizer import Cleaning
from tests.models.toys import build, toy_corpus, write_vectors
from tests.tiny import save_tiny_model

NEURAL = [name for name, spec in CLASSIFIERS.items() if spec.kind == "custom"]
CASES = [
    *(f"{name}:single_label" for name in NEURAL),
    *(f"{name}:tagging" for name in [*TAGGERS, "lstm-head"]),
    "cnn:multi_label",
    "tfidf-lr:multi_label:stem",
    "glove-lstm:single_label:stem",
]
TEXTS = ["", "idiot", "You are a very very talkative CLOWN &amp; a [PAD] 🤡 today, तुम मूर्ख हो", "the friend talks"]
STOCK_PIPELINE = """
import json, sys
sys.modules["hftools"] = None
from transformers import pipeline

folders, texts = json.load(sys.stdin)
answers = {}
for case, folder in folders.items():
    if "tagging" in case:
        tag = pipeline("token-classification", model=folder, trust_remote_code=True, ignore_labels=[])
        answers[case] = [[(token["entity"], float(token["score"])) for token in tokens] for tokens in tag(texts)]
    else:
        classify = pipeline("text-classification", model=folder, trust_remote_code=True, top_k=None)
        answers[case] = [{one["label"]: one["score"] for one in labels} for labels in classify(texts, truncation=True)]
json.dump(answers, sys.stdout)
"""


@dataclass
class Trained:
    model: torch.nn.Module
    tokenizer: object
    task: Task
    folder: Path
    frozen: dict

    def encode(self, texts):
        return self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")

    @torch.no_grad()
    def logits(self, texts):
        return self.model(**self.encode(texts)).logits

    def reload(self):
        auto = AutoModelForTokenClassification if self.task == Task.TAGGING else AutoModelForSequenceClassification
        return auto.from_pretrained(self.folder, trust_remote_code=False)


def examples(tokenizer, task):
    train = toy_corpus(task).splits["train"][:]
    batch = tokenizer(train["text"], padding=True, return_offsets_mapping=True, return_tensors="pt")
    starts = batch.pop("offset_mapping")[..., 0]
    if task != Task.TAGGING:
        return batch, torch.tensor(train[task.column])
    span_starts = torch.tensor([[spans[0]["start"] if spans else -1] for spans in train["spans"]])
    is_word = ~torch.isin(batch["input_ids"], torch.tensor(tokenizer.all_special_ids))
    return batch, torch.where(is_word, (starts == span_starts).long(), -100)


def frozen_weights(model):
    return {name: weight.detach().clone() for name, weight in model.named_parameters() if not weight.requires_grad}


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    @cache
    def train_case(case):
        name, task, *stem = case.split(":")
        task, folder, flags = Task.named(task), tmp_path_factory.mktemp("model"), {}
        if name == "lstm-head":
            name = str(save_tiny_model(folder / "encoder", "bert"))
            flags = {"lstm_head": True, "model_settings": "lstm_size=8,dense_size=16"}
        elif name.startswith(("glove", "sparse", "student")) and not task.per_token:
            write_vectors(folder / "vectors.txt")
            flags = {"vectors": str(folder / "vectors.txt")}
        model, tokenizer = build(name, toy_corpus(task, is_sample=True), Cleaning(stem=bool(stem)), **flags)
        frozen = frozen_weights(model)
        batch, labels = examples(tokenizer, task)
        is_linear = find_model(name, task).source.endswith(("bag", "fasttext"))
        optimizer = torch.optim.AdamW(model.train().parameters(), lr=0.1 if is_linear else 0.01)
        for _ in range(200):
            loss = model(**batch, labels=labels).loss
            if loss < 0.03:
                break
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        model.eval().save_pretrained(folder / "run")
        tokenizer.save_pretrained(folder / "run")
        return Trained(model, tokenizer, task, folder / "run", frozen)

    return train_case


@pytest.fixture(params=CASES)
def trained(request, train):
    return train(request.param)


def test_it_learns(trained):
    batch, labels = examples(trained.tokenizer, trained.task)
    logits = trained.model(**batch).logits
    predicted = logits > 0 if trained.task == Task.MULTI_LABEL else logits.argmax(-1)
    assert (predicted == labels)[labels != -100].float().mean() > 0.95


@torch.no_grad()
def test_reloading_is_exact_and_frozen_stays_frozen(trained):
    model, tokenizer = trained.reload(), AutoTokenizer.from_pretrained(trained.folder)
    assert torch.equal(
        model(**tokenizer(TEXTS, padding=True, truncation=True, return_tensors="pt")).logits, trained.logits(TEXTS)
    )
    torch.testing.assert_close(frozen_weights(model), trained.frozen, rtol=0, atol=0)
    assert bool(trained.frozen) == (
        model.config.model_type == "hftools-elmo" or (trained.folder.parent / "vectors.txt").exists()
    )


def test_padding_and_batch_order_change_nothing(trained):
    together = trained.logits(TEXTS)
    torch.testing.assert_close(trained.logits(TEXTS[::-1]).flip(0), together, rtol=1e-4, atol=1e-5)
    for text, in_batch in zip(TEXTS, together, strict=True):
        alone = trained.logits([text])[0]
        torch.testing.assert_close(alone, in_batch[: len(alone)], rtol=1e-4, atol=1e-5)


def test_a_full_window_beside_an_empty_post(trained):
    texts = ["you idiot " * 5000, ""]
    assert trained.encode(texts)["input_ids"].shape[1] == trained.tokenizer.model_max_length
    assert trained.logits(texts).isfinite().all()


def test_calibration_can_be_folded_into_the_last_linear(trained):
    model = trained.reload()
    last = [module for module in model.modules() if isinstance(module, torch.nn.Linear)][-1]
    with torch.no_grad():
        last.weight *= 2
        last.bias.mul_(2).add_(1)
    torch.testing.assert_close(model(**trained.encode(TEXTS)).logits, trained.logits(TEXTS) * 2 + 1)


@pytest.mark.parametrize("name", NEURAL)
def test_every_classifier_takes_several_labels(name, monkeypatch):
    monkeypatch.delenv("HFTOOLS_DATA", raising=False)
    model, tokenizer = build(name, toy_corpus(Task.MULTI_LABEL, is_sample=True))
    batch, labels = examples(tokenizer, Task.MULTI_LABEL)
    output = model(**batch, labels=labels)
    torch.testing.assert_close(output.loss, torch.nn.BCELoss()(output.logits.sigmoid(), labels.float()))


@pytest.mark.filterwarnings("ignore")
def test_onnx_export_keeps_batch_and_length_free(trained):
    example, file = trained.encode(["you idiot", "a"]), io.BytesIO()
    torch.onnx.export(
        trained.model,
        (example["input_ids"], example["attention_mask"]),
        file,
        input_names=list(example),
        dynamic_axes={name: {0: "batch", 1: "length"} for name in example},
        opset_version=17,
        dynamo=False,
    )
    session = onnxruntime.InferenceSession(file.getvalue())
    for texts in (TEXTS, [""]):
        logits = session.run(None, {name: ids.numpy() for name, ids in trained.encode(texts).items()})[0]
        torch.testing.assert_close(torch.from_numpy(logits), trained.logits(texts), rtol=1e-3, atol=1e-4)


def test_the_stock_pipeline_agrees_without_hftools(train, tmp_path):
    texts = [*TEXTS, "you idiot " * 2000]
    process = subprocess.run(
        [sys.executable, "-c", STOCK_PIPELINE],
        input=json.dumps([{case: str(train(case).folder) for case in CASES}, texts]),
        env=os.environ | {"HF_MODULES_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    answers = json.loads(process.stdout)
    for case in CASES:
        trained = train(case)
        names = trained.model.config.id2label
        for text, scores in zip(texts, answers[case], strict=True):
            logits = trained.logits([text])[0]
            expected = logits.sigmoid() if trained.task == Task.MULTI_LABEL else logits.softmax(-1)
            if trained.task == Task.TAGGING:
                special = trained.tokenizer(text, truncation=True, return_special_tokens_mask=True).special_tokens_mask
                best, tags = expected[torch.tensor(special) == 0].max(-1)
                assert [tag for tag, _ in scores] == [names[tag] for tag in tags.tolist()], case
                assert [score for _, score in scores] == pytest.approx(best.tolist(), abs=1e-5), case
            else:
                by_label = {names[index]: score for index, score in enumerate(expected.tolist())}
                assert scores == pytest.approx(by_label, abs=1e-5), case
