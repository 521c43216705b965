import copy

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification

from hftools.data.schema import Task
from hftools.models.fast_encoder import FastForward, find_encoder, speed_up
from hftools.models.fast_layers import drop
from hftools.models.freezing import freeze_lower_layers
from hftools.models.frozen_states import FROZEN_STATES
from hftools.models.quick_linear import quicken_linears
from tests.tiny import FAMILIES, save_tiny_model

IDS = torch.tensor([[0, 9, 8, 7, 6, 2], [0, 5, 2, 1, 1, 1]])
MASK = (IDS != 1).long()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("task", [Task.SINGLE_LABEL, Task.TAGGING])
@pytest.mark.parametrize("frozen", [0, 1])
def test_logits_and_gradients_are_the_stock_models(tmp_path, family, task, frozen):
    auto = AutoModelForTokenClassification if task is Task.TAGGING else AutoModelForSequenceClassification
    stock = auto.from_pretrained(save_tiny_model(tmp_path, family, task, local_attention=4))
    freeze_lower_layers(stock.base_model, frozen)
    fast = copy.deepcopy(stock)
    speed_up(fast, first_token_only=task is not Task.TAGGING)
    assert isinstance(find_encoder(fast).forward, FastForward)

    def outcome(model):
        logits = model(input_ids=IDS, attention_mask=MASK).logits
        logits = logits[MASK.bool()] if task is Task.TAGGING else logits
        logits.square().sum().backward()
        return logits, {name: weight.grad for name, weight in model.named_parameters() if weight.requires_grad}

    torch.testing.assert_close(outcome(fast), outcome(stock), atol=1e-4, rtol=1e-3)


def test_an_encoder_with_another_activation_takes_the_ordinary_path(tmp_path):
    model = AutoModelForSequenceClassification.from_pretrained(save_tiny_model(tmp_path, "bert", hidden_act="relu"))
    speed_up(model, first_token_only=True)
    assert not isinstance(model.bert.forward, FastForward)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    ones, dropout = torch.ones(301, 333, requires_grad=True), torch.nn.Dropout(0.1)
    dropped = drop(ones, dropout)
    assert (dropped == 0).float().mean().item() == pytest.approx(0.1, abs=0.005)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
    assert drop(ones, dropout.eval()) is ones


def tiny_classifier(folder, family="bert"):
    model = AutoModelForSequenceClassification.from_pretrained(
        save_tiny_model(folder, family), hidden_dropout_prob=0, attention_probs_dropout_prob=0
    )
    freeze_lower_layers(model.base_model, 1)
    speed_up(model, first_token_only=True)
    return model


POSTS = [ids[mask.bool()].numpy() for ids, mask in zip(IDS, MASK, strict=True)]


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_remembered_posts_skip_the_frozen_layers_and_keep_their_logits(tmp_path, family):
    model = tiny_classifier(tmp_path, family)
    expected = model(input_ids=IDS, attention_mask=MASK).logits
    model.base_model.forward.remember(POSTS, torch.float32)
    embedded = []
    model.base_model.embeddings.register_forward_hook(lambda *_: embedded.append(1))
    torch.testing.assert_close(model.train()(input_ids=IDS, attention_mask=MASK).logits, expected)
    assert not embedded
    model(input_ids=IDS.flip(1), attention_mask=MASK.flip(1))
    assert embedded


def test_frozen_layers_are_rounded_in_training_and_exact_in_validation(tmp_path, monkeypatch):
    monkeypatch.setattr("hftools.models.quick_linear.MIN_WIDTH", 1)
    model = tiny_classifier(tmp_path)
    exact = model(input_ids=IDS[:1]).logits
    quicken_linears(model.bert.encoder.layer[0], backward_share=1, int8_forward=True)
    rounded = model.train()(input_ids=IDS[:1]).logits
    assert 0 < (rounded - exact).norm() < 0.05 * exact.norm()
    FROZEN_STATES.clear()
    model.bert.forward.remember(POSTS, torch.float32)
    torch.testing.assert_close(model.train()(input_ids=IDS[:1]).logits, rounded)
    assert torch.equal(model.eval()(input_ids=IDS[:1]).logits, exact)


def test_the_next_run_shares_the_states_only_if_its_frozen_weights_are_the_same(tmp_path):
    first = tiny_classifier(tmp_path)
    second, other = copy.deepcopy(first), copy.deepcopy(first)
    other.bert.encoder.layer[0].output.dense.bias[0] += 1
    held = []
    for model in (first, second, other):
        speed_up(model, first_token_only=True)
        model.bert.forward.remember(POSTS, torch.float32)
        held.append(FROZEN_STATES.states[tuple(POSTS[0])])
    assert held[1] is held[0]
    assert not torch.equal(held[2], held[0])


def test_only_the_shortest_posts_are_held_when_memory_runs_out(tmp_path, monkeypatch):
    model = tiny_classifier(tmp_path)
    monkeypatch.setattr("hftools.models.frozen_states.MAX_BYTES", 4 * model.config.hidden_size * 4)
    model.bert.forward.remember(POSTS, torch.float32)
    assert list(FROZEN_STATES.states) == [tuple(POSTS[1])]
    assert FROZEN_STATES.look_up(IDS, MASK) is None
