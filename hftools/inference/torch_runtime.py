"""Run a transformers model on the best device at hand."""

import os
from collections.abc import Iterable, Iterator

import numpy as np
import torch
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hftools.data.schema import Task
from hftools.inference.network import Batch, Network, Signature
from hftools.models.batching import adapt_to_batches, ignores_padding
from hftools.models.fast_encoder import find_encoder, speed_up
from hftools.models.memory import limit_kernel_cache
from hftools.models.opening import open_checkpoint, open_config, task_of
from hftools.models.precision import has_bf16

# bf16 moves a logit by less than this, so a wider lead is the same decision in fp32.
CLOSE_CALL = 0.04


class TorchRuntime:
    def __init__(self, model: PreTrainedModel, task: Task, bf16: bool, recheck: bool = True) -> None:
        self.model, self.task, self.bf16 = model, task, bf16
        self.recheck = bf16 and recheck
        if not ignores_padding(model):
            self.tokens_per_batch = 1
        elif model.device.type != "cpu":
            self.tokens_per_batch = 32_768
        else:
            self.tokens_per_batch = 1024 if find_encoder(model) else 4096

    def run(self, batches: Iterable[Batch]) -> Iterator[np.ndarray]:
        # Nothing is read back until every batch is queued, so a GPU works while the next one is padded.
        queued = [(ids, mask, self.forward(ids, mask, self.bf16)) for ids, mask in batches]
        for ids, mask, on_device in queued:
            logits = on_device.cpu().numpy()
            if self.recheck and (close := self.close_calls(logits, mask)).any():
                logits[close] = self.forward(ids[close], mask[close], bf16=False).cpu().numpy()
            yield logits

    @torch.no_grad()
    def forward(self, ids: np.ndarray, mask: np.ndarray, bf16: bool) -> torch.Tensor:
        device = self.model.device
        input_ids, attention_mask = (torch.from_numpy(array).to(device, non_blocking=True) for array in (ids, mask))
        with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            return self.model(input_ids=input_ids, attention_mask=attention_mask).logits.float()

    def close_calls(self, logits: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The rows that rounding might decide. Scored again in fp32, they get the stock pipeline's answer."""
        close = self.task.margins(logits) < CLOSE_CALL
        return (close & (mask == 1)).any(-1) if self.task.per_token else close


def best_device() -> torch.device:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if accelerator is None:
        return torch.device("cpu")
    return torch.device(accelerator.type, int(os.environ.get("LOCAL_RANK", 0)) % torch.accelerator.device_count())


def open_for_inference(
    source: str, trust_remote_code: bool
) -> tuple[PreTrainedModel, PreTrainedTokenizerFast, Signature]:
    limit_kernel_cache()
    task = task_of(open_config(source, trust_remote_code))
    model, tokenizer = open_checkpoint(source, task, trust_remote_code)
    if getattr(model.config, "pad_token_id", None) is None:
        # No token is padding, so a decoder's head reads the last one, as in the pipeline. None would forbid batches.
        model.config.pad_token_id = -1
    adapt_to_batches(model, tokenizer)
    speed_up(model.requires_grad_(False), first_token_only=not task.per_token)
    return model, tokenizer, Signature.of(task, model.config, tokenizer)


def to_network(
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerFast,
    signature: Signature,
    device: str | None = None,
    fp32: bool = False,
) -> Network:
    model.to(device or best_device())
    bf16 = not fp32 and has_bf16(model.device) and find_encoder(model) is not None
    return Network(signature, tokenizer.backend_tokenizer, TorchRuntime(model, signature.task, bf16))
