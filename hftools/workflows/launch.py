"""Run a recipe, as a command or from Python: each model, seed and fold that its flags ask for."""

import atexit
import gc
import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from accelerate.state import AcceleratorState
from transformers import set_seed

from hftools.console import is_main_process, quiet_libraries, say
from hftools.errors import UserError, exit_on_user_error
from hftools.inference.loading import find_tagger, load
from hftools.inference.predictors import Predictor
from hftools.inference.torch_runtime import best_device
from hftools.models.baselines import Baseline, fit_baseline
from hftools.models.frozen_states import FROZEN_STATES
from hftools.models.heads import fold_into_head
from hftools.models.memory import keep_freed_memory, limit_kernel_cache
from hftools.models.names import ENSEMBLE_FILE
from hftools.training.arguments import HateTrainingArguments
from hftools.training.processes import ensure_processes
from hftools.training.trainer import HateTrainer
from hftools.workflows.comparison import compare
from hftools.workflows.ensembling import finish_ensemble
from hftools.workflows.finishing import extra_files, finish
from hftools.workflows.flag_checks import refuse_unsupported
from hftools.workflows.flags import Flags, parse_flags
from hftools.workflows.hub import push
from hftools.workflows.language import flags_for_language
from hftools.workflows.ownership import COMPARISON_FILE, METRICS_FILE, refuse_unless_ours
from hftools.workflows.planning import SAMPLE_NOTICE, hub_destination, plan_runs, read_corpus
from hftools.workflows.recipe import Recipe
from hftools.workflows.refitting import choices, follow_rehearsal
from hftools.workflows.run import Run
from hftools.workflows.training import find_recipe

# A launcher sets one of these: torchrun, accelerate, or one of MPI's.
RANK_VARIABLES = {"LOCAL_RANK", "WORLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE"}
SHARED_WITH_TAGGER = ["seed", "use_cpu", "trust_remote_code", "disable_tqdm", "max_train_samples", "max_steps"]


@dataclass
class Trained:
    """A finished command. Where it made several runs, `path` is their ensemble and each is in `runs`."""

    path: Path
    runs: list[Trained]
    trust_remote_code: bool = False

    @property
    def metrics(self) -> dict[str, Any]:
        """The run's metrics.json, or each run's under the name of its folder."""
        if self.runs:
            return {run.path.name: run.metrics for run in self.runs}
        return json.loads((self.path / METRICS_FILE).read_bytes())

    @property
    def ensemble_metrics(self) -> dict[str, Any] | None:
        """The ensemble.json of several runs."""
        return json.loads((self.path / ENSEMBLE_FILE).read_bytes()) if self.runs else None

    @cached_property
    def predictor(self) -> Predictor:
        return load(self.path, self.trust_remote_code)

    def predict(self, texts: str | Iterable[str]) -> list[dict[str, Any]]:
        return self.predictor.predict(texts)


def launch(recipe: Recipe, argv: list[str] | None = None) -> None:
    """A recipe as a command. Only here do we tune the process, start others, and exit on an error."""
    quiet_libraries()
    keep_freed_memory()
    if not gc.get_freeze_count():
        # Trainer collects garbage as it starts. Walking the libraries' objects takes longer than a small model's epoch.
        gc.freeze()
        atexit.register(gc.unfreeze)  # Or triton reports its objects as leaked.
    with exit_on_user_error():
        words = sys.argv[1:] if argv is None else argv
        given = parse_flags(words, recipe.description, recipe.defaults, recipe.more_flags)
        ensure_processes(use_gpus=not runs_on_cpu(recipe.defaults | given))
        run_recipe(recipe, given)
        PartialState().destroy_process_group()


def run_recipe(
    recipe: Recipe, given: Flags, callbacks: list[Any] | None = None, compute_metrics: Callable | None = None
) -> Trained:
    refuse_unsupported(given)
    limit_kernel_cache()
    flags: Flags = {"output_dir": f"runs/{recipe.name}"} | recipe.defaults | given
    # Without use_cpu, CPU processes would each train their own copy and never exchange a gradient.
    flags["use_cpu"] = runs_on_cpu(flags)
    processes, destination = join_processes(flags), hub_destination(flags)
    with processes.local_main_process_first():
        corpus = read_corpus(recipe, flags)
        flags |= flags_for_language(given, flags, corpus)
    output, finished = Path(flags["output_dir"]).expanduser(), []

    def runs_with(settings: Flags, quiet: bool = False) -> Iterator[Run]:
        for run in plan_runs(recipe, given, flags | settings, corpus, bool(callbacks or compute_metrics), quiet):
            yield replace(run, callbacks=callbacks, compute_metrics=compute_metrics)

    if trials := flags.pop("trials", None):
        from hftools.workflows.search import search  # Only a search pays for importing Optuna.

        if "," in flags["model"]:
            raise UserError("--trials searches the settings of one model. Give each --model a command of its own.")
        flags |= search(recipe, lambda settings: next(runs_with(settings, quiet=True)), given, trials, output)
    for run in runs_with({}):
        if run.folder.path != output and not run.options.overwrite_output_dir and run.folder.holds(run.record):
            say(f"{run.folder.path} is already finished.")
        else:
            execute(recipe, replace(run, searched=bool(trials)))
        finished.append(Trained(run.folder.path, [], run.model.trust_remote_code))
        PartialState().wait_for_everyone()

    FROZEN_STATES.clear()
    if len(finished) == 1:
        say(f"The model is in {output}, with README.md, metrics.json and report.html.")
    elif is_main_process():
        page = output / COMPARISON_FILE
        refuse_unless_ours(page, "pass the runs to `hftools compare`")
        say(f"\n{compare([run.path for run in finished], page)}\nThe charts are in {page}.")
        finish_ensemble(output, [one.path for one in finished], corpus, run)
    PartialState().wait_for_everyone()
    if destination and is_main_process():
        push(output, **destination)
    if corpus.is_sample:
        say(SAMPLE_NOTICE)
    return finished[0] if len(finished) == 1 else Trained(output, finished, run.model.trust_remote_code)


def runs_on_cpu(flags: Flags) -> bool:
    asked = flags.get("use_cpu") or os.environ.get("ACCELERATE_USE_CPU", "").lower() == "true"
    return bool(asked) or best_device().type == "cpu"


def join_processes(flags: Flags) -> PartialState:
    """Connect the ranks. TrainingArguments would be too late to set the backend and the timeout."""
    timeout = timedelta(seconds=flags.get("ddp_timeout") or HateTrainingArguments.ddp_timeout)
    backend, cpu = flags.get("ddp_backend"), flags["use_cpu"]
    if backend and (not torch.distributed.is_backend_available(backend) or (cpu and backend == "nccl")):
        raise UserError(f"--ddp_backend {backend} is not available on this device. Leave it out.")
    if backend and not os.environ.keys() & RANK_VARIABLES:
        raise UserError("--ddp_backend connects several processes, and this run has one. Leave it out.")
    return PartialState(cpu=cpu, backend=backend, timeout=timeout)


def execute(recipe: Recipe, run: Run) -> None:
    processes, path = PartialState(), run.folder.path
    processes.wait_for_everyone()
    claim = run.folder.claim(run.record, run.options.overwrite_output_dir, extra_files(run))
    with claim if is_main_process() else nullcontext():
        processes.wait_for_everyone()
        if run.options.tagger_dataset:
            train_tagger(run)
        if run.rehearsal:
            rehearse(recipe, replace(run.rehearsal, callbacks=run.callbacks, compute_metrics=run.compute_metrics))
        checkpoint = run.checkpoint
        say(f"Resuming {path} from {checkpoint.name}." if checkpoint else f"Training {run.name} into {path}.")
        set_seed(run.training.seed)
        started = time.perf_counter()
        try:
            trained, chosen = fit(recipe, run)
            processes.wait_for_everyone()
            if is_main_process():
                finish(run, trained, time.perf_counter() - started, chosen)
        except KeyboardInterrupt:
            say(f"\nRun the same command to go on from {run.checkpoint.name if run.checkpoint else 'the start'}.")
            raise
        except torch.OutOfMemoryError:
            raise UserError(
                "Out of memory. Lower --per_device_train_batch_size and raise --gradient_accumulation_steps."
            ) from None
    if is_main_process():
        recipe.afterwards(run)


def fit(recipe: Recipe, run: Run) -> tuple[HateTrainer | Baseline, dict[str, Any]]:
    """The trained and calibrated model, and what the validation posts chose for it."""
    if run.spec.kind == "sklearn":
        return fit_baseline(run.model.model, run.cleaning, run.corpus, run.training.seed), {}
    calibration = follow_rehearsal(run, run.rehearsal) if run.rehearsal else None
    trainer = recipe.train(run)
    calibration = calibration or trainer.final_calibration()
    fold_into_head(trainer.model, calibration)
    return trainer, choices(trainer, calibration)


def rehearse(recipe: Recipe, rehearsal: Run) -> None:
    if not rehearsal.folder.holds(rehearsal.record):
        say("First the rehearsal, whose model is not kept.")
        execute(replace(recipe, afterwards=lambda run: None), rehearsal)
    PartialState().wait_for_everyone()
    gc.collect()


def train_tagger(run: Run) -> None:
    """By default on the classifier's encoder, or from the tagger that came with it."""
    recipe = find_recipe("hate_spans")
    given = {flag: run.record["arguments"][flag] for flag in SHARED_WITH_TAGGER if flag in run.record["arguments"]}
    given |= {"dataset": run.options.tagger_dataset, "output_dir": str(run.folder.tagger), "overwrite_output_dir": True}
    given["model"] = str(run.options.tagger_model or find_tagger(run.spec.source) or run.model.model)
    # It reads only flagged posts, so it needs fewer harmless ones than a tagger by itself.
    flags = recipe.defaults | {"spanless_share": 0.2} | given
    for tagger in plan_runs(recipe, given, flags, read_corpus(recipe, flags)):
        if not tagger.folder.holds(tagger.record):
            execute(recipe, tagger)
    # accelerate keeps one precision for the process, and the classifier's may differ. TrainingArguments does the same.
    AcceleratorState._reset_state()
    PartialState().wait_for_everyone()
    gc.collect()
