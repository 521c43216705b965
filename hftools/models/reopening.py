"""Check, before any training, that a tokenizer will come back from disk as it was saved."""

from tempfile import TemporaryDirectory

from transformers import AutoTokenizer, PreTrainedConfig, PreTrainedTokenizerFast

from hftools.errors import UserError

# Of different lengths, and with work for every kind of cleaning.
PROBE_POSTS = [
    "Thanks!",
    "you are a stupid idiot",
    "@someone you &amp; your friends are sooooo dull 😂 https://example.com/a",
    "What an i\u200bdi\u043et, a c l o w n #SoRude 100%",
    "The meeting moved to Tuesday, so bring the notes that we wrote last week. " * 3,
]


def reads_alike(saved: PreTrainedTokenizerFast, ours: PreTrainedTokenizerFast) -> bool:
    return all(saved(post).input_ids == ours(post).input_ids for post in PROBE_POSTS)


def check_tokenizer_reopens(
    tokenizer: PreTrainedTokenizerFast, config: PreTrainedConfig, trust_remote_code: bool
) -> None:
    """For some model types, transformers builds its own tokenizer whatever was saved."""
    with TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        reopened = AutoTokenizer.from_pretrained(folder, config=config, trust_remote_code=trust_remote_code)
    if not reads_alike(reopened, tokenizer):
        raise UserError(
            f"Expected the saved tokenizer to keep its cleaning, but transformers rebuilds the tokenizer of every "
            f"{config.model_type} model without it. Choose another --model, or train with no cleaning: "
            "--normalize false --squeeze_letters false."
        )
