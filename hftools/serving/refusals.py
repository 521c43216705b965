"""Errors sent to clients. OpenAI's route uses its shape, and every other uses Perspective's."""

from starlette.responses import JSONResponse

from hftools.serving.settings import MAX_POST_BYTES, MAX_POSTS

ANALYZE_PATH = "/v1alpha1/comments:analyze"
MODERATIONS_PATH = "/v1/moderations"
ERROR_TYPE_URL = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"
STATUS_NAMES = {
    401: "UNAUTHENTICATED",
    404: "NOT_FOUND",
    408: "DEADLINE_EXCEEDED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
}
OPENAI_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


class Refusal(Exception):
    """A request that gets an error in place of scores."""

    def __init__(self, code: int, message: str, error_type: str = "INVALID_REQUEST") -> None:
        super().__init__(message)
        self.code = code
        self.error_type = error_type

    def response(self, path: str) -> JSONResponse:
        if self.code == 413 and path == ANALYZE_PATH:
            return Refusal(400, str(self), "COMMENT_TOO_LONG").response(path)
        error = self._openai_error() if path == MODERATIONS_PATH else self._perspective_error()
        return JSONResponse({"error": error}, self.code, HEADERS.get(self.code))

    def _perspective_error(self) -> dict:
        error = {"code": self.code, "message": str(self), "status": STATUS_NAMES.get(self.code, "INVALID_ARGUMENT")}
        if self.code == 400:
            error["details"] = [{"@type": ERROR_TYPE_URL, "errorType": self.error_type}]
        return error

    def _openai_error(self) -> dict:
        kind = "server_error" if self.code >= 500 else "invalid_request_error"
        return {"message": str(self), "type": kind, "param": None, "code": OPENAI_CODES.get(self.code)}


def check_posts(texts: list[str]) -> list[str]:
    if not texts:
        raise Refusal(400, "Expected one post or more, found an empty list.")
    if len(texts) > MAX_POSTS:
        raise Refusal(413, f"A request may hold {MAX_POSTS} posts, found {len(texts)}. Send them in parts.")
    for text in texts:
        check_post(text)
    return texts


def check_post(text: str) -> None:
    """Refuse a post that is too long or is not text, before it can join a batch."""
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise Refusal(400, "A post holds half of a surrogate pair. Send valid Unicode.") from None
    if size > MAX_POST_BYTES:
        raise Refusal(413, f"A post may hold {MAX_POST_BYTES} bytes of UTF-8, found {size}. Send it in parts.")
