"""Predictions and run folders of a known quality, made without training."""

import json

import numpy as np
from datasets import Dataset

from hftools.data.schema import UNKNOWN, Task
from hftools.evaluation.scoring import PREDICTIONS_FILE, Scored
from hftools.evaluation.subsets import measure_with_sources
from hftools.evaluation.tallies import character_tallies

LABELS = {Task.SINGLE_LABEL: ["HOF", "NOT"], Task.MULTI_LABEL: ["toxic", "insult"], Task.TAGGING: ["HATE"]}
RUN = {"recipe": "hasoc_task1", "arguments": {}, "seed": 1, "base_model": None, "remote_code": False, "kind": "custom"}


def char_f1(gold, predicted):
    return character_tallies(gold, predicted)["char_f1"].mean()


def made_up_scored(task=Task.SINGLE_LABEL, posts=range(200), skill=2.0, seed=0):
    """Every third post is rude; `skill` is the signal in the logits over their noise."""
    rng, labels, posts = np.random.default_rng(seed), LABELS[task], np.array(posts)
    rude = posts % 3 == 0
    ids = [str(post) for post in posts]
    texts = [f"you {'dimwit' if flag else 'friend'} number {post}" for post, flag in zip(posts, rude, strict=True)]
    if task is Task.TAGGING:
        found = skill * (rude - 0.5) + rng.normal(size=len(posts)) > 0
        gold, predicted = (
            [[{"start": 4, "end": 10, "label": "HATE"}] * int(flag) for flag in flags] for flags in (rude, found)
        )
        return Scored(task, labels, ids, texts, gold, predicted)
    truth = np.column_stack([rude, posts % 6 == 0 if task is Task.MULTI_LABEL else ~rude])
    probabilities = task.probabilities(skill * (truth - 0.5) + rng.normal(size=truth.shape))
    gold = truth if task is Task.MULTI_LABEL else truth.argmax(axis=1)
    return Scored(task, labels, ids, texts, gold, task.decide(probabilities, labels), probabilities)


def made_up_metrics(scored, model="tiny", **changes):
    scores = scored.measure()
    history = [
        {"loss": 0.6, "accuracy": 0.7, "epoch": 1.0},
        {"eval_loss": 0.5, "eval_accuracy": 0.8, "eval_macro_f1": 0.7, "eval_char_f1": 0.6, "epoch": 1.0},
    ]
    fingerprints = {"test": "".join(sorted(scored.digests))}
    return {
        "model": model,
        "task": scored.task,
        "labels": scored.labels,
        "data": {"name": "posts", "credit": "Made up.", "is_sample": False, "notes": [], "fingerprints": fingerprints},
        "train": {"examples": 800, "seconds": 2.5, "parameters": 1234, "history": history},
        "validation": scores,
        "test": {**scores, "posts_per_second": 900.0},
        "operating_point": None,
        "warnings": [],
        **changes,
    }


def save_made_up_run(folder, scored, model="tiny", **arguments):
    folder.mkdir(parents=True)
    scored.save(folder / PREDICTIONS_FILE)
    (folder / "metrics.json").write_text(json.dumps(made_up_metrics(scored, model)))
    (folder / "run.json").write_text(json.dumps({**RUN, "arguments": {"output_dir": str(folder), **arguments}}))
    return folder


MIX_LABELS = ["toxic", "hate", "insult", "threat", "obscene"] + [
    f"target_{kind}" for kind in ("race", "religion", "gender", "sexuality", "origin", "disability")
]


def made_up_mix(posts=1200):
    """Eleven labels, each rarer than the last, from twelve sources. All but one judge `toxic` and `hate` alone."""
    rng, task = np.random.default_rng(0), Task.MULTI_LABEL
    sources = [f"source_{max(0, post % 24 - 12)}" for post in range(posts)]
    truth = rng.random((posts, len(MIX_LABELS))) < np.geomspace(0.4, 0.01, len(MIX_LABELS))
    probabilities = task.probabilities(4 * (truth - 0.7) + 1.3 * rng.normal(size=truth.shape))
    gold = truth.astype(int)
    gold[np.array(sources) != "source_0", 2:] = UNKNOWN
    ids = [f"{source}:{10**18 + post}" for post, source in enumerate(sources)]
    texts = [f"Only a {'dimwit' if row[0] else 'friend'} would write that, and then say it again." for row in truth]
    scored = Scored(task, MIX_LABELS, ids, texts, gold, task.decide(probabilities, MIX_LABELS), probabilities)
    metrics = made_up_metrics(scored)
    metrics["test"] = measure_with_sources(scored, Dataset.from_dict({"source": sources}))
    metrics["data"]["weak_labels"] = "Some training labels are a model's."
    metrics["data"]["sources"] = [
        {"name": name, "credit": f"The {name} Corpus (Ada et al. 2021)", "terms": f"CC BY 4.0, as stated by {name}"}
        | {"train": 12_000, "validation": 1000, "test": own["examples"]}
        for name, own in metrics["test"]["by_source"].items()
    ]
    return scored, metrics
