"""What /openapi.json says beyond the routes' types: the key, the limits and examples. /docs draws it."""

import json
from typing import Any

from hftools.serving.settings import BODY_SECONDS, MAX_BODY_BYTES, MAX_POST_BYTES, MAX_POSTS, Settings

POST = "what an idiot"
SCORE = {"value": 0.93, "type": "PROBABILITY"}
# For each route, a request and the reply of a model with the labels toxic and threat.
EXAMPLES: dict[str, tuple[dict, dict]] = {
    "predict": ({"text": POST}, {"prediction": ["toxic"], "scores": {"toxic": 0.93, "threat": 0.01}}),
    "moderate": (
        {"input": POST},
        {
            "id": "modr-5f0c",
            "model": "hftools",
            "results": [
                {
                    "flagged": True,
                    "categories": {"harassment": True, "violence": False, "sexual": None},
                    "category_scores": {"harassment": 0.93, "violence": 0.01, "sexual": None},
                    "category_applied_input_types": {"harassment": ["text"], "violence": ["text"], "sexual": []},
                }
            ],
        },
    ),
    "analyze": (
        {"comment": {"text": POST}, "requestedAttributes": {"TOXICITY": {}}},
        {
            "attributeScores": {
                "TOXICITY": {"summaryScore": SCORE, "spanScores": [{"begin": 0, "end": len(POST), "score": SCORE}]}
            },
            "languages": ["en"],
            "detectedLanguages": ["en"],
        },
    ),
}


def describe_key(settings: Settings) -> str:
    if not settings.api_key:
        return "This server needs no key. If your client must have one, give it any."
    return (
        "This server needs its key for scoring and for `/metrics`. "
        "Send it as `Authorization: Bearer KEY`, `X-Goog-Api-Key: KEY` or `?key=KEY`."
    )


def documented(route: str, settings: Settings) -> dict[str, Any]:
    """FastAPI's arguments that give a scoring route its example and its errors."""
    request, reply = EXAMPLES[route]
    errors = {
        400: "The body is not the JSON that the route takes, or asks for what the model does not score.",
        401: "The server has a key, and the request's is missing or wrong.",
        408: f"The body took over {BODY_SECONDS} seconds to arrive.",
        413: f"The body is over {MAX_BODY_BYTES // 2**20} MiB, a post is over {MAX_POST_BYTES // 2**10} KiB of UTF-8, "
        f"or there are over {MAX_POSTS} posts. On Perspective's route this is a 400.",
        429: f"The queue of {settings.queue_size} posts is full. Wait as long as `Retry-After` says.",
        "default": 'Every error is `{"error": {"message": …}}`, with the further fields of the route\'s protocol.',
    }
    responses: dict = {code: {"description": meaning} for code, meaning in errors.items()}
    return {
        # The reply is given as text, because FastAPI drops every null from the document.
        "responses": {200: _example(json.dumps(reply)), **responses},
        "openapi_extra": {"requestBody": _example(request)},
    }


def _example(body: dict | str) -> dict:
    return {"content": {"application/json": {"example": body}}}
