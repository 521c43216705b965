"""The HTTP routes."""

from importlib.resources import files

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from hftools.data.labels import TARGET_PREFIX
from hftools.errors import UserError
from hftools.inference.predictors import Predictor
from hftools.serving.admission import OPEN_PATHS, Admission
from hftools.serving.moderations import ModerationRequest, Moderations
from hftools.serving.monitoring import Metrics, Monitor
from hftools.serving.perspective import AnalyzeCommentRequest, Perspective, discovery_document
from hftools.serving.reference import describe_key, documented
from hftools.serving.refusals import ANALYZE_PATH, MODERATIONS_PATH, Refusal, check_posts
from hftools.serving.served_model import ServedModel
from hftools.serving.settings import MAX_POSTS, Settings

PAGE_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src 'self'"


class PredictRequest(BaseModel):
    """Give one of the two fields."""

    text: str | None = Field(None, description="One post. The reply is one object.")
    texts: list[str] | None = Field(None, description=f"1 to {MAX_POSTS} posts. The reply is a list, in order.")


def create_app(predictor: Predictor, settings: Settings) -> FastAPI:
    """The ASGI application for a model."""
    if predictor.task.per_token and (settings.attributes or settings.categories):
        raise UserError("--attributes and --categories need a classifier as MODEL. Give the tagger as --tagger.")
    metrics = Metrics()
    model = ServedModel(predictor, settings.queue_size, metrics)
    perspective, moderations = Perspective(model, settings), Moderations(model, settings)
    # FastAPI's own documentation pages need a CDN, and its traces would record the key in the query string.
    app = FastAPI(
        title="hftools",
        description=describe_key(settings),
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "logs": False},
    )

    @app.post("/predict", **documented("predict", settings))
    async def predict(request: PredictRequest) -> JSONResponse:
        """Score posts. A classifier gives `prediction` and `scores`; a tagger gives `spans`, in code points."""
        rows = await model.predict(_posts(request))
        return JSONResponse(rows if request.texts else rows[0])

    @app.post(MODERATIONS_PATH, **documented("moderate", settings))
    async def moderate(request: ModerationRequest) -> JSONResponse:
        """Score posts in OpenAI's protocol. All 13 categories are listed, with `null` for any that the model lacks."""
        return JSONResponse(await moderations.moderate(request))

    @app.post(ANALYZE_PATH, **documented("analyze", settings))
    async def analyze(request: AnalyzeCommentRequest) -> JSONResponse:
        """Score a comment in Perspective's protocol. Gives `attributeScores`, with offsets in UTF-16 units."""
        return JSONResponse(await perspective.analyze(request))

    @app.get("/$discovery/rest")
    async def discovery(request: Request) -> dict:
        """The discovery document for Google's client libraries."""
        return discovery_document(str(request.base_url))

    @app.get("/health")
    async def health() -> dict:
        """Answers once the model is loaded, with its labels, thresholds, attributes and categories."""
        return {
            "status": "ok",
            "task": model.task,
            "labels": model.labels,
            "flagging_labels": model.flagging_labels,
            "target_prefix": TARGET_PREFIX,
            "thresholds": model.thresholds,
            "attributes": perspective.attributes,
            "categories": moderations.categories,
            "needs_key": bool(settings.api_key),
        }

    @app.get("/metrics")
    async def prometheus_metrics() -> Response:
        """Requests, latency, batch sizes, queue length and memory, in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    _add_page(app, "/", "page.html")
    _add_page(app, "/docs", "docs.html")
    for error in (Refusal, RequestValidationError, HTTPException):
        app.add_exception_handler(error, _refuse)
    app.add_middleware(Admission, api_key=settings.api_key)
    if settings.allowed_origins:
        # Outside Admission: a preflight carries no key, and a page must be able to read a refusal.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.allowed_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Retry-After"],
        )
    routes = OPEN_PATHS | {"/predict", "/metrics", ANALYZE_PATH, MODERATIONS_PATH}
    app.add_middleware(Monitor, metrics=metrics, routes=routes)
    return app


def _posts(request: PredictRequest) -> list[str]:
    texts = request.texts if request.text is None else [request.text]
    if not texts or (request.text is not None and request.texts is not None):
        raise Refusal(400, 'Expected either {"text": "a post"} or {"texts": ["one post or more"]}.')
    return check_posts(texts)


def _add_page(app: FastAPI, path: str, name: str) -> None:
    html, head = (files("hftools.serving").joinpath(one).read_text(encoding="utf-8") for one in (name, "head.html"))
    html = html.replace("<!-- head.html -->", head)

    @app.get(path, include_in_schema=False)
    async def page() -> HTMLResponse:
        return HTMLResponse(html, headers={"Content-Security-Policy": PAGE_POLICY})


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        error = Refusal(400, f"{fault['msg']}, at {'.'.join(map(str, fault['loc']))[:100]!r}.")
    elif isinstance(error, HTTPException):
        error = Refusal(error.status_code, f"{error.detail}. See /docs.")
    assert isinstance(error, Refusal)
    return error.response(request.scope["path"])
