"""Replay a training step as one CUDA graph. On short posts, a GPU otherwise waits for Python between kernels."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

Inputs = dict[str, Tensor]
# Past this many tokens in a batch the GPU is kept busy anyway, and a graph would only hold memory.
MAX_TOKENS = 8192


class Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: Inputs
    outputs: tuple[Tensor, ...]
    gradients: tuple[Tensor | None, ...]


class GraphedStep:
    """Runs `forward`, whose first output is the loss, and sets the gradients. Each batch shape is recorded once."""

    def __init__(self, model: nn.Module, forward: Callable[[Inputs], tuple[Tensor, ...]]) -> None:
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        self.forward = forward
        self.recordings: dict[torch.Size, Recording] = {}
        # A step's results are used before the next is replayed, so all graphs can share their memory.
        self.pool = torch.cuda.graph_pool_handle()
        self.stream = torch.cuda.Stream()

    def __call__(self, inputs: Inputs) -> tuple[Tensor, ...]:
        shape = inputs["input_ids"].shape
        if shape not in self.recordings:
            self.recordings[shape] = self.record({name: value.cuda() for name, value in inputs.items()})
        recording = self.recordings[shape]
        for name, value in inputs.items():
            recording.inputs[name].copy_(value, non_blocking=True)
        recording.graph.replay()
        for weight, gradient in zip(self.weights, recording.gradients, strict=True):
            weight.grad = gradient
        return tuple(output.clone() for output in recording.outputs)

    def record(self, inputs: Inputs) -> Recording:
        def step() -> tuple[tuple[Tensor, ...], tuple[Tensor | None, ...]]:
            outputs = self.forward(inputs)
            gradients = torch.autograd.grad(outputs[0], self.weights, allow_unused=True)
            return tuple(output.detach() for output in outputs), gradients

        # A first pass lets the libraries set up. It must not use up random numbers, or a resumed run would differ.
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.random.fork_rng([torch.cuda.current_device()]), torch.cuda.stream(self.stream):
            step()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self.pool, self.stream, capture_error_mode="thread_local"):
            outputs, gradients = step()
        return Recording(graph, inputs, outputs, gradients)
