"""Each published set, by name and by flags or YAML, against a count made here with the standard library alone."""

import csv
import io
import json
from collections import Counter, defaultdict

import pytest

from hftools.data.arguments import DataArguments
from hftools.data.mixing import read_mix
from hftools.data.schema import Task
from hftools.data.sources import find_sources

TOLDBR = ["homophobia", "obscene", "insult", "racism", "misogyny", "xenophobia"]
ULI = [f"hi_a{n}" for n in range(1, 6)]
TURKISH = {"train": "training", "test": "testset", "test_labels": "labela"}
TURKISH = {split: f"offenseval-tr-{name}-v1.tsv" for split, name in TURKISH.items()}


def rows(path, **dialect):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ",", **dialect))


def lines(path, separator="\t"):
    return [line.rstrip("\r").split(separator) for line in path.read_bytes().decode().rstrip("\n").split("\n")]


def by_file(label, read=rows):
    return lambda paths: [(split, label(row)) for split, path in paths.items() for row in read(path)]


def by_column(column):
    return lambda paths: [(row["split"].replace("dev", "validation"), [row[column]]) for row in rows(paths["train"])]


def count_uli(paths):
    for split, path in paths.items():
        # A text in the test file has a bare carriage return in it, which is no end of a row.
        for row in csv.DictReader(io.StringIO(path.read_bytes().decode().replace("\r", " "))):
            votes = Counter(row[column].strip() for column in ULI)
            if votes["1.0"] != votes["0.0"]:
                yield split, [str(int(votes["1.0"] > votes["0.0"]))]


def count_hatexplain(paths):
    posts, splits = (json.loads(path.read_bytes()) for path in paths.values())
    names = {"val": "validation"}
    return [(names.get(one, one), [posts[post]["annotators"][0]["label"]]) for one in splits for post in splits[one]]


def count_civil(paths):
    _, annotations, spans = map(rows, paths.values())
    types, raters = defaultdict(set), defaultdict(list)
    for span in spans:
        types[span["annotation"]].add(span["type"][:6])
    for row in annotations:
        raters[row["comment_id"]].append(types[row["annotation"]] | {row["not toxic"]})
    names = {"False": "toxic", "Insult": "insult", "Threat": "threat", "Identi": "identity_attack", "Profan": "obscene"}
    for own in raters.values():
        yield "train", [label for mark, label in names.items() if 2 * sum(mark in one for one in own) >= len(own)]


def count_turkish(paths):
    return [("train", row[-1:]) for row in lines(paths["train"])] + [
        ("test", row[-1:]) for row in lines(paths["test_labels"], ",")
    ]


def three(pattern, validation="dev"):
    return {
        split: pattern.format(validation if split == "validation" else split)
        for split in ("train", "validation", "test")
    }


# Name: its files; the flags for them, or a description; the count; and what the known set calls its labels.
SETS = {
    "cad": (three("cad_v1_1_{}.tsv"), {}, by_file(lambda row: set(row["labels"].split(",")) - {"Neutral"}), {}),
    "civil": (
        {"a": "comments.csv", "b": "annotations.csv", "c": "spans.csv"},
        "converter: civil\nlabel_column: toxic,insult,threat,identity_attack,obscene",
        count_civil,
        {},
    ),
    "cold": (three("{}.csv"), {}, by_file(lambda row: [row["label"]]), {"offensive": "1", "not_offensive": "0"}),
    "edos": (
        {"train": "edos_labelled_aggregated.csv"},
        {"label_column": "label_sexist"},
        by_column("label_sexist"),
        {},
    ),
    "gahd": ({"train": "gahd.csv"}, {}, by_column("label"), {"hate": "1", "nothate": "0"}),
    "germeval2018": (
        {"train": "germeval2018.training.txt", "test": "germeval2018.test.txt"},
        {"column_names": "text,label,fine"},
        by_file(lambda row: [row[1]], lines),
        {},
    ),
    "ghc": (
        {"train": "ghc_train.tsv", "test": "ghc_test.tsv"},
        {"label_column": "hd,cv,vo"},
        by_file(lambda row: [name for name in ("hd", "cv", "vo") if row[name] == "1"]),
        {},
    ),
    "goemotions": (
        {"train": "train.tsv", "test": "test.tsv"},
        {"column_names": "text,labels,id"},
        by_file(lambda row: row[1].split(","), lines),
        None,
    ),
    "hatemoji": (
        three("{}.csv", "validation"),
        {"label_column": "label_gold"},
        by_file(lambda row: [row["label_gold"]]),
        {"hate": "1", "nothate": "0"},
    ),
    "hatexplain": ({"a": "dataset.json", "b": "post_id_divisions.json"}, "converter: hatexplain", count_hatexplain, {}),
    "mhs": (
        {"train": "posts.csv"},
        {"label_column": "hate_speech_score", "label_map": "1=hate,-1=not_hate"},
        by_file(lambda row: ["hate" if float(row["hate_speech_score"]) > 0 else "not_hate"]),
        {},
    ),
    "offenseval_tr": (
        TURKISH,
        {"column_names": ["id,text,label", f"{TURKISH['test']}:id,text", f"{TURKISH['test_labels']}:id,label"]},
        count_turkish,
        {},
    ),
    "toldbr": (
        {"train": "ToLD-BR.csv"},
        {"label_column": ",".join(TOLDBR), "min_votes": "1"},
        by_file(lambda row: [name for name in TOLDBR if float(row[name])]),
        {},
    ),
    "uli": (
        {"train": "train_hi_l1.csv", "test": "test_hi_l1.csv"},
        {"annotator_columns": ",".join(ULI), "unknown_values": "NL,0.5"},
        count_uli,
        {"gendered_abuse": "1", "not_gendered_abuse": "0"},
    ),
}


def tally(posts):
    return Counter((split, label) for split, labels in posts for label in ("rows", *labels))


def read(flags, names):
    mix = read_mix(find_sources(DataArguments(**flags))[1], Task.SINGLE_LABEL)
    return tally(
        (piece.split, [names.get(name, name) for name in piece.labelled.names_in(example)])
        for piece in mix.pieces
        for example in piece.labelled.examples
    )


def raw_flags(name, folder, scratch):
    files, flags, *_ = SETS[name]
    if isinstance(flags, dict):
        return flags | {f"{split}_file": str(folder / file) for split, file in files.items()}
    (scratch / "raw.yaml").write_text(f"files: {{train: {[str(folder / file) for file in files.values()]}}}\n{flags}")
    return {"dataset": str(scratch / "raw.yaml")}


@pytest.mark.parametrize("name", SETS)
def test_rows_and_labels_equal_an_independent_count(real_data, name, tmp_path):
    files, _, count, names = SETS[name]
    folder = real_data / name
    expected = tally(count({split: folder / file for split, file in files.items()}))
    if names is None:
        names = {label: str(number) for number, label in enumerate((folder / "labels.txt").read_text().split())}
    assert read({"dataset": name}, names) == expected
    assert read(raw_flags(name, folder, tmp_path), {}) == expected
