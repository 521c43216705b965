"""Fine-tune hate-speech classifiers and span taggers into ordinary Hugging Face checkpoints."""

import os

from hftools.errors import UserError
from hftools.inference.loading import load
from hftools.workflows.training import train

__all__ = ["UserError", "load", "train"]

# Importing ONNX Runtime otherwise stores a device id and reports to Microsoft, before any call could turn that off.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
