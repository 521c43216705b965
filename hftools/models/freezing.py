"""Choose which weights of a pretrained encoder are trained: its upper layers, or a LoRA adapter on them."""

from torch import nn
from transformers import PreTrainedModel

from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.models.fast_encoder import find_encoder, find_layers


def freeze_lower_layers(model: PreTrainedModel, task: Task, count: int | None) -> None:
    encoder = find_encoder(model)
    if encoder is None:
        return
    layers = find_layers(encoder)
    if count is None:
        # Tagging is mostly a matter of words, and loses nothing with half. Classifiers begin to.
        count = len(layers) // (2 if task is Task.TAGGING else 3)
    if count > len(layers):
        raise UserError(f"--frozen_layers is {count}, but this encoder has {len(layers)} layers that can be frozen.")
    if count:
        getattr(encoder, "embeddings", encoder.get_input_embeddings()).requires_grad_(False)
        layers[:count].requires_grad_(False)


def add_lora(model: PreTrainedModel, rank: int) -> nn.Module:
    """Adapt each linear layer that is not frozen, and train the whole head."""
    from peft import LoraConfig, get_peft_model

    encoder = find_encoder(model)
    if encoder is None:
        raise UserError("--lora needs a pretrained encoder, but this model is trained from scratch. Leave it out.")
    inside = set((find_layers(encoder) or encoder).modules())
    targets = [
        name
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear) and module in inside and module.weight.requires_grad
    ]
    if not targets:
        raise UserError("--lora has nothing to adapt, because every layer is frozen. Lower --frozen_layers.")
    head = [name for name, child in model.named_children() if child is not encoder and list(child.parameters())]
    pooler = ["pooler"] if getattr(encoder, "pooler", None) is not None else []
    config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets, modules_to_save=head + pooler)
    return get_peft_model(model, config)
