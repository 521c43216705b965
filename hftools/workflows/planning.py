"""From a command's flags to its data and its runs. All that can be checked is checked here, before any training."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

from hftools.augmentation.copies import Augmentation, augment
from hftools.augmentation.rearranging import rearrange
from hftools.console import say
from hftools.data.arguments import DataArguments
from hftools.data.corpus import (
    Corpus,
    describe_sizes,
    load_corpus,
    make_folds,
    with_validation_learnt,
    without_posts,
    without_test,
)
from hftools.data.reading import split_entries
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.evaluation.operating_points import parse_operating_point
from hftools.inference.ensembles import member_runs
from hftools.models.arguments import ModelArguments
from hftools.models.baselines import refuse_unknown_labels
from hftools.models.building import check_buildable
from hftools.models.names import ENSEMBLE_FILE, find_model
from hftools.models.pretrained import input_limit
from hftools.tokenization.normalizer import Cleaning
from hftools.training.arguments import HateTrainingArguments
from hftools.workflows.ancestry import history_of
from hftools.workflows.flag_checks import Plan, idle_flags, refuse_idle, refuse_idle_sizes
from hftools.workflows.flags import Flags, RunArguments, group
from hftools.workflows.hub import Destination, check_credentials
from hftools.workflows.ownership import COMPARISON_FILE, ensemble_files, refuse_unless_ensembles, refuse_unless_ours
from hftools.workflows.recipe import Recipe
from hftools.workflows.refitting import FOR_REHEARSAL, without_validation
from hftools.workflows.retraining import kept_flags
from hftools.workflows.run import Run, make_record
from hftools.workflows.run_folder import RunFolder
from hftools.workflows.submission import open_task1_model

SAMPLE_NOTICE = "No data was given, so this run uses the bundled sample. It proves the set-up; its scores mean nothing."
# The Trainer itself only ever writes checkpoints: it uploads nothing, and never sees the token.
NO_UPLOAD: Flags = {"push_to_hub": False, "hub_token": None}


def read_corpus(recipe: Recipe, flags: Flags) -> Corpus:
    data, options = group(DataArguments, flags), group(RunArguments, flags)
    if data.is_sample:
        say(SAMPLE_NOTICE)
        data.label_column = data.label_column or recipe.sample_column
    elif data.train_file and not data.annotator_columns:
        data.label_column = data.label_column or recipe.file_column
    # As a full path, since a teacher's folder may share its name with a model.
    teachers = [str(Path(flags["teacher"]).absolute())] if "teacher" in flags else []
    models = split_entries(flags["model"])
    history = history_of([*models, *teachers], recipe.task)
    if teachers and history.leaves_nothing_out:
        # The student must still be validated and tested. Its card says how many of those posts the teacher learnt.
        corpus = load_corpus(data, recipe.task, history_of(models, recipe.task), for_folds=bool(options.folds))
        corpus = replace(corpus, history=corpus.history | history)
    else:
        corpus = load_corpus(data, recipe.task, history, for_folds=bool(options.folds))
    sizes = describe_sizes(corpus)
    say("\n".join([f"{corpus.name}: {sizes} posts; labels {', '.join(corpus.labels)}.", *corpus.notes]))
    if options.operating_point:
        parse_operating_point(options.operating_point).chosen_labels(corpus.labels, corpus.task)
    if options.task1_model:
        open_task1_model(options.task1_model, corpus, flags.get("trust_remote_code", False))
    return corpus


def plan_runs(
    recipe: Recipe, given: Flags, flags: Flags, corpus: Corpus, has_hooks: bool = False, quiet: bool = False
) -> Iterator[Run]:
    """One run has the output folder to itself; several each get one inside it. `given` are the user's own flags.

    Every model is checked before the first run, but a run's extra posts are made only when its turn comes.
    """
    if flags.get("folds") and flags.get("test_file") and "validation_size" not in flags:
        flags = flags | {"test_size": 0}  # The folds are for an ensemble, so each learns all that it can.
    data, options, plans = group(DataArguments, flags), group(RunArguments, flags), {}
    for name in map(str.strip, flags["model"].split(",")):
        spec = find_model(name, corpus.task)
        if spec.kind == "sklearn" and recipe.neural_only:
            raise UserError(f"{recipe.name} needs a neural model, but {name} is a scikit-learn one. Try cnn.")
        if spec.kind == "sklearn" and has_hooks:
            raise UserError(f"callbacks and compute_metrics need a Trainer, and {name} is a scikit-learn model.")
        plans[name] = Plan(spec, corpus.task, recipe.flags_for(spec, corpus.task, flags | {"model": name}))
    refuse_idle(given, plans)
    refuse_idle_sizes(given, corpus, options.folds)
    taken = {}
    for name, plan in plans.items():
        idle = idle_flags(given, plan)
        taken[name] = {flag: flags[flag] for flag in flags if flag not in idle} | {"model": name}
        taken[name] |= kept_flags(plan.spec, given, plan.flags, corpus)
        check_plan(recipe, plan, taken[name], corpus)
    folds = [corpus] if options.folds is None else list(make_folds(corpus, options.folds, data))
    output = Path(flags["output_dir"]).expanduser()
    planned = {}
    for (name, plan), repeat, (number, fold) in product(plans.items(), range(options.seeds), enumerate(folds, 1)):
        seed = plan.flags["seed"] + repeat
        folder = f"{name.strip('./').replace('/', '--')}-seed{seed}" + (f"-fold{number}" if options.folds else "")
        planned[folder] = (plan, taken[name] | {"seed": seed, "seeds": 1}, fold)
    if several := len(planned) > 1:
        if RunFolder(output).finished:
            raise UserError(f"{output} is a finished run, and would hide runs inside it. Choose another --output_dir.")
        refuse_unless_ours(output / COMPARISON_FILE, "choose another --output_dir")
        refuse_unless_ensembles(output, corpus.task.submission[0] if corpus.unlabelled_test else None)
        refuse_other_runs(output, planned, bool(corpus.unlabelled_test))
    elif RunFolder(output).finished and not options.overwrite_output_dir:
        raise RunFolder(output).refusal("already holds a finished run")  # Preparing the data may take minutes.

    for folder, (plan, own, fold) in planned.items():
        run = plan_run(recipe, plan, own, fold, RunFolder(output / folder if several else output))
        if not quiet and (notes := run.corpus.notes[len(corpus.notes) :]):
            say("\n".join(notes))
        yield run


def refuse_other_runs(output: Path, planned: Collection[str], submits: bool) -> None:
    """A submission must be the answer of the folder that holds it, which is that of all its runs."""
    others = [run.name for run in member_runs(output) if run.name not in planned]
    if others and (submits or ensemble_files(output) - {ENSEMBLE_FILE}):
        raise UserError(
            f"{output} holds other runs, such as {others[0]}, and a submission is that of all the runs beside it. "
            "Choose another --output_dir."
        )


def check_plan(recipe: Recipe, plan: Plan, flags: Flags, corpus: Corpus) -> None:
    """Refuse what would stop this model's runs, as far as that shows without building it."""
    flags = recipe.flags_for(plan.spec, corpus.task, flags)
    model, last_seed = group(ModelArguments, flags), flags["seed"] + flags.get("seeds", 1) - 1
    for kind in (Cleaning, Augmentation, *recipe.more_flags):
        group(kind, flags)
    for seed in {flags["seed"], last_seed}:
        group(HateTrainingArguments, flags | NO_UPLOAD | {"seed": seed})
    if plan.spec.kind == "sklearn":
        refuse_unknown_labels(model.model, corpus)
    else:
        check_buildable(plan.spec, model, corpus, reads_vectors=plan.takes("vectors") and not plan.has("teacher"))


def plan_run(recipe: Recipe, plan: Plan, flags: Flags, corpus: Corpus, folder: RunFolder) -> Run:
    rehearsal = None
    if flags.get("refit"):
        rehearsal = plan_run(recipe, plan, flags | FOR_REHEARSAL, without_test(corpus), RunFolder(folder.rehearsal))
        corpus = with_validation_learnt(corpus)
    augmentation = group(Augmentation, recipe.flags_for(plan.spec, corpus.task, flags))
    if tagger_dataset := group(RunArguments, recipe.flags_for(plan.spec, corpus.task, flags)).tagger_dataset:
        splits = load_corpus(DataArguments(dataset=tagger_dataset), Task.TAGGING).splits
        held_out = (text for name in ("validation", "test") for text in splits[name]["text"][:])
        corpus = without_posts(corpus, held_out, "the tagger's held-out posts")
    corpus = augment(recipe.prepare(corpus), augmentation, flags["seed"])
    flags = recipe.flags_for(plan.spec, corpus.task, flags, len(corpus.splits["train"]))
    model = group(ModelArguments, flags)
    if plan.spec.kind != "sklearn":
        corpus = rearrange(corpus, augmentation, input_limit(plan.spec, model.trust_remote_code), flags["seed"])
    schedule = without_validation(flags) if rehearsal else {}
    training = group(HateTrainingArguments, flags | schedule | NO_UPLOAD | {"output_dir": str(folder.work)})
    return Run(
        folder=folder,
        corpus=corpus,
        spec=plan.spec,
        data=group(DataArguments, flags),
        model=model,
        cleaning=group(Cleaning, flags),
        training=training,
        options=group(RunArguments, flags),
        record=make_record(recipe.name, flags, plan.spec, corpus, training.world_size),
        more=[group(kind, flags) for kind in recipe.more_flags],
        rehearsal=rehearsal,
    )


def hub_destination(flags: Flags) -> Destination | None:
    if not flags.get("push_to_hub"):
        # An explicit `--push_to_hub false` switches off the upload that a YAML file describes.
        if "push_to_hub" not in flags and (idle := [f"--{name}" for name in flags if name.startswith("hub_")]):
            raise UserError(f"Without --push_to_hub nothing is uploaded. Add it, or leave out {', '.join(idle)}.")
        return None
    if "," in flags["model"] or flags.get("seeds", 1) > 1 or flags.get("folds"):
        raise UserError("--push_to_hub uploads one run, but this command makes several. Use `hftools push` afterwards.")
    if flags.get("hub_strategy", "end") != "end" or flags.get("hub_always_push"):
        raise UserError(
            "A run is uploaded once, when it is finished, and its checkpoints never are. "
            "Leave out --hub_strategy and --hub_always_push."
        )
    name = flags.get("hub_model_id") or Path(flags["output_dir"]).resolve().name
    token, revision = flags.get("hub_token"), flags.get("hub_revision")
    private = flags.get("hub_private_repo") is not False
    repo = check_credentials(name, token, private=private, revision=revision)
    return Destination(repo=repo, private=private, token=token, revision=revision)
