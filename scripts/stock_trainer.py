"""The peer in the training benchmark: transformers' own Trainer, on the splits that a recipe would use."""

import argparse
import json
import resource
import tempfile
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    Trainer,
    TrainingArguments,
    set_seed,
)

import hftools
from hftools.console import quiet_libraries
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus
from hftools.data.schema import Task
from hftools.data.spans import spans_to_tags
from hftools.evaluation.scoring import score_split
from hftools.inference.torch_runtime import best_device
from hftools.models.names import find_model
from hftools.models.precision import has_bf16
from hftools.models.pretrained import label_settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", required=True)
    parser.add_argument("--task", type=Task.named, required=True)
    parser.add_argument("--output_dir", type=Path, required=True)
    parser.add_argument("--model", default="distilbert")
    parser.add_argument("--seed", type=int, default=42)
    parser.add_argument("--num_train_epochs", type=float, default=2)
    parser.add_argument("--max_train_samples", type=int)
    parser.add_argument("--untuned", action="store_true", help="fp32 and random batches, as Trainer is by default")
    flags = parser.parse_args()
    quiet_libraries()
    set_seed(flags.seed)

    corpus = load_corpus(DataArguments(dataset=flags.dataset, max_train_samples=flags.max_train_samples), flags.task)
    tagging, source = corpus.task.per_token, find_model(flags.model, corpus.task).source
    tokenizer = AutoTokenizer.from_pretrained(source)
    auto_model = AutoModelForTokenClassification if tagging else AutoModelForSequenceClassification
    model = auto_model.from_pretrained(source, dtype=torch.float32, **label_settings(corpus))

    def encode(row: dict[str, Any]) -> dict[str, Any]:
        tokens = tokenizer(row["text"], truncation=True, return_offsets_mapping=True)
        offsets, labels = tokens.pop("offset_mapping")[1:-1], row[corpus.task.column]
        if tagging:
            labels = [-100, *(model.config.label2id[tag] for tag in spans_to_tags(offsets, labels)), -100]
        elif corpus.task is Task.MULTI_LABEL:
            labels = [float(value) for value in labels]
        return {**tokens, "labels": labels}

    tuned = {"bf16": has_bf16(best_device()), "train_sampling_strategy": "group_by_length"}
    with tempfile.TemporaryDirectory() as scratch:
        arguments = TrainingArguments(
            scratch,
            per_device_train_batch_size=32,
            num_train_epochs=flags.num_train_epochs,
            seed=flags.seed,
            use_cpu=best_device().type == "cpu",
            save_strategy="no",
            report_to="none",
            **{} if flags.untuned else tuned,
        )
        examples = [encode(row) for row in corpus.splits["train"]]
        collator = DataCollatorForTokenClassification(tokenizer) if tagging else None
        trainer = Trainer(model, arguments, collator, examples, processing_class=tokenizer)
        timing = trainer.train().metrics
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        trainer.save_model(flags.output_dir)

    predictor = hftools.load(flags.output_dir)
    metrics = {split: score_split(predictor, corpus.splits[split]).measure() for split in ("validation", "test")}
    end = {f"eval_{corpus.task.headline}": metrics["validation"][corpus.task.headline]}
    history = [end | {"step_seconds": timing["train_runtime"]}]
    metrics["train"] = {
        "samples_per_second": timing["train_samples_per_second"],
        "peak_memory_mb": peak,
        "history": history,
    }
    (flags.output_dir / "metrics.json").write_text(json.dumps(metrics))


if __name__ == "__main__":
    main()
