import json
from pathlib import Path

from hftools.cli import main
from hftools.models.names import PRETRAINED, ModelSpec
from tests.contest import TEST_POSTS, column, write_contest
from tests.runs import metrics_of
from tests.walkthroughs import commands_in


def test_the_walkthrough_leads_from_raw_files_to_submissions_that_agree(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(PRETRAINED, "distilbert", ModelSpec("pretrained", str(tiny_encoder)))
    write_contest(tmp_path)
    for program, *words in commands_in("shared_task.md"):
        assert program == "hftools"
        fewer = [word for flag in ("--trials", "--folds") if flag in words for word in (flag, "2")]
        main([*words, *fewer, *(["--num_train_epochs=1", "--learning_rate=5e-3"] if words[0] == "train" else [])])
    first, second = (column(Path(f"runs/task{number}/submission.csv"), "label") for number in (1, 2))
    assert len(first) == TEST_POSTS
    assert [label == "NOT" for label in first] == [label == "NONE" for label in second]
    posts = json.loads(Path("runs/task1/ensemble.json").read_bytes())["out_of_fold"]["examples"]
    assert metrics_of(Path("runs/final"))["train"]["examples"] == posts
