import pytest
import torch
from safetensors.torch import load_file

from hftools.training import trainer
from hftools.workflows.launch import launch
from tests.tiny import save_tiny_model
from tests.training import steady_recipe


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize(
    ("family", "task"),
    [("distilbert", "single_label"), ("roberta", "tagging"), ("bert", "multi_label"), ("modernbert", "single_label")],
)
def test_replayed_steps_train_what_ordinary_steps_do(family, task, tmp_path, monkeypatch):
    encoder = save_tiny_model(tmp_path / "encoder", family)
    for name, most_tokens in [("replayed", 10**6), ("ordinary", 0)]:
        monkeypatch.setattr(trainer, "MAX_TOKENS", most_tokens)
        launch(steady_recipe.recipe(task), ["--model", str(encoder), "--output_dir", str(tmp_path / name)])
    weights = (load_file(tmp_path / name / "model.safetensors") for name in ("replayed", "ordinary"))
    torch.testing.assert_close(*weights, atol=1e-3, rtol=1e-2)
