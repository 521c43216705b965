"""The commands of docs/moderators_week.md, on a tiny encoder."""

from pathlib import Path

import hftools
from hftools.cli import main, serve
from tests.labelling import fill_in, read_csv, write_posts
from tests.runs import metrics_of
from tests.tiny import sample_rows
from tests.walkthroughs import commands_in


def test_the_week_runs_as_written(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    served = []
    monkeypatch.setattr(serve, "run", lambda arguments: served.append(hftools.load(arguments.model)))
    write_posts("labelled.csv", sample_rows()[::3])
    write_posts("unlabelled.csv", sample_rows(), labelled=False)
    for program, command, *words in commands_in("moderators_week.md"):
        assert program == "hftools"
        # int8 would not keep the answers of random weights.
        quick = {"train": ["--max_steps", "2"], "export": ["--fp32"]}.get(command, [])
        model = ["--model", str(tiny_encoder)] if command == "train" and "--model" not in words else []
        main([command, *words, *quick, *model])
        if command == "suggest":
            fill_in(Path(words[-1]), share=0.5)
    monday, wednesday, thursday = (metrics_of(Path("runs", day)) for day in ("monday", "wednesday", "thursday"))
    assert wednesday["train"]["examples"] > monday["train"]["examples"] + 50
    assert (wednesday["operating_point"]["request"], bool(wednesday["earlier_run"])) == ("recall 90%", True)
    assert served[0].thresholds == thursday["operating_point"]["thresholds"]
    assert len(read_csv("scored.csv")) == len(sample_rows())
