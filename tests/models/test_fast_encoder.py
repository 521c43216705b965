import copy

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification

from hftools.data.schema import Task
from hftools.models.fast_encoder import FastForward, drop, find_encoder, speed_up
from hftools.models.freezing import freeze_lower_layers
from tests.tiny import FAMILIES, save_tiny_model

IDS = torch.tensor([[0, 9, 8, 7, 6, 2], [0, 5, 2, 1, 1, 1]])
MASK = (IDS != 1).long()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("task", [Task.SINGLE_LABEL, Task.TAGGING])
@pytest.mark.parametrize("frozen", [0, 1])
def test_logits_and_gradients_are_the_stock_models(tmp_path, family, task, frozen):
    auto = AutoModelForTokenClassification if task is Task.TAGGING else AutoModelForSequenceClassification
    stock = auto.from_pretrained(save_tiny_model(tmp_path, family, task))
    freeze_lower_layers(stock.base_model, frozen)
    fast = copy.deepcopy(stock)
    speed_up(fast, first_token_only=task is not Task.TAGGING)
    assert isinstance(find_encoder(fast).forward, FastForward) == (family != "modernbert")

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
