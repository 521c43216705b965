"""The loss of each task. Each is a mean over examples, so splitting a batch between processes changes nothing."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hftools.data.schema import Task
from hftools.training.examples import IGNORED, Example

OVERLAP_SMOOTHING = 0.1


def class_weights(examples: list[Example], task: Task, classes: int, power: float) -> Tensor:
    """Rarer classes weigh more. Taggers are left alone: their threshold is fitted afterwards."""
    if task is Task.TAGGING:
        return torch.ones(classes)
    targets = np.stack([example.target for example in examples])
    counts = (targets.sum(0) if targets.ndim == 2 else np.bincount(targets, minlength=classes)).clip(min=1)
    if task is Task.MULTI_LABEL:
        return torch.tensor(((len(targets) - counts).clip(min=1) / counts) ** power).float()
    weights = counts ** -float(power)
    return torch.tensor(weights * counts.sum() / (weights @ counts)).float()


def task_loss(task: Task, logits: Tensor, targets: Tensor, weights: Tensor | None, smoothing: float = 0.0) -> Tensor:
    """`targets` may be probabilities, as a teacher gives them."""
    if task is Task.MULTI_LABEL:
        smoothed = targets.float() * (1 - smoothing) + smoothing / 2
        return functional.binary_cross_entropy_with_logits(logits, smoothed, pos_weight=weights)
    targets = targets.float() if targets.is_floating_point() else targets
    losses = functional.cross_entropy(
        logits.movedim(-1, 1), targets, weights, reduction="none", label_smoothing=smoothing
    )
    if task is Task.TAGGING:
        losses = losses.sum(1) / (targets != IGNORED).sum(1).clamp(min=1)
        # F1 is all or nothing on a post with no span, and would drive every probability to 0 or 1.
        losses = losses + (1 - soft_overlap(logits, targets)) * (targets > 0).any(1)
    return losses.mean()


def soft_overlap(logits: Tensor, targets: Tensor) -> Tensor:
    """Each post's F1 over its tokens, with probabilities for decisions. Tag 0 is `O`.

    Cross-entropy alone spreads its doubt over every rude word, and then no one threshold suits all posts.
    """
    inside = (1 - logits.softmax(-1)[..., 0]) * (targets != IGNORED)
    gold = targets > 0
    return (2 * (inside * gold).sum(1) + OVERLAP_SMOOTHING) / (inside.sum(1) + gold.sum(1) + OVERLAP_SMOOTHING)


def batch_accuracy(task: Task, logits: Tensor, targets: Tensor) -> Tensor:
    if task is Task.MULTI_LABEL:
        return ((logits > 0) == (targets > 0.5)).all(-1).float().mean()
    targets = targets.argmax(-1) if targets.is_floating_point() else targets
    return (logits.argmax(-1) == targets).sum() / (targets != IGNORED).sum().clamp(min=1)
