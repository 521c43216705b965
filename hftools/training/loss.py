"""A task's loss, in the form that `Trainer` takes as `compute_loss_func`."""

from functools import cache
from typing import Any

import torch
from datasets import Dataset
from torch import Tensor

from hftools.data.schema import Task


class TaskLoss:
    """Rarer classes in `posts` weigh more, by their rarity to the power `class_weighting`."""

    def __init__(self, task: Task, posts: Dataset, class_weighting: float = 0, label_smoothing: float = 0) -> None:
        self.task, self.label_smoothing = task, label_smoothing
        weights = task.class_weights(posts.with_format(None)[task.column][:], class_weighting)
        self.weights_on = cache(lambda device: None if weights is None else torch.tensor(weights).float().to(device))

    def __call__(self, outputs: Any, labels: Tensor, num_items_in_batch: Any = None) -> Tensor:
        return self.task.loss(outputs.logits.float(), labels, self.weights_on(labels.device), self.label_smoothing)
