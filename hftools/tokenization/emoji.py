"""Tokens for common emoji, which a WordPiece vocabulary would read as one and the same unknown token."""

import unicodedata
from typing import TYPE_CHECKING

from tokenizers import AddedToken

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerFast

# Roughly by how much they matter in posts: the normalizer decodes HTML entities for the first ones only.
COMMON_EMOJI = (
    "😂😭😩💯😒😍💀👏😴😏✌👌🙌👀😎😳😘❤😡😊🔥👍🖕🙏"
    "🤣😀😁😃😄😅😆😉😇🙂🙃😋😜😝🥰🤗🤔🤨😐😑🙄😬😔😕😞😢😫😤😠🤬😈👿😱😷🤢🤮🥺🤪🤥🤓"
    "💩🤡👹👺👻👽🤦🤷💁👎👊✊✋👋👉👇💪💔💕💖💙💚💛💜🖤✨🎉🌈🌹💥💦💰🚨🚫❌✅"
    "🐒🐵🦍🐷🐖🐀🐍🐕🐑🐐🐄🐸🍌🍆🍑🍉🔫🔪💣⚰☠🗑🚮♿✡☪✝🕉🧕👳"
)


def add_emoji(tokenizer: PreTrainedTokenizerFast, model: PreTrainedModel) -> None:
    """Give each common emoji that is unknown a token, whose row starts as the mean of its name's rows."""
    import torch

    def encode(text: str) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=False)

    names = {
        emoji: encode(unicodedata.name(emoji).lower())
        for emoji in COMMON_EMOJI
        if tokenizer.unk_token_id in encode(emoji)
    }
    if not names:
        return
    tokenizer.add_tokens([AddedToken(emoji, normalized=True) for emoji in names])
    if len(tokenizer) > model.get_input_embeddings().num_embeddings:
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    rows = model.get_input_embeddings().weight
    with torch.no_grad():
        for emoji, name in names.items():
            rows[tokenizer.convert_tokens_to_ids(emoji)] = rows[name or [tokenizer.unk_token_id]].mean(dim=0)
