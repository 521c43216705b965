"""`--trials`: search a model's settings with Optuna. A trial is scored on validation posts, and saves no model."""

import gc
import json
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import optuna
import torch
import yaml
from optuna.trial import FrozenTrial, TrialState
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments, set_seed

from hftools.console import say
from hftools.errors import UserError
from hftools.evaluation.saved_runs import REPORTING_FLAGS
from hftools.files.atomic import atomic_file
from hftools.files.memory import InMemory
from hftools.reporting.search import describe_settings, search_page, search_verdict
from hftools.workflows.finishing import extra_files
from hftools.workflows.flags import Flags
from hftools.workflows.ownership import BEST_FLAGS_FILE, SEARCH_FILE, SEARCH_FILES, SEARCH_PAGE, refuse_unless_ours
from hftools.workflows.recipe import Recipe
from hftools.workflows.run import Run
from hftools.workflows.run_folder import RunFolder, differences, write_json
from hftools.workflows.search_space import search_space

RANDOM_TRIALS, UNPRUNED_TRIALS = 5, 3


class Pruning(TrainerCallback):
    """Stops a trial whose validation score is below the earlier trials' median at that point."""

    def __init__(self, trial: optuna.Trial, score: str) -> None:
        self.trial, self.score, self.validations, self.pruned = trial, score, 0, False

    def on_evaluate(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, metrics: dict, **_: Any
    ) -> None:
        self.trial.report(metrics[f"eval_{self.score}"], self.validations)
        self.validations += 1
        if state.global_step < state.max_steps and self.trial.should_prune():
            control.should_training_stop = self.pruned = True


def search(recipe: Recipe, plan: Callable[[Flags], Run], given: Flags, count: int, output: Path) -> Flags:
    """Make trials until there are `count`, and return the best settings. `plan` gives the run for some settings."""
    default, folder = plan({}), RunFolder(output)
    space, score = search_space(default, given), default.corpus.task.headline
    if default.training.world_size > 1:
        raise UserError(f"--trials runs in one process. Search with `python`, then launch its {BEST_FLAGS_FILE}.")
    if not space:
        raise UserError("--trials varies only the settings that you do not give, and none is left. Leave some out.")
    for name in SEARCH_FILES:
        refuse_unless_ours(output / name, "choose another --output_dir")
    distributions = {flag: setting.distribution for flag, setting in space.items()}
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", pruner=optuna.pruners.MedianPruner(UNPRUNED_TRIALS))
    study.add_trials([from_row(row, distributions) for row in earlier_trials(folder, default, list(space))])
    if done := len(study.trials):
        say(f"Resuming the search in {output} after {done} trials.")
    else:
        study.enqueue_trial({flag: setting.default for flag, setting in space.items()})

    for number in range(done, count):
        with folder.claim(default.record, default.options.overwrite_output_dir, extra_files(default)):
            # Seeded for each trial, so that a resumed search makes the trials of an unbroken one.
            seed = (default.training.seed + number) % 2**32
            study.sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
            trial = study.ask(distributions)
            say(f"Trial {number + 1} of {count}: {describe_settings(trial.params)}.")
            study.tell(trial, *attempt(recipe, plan(trial.params), trial, folder.private / "trial"))
            rows = list(map(to_row, study.trials))
            write_json(output / SEARCH_FILE, {"score": score, "trials": rows, "default_run": default.record})

    rows = list(map(to_row, study.trials))
    with atomic_file(output / SEARCH_PAGE) as file:
        file.write(search_page(default.name, default.corpus.name, score, rows).encode())
    write_flags(output / BEST_FLAGS_FILE, recipe.name, given | study.best_params)
    say(f"{search_verdict(score, rows)} Its flags are in {output / BEST_FLAGS_FILE}, and the plots in {SEARCH_PAGE}.")
    return study.best_params


def attempt(recipe: Recipe, run: Run, trial: optuna.Trial, scratch: Path) -> tuple[float | None, TrialState]:
    run = run.rehearsal or run
    score, folder = run.corpus.task.headline, RunFolder(scratch)
    pruning = Pruning(trial, score)
    run.training.output_dir = str(folder.work)
    set_seed(run.training.seed)
    try:
        trainer = recipe.train(replace(run, folder=folder, callbacks=[*(run.callbacks or []), pruning]))
        if pruning.pruned:
            say("Pruned: it is behind the earlier trials.")
            return None, TrialState.PRUNED
        value = float(trainer.validate(trainer.eval_dataset).scores[score])
        say(f"Its validation {score} is {value:.3f}.")
        return value, TrialState.COMPLETE
    except (UserError, torch.OutOfMemoryError) as error:
        if trial.number == 0:  # Then the search's settings are not to blame.
            raise
        say(f"It failed: {error}")
        return None, TrialState.FAIL
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        gc.collect()


def earlier_trials(folder: RunFolder, default: Run, flags: list[str]) -> list[dict[str, Any]]:
    path = folder.path / SEARCH_FILE
    if not path.is_file():
        return []
    try:
        saved = json.loads(path.read_bytes())
        changed = differences(saved["default_run"], default.record)
        if set(saved["trials"][0]["settings"]) != set(flags):
            changed.append("other settings are searched")
    except (ValueError, LookupError, TypeError) as error:
        raise UserError(f"{path} is damaged ({error!r}). Delete it to search afresh.") from None
    if changed and not default.options.overwrite_output_dir:
        raise folder.refusal(f"holds a search that cannot be resumed: {'; '.join(changed)}")
    return [] if changed else saved["trials"]


def to_row(trial: FrozenTrial) -> dict[str, Any]:
    curve = list(trial.intermediate_values.values())
    return {"state": trial.state.name.lower(), "score": trial.value, "settings": trial.params, "curve": curve}


def from_row(row: dict[str, Any], distributions: dict[str, Any]) -> FrozenTrial:
    return optuna.trial.create_trial(
        state=TrialState[row["state"].upper()],
        value=row["score"],
        params=row["settings"],
        distributions=distributions,
        intermediate_values=dict(enumerate(row["curve"])),
    )


def write_flags(path: Path, recipe: str, flags: Flags) -> None:
    """Without those that say where results go, and so without the Hub's token."""
    kept = {flag: value for flag, value in flags.items() if flag != "trials" and not flag.startswith(REPORTING_FLAGS)}
    lines = [f"# The best trial of an hftools search. To repeat its run, pass this file to {recipe}."]
    for flag, value in list(kept.items()):
        if any(isinstance(one, InMemory) for one in (value if isinstance(value, list) else [value])):
            lines.append(f"# The search was given a table in Python. Save it, and pass it as --{flag}.")
            del kept[flag]
    with atomic_file(path) as file:
        file.write("\n".join([*lines, yaml.safe_dump(kept, allow_unicode=True, sort_keys=False)]).encode())
