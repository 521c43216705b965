from dataclasses import replace

import pytest
import torch

from hftools.data.schema import Task
from hftools.models.heads import find_head, matching_rows, output_names
from hftools.models.opening import open_model
from tests.models.toys import build, toy_corpus
from tests.tiny import save_tiny_model

SINGLE, MULTI, TAGGING = Task.SINGLE_LABEL, Task.MULTI_LABEL, Task.TAGGING


def inherited_rows(source, old_task, task, labels):
    """Which of the source's outputs each of ours is a copy of."""
    old = open_model(str(source), old_task, False)
    with torch.no_grad():
        find_head(old).bias.uniform_(1, 2)
    old.save_pretrained(source)
    new, _ = build(str(source), replace(toy_corpus(task), labels=labels))

    def rows(model):
        head = find_head(model)
        return zip(output_names(model.config), head.weight.tolist(), head.bias.tolist(), strict=True)

    copies = {name: its for name, *row in rows(new) for its, *old_row in rows(old) if row == old_row}
    assert all(bias == 0 for name, _, bias in rows(new) if name not in copies)
    return copies


@pytest.mark.parametrize(
    ("task", "old", "new", "kept"),
    [
        (SINGLE, ["NOT", "HOF"], ["HOF", "NOT"], {"HOF": "HOF", "NOT": "NOT"}),
        (SINGLE, ["nothate", "hate"], ["HOF", "NOT"], {"HOF": "hate", "NOT": "nothate"}),
        (
            SINGLE,
            ["Hate Speech", "rude"],
            ["kind", "rude", "hate_speech"],
            {"rude": "rude", "hate_speech": "Hate Speech"},
        ),
        (SINGLE, ["sad", "happy"], ["HOF", "NOT"], {}),
        (MULTI, ["toxic", "threat", "insult"], ["insult", "spam"], {"insult": "insult"}),
        (TAGGING, ["SPAM", "hate"], ["HATE"], {"O": "O", "B-HATE": "B-hate", "I-HATE": "I-hate"}),
    ],
)
def test_rows_are_kept_by_name(task, old, new, kept, tmp_path, capsys):
    assert inherited_rows(save_tiny_model(tmp_path, "roberta", task, old), task, task, new) == kept
    said = capsys.readouterr().err
    assert all(name in said for pair in kept.items() for name in pair)
    assert ("fresh" in said) == (len(kept) < len(new))


def test_a_taggers_head_is_not_taken_for_a_classifiers(tmp_path):
    source = save_tiny_model(tmp_path, "bert", TAGGING, ["HATE"])
    assert inherited_rows(source, TAGGING, SINGLE, ["O", "rude", "kind"]) == {}


@pytest.mark.parametrize(
    "rows",
    [
        {"HOF": ["toxic"], "NOT": []},
        {"hate": ["hate"], "nothate": []},
        {"hate": ["hate", "toxic"], "offensive": ["toxic"], "neither": []},
        {"HATE": ["hate", "toxic"], "OFFN": ["insult", "toxic"], "PRFN": ["obscene", "toxic"], "NONE": []},
    ],
)
def test_classes_start_from_a_moderation_models_labels(rows):
    old = ["toxic", "hate", "insult", "threat", "obscene", "target_race"]
    assert matching_rows(old, list(rows), Task.SINGLE_LABEL, Task.MULTI_LABEL) == rows
