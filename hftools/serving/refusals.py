"""Errors sent to clients. Every route uses Perspective's shape."""

from starlette.responses import JSONResponse

from hftools.serving.settings import MAX_POST_BYTES

ANALYZE_PATH = "/v1alpha1/comments:analyze"
ERROR_TYPE_URL = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"
STATUS_NAMES = {
    401: "UNAUTHENTICATED",
    404: "NOT_FOUND",
    408: "DEADLINE_EXCEEDED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


class Refusal(Exception):
    """A request that gets an error in place of scores."""

    def __init__(self, code: int, message: str, error_type: str = "INVALID_REQUEST") -> None:
        super().__init__(message)
        self.code = code
        self.error_type = error_type

    def response(self, path: str) -> JSONResponse:
        code, error_type = self.code, self.error_type
        if code == 413 and path == ANALYZE_PATH:
            code, error_type = 400, "COMMENT_TOO_LONG"
        error = {"code": code, "message": str(self), "status": STATUS_NAMES.get(code, "INVALID_ARGUMENT")}
        if code == 400:
            error["details"] = [{"@type": ERROR_TYPE_URL, "errorType": error_type}]
        return JSONResponse({"error": error}, code, HEADERS.get(code))


def check_post(text: str) -> None:
    """Refuse a post that is too long or is not text, before it can join a batch."""
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise Refusal(400, "A post holds half of a surrogate pair. Send valid Unicode.") from None
    if size > MAX_POST_BYTES:
        raise Refusal(413, f"A post may hold {MAX_POST_BYTES} bytes of UTF-8, found {size}. Send it in parts.")
