"""A model's last linear layer, which has a row for each label."""

from collections.abc import Sequence

import torch
from torch import nn
from transformers import PreTrainedConfig, PreTrainedModel

from hftools.console import say
from hftools.data.labels import harmless_label, label_key, match_label
from hftools.data.schema import Task
from hftools.data.spans import DEFAULT_LABEL
from hftools.errors import UserError
from hftools.evaluation.scoring import Calibration
from hftools.models.opening import open_config, open_model, task_of

# Other data sets' names for the moderation model's labels.
SYNONYMS = {"identityhate": "hate", "identityattack": "hate", "hatespeech": "hate", "hateful": "hate"}
SYNONYMS |= {"offn": "insult", "prfn": "obscene"}


def find_head(model: PreTrainedModel) -> nn.Linear:
    layers = (module for module in reversed(list(model.modules())) if isinstance(module, nn.Linear))
    head = next((layer for layer in layers if layer.out_features == model.config.num_labels), None)
    if head is None:
        raise UserError(
            f"Expected a model that ends in a linear layer, to hold its calibration, but {model.config.model_type} "
            "does not. Choose another --model."
        )
    return head


def output_names(config: PreTrainedConfig) -> list[str]:
    return [config.id2label[index] for index in range(config.num_labels)]


def matching_rows(old: Sequence[str], new: Sequence[str], task: Task, old_task: Task) -> dict[str, list[str]]:
    """For each new label, the old ones whose logits add up to its own. One with no counterpart is left out."""
    synonyms = {f"{tag}-{DEFAULT_LABEL}": tag for tag in old if tag in ("B", "I")}
    synonyms |= {label: SYNONYMS[label_key(label)] for label in new if SYNONYMS.get(label_key(label)) in old}
    if task.exclusive and len(old) == len(new) == 2 and harmless_label(old) and harmless_label(new):
        harmless_last = (sorted(labels, key=harmless_label(labels).__eq__) for labels in (new, old))
        synonyms = dict(zip(*harmless_last, strict=True))
    matches = {label: match_label(label, old) or synonyms.get(label) for label in new}
    toxic, harmless = match_label("toxic", old), harmless_label(new)
    if not (task.exclusive and not old_task.exclusive and toxic and harmless):
        return {label: [match] for label, match in matches.items() if match}
    # Against a harmless class at 0, a class's logit is that of being toxic and, among several kinds, of its kind.
    return {
        label: [] if label == harmless else [match or toxic] if len(new) == 2 else sorted({toxic, match or toxic})
        for label, match in matches.items()
    }


@torch.no_grad()
def inherit_head(model: PreTrainedModel, source: str, task: Task, trust_remote_code: bool) -> None:
    """Keep the source's rows by label name. Loading alone keeps them by position, and only if as many are needed."""
    config, head = open_config(source, trust_remote_code), find_head(model)
    architecture = "".join(config.architectures or [])
    if "Classification" not in architecture:
        return
    old, new = output_names(config), output_names(model.config)
    same_kind = ("TokenClassification" in architecture) == task.per_token
    kept = matching_rows(old, new, task, task_of(config)) if same_kind and config.problem_type != "regression" else {}
    head.weight.normal_(std=getattr(config, "initializer_range", 0.02))
    if head.bias is not None:
        head.bias.zero_()
    if not kept:
        say(f"The head of {source} scores other things ({', '.join(old):.80}), so ours starts fresh.")
        return
    old_head = find_head(open_model(source, task, trust_remote_code))
    for ours, theirs in zip(head.parameters(), old_head.parameters(), strict=True):
        for label, sources in kept.items():
            ours[new.index(label)] = theirs[[old.index(name) for name in sources]].sum(0)
    named = [name if [name] == own else f"{name} (its {' and '.join(own)})" for name, own in kept.items() if own]
    fresh = ", ".join(label for label in new if label not in kept)
    say(f"Kept from the head of {source}: {', '.join(named)}." + (f" Starting fresh: {fresh}." if fresh else ""))


@torch.no_grad()
def fold_into_head(model: PreTrainedModel, calibration: Calibration) -> None:
    """Rewrite the last linear layer, so that the stock pipeline gives calibrated answers by itself."""
    head = find_head(model)
    scale, shift = (torch.tensor(values).to(head.weight) for values in calibration)
    head.weight.mul_(scale[:, None])
    if head.bias is not None:
        head.bias.mul_(scale).add_(shift)
