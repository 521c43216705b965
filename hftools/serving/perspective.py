"""Perspective's `comments:analyze` call, answered by our own model."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from hftools.data.spans import split_sentences
from hftools.serving.attributes import map_attributes
from hftools.serving.refusals import ANALYZE_PATH, Refusal, check_post
from hftools.serving.served_model import ServedModel
from hftools.serving.settings import MAX_BODY_BYTES, MAX_POSTS, Settings


class _Message(BaseModel):
    # Google accepts both spellings of a field. Given a length to check, pydantic also refuses broken Unicode.
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, str_max_length=MAX_BODY_BYTES)


class Comment(_Message):
    text: str | None = None
    type: Literal["PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"] | None = None


class AttributeParameters(_Message):
    score_threshold: float | None = Field(None, allow_inf_nan=False, description="Scores under this are left out.")
    score_type: Literal["PROBABILITY", "SCORE_TYPE_UNSPECIFIED"] | None = None


class AnalyzeCommentRequest(_Message):
    """`doNotStore`, `sessionId`, `communityId` and `context` are accepted and have no effect: nothing is stored."""

    comment: Comment | None = None
    requested_attributes: dict[str, AttributeParameters | None] | None = None
    span_annotations: bool | None = Field(None, description="Also score each sentence, or each span of the tagger.")
    languages: list[str] | str | None = Field(
        None, description="Echoed, also as `detectedLanguages`: none is detected."
    )
    client_token: str | None = Field(None, description="Echoed.")
    drop_unsupported_attributes: bool | None = Field(None, description="Leave out what the model does not score.")


class Perspective:
    """Turns a request into calls of the model, and its rows into Perspective's reply."""

    def __init__(self, model: ServedModel, settings: Settings) -> None:
        self.model = model
        self.language = settings.language
        self.attributes = map_attributes(model.scored_labels, settings.attributes)

    async def analyze(self, request: AnalyzeCommentRequest) -> dict:
        text = request.comment.text if request.comment else None
        if not text:
            raise Refusal(400, "Comment must be non-empty.", "COMMENT_EMPTY")
        check_post(text)
        thresholds = self._thresholds(request)
        whole = (0, len(text))
        spans = await self._spans(text) if request.span_annotations else [whole]
        pieces = list(dict.fromkeys([whole, *spans]))
        rows = dict(zip(pieces, await self.model.predict([text[a:b] for a, b in pieces]), strict=True))
        offsets = {(a, b): {"begin": utf16_length(text[:a]), "end": utf16_length(text[:b])} for a, b in spans}

        scores = {}
        for attribute, threshold in thresholds.items():
            score = {piece: self._score(row, attribute) for piece, row in rows.items()}
            kept = [offsets[span] | {"score": score[span]} for span in spans if score[span]["value"] >= threshold]
            entry: dict = {"spanScores": kept} if kept else {}
            if score[whole]["value"] >= threshold:
                entry["summaryScore"] = score[whole]
            if entry:
                scores[attribute] = entry
        languages = [request.languages] if isinstance(request.languages, str) else request.languages
        languages = languages or [self.language]
        reply = {"attributeScores": scores, "languages": languages, "detectedLanguages": languages}
        return reply | ({"clientToken": request.client_token} if request.client_token else {})

    def _thresholds(self, request: AnalyzeCommentRequest) -> dict[str, float]:
        if not request.requested_attributes:
            raise Refusal(400, "Missing requested_attributes.", "NO_REQUESTED_ATTRIBUTES")
        thresholds = {}
        for name, parameters in request.requested_attributes.items():
            if name in self.attributes:
                thresholds[name] = (parameters.score_threshold if parameters else None) or 0.0
            elif not request.drop_unsupported_attributes:
                raise Refusal(
                    400,
                    f"This model does not score {name[:60]!r}. It scores: {', '.join(self.attributes) or 'none'}. "
                    "Start the server with --attributes ATTRIBUTE=label to map one of its labels.",
                )
        return thresholds

    async def _spans(self, text: str) -> list[tuple[int, int]]:
        if self.model.has_tagger:
            (row,) = await self.model.predict([text])
            spans = [(span["start"], span["end"]) for span in row["spans"]]
        else:
            spans = split_sentences(text)
        if len(spans) > MAX_POSTS:
            raise Refusal(413, f"spanAnnotations scores up to {MAX_POSTS} spans, found {len(spans)}.")
        return spans

    def _score(self, row: dict, attribute: str) -> dict:
        return {"value": self.model.score_of(row, self.attributes[attribute]), "type": "PROBABILITY"}


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def discovery_document(root_url: str) -> dict:
    """What Google's client libraries read in order to build their `comments().analyze` method."""
    schemas = ["AnalyzeCommentRequest", "AnalyzeCommentResponse"]
    analyze = {
        "id": "commentanalyzer.comments.analyze",
        "path": ANALYZE_PATH.lstrip("/"),
        "httpMethod": "POST",
        "parameters": {},
        "parameterOrder": [],
        "request": {"$ref": schemas[0]},
        "response": {"$ref": schemas[1]},
    }
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": "commentanalyzer:v1alpha1",
        "name": "commentanalyzer",
        "version": "v1alpha1",
        "protocol": "rest",
        "rootUrl": root_url,
        "baseUrl": root_url,
        "servicePath": "",
        "parameters": {"key": {"type": "string", "location": "query"}},
        "schemas": {name: {"id": name, "type": "object", "properties": {}} for name in schemas},
        "resources": {"comments": {"methods": {"analyze": analyze}}},
    }
