"""Run recipes in this process, and the stock pipeline in one that cannot import hftools."""

import json
import re
import subprocess
import sys

from hftools.cli import main

STOCK_PIPELINE = """
import json, sys
sys.modules["hftools"] = None
from transformers import pipeline

jobs, texts = json.load(sys.stdin)
options = {"text-classification": {"top_k": None}, "token-classification": {"aggregation_strategy": "simple"}}
answers = {folder: pipeline(task, folder, trust_remote_code=True, **options[task])(texts) for folder, task in jobs}
print(json.dumps(answers, default=float))
"""


def train(recipe, folder, *flags):
    """Train quickly on the bundled sample, unless the flags say otherwise, and return the metrics."""
    words = [str(flag) for flag in flags]
    scikit_learn = any(re.fullmatch(r"(--model=)?(tfidf-(knn|forest|vote),?)+", word) for word in words)
    main(["train", recipe, "--output_dir", str(folder), *([] if scikit_learn else ["--num_train_epochs", "2"]), *words])
    return metrics_of(folder) if (folder / "metrics.json").exists() else None


def metrics_of(folder):
    return json.loads((folder / "metrics.json").read_bytes())


def kept_validation(metrics):
    """The history's entry for the checkpoint that should be kept: the last that is as good as any, but for chance."""
    entries = [entry for entry in metrics["train"]["history"] if "eval_macro_f1" in entry]
    enough = max(entry["eval_macro_f1"] for entry in entries) - 0.25 / metrics["validation"]["examples"] ** 0.5
    return [entry for entry in entries if entry["eval_macro_f1"] >= enough][-1]


def stock_pipeline(jobs, texts):
    request = json.dumps([[(str(folder), task) for folder, task in jobs], texts])
    done = subprocess.run([sys.executable, "-c", STOCK_PIPELINE], input=request, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
