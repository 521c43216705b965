"""Fine-tune hate-speech classifiers and span taggers into ordinary Hugging Face checkpoints."""

from hftools.errors import UserError
from hftools.inference.loading import load
from hftools.workflows.training import train

__all__ = ["UserError", "load", "train"]
