"""Train with a recipe and with the stock Trainer, one after the other, and print the rates and scores.

Flags that it does not know, such as --max_train_samples, go to both.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean

from hftools.reporting.summary import text_table

ROOT = Path(__file__).parent.parent
TAGGING = ("hate_spans", "tagging", "char_f1")
JOBS = {
    "olid": ("hasoc_task1", "single_label", "macro_f1"),
    "davidson": ("davidson", "single_label", "macro_f1"),
    "edos": ("hasoc_task1", "single_label", "macro_f1"),
    "hatexplain": ("hasoc_task1", "single_label", "macro_f1"),
    "jigsaw": ("jigsaw", "multi_label", "macro_f1"),
    "toxic_spans": TAGGING,
}


def seconds_to_reach(goal: float, score: str, history: list[dict]) -> str:
    """The training time up to the first validation that scored `goal`."""
    return next((f"{entry['step_seconds']:.0f}" for entry in history if entry.get(f"eval_{score}", -1) >= goal), "-")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", choices=JOBS, default="olid")
    parser.add_argument("--spans", action="store_true", help="train taggers, on a set that also has labels")
    parser.add_argument("--model", default="distilbert")
    parser.add_argument("--contenders", default="tuned,hftools", help="any of tuned, untuned, hftools, unfrozen, lora")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--output_dir", type=Path, default=Path("runs/benchmark"))
    flags, shared = parser.parse_known_args()

    recipe, task, score = TAGGING if flags.spans else JOBS[flags.dataset]
    stock = [f"{ROOT}/scripts/stock_trainer.py", "--task", task]
    # As the README starts it. The peer is started with python, since this launcher would give it one core.
    ours = ["-m", "accelerate.commands.launch", f"{ROOT}/recipes/{recipe}.py", "--overwrite_output_dir"]
    commands = {
        "tuned": stock,
        "untuned": [*stock, "--untuned"],
        "hftools": ours,
        "unfrozen": [*ours, "--frozen_layers", "0"],
        "lora": [*ours, "--lora"],
    }
    results: dict[str, list[dict]] = {name: [] for name in flags.contenders.split(",")}
    for seed in range(42, 42 + flags.seeds):
        for name, runs in results.items():
            folder = flags.output_dir / f"{flags.dataset}-{name}-{seed}"
            job = ["--dataset", flags.dataset, "--model", flags.model, "--seed", str(seed), "--output_dir", str(folder)]
            started = time.perf_counter()
            subprocess.run([sys.executable, *commands[name], *job, *shared], check=True, stdout=sys.stderr)
            seconds, metrics = time.perf_counter() - started, json.loads((folder / "metrics.json").read_bytes())
            scores = {split: metrics[split][score] for split in ("validation", "test")}
            runs.append(metrics["train"] | scores | {"command": seconds})

    rates = {name: mean(run["samples_per_second"] for run in runs) for name, runs in results.items()}
    rows = [[flags.dataset, "posts/s", "ratio", "command s", "peak MB", f"validation {score}", "test", "each seed"]]
    rows[0].append("s to the first's validation score")
    goal = mean(run["validation"] for run in next(iter(results.values())))
    forms = {"command": ".0f", "peak_memory_mb": ".0f", "validation": ".3f", "test": ".3f"}
    for name, runs in results.items():
        means = [format(mean(run[key] for run in runs), form) for key, form in forms.items()]
        ratio, each = rates[name] / next(iter(rates.values())), " ".join(f"{run['test']:.3f}" for run in runs)
        reached = " ".join(seconds_to_reach(goal, score, run["history"]) for run in runs)
        rows.append([name, f"{rates[name]:.1f}", f"{ratio:.2f}", *means, each, reached])
    print(text_table(rows))


if __name__ == "__main__":
    main()
