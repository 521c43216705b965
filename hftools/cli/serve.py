"""Serve a model over HTTP, with a page to try it and the protocols of OpenAI and Perspective."""

import argparse
import os

from hftools.errors import UserError
from hftools.serving.settings import KEY_VARIABLE, Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", help="a run, an export or a Hub id")
    add("--tagger", help="a span tagger that marks the words of flagged posts")
    add("--host", default=Settings.host, help="any address but loopback needs a key (default: %(default)s)")
    add("--port", type=int, default=Settings.port, help="0 takes a free one (default: %(default)s)")
    add("--api_key", help=f"the key that clients must send; ${KEY_VARIABLE} keeps it out of the process list")
    add("--allow_no_key", action="store_true", help="listen beyond loopback without a key")
    add("--attributes", help="Perspective's attributes by label, as TOXICITY=hate+offensive,IDENTITY_ATTACK=hate")
    add("--categories", help="OpenAI's categories by label, as harassment=offensive,hate=hate")
    add("--allow_origin", action="append", default=[], help="a site whose pages may call the server; may be repeated")
    add("--language", default=Settings.language, help="reported to clients that name none (default: %(default)s)")
    add("--queue_size", type=int, default=Settings.queue_size, help="posts that may wait (default: %(default)s)")
    add("--trust_remote_code", action="store_true", help="run the code that comes with the model")


def run(arguments: argparse.Namespace) -> None:
    settings = Settings(
        host=arguments.host,
        port=arguments.port,
        api_key=arguments.api_key or os.environ.get(KEY_VARIABLE),
        allow_no_key=arguments.allow_no_key,
        attributes=arguments.attributes,
        categories=arguments.categories,
        allowed_origins=tuple(arguments.allow_origin),
        language=arguments.language,
        queue_size=arguments.queue_size,
    )
    try:
        from hftools.serving.server import serve
    except ModuleNotFoundError as error:
        raise UserError(
            f"Serving needs the package {error.name}. In the hftools checkout, run: "
            "pip install -r hftools/serving/requirements.txt"
        ) from error
    serve(arguments.model, arguments.tagger, settings, arguments.trust_remote_code)
