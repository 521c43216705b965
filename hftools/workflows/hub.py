"""Sharing a model on the Hugging Face Hub."""

import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HTTPError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id

from hftools.console import say
from hftools.errors import UserError
from hftools.inference.loading import EXPORT_FILE
from hftools.models.names import BASELINE_FILE
from hftools.reporting.card import CARD_FILE, point_card_at

WEIGHTS = ["model.safetensors", "model-*-of-*.safetensors", "model.onnx", BASELINE_FILE]
# Only these leave the machine, with the code that the config names. A run's other files may hold posts or local paths.
SHARED = [
    *WEIGHTS,
    "model.safetensors.index.json",
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    EXPORT_FILE,
    CARD_FILE,
    "metrics.json",
    "adapter/adapter_config.json",
    "adapter/adapter_model.safetensors",
]
LOG_IN = "Run `hf auth login` with a token that can write, or set HF_TOKEN."


def check_credentials(repo: str, token: str | None = None, *, private: bool = False) -> str:
    """Refuse an upload that is bound to fail, or to make a private model public. Returns the name as user/name."""
    try:
        validate_repo_id(repo)
    except ValueError:
        raise UserError(f"Expected a repository named like user/name, found {repo!r}.") from None
    if not (token or get_token()):
        raise UserError(f"Uploading needs a Hugging Face token, and none was found. {LOG_IN}")
    api = HfApi(token=token)
    with _explained("Could not check your Hub account", f"Check the connection. {LOG_IN}", token):
        account = api.whoami()
        if account.get("auth", {}).get("accessToken", {}).get("role") == "read":
            raise UserError(f"The Hugging Face token can only read. {LOG_IN}")
        repo = repo if "/" in repo else f"{account['name']}/{repo}"
        try:
            existing = api.model_info(repo)
        except RepositoryNotFoundError:
            _check_owner(repo, account)
            return repo
        api.auth_check(repo, write=True)
    if private and not existing.private:
        raise UserError(
            f"{repo} exists and is public, but a private upload was asked for. Choose another name, or publish "
            "with --public (in a recipe, --hub_private_repo false)."
        )
    return repo


def push(folder: str | Path, repo: str, *, private: bool = True, token: str | None = None) -> str:
    """Upload a model in one commit, and return its URL."""
    folder = Path(folder)
    names = shared_files(folder)
    retry = f"hftools push {shlex.quote(str(folder))} {repo}{'' if private else ' --public'}"
    advice = f"The model is safe in {folder}. To try again: {retry}"
    try:
        repo = check_credentials(repo, token, private=private)
    except UserError as error:
        raise UserError(f"{error}\n{advice}") from None
    api = HfApi(token=token)
    with _explained("The upload failed", advice, token):
        url = api.create_repo(repo, private=private, exist_ok=True)
        # An earlier model's weights or adapter would otherwise be loaded beside, or in place of, this one's.
        stale = [name for name in api.list_repo_files(repo) if _is_shared(name) and name not in [*names, CARD_FILE]]
        operations = [CommitOperationAdd(name, _content(folder / name, repo)) for name in names]
        api.create_commit(repo, [*operations, *map(CommitOperationDelete, stale)], commit_message="Upload with hftools")
        visibility = "private" if api.model_info(repo).private else "public"
    say(f"Uploaded to {repo}, which is {visibility}: {', '.join(names)}.")
    if visibility == "private" and not private:
        say("An existing repository stays private. Publish it from its settings on the Hub.")
    if stale:
        say(f"Removed the earlier model's {', '.join(stale)}.")
    return str(url)


def shared_files(folder: Path) -> list[str]:
    """The files of a model's folder that an upload holds."""
    config = folder / "config.json"
    described = config.is_file() or (folder / EXPORT_FILE).is_file()
    if not described or not any(any(folder.glob(pattern)) for pattern in WEIGHTS):
        raise UserError(f"Expected a finished run or an export in {folder}, found no config.json with weights.")
    if (folder / BASELINE_FILE).is_file() and json.loads(config.read_bytes()).get("holds_posts"):
        raise UserError(
            f"The nearest-neighbour model in {folder} is made of its training posts' words, and posts are never "
            "uploaded. Share tfidf-lr or tfidf-forest in its place."
        )
    paths = [path for pattern in SHARED for path in folder.glob(pattern)]
    paths += _remote_code(folder) if config.is_file() else []
    return sorted({path.relative_to(folder).as_posix() for path in paths})


def _content(path: Path, repo: str) -> Path | bytes:
    """A file as it is uploaded: the card loads from the Hub, and nothing names a local path."""
    if path.name == CARD_FILE:
        return point_card_at(path.read_text(encoding="utf-8"), repo).encode()
    if path.name not in ("metrics.json", "adapter_config.json"):
        return path
    fields = json.loads(path.read_bytes())
    # The card names the model and the data, without their folders.
    fields = {key: value for key, value in fields.items() if key not in ("model", "data")}
    if (base := fields.get("base_model_name_or_path")) and (Path(base).is_absolute() or Path(base).exists()):
        fields["base_model_name_or_path"] = Path(base).name
    return json.dumps(fields, indent=2).encode()


def _remote_code(folder: Path) -> list[Path]:
    classes = json.loads((folder / "config.json").read_bytes()).get("auto_map", {}).values()
    modules = [path for name in classes if (path := folder / f"{name.partition('.')[0]}.py").is_file()]
    if not modules:
        return []
    from transformers.dynamic_module_utils import get_relative_import_files

    return modules + [Path(sibling) for module in modules for sibling in get_relative_import_files(module)]


def _is_shared(name: str) -> bool:
    return any(PurePosixPath("/", name).match(f"/{pattern}") for pattern in SHARED)


def _check_owner(repo: str, account: dict) -> None:
    owners = [account["name"], *(org["name"] for org in account.get("orgs", []) if org.get("roleInOrg") != "read")]
    if repo.partition("/")[0].lower() not in map(str.lower, owners):
        raise UserError(f"This token cannot create {repo}. It can create repositories under: {', '.join(owners)}.")


@contextmanager
def _explained(what: str, advice: str, token: str | None) -> Iterator[None]:
    """Turn the Hub client's errors into one message that cannot hold the token."""
    try:
        yield
    except UserError:
        raise
    except (HTTPError, OSError, RuntimeError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        if isinstance(error, HfHubHTTPError):
            reason = f"the Hub answered {error.response.status_code} {error.server_message or reason}"
        raise UserError(f"{what}: {reason.replace(token or get_token() or '***', '***')}\n{advice}") from None
