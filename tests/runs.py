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


def stock_pipeline(jobs, texts):
    request = json.dumps([[(str(folder), task) for folder, task in jobs], texts])
    done = subprocess.run([sys.executable, "-c", STOCK_PIPELINE], input=request, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
