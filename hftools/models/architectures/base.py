"""What all our architectures share: the call signature, the loss, initial weights and freezing."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput


class CustomModel(PreTrainedModel):
    """A model over right-padded token ids. Subclasses define `score`, and end in a Linear named `classifier`."""

    output_class = SequenceClassifierOutput

    def score(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        """Logits for each post, or for each token. `mask` is true where a token is not padding."""
        raise NotImplementedError

    def fit_counts(self, posts_with_row: Tensor, posts: int) -> None:
        """Before training, a word model is told how many of the posts hold each row of its table."""

    def forward(self, input_ids: Tensor, attention_mask: Tensor | None = None, labels: Tensor | None = None) -> Any:
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        logits = self.score(input_ids, mask != 0)
        return self.output_class(loss=None if labels is None else self._loss(logits, labels), logits=logits)

    def _loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        if self.config.problem_type == "multi_label_classification":
            return functional.binary_cross_entropy_with_logits(logits, labels.to(logits.dtype))
        return functional.cross_entropy(logits.flatten(0, -2), labels.flatten())

    def _init_weights(self, module: nn.Module) -> None:
        # The library's standard deviation of 0.02 is too small for these narrow networks.
        if isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.03)
        elif isinstance(module, nn.Linear | nn.Conv1d | nn.LSTM | nn.LayerNorm):
            module.reset_parameters()

    def post_init(self) -> None:
        super().post_init()
        self._freeze()

    @classmethod
    def from_pretrained(cls, *arguments: Any, **options: Any) -> Any:
        """Load as usual, then freeze again: loading makes every weight trainable."""
        loaded = super().from_pretrained(*arguments, **options)
        (loaded[0] if options.get("output_loading_info") else loaded)._freeze()
        return loaded

    def _freeze(self) -> None:
        for module in self.modules():
            if getattr(module, "frozen", False):
                module.requires_grad_(False)
