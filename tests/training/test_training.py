import numpy as np
import pytest
import torch
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from hftools.data.schema import IGNORED, Task
from hftools.inference.network import Signature
from hftools.tasks.tagging import OUTSIDE_SHIFTS, choose_shift
from hftools.training.examples import LengthSampler, TokenizedPosts
from hftools.workflows.launch import launch
from tests.runs import train
from tests.tiny import save_tiny_model, tiny_tokenizer
from tests.training import steady_recipe


@given(st.lists(st.integers(1, 50), min_size=1, max_size=300), st.integers(1, 40))
def test_an_epoch_has_every_example_in_full_batches(lengths, size):
    order = list(LengthSampler(lengths, size, seed=0))
    assert set(order) == set(range(len(lengths)))
    assert len(order) % size == 0
    assert len(order) - len(lengths) < size


def test_batches_waste_little_on_padding_and_differ_by_epoch():
    lengths = np.random.default_rng(0).integers(5, 80, 6400)
    sampler = LengthSampler(lengths.tolist(), 32, seed=0)
    first = list(sampler)
    assert lengths[first].reshape(-1, 32).max(1).sum() * 32 < 1.03 * lengths.sum()
    sampler.set_epoch(1)
    assert list(sampler) != first


def test_a_long_post_trains_a_tagger_on_every_one_of_its_tags():
    text = "good day " * 40 + "idiot"
    posts = Dataset.from_list([{"text": text, "spans": [{"start": len(text) - 5, "end": len(text), "label": "HATE"}]}])
    signature = Signature(Task.TAGGING, ["O", "B-HATE", "I-HATE"], 1, 16, 16, {}, False)
    examples = TokenizedPosts(posts, signature, tiny_tokenizer("bert").backend_tokenizer, None)
    assert [tag for example in examples for tag in example.target if tag != IGNORED] == [0] * 80 + [1]
    assert examples.cut == 0


def test_an_unknown_word_is_never_taught_as_abuse():
    tokenizer = tiny_tokenizer("bert")
    posts = Dataset.from_list([{"text": "idiot ☃", "spans": [{"start": 0, "end": 7, "label": "HATE"}]}])
    signature = Signature(Task.TAGGING, ["O", "B-HATE", "I-HATE"], 1, 16, 16, {}, False)
    [example] = TokenizedPosts(posts, signature, tokenizer.backend_tokenizer, tokenizer.unk_token_id)
    assert example.target.tolist() == [IGNORED, 1, 0, IGNORED]


def test_a_post_with_no_span_pays_for_its_likeliest_mark():
    logits, targets = torch.zeros(1, 4, 3), torch.zeros(1, 4, dtype=torch.long)
    assert Task.TAGGING.loss(logits, targets).item() == pytest.approx(1.5 * np.log(3))
    targets[0, 1] = 1
    assert Task.TAGGING.loss(logits, targets).item() > np.log(3) + 0.5


@pytest.mark.parametrize(("steepness", "shift"), [(0.5, -1), (0.02, -0.5), (0, 1)])
def test_a_taggers_threshold_is_as_cautious_as_costs_nothing(steepness, shift):
    curve = 0.7 - steepness * (OUTSIDE_SHIFTS + 1) ** 2
    assert choose_shift(curve) == shift


def test_class_weights_favour_the_rare_and_average_one():
    labels = [0] * 90 + [1] * 10
    weights = Task.SINGLE_LABEL.class_weights(labels, 0.5)
    assert weights[1] / weights[0] == pytest.approx(3)
    assert weights[labels].mean() == pytest.approx(1)


@pytest.mark.parametrize(
    ("mode", "peaks"),
    [("triangular", [1, 1, 1]), ("triangular2", [1, 0.5, 0.25]), ("exp_range", [0.9**2, 0.9**6, 0.9**10])],
)
def test_cyclical_rates(mode, peaks, tmp_path):
    flags = f"--model bow-lr --learning_rate 1 --max_steps 12 --logging_steps 1 --cyclical {mode} --cycles 3"
    flags += " --cycle_gamma 0.9" if mode == "exp_range" else ""
    history = train("hasoc_task1", tmp_path, *flags.split())["train"]["history"]
    rates = [entry["learning_rate"] for entry in history if "learning_rate" in entry]
    assert rates[::4] == pytest.approx([0.1] * 3)
    assert rates[2::4] == pytest.approx([0.1 + 0.9 * peak for peak in peaks])


@pytest.mark.parametrize(
    ("flags", "lowest_moves"), [([], False), (["--frozen_layers", 0], True), (["--gradient_checkpointing"], False)]
)
def test_the_lowest_third_is_frozen_unless_told_otherwise(tmp_path, flags, lowest_moves):
    tiny_encoder = save_tiny_model(tmp_path / "encoder", num_hidden_layers=3)
    train("hasoc_task1", tmp_path / "run", "--model", tiny_encoder, *flags)
    before, after = load_file(tiny_encoder / "model.safetensors"), load_file(tmp_path / "run/model.safetensors")
    names = [f"distilbert.transformer.layer.{layer}.ffn.lin1.weight" for layer in (0, 1)]
    assert [not before[name].equal(after[name]) for name in names] == [lowest_moves, True]


def test_accumulating_halves_equals_one_whole_batch(tiny_encoder, tmp_path):
    for steps in (1, 2):
        batch = ["--gradient_accumulation_steps", str(steps), "--per_device_train_batch_size", str(32 // steps)]
        launch(
            steady_recipe.recipe("single_label"),
            ["--model", str(tiny_encoder), "--output_dir", str(tmp_path / str(steps)), *batch],
        )
    torch.testing.assert_close(
        *(load_file(tmp_path / steps / "model.safetensors") for steps in "12"), atol=1e-3, rtol=1e-3
    )


@pytest.mark.parametrize("task", ["single_label", "multi_label", "tagging"])
def test_a_batch_taken_in_pieces_gives_the_same_update(task, tiny_encoder, tmp_path, monkeypatch):
    for name, tokens in [("whole", 10**6), ("pieces", 200)]:
        for module in ("examples", "trainer"):
            monkeypatch.setattr(f"hftools.training.{module}.PIECE_TOKENS", tokens)
        launch(
            steady_recipe.recipe(task),
            ["--model", str(tiny_encoder), "--use_cpu", "--output_dir", str(tmp_path / name)],
        )
    weights = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "pieces"))
    torch.testing.assert_close(*weights, atol=1e-3, rtol=1e-3)
