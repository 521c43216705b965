"""Train a small student on a classifier's scores or a tagger's spans."""

from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path

import numpy as np
from datasets import Dataset
from transformers import PreTrainedTokenizerFast

from hftools.augmentation.copies import Augmentation
from hftools.augmentation.transfer import transfer_posts
from hftools.console import say
from hftools.data.corpus import Corpus
from hftools.data.duplicates import duplicate_key
from hftools.data.history import History, hashes
from hftools.data.labels import match_label
from hftools.data.posts import read_posts
from hftools.data.schema import Span, Task
from hftools.errors import UserError, require_at_least
from hftools.files.options import TableOptions
from hftools.inference.ensembles import member_runs
from hftools.inference.loading import load, refuse_unless_checkpoint
from hftools.inference.predictors import Classifier, Predictor, predictor_for
from hftools.inference.sharding import sharded
from hftools.inference.torch_runtime import open_for_inference, to_network
from hftools.models.building import build_model
from hftools.models.fast_encoder import find_encoder
from hftools.models.student import build_student
from hftools.tokenization.normalizer import Cleaning
from hftools.tokenization.subwords import with_cleaning
from hftools.training.trainer import HateTrainer
from hftools.workflows.earlier_models import saved_metrics
from hftools.workflows.launch import Recipe, launch
from hftools.workflows.ownership import read_record
from hftools.workflows.run import Run
from hftools.workflows.teachers import quickened
from hftools.workflows.training import RECIPES, find_recipe

MAX_WORDS = 30_000
STUDENT_DEFAULTS = {"model": "student", "class_weighting": 0.0}
# A teacher's answers are many and consistent, so a student can take larger steps than people's labels allow.
ENCODER_SETTINGS = {"learning_rate": 1.5e-4, "per_device_train_batch_size": 64, "frozen_layers": 0}
KEPT_FLAGS = {flag.name for group in (Augmentation, Cleaning) for flag in fields(group)}


@dataclass
class Distillation:
    unlabelled_file: str | None = field(default=None, metadata={"help": "More posts for the teacher to label."})
    fragments: int = field(default=40_000, metadata={"help": "How many fragments of posts the teacher labels."})

    def __post_init__(self) -> None:
        require_at_least(self, fragments=0)


def leading_run(teacher: str) -> str:
    """The teacher or, of a folder of runs, the first on an encoder. A student takes its tokenizer and embeddings."""
    runs = sorted(member_runs(Path(teacher)), key=lambda run: read_record(run).get("kind") in ("custom", "sklearn"))
    return leading_run(str(runs[0])) if runs else teacher


def distill(teacher: str, argv: list[str]) -> None:
    refuse_unless_checkpoint(leading_run(teacher))
    launch(student_recipe(teacher), argv)


def student_recipe(teacher: str) -> Recipe:
    """A student's posts are read, cleaned and hardened as its teacher's were, and it is audited if that was."""
    record, metrics = read_record(Path(leading_run(teacher))), saved_metrics(leading_run(teacher))
    defaults = {name: value for name, value in record.get("arguments", {}).items() if name in KEPT_FLAGS}
    defaults |= STUDENT_DEFAULTS | {"teacher": teacher}
    # The teacher's thresholds would not suit the student's scores, so they are fitted again.
    if point := metrics.get("operating_point"):
        defaults["operating_point"] = point["request"]
    own = find_recipe(record["recipe"] if record.get("recipe") in RECIPES else "hasoc_task1")
    return replace(
        own,
        name="distill",
        task=Task.named(metrics["task"]) if metrics else own.task,
        train=partial(train, teacher),
        defaults=defaults,
        for_encoders=ENCODER_SETTINGS,
        for_default_model={},
        for_datasets={},
        description=__doc__,
        more_flags=[Distillation],
        neural_only=True,
    )


def train(source: str, run: Run) -> HateTrainer:
    network, tokenizer, signature = open_for_inference(leading_run(source), run.model.trust_remote_code)
    if leading_run(source) == source:
        teacher = predictor_for(to_network(network, tokenizer, signature, str(run.training.device)))
    else:
        teacher = load(source, run.model.trust_remote_code, device=str(run.training.device))
    columns = teacher_columns(teacher, run.corpus)
    if getattr(teacher, "thresholds", None) and not run.record["arguments"].get("operating_point"):
        raise UserError(f"{source} has thresholds, but no record of what they were fitted for. Pass --operating_point.")
    if find_encoder(network) is None:
        raise UserError(f"Expected a pretrained encoder as the teacher, but {source} is already a small model.")
    tokenizer = with_cleaning(tokenizer, run.cleaning)
    texts = texts_to_label(run, whole_words(tokenizer))
    if run.spec.kind == "pretrained":
        model, tokenizer = build_model(run.model, run.cleaning, run.corpus)
    else:
        model = build_student(run.spec, run.model, run.corpus, network, tokenizer)

    say(f"The teacher is scoring {len(texts):,} posts.")
    with quickened(teacher, source, texts, run.model.trust_remote_code) as teacher:
        targets = teacher_targets(teacher, texts, dict(zip(columns, run.corpus.labels, strict=True)))
    taught = Dataset.from_dict({"text": texts, run.corpus.task.column: targets})
    trainer = HateTrainer(
        model, run.training, taught, run.corpus.splits["validation"], tokenizer, callbacks=run.callbacks
    )
    trainer.train(resume_from_checkpoint=run.checkpoint)
    return trainer


def teacher_targets(teacher: Predictor, texts: list[str], labels: dict[int, str]) -> list:
    """Each text's scores or spans. `labels` has the data's name for each of the teacher's columns that it uses."""
    if isinstance(teacher, Classifier):
        return np.array(sharded(teacher.probabilities, texts))[:, list(labels)].tolist()
    names = {teacher.labels[column]: label for column, label in labels.items()}
    return [
        [Span(start=span["start"], end=span["end"], label=names[span["label"]]) for span in row["spans"]]
        for row in sharded(teacher.predict, texts)
    ]


def teacher_columns(teacher: Predictor, corpus: Corpus) -> list[int]:
    """Where the teacher gives each of the data's labels."""
    matches = [match_label(label, teacher.labels) for label in corpus.labels]
    extra = teacher.task.exclusive and len(teacher.labels) != len(matches)
    if None in matches or extra or teacher.task is not corpus.task:
        raise UserError(
            f"The teacher's labels are {', '.join(teacher.labels)} ({teacher.task}), but the data's are "
            f"{', '.join(corpus.labels)} ({corpus.task}). Match them with --label_map or --label_column."
        )
    return [teacher.labels.index(match) for match in matches if match]


def whole_words(tokenizer: PreTrainedTokenizerFast) -> list[str]:
    decoded = tokenizer.backend_tokenizer.decode_batch([[index] for index in range(len(tokenizer))])
    words = dict.fromkeys(word for word in map(str.strip, decoded) if word.isalpha() and len(word) > 2)
    return list(words)[:MAX_WORDS]


def options_for_any_file(run: Run) -> TableOptions:
    """--text_column and --encoding, without the entries that name one file or data set."""
    files = filter(None, [run.data.validation_file, run.data.test_file, run.data.test_labels_file])
    names = [source.name for source in run.corpus.sources] + [Path(file).name for file in files]
    general = run.data.settings_for(None, names)
    return TableOptions(general.get("text_column"), encoding=general.get("encoding"))


def texts_to_label(run: Run, words: list[str]) -> list[str]:
    """Every text that the student learns from. None of them is a validation or test post."""
    settings, splits = run.more[0], run.corpus.splits
    held_out = {duplicate_key(text) for name in ("validation", "test") for text in splits[name]["text"][:]}
    posts = splits["train"]["text"][:]
    if settings.unlabelled_file:
        options = options_for_any_file(run)
        unlabelled = [post.text for post in read_posts(settings.unlabelled_file, options, tell=say)]
        fresh = [text for text in unlabelled if duplicate_key(text) not in held_out]
        say(f"Unlabelled posts: {len(fresh):,}, besides {len(unlabelled) - len(fresh):,} left out as held-out posts.")
        posts += fresh
        # The student learns these too, so no run that descends from it may be tested on them.
        run.corpus = replace(run.corpus, history=run.corpus.history | History(hashes(map(duplicate_key, fresh))))
    made = transfer_posts(posts, words, settings.fragments, run.training.seed)
    return posts + [text for text in made if duplicate_key(text) not in held_out]
