import pytest

from hftools.cli import main
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus, load_labelled, make_folds
from hftools.data.duplicates import duplicate_key
from hftools.data.schema import Task
from hftools.errors import UserError
from tests.labelling import fill_in, read_csv, write_csv, write_posts
from tests.runs import train
from tests.tiny import sample_rows, save_tiny_model

FORMULA = "=HYPERLINK(1) says the clown"


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    write_posts(folder / "pool.csv", sample_rows(), labelled=False)
    labelled = write_posts(folder / "labelled.csv", sample_rows()[::3])
    train("hasoc_task1", folder / "run", "--model", "tfidf-lr", "--train_file", labelled)
    return folder


def suggest(model, pool, output, *flags):
    main(["suggest", str(model), str(pool), "--output", str(output), *map(str, flags)])
    return output


def keys(texts):
    return set(map(duplicate_key, texts))


def texts_of(rows, **cells):
    return keys(row["text"] for row in rows if cells.items() <= row.items())


def test_labelled_and_excluded_posts_are_not_suggested(first, tmp_path):
    rows = read_csv(suggest(first / "run", first / "pool.csv", tmp_path / "a.csv", "--top", 40))
    again = suggest(first / "run", first / "pool.csv", tmp_path / "b.csv", "--exclude", tmp_path / "a.csv")
    assert list(rows[0]) == ["text", "split", "label", "suggested_by"]
    assert (len(texts_of(rows, label="")), len(texts_of(rows[:20], suggested_by="chance"))) == (40, 2)
    assert not texts_of(rows) & texts_of([*sample_rows()[::3], *read_csv(again)])


@pytest.mark.parametrize("flags", [{}, {"split_column": "none"}, {"label_column": "verdict"}])
@pytest.mark.parametrize("random_share", [0, 0.3])
def test_a_half_filled_file_is_read_and_the_models_picks_are_never_held_out(first, tmp_path, flags, random_share):
    path = suggest(first / "run", first / "pool.csv", tmp_path / "a.csv", "--top", 80, "--random_share", random_share)
    done = fill_in(path, share=0.5)
    column = flags.get("label_column", "label")
    own = write_csv(tmp_path / "own.csv", [{"text": row["text"], column: row["task_1"]} for row in sample_rows()[::3]])
    arguments = DataArguments(train_file=[str(own), str(path)], **flags)
    corpus = load_corpus(arguments, Task.SINGLE_LABEL)
    assert "a.csv: left out suggested posts that have no label yet: 40." in corpus.notes
    for one in (corpus, *make_folds(corpus, 2, arguments)):
        assert texts_of(done, suggested_by="model") <= keys(one.splits["train"]["text"])
    if "split_column" not in flags:
        assert texts_of(done, split="test") <= keys(corpus.splits["test"]["text"])


def test_only_the_random_share_is_scored_on(first, tmp_path):
    def scored(share):
        path = suggest(
            first / "run", first / "pool.csv", tmp_path / f"{share}.csv", "--top=40", "--random_share", share
        )
        return fill_in(path, share=1), load_labelled(path, Task.SINGLE_LABEL, ["HOF", "NOT"])[0]

    done, split = scored(0.25)
    assert keys(split["text"]) == texts_of(done, suggested_by="chance")
    with pytest.raises(UserError, match="a model chose all of these posts"):
        scored(0)


def test_a_multi_label_file_has_a_column_for_each_label_and_its_texts_stay_text(tmp_path):
    model = save_tiny_model(tmp_path / "model", task=Task.MULTI_LABEL, labels=["insult", "threat"])
    pool = write_csv(tmp_path / "pool.csv", [{"text": text, "insult": 1} for text in (FORMULA, "hello", "a nice day")])
    rows = read_csv(path := suggest(model, pool, tmp_path / "a.csv", "--random_share", 1))
    assert list(rows[0]) == ["text", "input_insult", "split", "insult", "threat", "suggested_by"]
    with pytest.raises(UserError, match="Fill in insult, threat"):
        load_labelled(path, Task.MULTI_LABEL, ["insult", "threat"])
    write_csv(path, [row | {"threat": 1} if row["text"] == f"'{FORMULA}" else row for row in rows])
    split, _ = load_labelled(path, Task.MULTI_LABEL, ["insult", "threat"], blank_labels="negative")
    assert (split["text"][:], split["labels"][:]) == ([FORMULA], [[0, 1]])


def test_refusals(first, tiny_tagger, tmp_path):
    run, pool, output = first / "run", first / "pool.csv", tmp_path / "a.csv"
    for words, message in [
        ((run, pool, first / "labelled.csv"), "may hold someone's labels"),
        ((run, first / "labelled.csv", output), "no post to suggest. Of 105 posts, 105 are already labelled"),
        ((tiny_tagger, pool, output), "is a tagger"),
        ((run, pool, output, "--top", 0), "--top from 1"),
        ((run, pool, output, "--random_share", "nan"), "--random_share from 0"),
    ]:
        with pytest.raises(SystemExit, match=message):
            suggest(*words)
    assert not output.exists()
