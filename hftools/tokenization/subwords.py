"""An encoder's own tokenizer, with our cleaning in front."""

import json

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from hftools.tokenization.normalizer import Cleaning, build_normalizer


def with_cleaning(tokenizer: PreTrainedTokenizerFast, cleaning: Cleaning) -> PreTrainedTokenizerFast:
    """A copy of `tokenizer` that cleans first. It is of the plain class: others rebuild their normalizer on loading."""
    normalizer = build_normalizer(cleaning)
    saved = json.loads(tokenizer.backend_tokenizer.to_str())
    steps = [json.loads(normalizer.__getstate__()), *_own_steps(saved["normalizer"])]
    saved["normalizer"] = {"type": "Sequence", "normalizers": steps}
    for token in saved["added_tokens"]:
        # Otherwise "<s>" without its symbols would match every "s" in a post.
        token["normalized"] &= normalizer.normalize_str(token["content"]) == token["content"]
    return PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(saved)),
        model_max_length=tokenizer.model_max_length,
        model_input_names=tokenizer.model_input_names,
        padding_side=tokenizer.padding_side,
        **tokenizer.special_tokens_map,
    )


def _own_steps(saved: dict | None) -> list[dict]:
    """The encoder's own normalizers, without the nested sequence that an earlier `with_cleaning` put first."""
    if saved is None:
        return []
    steps = saved.get("normalizers", [saved])
    return steps[1:] if steps and steps[0]["type"] == "Sequence" else steps
