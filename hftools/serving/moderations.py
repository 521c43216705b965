"""OpenAI's `moderations` call, answered by our own model."""

from typing import Any
from uuid import uuid4

from pydantic import BaseModel, Field

from hftools.serving.attributes import CATEGORIES, map_categories
from hftools.serving.refusals import Refusal, check_posts
from hftools.serving.served_model import ServedModel
from hftools.serving.settings import Settings


class Part(BaseModel):
    type: str = Field(description="Only `text` is scored. Any other is refused.")
    text: str | None = None


class ModerationRequest(BaseModel):
    input: str | list[str] | list[Part] = Field(description="One post, several posts, or the parts of one post.")
    model: str | None = Field(None, description="Has no effect: the server has one model.")


class Moderations:
    """Turns a request into a call of the model, and its rows into OpenAI's reply."""

    def __init__(self, model: ServedModel, settings: Settings) -> None:
        self.model = model
        self.categories = map_categories(model.scored_labels, settings.categories)

    async def moderate(self, request: ModerationRequest) -> dict:
        if not self.model.scored_labels:
            raise Refusal(400, "Moderation needs a classifier, but this server's model is a tagger. Use /predict.")
        rows = await self.model.predict(check_posts(_posts(request.input)))
        return {"id": f"modr-{uuid4().hex}", "model": "hftools", "results": list(map(self._result, rows))}

    def _result(self, row: dict) -> dict:
        given = set(self.model.task.names_in(row["prediction"]))
        mapped = self.categories.items()
        # Null, because false and 0 would say that the post was checked and is clean.
        unscored = dict.fromkeys(CATEGORIES)
        return {
            "flagged": not given.isdisjoint(self.model.flagging_labels),
            "categories": unscored | {name: not given.isdisjoint(labels) for name, labels in mapped},
            "category_scores": unscored | {name: self.model.score_of(row, labels) for name, labels in mapped},
            "category_applied_input_types": {name: ["text"] if name in self.categories else [] for name in CATEGORIES},
        }


def _posts(given: str | list[Any]) -> list[str]:
    if isinstance(given, str):
        return [given]
    if not given or isinstance(given[0], str):
        return given
    if any(part.type != "text" or part.text is None for part in given):
        raise Refusal(400, 'Expected each part to be {"type": "text", "text": "…"}. This server cannot check images.')
    return ["\n".join(part.text for part in given)]
