"""Choose which weights of a pretrained encoder are trained: its upper layers, or a LoRA adapter on them."""

from torch import nn
from transformers import PreTrainedModel

from hftools.errors import UserError
from hftools.models.fast_encoder import find_layers


def count_frozen(count_or_share: float, depth: int) -> int:
    count = int(count_or_share * depth if count_or_share < 1 else count_or_share)
    if count > depth:
        raise UserError(f"--frozen_layers is {count}, but this encoder has {depth} layers that can be frozen.")
    return count


def freeze_lower_layers(encoder: PreTrainedModel, count_or_share: float) -> None:
    layers = find_layers(encoder)
    if count := count_frozen(count_or_share, len(layers)):
        getattr(encoder, "embeddings", encoder.get_input_embeddings()).requires_grad_(False)
        layers[:count].requires_grad_(False)


def add_lora(model: PreTrainedModel, encoder: PreTrainedModel, rank: int) -> nn.Module:
    """Adapt each linear layer that is not frozen, and train the whole head."""
    from peft import LoraConfig, get_peft_model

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
