"""What users declare about their own files: several of them, splits, groups, votes and blank labels."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus, load_labelled, make_folds
from hftools.data.schema import UNKNOWN, Task
from hftools.data.splits import Item, folds, hold_out
from hftools.data.votes import majority_spans
from hftools.errors import UserError
from tests.data.tables import labelled_rows, write_csv, write_jsonl, write_text


def load(*paths, task=Task.SINGLE_LABEL, **flags):
    return load_corpus(DataArguments(train_file=list(map(str, paths)), **flags), task)


def table(tmp_path, columns, *kinds, count=60, name="a.csv", topic="post"):
    """Post n has the cells `kinds[n % len(kinds)]`."""
    rows = [(f"{topic} number {n}", *kinds[n % len(kinds)]) for n in range(count)]
    return write_csv(tmp_path / name, [("text", *columns), *rows])


def targets(corpus, count):
    found = {row["text"]: row[corpus.task.column] for split in corpus.splits.values() for row in split}
    return [found.get(f"post number {n}") for n in range(count)]


def noted(corpus, ending):
    return any(note.endswith(ending) for note in corpus.notes)


def test_files_of_different_formats_and_columns_are_joined(tmp_path):
    first = write_csv(tmp_path / "train.csv", [("text_id", "text", "task_1"), *labelled_rows(20, topic="a")])
    rows = [{"tweet": text, "verdict": label.lower()} for _, text, label in labelled_rows(20, topic="b")]
    second = write_jsonl(tmp_path / "b.jsonl", rows)
    (tmp_path / "later").mkdir()
    third = write_csv(tmp_path / "later/train.csv", [("id", "text", "label"), *labelled_rows(20, "10", "c")])
    with pytest.raises(UserError, match=r"train.csv#2 has '0', '1'.*--label_map"):
        load(first, second, third)
    corpus = load(first, second, third, label_map="train.csv#2:1=HOF,train.csv#2:0=NOT")
    sources = Counter(name for split in corpus.splits.values() for name in split["source"])
    assert (corpus.labels, sources) == (["HOF", "NOT"], dict.fromkeys(["train.csv", "b.jsonl", "train.csv#2"], 20))


def test_names_encodings_and_filters_apply_to_each_file(tmp_path):
    rows = [(f"é{n}", f"café number {n}", "ab"[n % 2], "en" if n < 40 else "de") for n in range(50)]
    train = write_csv(tmp_path / "a.csv", rows, encoding="cp1252")
    test = write_csv(tmp_path / "b.csv", [("a", "x1", "a thé post"), ("b", "x2", "one more")], encoding="cp1252")
    names = ["serial,text,label,lang", "b.csv:label,serial,text"]
    flags = {"column_names": names, "encoding": "cp1252", "id_column": "serial", "where": "a.csv:lang=en"}
    corpus = load(train, test_file=str(test), **flags)
    assert corpus.splits["test"]["id"] == ["x1", "x2"]
    assert {*corpus.splits["train"]["id"], *corpus.splits["validation"]["id"]} == {f"é{n}" for n in range(40)}


def test_a_submissions_ids_are_checked_before_training(tmp_path):
    train = write_csv(tmp_path / "a.csv", [("serial", "text", "label"), *labelled_rows()])
    test = str(write_text(tmp_path / "t.csv", "serial,text\n1,one post\n2,another post\n"))
    with pytest.raises(UserError, match="--id_column"):
        load(train, test_file=test)
    assert [post.id for post in load(train, test_file=test, id_column="serial").unlabelled_posts()] == ["1", "2"]


def test_a_split_column_is_honoured(tmp_path):
    kinds = [(label, split) for split in ("train", "Train", "dev", "test") for label in "ab"]
    path = table(tmp_path, ["label", "split"], *kinds, count=80)
    corpus = load(path)
    assert corpus.splits.num_rows == {"train": 40, "validation": 20, "test": 20}
    assert corpus.splits["test"]["text"][:2] == ["post number 6", "post number 7"]
    assert len(load(path, split_column="none").splits["test"]) == 16
    replaced = load(path, test_file=str(table(tmp_path, ["label"], "a", "b", count=4, name="t.csv", topic="other")))
    assert replaced.splits.num_rows == {"train": 40, "validation": 20, "test": 4}
    assert noted(replaced, "which --test_file replaces: 20.")
    assert len(load(table(tmp_path, ["label", "part"], *kinds, count=80), split_column="part").splits["test"]) == 20
    with pytest.raises(UserError, match=r"row 10: .*'extra'.*--split_column none"):
        load(table(tmp_path, ["label", "split"], *kinds, ("a", "extra")))


@pytest.mark.parametrize("separator", [", ", ";", "|"])
def test_separators_part_labels_unless_they_are_in_a_name(tmp_path, separator):
    path = table(tmp_path, ["labels"], ["Insult"], ["Mock"], [f"Insult{separator}Mock"], ["Neutral"])
    test = table(tmp_path, ["labels"], ["Neutral"], ["Mock"], count=2, name="t.csv", topic="other")
    corpus = load(path, test_file=str(test))
    assert (corpus.labels, targets(corpus, 4)) == (["Insult", "Mock"], [[1, 0], [0, 1], [1, 1], [0, 0]])
    assert corpus.splits["test"]["labels"] == [[0, 0], [0, 1]]
    assert load_labelled(path, corpus.task, corpus.labels)[0]["labels"][:4] == targets(corpus, 4)
    name = f"threats{separator}and plans"
    assert load(table(tmp_path, ["label"], [name], ["none"])).labels == ["none", name]


@pytest.mark.parametrize("column", ["annotator", "round"])
def test_a_row_for_each_annotator_gives_the_majority(tmp_path, column):
    ballots = ["NHH", "HNN", "NNN", "HN"]
    rows = [(who, f"post number {n}", vote) for n in range(40) for who, vote in enumerate(ballots[n % 4])]
    path = write_csv(tmp_path / "a.csv", [(column, "text", "label"), *rows])
    corpus = load(path)
    assert targets(corpus, 4) == [0, 1, 1, None]
    assert noted(corpus, "votes disagree: 30.") and noted(corpus, "with a tie: 10.")
    assert noted(load(path, majority_vote=False), "(--majority_vote merges them): 30.")


def test_a_tie_on_one_of_several_labels_is_unknown(tmp_path):
    ballots = [[(1, 1), (1, 0)], [(0, 1), (0, 1), (1, 0)]]
    rows = [(who, f"post number {n}", *vote) for n in range(40) for who, vote in enumerate(ballots[n % 2])]
    corpus = load(write_csv(tmp_path / "a.csv", [("rater", "text", "rude", "mean"), *rows]), task=Task.MULTI_LABEL)
    assert targets(corpus, 2) == [[1, UNKNOWN], [0, 1]]


@given(st.lists(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 4)), max_size=3), min_size=1, max_size=5))
def test_spans_are_the_characters_that_most_annotators_marked(votes):
    spans = [[{"start": start, "end": start + size, "label": "X"} for start, size in own] for own in votes]

    def marks(own, at):
        return any(span["start"] <= at < span["end"] for span in own)

    for at in range(14):
        assert marks(majority_spans(spans), at) == (2 * sum(marks(own, at) for own in spans) > len(spans))


def test_a_column_for_each_annotator(tmp_path):
    kinds = [("1.0", "1", "0"), ("", "0", "NL"), ("1", "0", ""), ("", "NL", "")]
    corpus = load(table(tmp_path, "xyz", *kinds), annotator_columns="x,y,z", unknown_values="NL")
    assert targets(corpus, 4) == [1, 0, None, None]
    assert noted(corpus, "with a tie: 15.") and noted(corpus, "rows with no label: 15.")
    assert {*corpus.splits["train"]["id"]} <= set(map(str, range(60)))


def test_counts_of_votes_are_refused_until_declared(tmp_path):
    path = table(tmp_path, ["insult"], ["0.0"], ["1.0"], ["2.0"], ["3.0"])
    with pytest.raises(UserError, match=r"row 4: .*--min_votes"):
        load(path)
    corpus = load(path, min_votes="2")
    assert (corpus.labels, targets(corpus, 4)) == (["not_insult", "insult"], [0, 0, 1, 1])


@pytest.mark.parametrize(
    ("meaning", "expected"),
    [
        ("skip", [[1, 0], [0, 1], None, None]),
        ("unknown", [[1, 0], [0, 1], [1, UNKNOWN], None]),
        ("negative", [[1, 0], [0, 1], [1, 0], [0, 0]]),
    ],
)
def test_blank_labels_mean_what_the_user_says(tmp_path, meaning, expected):
    path = table(tmp_path, ["rude", "mean"], (1, 0), (0, 1), (1, ""), ("", ""))
    with pytest.raises(UserError, match=r"row 4: .*--blank_labels"):
        load(path, task=Task.MULTI_LABEL)
    assert targets(load(path, task=Task.MULTI_LABEL, blank_labels=meaning), 4) == expected


def test_a_half_finished_sheet_trains_on_its_labelled_rows(tmp_path):
    rows = labelled_rows(150, [""], "later") + labelled_rows(40)
    corpus = load(write_csv(tmp_path / "a.csv", [("id", "text", "label"), *rows]), blank_labels="skip")
    assert sum(corpus.splits.num_rows.values()) == 40 and noted(corpus, "rows with no label: 150.")


@pytest.mark.parametrize("column", ["label", "is_fine"])
def test_which_of_0_and_1_is_harmful_is_said_and_can_be_reversed(tmp_path, column):
    path = table(tmp_path, [column], [0], [1])
    [note] = [note for note in load(path).notes if "1 is taken as harmful" in note]
    corpus = load(path, label_map=note.rpartition("--label_map ")[2].rstrip("."))
    assert corpus.task.harmless_target(corpus.labels) == targets(corpus, 2)[1]
    assert not any("is taken as" in note for note in corpus.notes)


def test_a_thread_straddles_no_split_or_fold(tmp_path):
    rows = [(f"post number {n}", "ab"[n % 3 == 0], n // 5) for n in range(200)]
    path = write_csv(tmp_path / "a.csv", [("text", "label", "thread"), *rows])
    corpus = load(path, split_by="thread")
    assert corpus.splits.num_rows == {"train": 135, "validation": 25, "test": 40}
    for part in (corpus, *make_folds(corpus, 4, DataArguments())):
        threads = [{int(text.split()[-1]) // 5 for text in split["text"]} for split in part.splits.values()]
        assert sum(map(len, threads)) == 40
    test = write_text(tmp_path / "t.csv", "text,label,thread\nanother post,a,0\n")
    assert noted(load(path, split_by="thread", test_file=str(test)), "with a test post: 5.")


@given(
    st.lists(st.tuples(st.integers(0, 20), st.integers(0, 2), st.sampled_from(["", "a", "b", "c", "d"]))),
    st.sets(st.integers(0, 20).map(str)),
    st.integers(0, 9),
)
def test_held_out_posts_share_no_copy_or_group_with_the_rest_and_are_never_barred(rows, barred, seed):
    items = [Item(str(n), "", label, str(key), 0, group) for n, (key, label, group) in enumerate(rows)]
    task = Task.SINGLE_LABEL
    for rest, held in (hold_out(items, task, 0.3, seed, barred=barred), *folds(items, task, 3, seed, barred)):
        assert {item.key for item in held}.isdisjoint({item.key for item in rest} | barred)
        assert {item.group for item in held} & {item.group for item in rest} <= {""}


def test_a_label_that_no_training_post_knows_is_refused(tmp_path):
    blank = table(tmp_path, ["rude", "mean"], (1, ""), (0, ""))
    flags = {"task": Task.MULTI_LABEL, "label_column": "rude,mean", "blank_labels": "unknown"}
    with pytest.raises(UserError, match="'mean' is unknown for every post"):
        load(blank, **flags)
    judged = table(tmp_path, ["rude", "mean"], (1, 0), (0, 1), name="b.csv", topic="other")
    assert load(blank, judged, **flags).labels == ["rude", "mean"]
    for test in (judged, table(tmp_path, [], [], name="t.csv", topic="other")):
        with pytest.raises(UserError, match="'mean' is unknown for every post"):
            load(blank, judged, test_file=str(test), **flags)


def test_min_votes_is_refused_where_no_votes_are_counted(tmp_path):
    named = table(tmp_path, ["insult"], ["insult"], ["not_insult"], name="named.csv", topic="other")
    with pytest.raises(UserError, match="--min_votes needs counts of votes"):
        load(named, min_votes="2")
    votes = table(tmp_path, ["insult"], [0], [1], [2])
    assert targets(load(votes, named, min_votes="a.csv:2"), 3) == [0, 0, 1]
    assert load(votes, test_file=str(named), min_votes="2").splits["test"]["label"][:2] == [1, 0]


def test_what_becomes_of_an_unlabelled_test_file_is_told(tmp_path):
    kinds = [(label, split, "en") for split in ("train", "test") for label in "ab"]
    train = table(tmp_path, ["label", "split", "lang"], *kinds)
    test = str(table(tmp_path, ["lang"], ["en"], ["de"], count=6, name="t.csv", topic="other"))
    corpus = load(train, test_file=test, where="lang=en")
    assert noted(corpus, "t.csv: --where lang=en kept 3 rows and left out 3.")
    assert noted(corpus, "on the data's own test split.")
    assert noted(load(train, test_file=test, split_column="none"), "on a part of the training data.")
