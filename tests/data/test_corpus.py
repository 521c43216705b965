from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus, load_labelled, make_folds, without_posts
from hftools.data.duplicates import duplicate_key
from hftools.data.schema import Task
from hftools.data.splits import Item, hold_out
from hftools.errors import UserError
from hftools.tasks import TASKS
from tests.data.tables import labelled_rows, write_csv, write_jsonl

JIGSAW = ("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate")
HEADER = ("_id", "text", "task_1")


def load(path=None, task=Task.SINGLE_LABEL, **flags):
    flags = {name: str(value) if name.endswith("file") else value for name, value in flags.items()}
    return load_corpus(DataArguments(train_file=path and str(path), **flags), task)


def keys(split):
    return [duplicate_key(text) for text in split["text"]]


def targets(corpus):
    return {row["id"]: row[corpus.task.column] for split in corpus.splits.values() for row in split}


@pytest.fixture
def train_file(tmp_path):
    return write_csv(tmp_path / "train.csv", [HEADER, *labelled_rows(100)])


@pytest.fixture
def jigsaw_file(tmp_path):
    rows = [(number, text, n % 2, 0, int(n % 4 == 1), 0, 0, 0) for n, (number, text, _) in enumerate(labelled_rows())]
    return write_csv(tmp_path / "jigsaw.csv", [("id", "comment_text", *JIGSAW), *rows])


def test_splits_are_stratified_seeded_and_free_of_row_order(tmp_path):
    rows = labelled_rows(100, ("NOT", "NOT", "not ", "NOT", "HOF"))
    corpus = load(write_csv(tmp_path / "a.csv", [HEADER, *rows]))
    backwards = load(write_csv(tmp_path / "b.csv", [HEADER, *rows[::-1]]))
    assert corpus.labels == backwards.labels == ["HOF", "NOT"]
    assert corpus.splits.num_rows == {"train": 68, "validation": 12, "test": 20}
    assert Counter(corpus.splits["test"]["label"]) == {0: 4, 1: 16}
    assert set(corpus.splits["test"]["id"]) == set(backwards.splits["test"]["id"])
    assert corpus.fingerprints() == load(tmp_path / "a.csv").fingerprints()
    assert corpus.fingerprints()["test"] != load(tmp_path / "a.csv", split_seed=1).fingerprints()["test"]


@given(st.lists(st.tuples(st.integers(0, 15), st.integers(0, 2))), st.floats(0.05, 0.95), st.integers(0, 9))
def test_no_post_is_on_both_sides_or_lost(rows, share, seed):
    items = [Item(str(n), "", label, str(key)) for n, (key, label) in enumerate(rows)]
    rest, held = hold_out(items, Task.SINGLE_LABEL, share, seed)
    held_keys = {item.key for item in held}
    assert len(held_keys) == len(held)
    assert rest == [item for item in items if item.key not in held_keys]


def test_duplicates_straddle_neither_splits_nor_folds(tmp_path):
    rows = labelled_rows(60)
    copies = [(f"{number}b", f"RT @ann: {text.upper()}!", label) for number, text, label in rows]
    corpus = load(write_csv(tmp_path / "a.csv", [HEADER, *rows, *copies]))
    assert "Held out for test: 12. Left out their copies: 12." in corpus.notes
    folds = list(make_folds(corpus, 3, DataArguments()))
    for part in (corpus, *folds):
        train, validation, test = map(keys, part.splits.values())
        assert len({*train, *validation, *test}) == len(set(train)) + len(validation) + len(test)
    pooled = {key for split in corpus.splits.values() for key in keys(split)}
    assert sorted(key for fold in folds for key in keys(fold.splits["test"])) == sorted(pooled)


def test_overlap_leaves_training_and_a_given_test_file_stays_whole(tmp_path, train_file):
    test_rows = labelled_rows(3) * 2
    corpus = load(train_file, test_file=write_csv(tmp_path / "test.csv", [HEADER, *test_rows]))
    assert corpus.splits["test"]["id"] == [number for number, _, _ in test_rows]
    assert len(corpus.splits["train"]) + len(corpus.splits["validation"]) == 97
    assert "Removed training posts that are also in the test data: 3." in corpus.notes


def test_hasoc_2021_with_and_without_its_file_of_labels(tmp_path):
    rows = [(n, *row, "NONE" if n % 2 else "PRFN") for n, row in enumerate(labelled_rows())]
    train = write_csv(tmp_path / "train.csv", [("", *HEADER, "task_2"), *rows])
    test_rows = labelled_rows(3, topic="other") + labelled_rows(1)
    test = write_csv(tmp_path / "test.csv", [row[:2] for row in [HEADER, *test_rows]])
    labels = write_csv(tmp_path / "labels.csv", [("id", "label"), *(row[::2] for row in test_rows[::-1])])
    unlabelled = load(train, test_file=test)
    assert (unlabelled.unlabelled_test, unlabelled.labels, len(unlabelled.splits["test"])) == (
        str(test),
        ["HOF", "NOT"],
        8,
    )
    assert "post0" not in unlabelled.splits["train"]["id"]
    labelled = load(train, test_file=test, test_labels_file=labels)
    assert (labelled.unlabelled_test, labelled.splits["test"]["label"]) == (None, [0, 1, 0, 0])
    assert load(train, label_column="task_2").labels == ["NONE", "PRFN"]
    write_csv(labels, [("id", "label"), ("other0", "HOF")])
    with pytest.raises(UserError, match=r"test.csv, row 3: the id 'other1' is not in"):
        load(train, test_file=test, test_labels_file=labels)


def test_jigsaw_is_multi_label_and_its_unscored_rows_are_counted(tmp_path, jigsaw_file):
    test = write_csv(tmp_path / "test.csv", [("id", "comment_text"), ("a", "one post"), ("b", "another post")])
    labels = write_csv(tmp_path / "labels.csv", [("id", *JIGSAW), ("a", *[-1] * 6), ("b", 1, 0, 0, 0, 1, 0)])
    corpus = load(jigsaw_file, test_file=test, test_labels_file=labels)
    assert (corpus.task, corpus.labels) == (Task.MULTI_LABEL, list(JIGSAW))
    assert (corpus.splits["test"]["text"], corpus.splits["test"]["labels"]) == (["another post"], [[1, 0, 0, 0, 1, 0]])
    assert "labels.csv: left out posts marked -1 (not scored): 1." in corpus.notes


def test_one_jigsaw_column_is_binary_with_readable_names(jigsaw_file):
    corpus = load(jigsaw_file, Task.MULTI_LABEL, label_column="toxic")
    assert (corpus.task, corpus.labels, targets(corpus)["post1"]) == (Task.SINGLE_LABEL, ["not_toxic", "toxic"], 1)
    assert load_labelled(jigsaw_file, corpus.task, corpus.labels)[0]["label"][:3] == [0, 1, 0]
    assert load(jigsaw_file, label_column="toxic", label_map="1=HOF,0=NOT").labels == ["NOT", "HOF"]


def test_davidsons_numbers_get_their_names(tmp_path):
    rows = [(n, 3, 1, 1, 1, n % 3, f"tweet number {n}") for n in range(30)]
    header = ("", "count", "hate_speech", "offensive_language", "neither", "class", "tweet")
    path = write_csv(tmp_path / "a.csv", [header, *rows])
    assert load(path).labels == ["hate", "offensive", "neither"]
    assert load_labelled(path, Task.SINGLE_LABEL, ["neither", "hate", "offensive"])[0]["label"][:3] == [1, 2, 0]


def test_fractional_labels_are_rounded_and_counted(tmp_path):
    rows = labelled_rows(40, ("0,25", "0.5", "1.0", "0"))
    corpus = load(write_csv(tmp_path / "a.csv", [("id", "comment", "isHate"), *rows], delimiter=";"))
    assert [targets(corpus)[f"post{n}"] for n in range(4)] == [0, 1, 1, 0]
    assert any(note.endswith("positive) of posts: 20.") for note in corpus.notes)


def test_lists_of_names_are_multi_label(tmp_path):
    rows = [{"id": n, "text": text, "labels": names} for n, text, names in labelled_rows(30, ([], ["b", "a"], ["a"]))]
    corpus = load(write_jsonl(tmp_path / "a.jsonl", rows))
    assert (corpus.labels, [targets(corpus)[f"post{n}"] for n in range(3)]) == (["a", "b"], [[0, 0], [1, 1], [1, 0]])


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ([""], "row 42: expected a label"),
        (["NaN"], "row 42: expected a label"),
        (["HOFF", "HOFF"], "row 42: expected one of the labels 'HOF', 'NOT', but found 'HOFF'"),
    ],
)
def test_a_missing_or_unknown_label_names_its_row(tmp_path, extra, message):
    rows = [HEADER, *labelled_rows(), *(("x", "one more", label) for label in extra)]
    with pytest.raises(UserError, match=f"a.csv, {message}"):
        load(write_csv(tmp_path / "a.csv", rows))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([HEADER], "found no rows"),
        ([HEADER, *labelled_rows(9, ["HOF", "hof"])], "at least two labels"),
        ([HEADER, *labelled_rows(9, "ab"), ("x", "one more", "c")], "row 11: no other row has the label 'c'"),
        ([HEADER, *labelled_rows(4)], "No posts are left for the validation split"),
        ([HEADER, *labelled_rows(9, ["2.5", "1"])], "row 2: expected 0, 1 or a share"),
        ([("text", "ann", "bo"), *((text, label, label) for _, text, label in labelled_rows())], "--label_column"),
        ([("functionality", "test_case", "label_gold"), *labelled_rows()], "evaluation only"),
    ],
)
def test_files_that_cannot_be_trained_on(tmp_path, rows, message):
    with pytest.raises(UserError, match=message):
        load(write_csv(tmp_path / "a.csv", rows))


def test_evaluation_reads_hatecheck_with_the_models_labels(tmp_path):
    rows = [("functionality", "test_case", "label_gold"), *labelled_rows(4, ("non-hateful", "hateful"))]
    path = write_csv(tmp_path / "a.csv", rows)
    split, notes = load_labelled(path, Task.SINGLE_LABEL, ["HOF", "NOT"])
    assert (split["label"], notes[1:]) == (
        [1, 0, 1, 0],
        ["a.csv: read hateful as HOF, non-hateful as NOT; posts changed: 4."],
    )
    with pytest.raises(UserError, match=r"row 2: .*--label_map"):
        load_labelled(path, Task.SINGLE_LABEL, ["a", "b", "c"])
    assert load_labelled(path, Task.SINGLE_LABEL, "abc", label_map="hateful=c,non-hateful=a")[0]["label"][:2] == [0, 2]


def test_a_smaller_training_set_keeps_the_classes_and_the_test_set(train_file):
    corpus = load(train_file, max_train_samples=10)
    assert Counter(corpus.splits["train"]["label"]) == {0: 5, 1: 5}
    assert corpus.fingerprints()["test"] == load(train_file).fingerprints()["test"]


def test_posts_can_be_kept_out_of_training(train_file):
    corpus = load(train_file)
    texts = corpus.splits["train"]["text"][:]
    cleaned = without_posts(corpus, [texts[0].upper()], "the audit")
    assert cleaned.splits["train"]["text"] == texts[1:]
    assert cleaned.notes[-1] == "Removed training posts that are also in the audit: 1."


@pytest.mark.parametrize("task", TASKS)
def test_the_sample_serves_every_task(task):
    corpus = load(task=task)
    assert (corpus.task, corpus.is_sample) == (task, True)
    assert corpus.splits["train"].column_names == ["id", "text", task.column, "source"]


@pytest.mark.parametrize("flags", [{"test_size": 20}, {"test_file": "a.csv"}, {"label_map": "HOF"}])
def test_flags_that_make_no_sense_are_refused(flags):
    with pytest.raises(UserError, match="--"):
        load(**flags)


@pytest.mark.parametrize("lead", ["@sam", "https://t.co/abc", "www.example.com/a,"])
def test_a_mention_or_link_does_not_swallow_the_sentence_attached_to_it(lead):
    sentences = ["你是个笨蛋", "今天天气很好", "ありがとう", "ขอบคุณมาก"]
    assert [duplicate_key(lead + sentence) for sentence in sentences] == list(map(duplicate_key, sentences))


def test_posts_that_are_kept_out_train_no_fold():
    corpus = load_corpus(DataArguments(), Task.SINGLE_LABEL)
    cases = {text for split in corpus.splits.values() for text in split["text"][:10]}
    for fold in make_folds(without_posts(corpus, cases, "the suite"), 3, DataArguments()):
        assert cases.isdisjoint(fold.splits["train"]["text"][:])
