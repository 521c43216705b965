"""Make any architecture answer our batches, which are token ids padded on the right, as it answers each post alone."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hftools.errors import UserError
from hftools.models.architectures.base import CustomModel
from hftools.models.fast_encoder import find_encoder

SHORT_POST, PADDING = "Whatever, thanks for nothing!", 7
# As a share of the largest logit. Rounding in fp32 stays far below it.
ROUNDING_TOLERANCE = 2e-4


def ignores_padding(model: nn.Module) -> bool:
    """If not, posts must be scored one at a time."""
    return getattr(model, "ignores_padding", True)


def adapt_to_batches(model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast) -> None:
    """Find by trial which token the model needs as padding, and on which side. The tokenizer is told both."""
    if isinstance(model, CustomModel) and find_encoder(model) is None:
        return
    encoder = find_encoder(model) or model
    post = tokenizer(SHORT_POST)
    types = {token: kind for token, kind in zip(post.input_ids, post.get("token_type_ids", []), strict=False) if kind}
    if types:
        encoder.register_forward_pre_hook(partial(_add_token_types, types), with_kwargs=True)

    # A decoder may come with no pad token, and its head finds the end of a post by the config's, not the tokenizer's.
    configured: Any = getattr(model.config, "pad_token_id", None)
    known = range(min(len(tokenizer), getattr(model.config, "vocab_size", len(tokenizer))))
    candidates = (tokenizer.pad_token_id, configured, tokenizer.eos_token_id, 0)
    pad_id = next(token for token in candidates if token in known)
    if configured is None:
        model.config.pad_token_id = pad_id
    measure = partial(_padding_error, model, post.input_ids)
    side, error = "right", measure(pad_id)
    if error > ROUNDING_TOLERANCE and configured in known and measure(configured) < error / 10:
        pad_id, error = configured, measure(configured)
    if error > ROUNDING_TOLERANCE:
        hook = encoder.register_forward_pre_hook(_move_padding_left, with_kwargs=True)
        if measure(pad_id) < error / 10:
            side, error = "left", measure(pad_id)
        else:
            hook.remove()
    model.ignores_padding = error <= ROUNDING_TOLERANCE
    tokenizer.pad_token = tokenizer.convert_ids_to_tokens(pad_id)
    tokenizer.padding_side = tokenizer.init_kwargs["padding_side"] = side


@torch.no_grad()
def _padding_error(model: PreTrainedModel, post: list[int], pad_id: int) -> float:
    ids, mask = torch.tensor([post + [pad_id] * PADDING]), torch.tensor([[1] * len(post) + [0] * PADDING])
    training = model.training
    model.eval()
    try:
        alone = model(input_ids=ids[:, : len(post)], attention_mask=mask[:, : len(post)]).logits[0]
        padded = model(input_ids=ids, attention_mask=mask).logits[0, : len(alone)]
    except (AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
        raise UserError(
            f"Expected a model that scores plain text, but this {model.config.model_type} model fails on a short "
            f"post: {str(error).partition(chr(10))[0]}\nCheck that its tokenizer is its own, or choose another model."
        ) from error
    model.train(training)
    return float((padded - alone).abs().max() / alone.abs().max().clamp(min=1e-6))


def _input_ids(arguments: tuple, options: dict[str, Any]) -> Tensor:
    return arguments[0] if arguments else options["input_ids"]


def _add_token_types(types: dict[int, int], _: nn.Module, arguments: tuple, options: dict[str, Any]) -> tuple:
    """Some tokenizers give their class token a segment of its own."""
    ids = _input_ids(arguments, options)
    return arguments, options | {"token_type_ids": sum((ids == token) * kind for token, kind in types.items())}


def _move_padding_left(_: nn.Module, arguments: tuple, options: dict[str, Any]) -> tuple:
    """For a head that reads the last position, whatever is there."""
    if (mask := options.get("attention_mask")) is None:
        return arguments, options
    positions = torch.ones_like(mask).cumsum(1) - 1
    order = (positions + mask.sum(1, keepdim=True)) % mask.shape[1]
    inputs = options | {"input_ids": _input_ids(arguments, options)}
    for name in ("input_ids", "attention_mask", "token_type_ids"):
        if inputs.get(name) is not None:
            inputs[name] = inputs[name].gather(1, order)
    return (), inputs
