"""Score a model on validation posts as it would be saved: calibrated, and through the code that users call."""

from dataclasses import dataclass

import numpy as np
import torch
from datasets import Dataset
from torch import nn

from hftools.data.schema import Span, Task
from hftools.data.spans import OUTSIDE, spans_to_tags, tags_to_spans
from hftools.errors import UserError
from hftools.evaluation.calibration import Calibration, fit_calibration, fit_temperature
from hftools.evaluation.metrics import char_f1, quick_scores
from hftools.inference.decisions import decide, to_probabilities
from hftools.inference.network import Network, TokenLogits
from hftools.inference.sharding import sharded
from hftools.models.heads import find_head
from hftools.training.loss import batch_accuracy, task_loss

OUTSIDE_SHIFTS = np.linspace(-3, 3, 25)
SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9
NEGLIGIBLE_LOSS = 0.005
MOST_CAUTION = 1.0


@dataclass
class Validation:
    scores: dict[str, float]
    calibration: Calibration


def validate(network: Network, split: Dataset, model: nn.Module) -> Validation:
    """`model` is the one that `network` runs. Its head decides what calibration can be saved."""
    can_shift = find_head(model).bias is not None
    task, columns = network.signature.task, split.with_format(None)[:]
    if task is Task.TAGGING:
        return _validate_tagger(
            sharded(network.token_logits, columns["text"]), columns["spans"], network.signature.outputs, can_shift
        )
    logits, gold = np.array(sharded(network.post_logits, columns["text"])), np.array(columns[task.column])
    fit = _fit_of(task, logits, gold)
    calibration = (fit_calibration if can_shift else fit_temperature)(logits, gold, task)
    predicted = decide(to_probabilities(calibration.apply(logits), task), task, network.signature.outputs)
    return Validation(fit | quick_scores(task, gold, predicted), calibration)


def _validate_tagger(posts: list[TokenLogits], gold: list[list[Span]], tags: list[str], can_shift: bool) -> Validation:
    """The threshold is a shift of the `O` logit, chosen by character F1."""
    names, outside = np.array(tags), np.array(tags) == OUTSIDE

    def score(shift: float) -> float:
        chosen = (names[(post.logits + shift * outside).argmax(-1)].tolist() for post in posts)
        return char_f1(gold, [tags_to_spans(post.offsets, row) for post, row in zip(posts, chosen, strict=True)])

    targets = [
        tags.index(tag) for post, spans in zip(posts, gold, strict=True) for tag in spans_to_tags(post.offsets, spans)
    ]
    fit = _fit_of(Task.SINGLE_LABEL, np.concatenate([post.logits for post in posts]), np.array(targets, dtype=int))
    shift = OUTSIDE_SHIFTS[cautious_peak(np.array([score(shift) for shift in OUTSIDE_SHIFTS]))] if can_shift else 0.0
    return Validation(fit | {"char_f1": float(score(shift))}, Calibration(np.ones(len(tags)), shift * outside))


def cautious_peak(curve: np.ndarray) -> int:
    """The curve is flat at its top, and the side that marks less spares harmless posts."""
    smoothed = np.convolve(np.pad(curve, len(SMOOTHING) // 2, mode="edge"), SMOOTHING, mode="valid")
    peak = np.lexsort((np.abs(OUTSIDE_SHIFTS), -smoothed.round(9)))[0]
    near = OUTSIDE_SHIFTS - OUTSIDE_SHIFTS[peak] <= MOST_CAUTION
    return int(np.flatnonzero(near & (smoothed >= smoothed[peak] - NEGLIGIBLE_LOSS))[-1])


def _fit_of(task: Task, logits: np.ndarray, gold: np.ndarray) -> dict[str, float]:
    if not np.isfinite(logits).all():
        raise UserError("Training diverged: the model's scores are no longer numbers. Lower --learning_rate.")
    outputs, targets = torch.from_numpy(logits).float(), torch.from_numpy(gold)
    return {
        "loss": task_loss(task, outputs, targets, None).item(),
        "accuracy": batch_accuracy(task, outputs, targets).item(),
    }


@torch.no_grad()
def fold_into_head(model: nn.Module, calibration: Calibration) -> None:
    """Rewrite the last linear layer, so that the stock pipeline gives calibrated answers by itself."""
    head = find_head(model)
    scale, shift = (torch.tensor(values).to(head.weight) for values in (calibration.scale, calibration.shift))
    head.weight.mul_(scale[:, None])
    if head.bias is not None:
        head.bias.mul_(scale).add_(shift)
