"""What a recipe's command does: read the flags and the data, then train each model, seed and fold that they ask for."""

import gc
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import product
from pathlib import Path

import torch
from accelerate import PartialState
from transformers import set_seed

from hftools.augmentation.copies import Augmentation, augment
from hftools.console import is_main_process, quiet_libraries, say
from hftools.data.arguments import DataArguments
from hftools.data.corpus import Corpus, describe_sizes, load_corpus, make_folds
from hftools.data.schema import Task
from hftools.errors import UserError, exit_on_user_error
from hftools.evaluation.operating_points import parse_operating_point
from hftools.models.arguments import ModelArguments
from hftools.models.baselines import fit_baseline
from hftools.models.memory import tune_memory
from hftools.models.names import find_model
from hftools.models.opening import open_config
from hftools.tokenization.normalizer import Cleaning
from hftools.training.arguments import HateTrainingArguments, runs_on_cpu, with_defaults
from hftools.training.processes import ensure_processes
from hftools.training.trainer import HateTrainer
from hftools.workflows.comparison import compare
from hftools.workflows.finishing import finish
from hftools.workflows.flag_checks import Plan, idle_flags, refuse_idle, refuse_unsupported
from hftools.workflows.flags import Flags, RunArguments, group, parse_flags
from hftools.workflows.hub import Destination, push
from hftools.workflows.ownership import refuse_unless_ours
from hftools.workflows.planning import extra_files, hub_destination
from hftools.workflows.run import Run
from hftools.workflows.run_folder import RunFolder

COMPARISON_FILE = "comparison.html"
SAMPLE_NOTICE = "No data was given, so this run uses the bundled sample. It proves the set-up; its scores mean nothing."


@dataclass
class Recipe:
    """A task's choices. `defaults` are flags, which the user's own override."""

    name: str
    task: Task
    train: Callable[[Run], HateTrainer]
    defaults: Flags
    for_default_model: Flags = field(default_factory=dict)
    sample_column: str | None = None
    more_flags: list[type] = field(default_factory=list)
    prepare: Callable[[Corpus], Corpus] = lambda corpus: corpus
    afterwards: Callable[[Run], None] = lambda run: None
    neural_only: bool = False


def launch(recipe: Recipe, argv: list[str] | None = None) -> None:
    quiet_libraries()
    tune_memory()
    if not gc.get_freeze_count():
        # Trainer collects garbage as it starts. Walking the libraries' objects takes longer than a small model's epoch.
        gc.freeze()
    with exit_on_user_error():
        description = recipe.train.__globals__["__doc__"]
        given = parse_flags(sys.argv[1:] if argv is None else argv, description, recipe.defaults, recipe.more_flags)
        flags = {"output_dir": f"runs/{recipe.name}", "seed": 42} | recipe.defaults | given
        refuse_unsupported(given)
        processes = join_processes(flags)
        destination = hub_destination(flags)
        with processes.local_main_process_first():
            corpus = read_corpus(recipe, flags)
        folders = [execute(recipe, run) for run in plan_runs(recipe, given, flags, corpus)]
        if is_main_process():
            conclude(folders, destination)
        if corpus.is_sample:
            say(SAMPLE_NOTICE)
        processes.destroy_process_group()


def join_processes(flags: Flags) -> PartialState:
    """Connect the ranks. TrainingArguments would be too late to set the backend and the timeout."""
    cpu = runs_on_cpu(flags)
    ensure_processes(use_gpus=not cpu)
    timeout = timedelta(seconds=flags.get("ddp_timeout", HateTrainingArguments.ddp_timeout))
    backend = flags.get("ddp_backend")
    if backend and (not torch.distributed.is_backend_available(backend) or (cpu and backend == "nccl")):
        raise UserError(f"--ddp_backend {backend} is not available on this device. Leave it out.")
    return PartialState(cpu=cpu, backend=backend, timeout=timeout)


def read_corpus(recipe: Recipe, flags: Flags) -> Corpus:
    data = group(DataArguments, flags)
    if not (data.train_file or data.dataset):
        say(SAMPLE_NOTICE)
        data.label_column = data.label_column or recipe.sample_column
    if flags.get("folds"):
        data.max_train_samples = None  # Each fold draws its own sample.
    corpus = recipe.prepare(load_corpus(data, recipe.task))
    sizes = describe_sizes(corpus.splits)
    say("\n".join([f"{corpus.name}: {sizes} posts; labels {', '.join(corpus.labels)}.", *corpus.notes]))
    if flags.get("operating_point"):
        parse_operating_point(flags["operating_point"]).chosen_labels(corpus.labels, corpus.task)
    return corpus


def plan_runs(recipe: Recipe, given: Flags, flags: Flags, corpus: Corpus) -> Iterator[Run]:
    """One run has the output folder to itself. Several each get a folder inside it."""
    options = group(RunArguments, flags)
    specs = {name.strip(): find_model(name.strip(), corpus.task) for name in flags["model"].split(",")}
    for name, spec in specs.items():
        if spec.kind == "pretrained":
            open_config(spec.source, flags.get("trust_remote_code", False))  # A typo should not cost a night.
        elif spec.kind == "sklearn" and recipe.neural_only:
            raise UserError(f"{recipe.name} needs a neural model, but {name} is a scikit-learn one. Try cnn.")
    plans = {name: Plan(spec, corpus.task, spec.training | flags) for name, spec in specs.items()}
    refuse_idle(given, plans)
    folds = [corpus] if options.folds is None else list(make_folds(corpus, options.folds, group(DataArguments, flags)))
    seeds = range(flags["seed"], flags["seed"] + options.seeds)
    output, several = Path(flags["output_dir"]).expanduser(), len(specs) * len(seeds) * len(folds) > 1
    if several and RunFolder(output).finished:
        raise UserError(f"{output} is a finished run, and would hide runs inside it. Choose another --output_dir.")
    if several:
        refuse_unless_ours(output / COMPARISON_FILE, "choose another --output_dir")
    for (name, spec), seed, (number, fold) in product(specs.items(), seeds, enumerate(folds, 1)):
        path = output
        if several:
            path /= f"{name.strip('./').replace('/', '--')}-seed{seed}" + (f"-fold{number}" if options.folds else "")
        suited = spec.training | (recipe.for_default_model if name == recipe.defaults["model"] else {})
        suited.pop("num_train_epochs", None)  # It also depends on the size of the data.
        idle = idle_flags(given, plans[name])
        chosen = (
            suited
            | {flag: flags[flag] for flag in flags if flag not in idle}
            | {"model": name, "seed": seed, "seeds": 1}
        )
        if chosen.get("lora"):
            chosen.setdefault("keep_emoji", False)  # New tokens would put the whole embedding table in the adapter.
        augmented = augment(fold, group(Augmentation, chosen), seed)
        chosen = with_defaults(chosen, spec, augmented)
        folder = RunFolder(path)
        # The Trainer itself only ever writes checkpoints: it uploads nothing, and never sees the token.
        training = group(
            HateTrainingArguments, chosen | {"output_dir": str(folder.work), "push_to_hub": False, "hub_token": None}
        )
        for note in augmented.notes[len(corpus.notes) :]:
            say(note)
        model, cleaning = group(ModelArguments, chosen), group(Cleaning, chosen)
        yield Run(recipe.name, chosen, folder, augmented, spec, model, cleaning, training, options)


def execute(recipe: Recipe, run: Run) -> Path:
    path, record, overwrite = run.folder.path, run.record(), run.options.overwrite_output_dir
    one_of_several = path != Path(run.flags["output_dir"]).expanduser()
    processes = PartialState()
    processes.wait_for_everyone()
    if one_of_several and not overwrite and run.folder.holds(record):
        say(f"{path} is already finished.")
        return path
    with run.folder.claim(record, overwrite, extra_files(run)) if is_main_process() else nullcontext():
        processes.wait_for_everyone()
        checkpoint = run.checkpoint
        say(f"Resuming {path} from {checkpoint.name}." if checkpoint else f"Training {run.name} into {path}.")
        set_seed(run.training.seed)
        started = time.perf_counter()
        try:
            if run.spec.kind == "sklearn":
                trained = fit_baseline(run.model.model, run.cleaning, run.corpus, run.training.seed)
            else:
                trained = recipe.train(run)
            processes.wait_for_everyone()
            if is_main_process():
                finish(run, trained, time.perf_counter() - started)
        except KeyboardInterrupt:
            say(f"\nRun the same command to go on from {run.checkpoint.name if run.checkpoint else 'the start'}.")
            raise
        except torch.OutOfMemoryError:
            raise UserError(
                "Out of memory. Lower --per_device_train_batch_size and raise --gradient_accumulation_steps."
            ) from None
    if is_main_process():
        recipe.afterwards(run)
    return path


def conclude(folders: list[Path], destination: Destination | None) -> None:
    if len(folders) > 1:
        page = folders[0].parent / COMPARISON_FILE
        refuse_unless_ours(page, "pass the runs to `hftools compare`")
        say(f"\n{compare(folders, page)}\nThe charts are in {page}.")
    else:
        say(f"The model is in {folders[0]}, with README.md, metrics.json and report.html.")
    if destination:
        push(folders[0], **destination)
