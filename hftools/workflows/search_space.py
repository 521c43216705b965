"""The settings that `--trials` varies for a model, around that model's defaults."""

import math
from typing import Any, NamedTuple

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from hftools.models.registry import ARCHITECTURES
from hftools.workflows.flags import Flags
from hftools.workflows.run import Run

LEARNING_RATE_FACTOR = 4


class Setting(NamedTuple):
    default: Any
    distribution: BaseDistribution


def one_of(default: Any, *others: Any) -> Setting:
    return Setting(default, CategoricalDistribution(list(dict.fromkeys([default, *others]))))


def search_space(run: Run, given: Flags) -> dict[str, Setting]:
    """By flag. `run` has the defaults, and the flags that the user gave stay as they are."""
    args = run.training
    rate, epochs, batch = args.learning_rate, args.num_train_epochs, args.per_device_train_batch_size
    space = {"per_device_train_batch_size": one_of(batch, math.ceil(batch / 2), batch * 2)}
    if "learning_rate" not in given:
        rates = FloatDistribution(rate / LEARNING_RATE_FACTOR, rate * LEARNING_RATE_FACTOR, log=True)
        space["learning_rate"] = Setting(rate, rates)
    if args.max_steps <= 0:
        space["num_train_epochs"] = one_of(epochs, *(math.ceil(epochs * factor) for factor in (0.5, 1.5, 2)))
    if not run.corpus.task.per_token:
        space["class_weighting"] = one_of(args.class_weighting, 0.0, 0.5, 1.0)
    if run.spec.kind == "pretrained":
        space["frozen_layers"] = one_of(run.model.frozen_layers, 0.0, 1 / 3, 1 / 2)
    else:
        space["weight_decay"] = one_of(args.weight_decay, 0.0, 0.01, 0.1)
        config = ARCHITECTURES[run.spec.source].config_class(**run.spec.settings)
        is_linear = getattr(config, "hidden_size", None) == 0
        if hasattr(config, "dropout") and not is_linear and not run.model.model_settings:
            space["model_settings"] = one_of(*(f"dropout={share}" for share in (config.dropout, 0.1, 0.3, 0.5)))
    return {flag: setting for flag, setting in space.items() if flag not in given}
