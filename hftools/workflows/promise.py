"""A run's check that its folder, opened by transformers alone, is the model that was validated and that we score."""

from pathlib import Path

import numpy as np
import torch
from transformers import AutoTokenizer

from hftools.errors import UserError
from hftools.inference.network import Network
from hftools.inference.torch_runtime import TorchRuntime, open_for_inference, to_network
from hftools.models.opening import auto_class, task_of
from hftools.models.reopening import PROBE_POSTS, reads_alike
from hftools.training.trainer import HateTrainer

# In probability. Every side runs in fp32, but a GPU may multiply with fewer bits.
TOLERANCE = 0.01

# For each post: the probability of each label, or of each tag for each token.
Answers = dict[str, np.ndarray]


def trained_answers(trainer: HateTrainer) -> Answers:
    """Call before saving, which merges LoRA. The trainer's model is left in fp32."""
    model = trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False, keep_torch_compile=False)
    runtime = TorchRuntime(model.eval(), trainer.task, bf16=False)
    network = Network(trainer.signature, trainer.processing_class.backend_tokenizer, runtime)
    # The stock pipeline reads neither a post of no tokens nor one that needs windows.
    tokenize, limit = network.windower.tokenizer.encode, trainer.signature.limit
    return _our_answers(network, [post for post in PROBE_POSTS if 0 < len(tokenize(post)) <= limit])


def check_promise(folder: Path, trainer: HateTrainer, trained: Answers, trust_remote_code: bool) -> None:
    posts, device = list(trained), str(trainer.args.device)
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=trust_remote_code)
    if not reads_alike(tokenizer, trainer.processing_class):
        raise _broken("its tokenizer reads posts differently")
    stock = _stock_answers(folder, tokenizer, posts, trainer, trust_remote_code)
    loaded = _our_answers(to_network(*open_for_inference(str(folder), trust_remote_code), device, fp32=True), posts)
    for name, answers in {"the trained model's": trained, "hftools.load's": loaded}.items():
        gap = np.max([np.abs(answers[post] - stock[post]).max(initial=0) for post in posts], initial=0)
        if not gap <= TOLERANCE:
            raise _broken(f"its probabilities differ from {name} by {gap:.3f}")


def _broken(finding: str) -> UserError:
    return UserError(
        f"Expected the saved model to answer in transformers' pipeline as it does here, but {finding}. "
        "The run is left unfinished, because its scores would not be that model's. Choose another --model."
    )


def _our_answers(network: Network, posts: list[str]) -> Answers:
    return dict(zip(posts, network.probability_tables(posts), strict=True))


@torch.no_grad()
def _stock_answers(
    folder: Path, tokenizer: AutoTokenizer, posts: list[str], trainer: HateTrainer, trust_remote_code: bool
) -> Answers:
    """The pipeline's own steps, a post at a time."""
    device = trainer.args.device
    model = auto_class(trainer.task).from_pretrained(folder, trust_remote_code=trust_remote_code).to(device)
    answers = {}
    for post in posts:
        inputs = tokenizer(post, return_special_tokens_mask=True, return_tensors="pt").to(device)
        is_text = inputs.pop("special_tokens_mask")[0] == 0
        logits = model(**inputs).logits[0]
        if trainer.task.per_token:
            logits = logits[is_text]
        answers[post] = task_of(model.config).probabilities(logits.float().cpu().numpy())
    return answers
