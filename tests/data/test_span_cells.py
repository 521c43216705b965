import json

import pytest
from datasets import ClassLabel, Dataset, Features, List, Value

from hftools.data.corpus import load_labelled
from hftools.data.schema import Task
from hftools.errors import UserError
from tests.data.tables import write_text

TEXTS = ["you dim fool", "null day"]
SPANS = [[{"start": 4, "end": 12, "label": "HATE"}], []]


def lines(first, second):
    return f"{json.dumps(first)}\n{json.dumps(second)}\n"


def exported(column, cell):
    return lines({"text": TEXTS[0], column: cell}, {"text": TEXTS[1], column: []})


def load(path, labels=("HATE",)):
    return load_labelled(path, Task.TAGGING, labels)


LABEL_STUDIO = [{"result": [{"type": "labels", "value": {"start": 4, "end": 12, "labels": ["hate"]}}]}]
LAYOUTS = {
    "conll.txt": "-DOCSTART- X O\n\nyou PRP O\ndim JJ B-HATE\nfool NN I-HATE\n\nnull NN O\nday NN O\n",
    "bioes.conll": "# sent_id = 1\nyou\tO\ndim\tB\nfool\tE\n\n\nnull\tO\nday\tO",
    "gaps.tsv": "word\ttag\nyou\tO\ndim\tB\nfool\tI\n\nnull\tO\nday\tO\n",
    "vihos.csv": ",index,Word,Tag,sentence_id\n0,0,you,O,0\n1,1,dim,B-T,0\n2,2,fool,I-T,0\n3,4,null,O,1\n4,5,day,O,1\n",
    "hatenorm.csv": "Sentence #,Word,POS,Tag\ns1,you,X,O\n,dim,X,B\n,fool,X,I\ns2,null,X,O\n,day,X,O\n",
    "string.csv": "id,sentence,bio\n1,you dim fool,O B I\n2,null day,O O\n",
    "list.csv": "sentence,tags\nyou dim fool,\"['O', 'B', 'I']\"\nnull day,\"['O', 'O']\"\n",
    "offsets.csv": 'spans,text\n"[4, 5, 6, 7, 8, 9, 10, 11]",you dim fool\n[],null day\n',
    "tokens.jsonl": lines(
        {"tokens": ["you", "dim", "fool"], "ner_tags": ["O", "B-HATE", "I-HATE"]},
        {"tokens": ["null", "day"], "ner_tags": ["O", "O"]},
    ),
    "doccano.jsonl": exported("label", [[4, 12, "HATE"]]),
    "entities.jsonl": exported("entities", [{"start_offset": 4, "end_offset": 12, "label": "HATE"}]),
    "overlapping.jsonl": exported("spans", [{"start": 8, "end": 12, "text": "fool"}, {"start": 4, "end": 10}]),
    "label_studio.json": lines(
        {"data": {"text": TEXTS[0]}, "annotations": LABEL_STUDIO}, {"data": {"text": TEXTS[1]}, "annotations": []}
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_becomes_the_same_spans(tmp_path, name):
    split, _ = load(write_text(tmp_path / name, LAYOUTS[name]))
    assert (split["text"][:], split["spans"][:]) == (TEXTS, SPANS)


def test_numbered_tags_take_the_names_of_their_feature(tmp_path):
    features = Features({"tokens": List(Value("string")), "tags": List(ClassLabel(names=["O", "B-HATE", "I-HATE"]))})
    rows = {"tokens": [text.split() for text in TEXTS], "tags": [[0, 1, 2], [0, 0]]}
    Dataset.from_dict(rows, features).to_parquet(tmp_path / "a.parquet")
    assert load(tmp_path / "a.parquet")[0]["spans"][:] == SPANS


def test_tokens_are_found_in_the_original_text(tmp_path):
    row = {"text": "you,  fool!", "tokens": ["you", ",", "fool", "!"], "tags": ["O", "O", "B", "O"]}
    split, _ = load(write_text(tmp_path / "a.jsonl", json.dumps(row)))
    assert split["spans"][0] == [{"start": 6, "end": 10, "label": "HATE"}]


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("tags", "O B", "each of the 3 words, but found 2 tags"),
        ("tags", "O B 0", "expected a tag"),
        ("tags", [0, 1, 1], "expected a tag"),
        ("spans", [11, 12], "inside the text's 12 characters"),
        ("spans", [[-1, 3]], "inside the text"),
        ("spans", "[4, 5", "list of offsets or spans"),
        ("spans", [{"from": 4}], "expected a span"),
        ("spans", [{"start": 8, "end": 11, "text": "fool"}], "should read 'fool'"),
    ],
)
def test_bad_spans_are_refused_with_their_row(tmp_path, column, cell, message):
    with pytest.raises(UserError, match=f"a.jsonl, row 1: .*{message}"):
        load(write_text(tmp_path / "a.jsonl", exported(column, cell)))
