"""Sharing a model on the Hugging Face Hub."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypedDict
from urllib.parse import quote

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HTTPError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id

from hftools.console import say
from hftools.errors import UserError
from hftools.inference.loading import find_screen, find_tagger
from hftools.models.names import BASELINE_FILE, EXPORT_FILE, SCREEN_FOLDER, TAGGER_FOLDER
from hftools.reporting.card import CARD_FILE
from hftools.workflows.ownership import ADAPTER_FILES, METRICS_FILE, MODEL_FILES, WEIGHTS, matches
from hftools.workflows.redaction import public_content

# Only these leave the machine, with the code that the config names. A run's other files may hold posts or local paths.
SHARED = [*(name for name in MODEL_FILES if not name.startswith("adapter_")), *ADAPTER_FILES, CARD_FILE, METRICS_FILE]
# Git's rules for a branch's name, which also must not look like a commit or a pull request.
BRANCH = re.compile(r"(?!refs/|HEAD$|[0-9a-f]{40}$|.*\.\.|.*\.(lock)?(/|$))\w[\w.+-]*(/\w[\w.+-]*)*")
LOG_IN = "Run `hf auth login` with a token that can write, or set HF_TOKEN."


class Destination(TypedDict):
    repo: str
    private: bool
    token: str | None
    revision: str | None


def check_credentials(
    repo: str, token: str | None = None, *, private: bool = False, revision: str | None = None
) -> str:
    """Refuse an upload that is bound to fail, or to make a private model public. Returns the name as user/name."""
    try:
        validate_repo_id(repo)
    except ValueError:
        raise UserError(f"Expected a repository named like user/name, found {repo!r}.") from None
    if revision is not None and not BRANCH.fullmatch(revision):
        raise UserError(f"Expected a branch to upload to, named like trial-2, found {revision!r}.")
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
        if revision and revision in [tag.name for tag in api.list_repo_refs(repo).tags]:
            raise UserError(f"Expected a branch to upload to, but {revision} is a tag of {repo}. Choose another name.")
    if private and not existing.private:
        raise UserError(
            f"{repo} exists and is public, but a private upload was asked for. Choose another name, or publish "
            "with --public (in a recipe, --hub_private_repo false)."
        )
    return repo


def push(
    folder: str | Path, repo: str, *, private: bool = True, token: str | None = None, revision: str | None = None
) -> str:
    """Upload a model in one commit, to the branch `revision` or else to main, and return its URL."""
    folder = Path(folder).expanduser()
    names = shared_files(folder)
    retry = f"hftools push {shlex.quote(str(folder))} {repo}{'' if private else ' --public'}"
    if revision:
        retry += f" --revision {shlex.quote(revision)}"
    advice = f"The model is safe in {folder}. To try again: {retry}"
    try:
        repo = check_credentials(repo, token, private=private, revision=revision)
    except UserError as error:
        raise UserError(f"{error}\n{advice}") from None
    api = HfApi(token=token)
    with _explained("The upload failed", advice, token):
        operations = [CommitOperationAdd(name, public_content(folder, name, repo, revision)) for name in names]
        url = str(api.create_repo(repo, private=private, exist_ok=True))
        if revision and revision != "main":
            api.create_branch(repo, branch=revision, exist_ok=True)
            url += f"/tree/{quote(revision, safe='')}"
        # An earlier model's weights or adapter would otherwise be loaded beside, or in place of, this one's.
        listed = api.list_repo_files(repo, revision=revision)
        folders = ["", f"{TAGGER_FOLDER}/", f"{SCREEN_FOLDER}/"]
        patterns = [inner + pattern for inner in folders for pattern in MODEL_FILES + SHARED]
        earlier = [name for name in listed if matches(name, patterns)]
        stale = [name for name in earlier if name not in [*names, CARD_FILE]]
        deletions = map(CommitOperationDelete, stale)
        api.create_commit(repo, [*operations, *deletions], commit_message="Upload with hftools", revision=revision)
        visibility = "private" if api.model_info(repo).private else "public"
    branch = f"the branch {revision} of " if revision else ""
    say(f"Uploaded to {branch}{repo}, which is {visibility}: {', '.join(names)}.")
    if visibility == "private" and not private:
        say("An existing repository stays private. Publish it from its settings on the Hub.")
    if stale:
        say(f"Removed the earlier model's {', '.join(stale)}. The repository's history keeps them.")
    return url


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
    for inner in filter(None, [find_tagger(folder), find_screen(folder)]):
        paths += [inner / name for name in shared_files(inner)]
    return sorted({path.relative_to(folder).as_posix() for path in paths})


def _remote_code(folder: Path) -> list[Path]:
    classes = json.loads((folder / "config.json").read_bytes()).get("auto_map", {}).values()
    modules = [path for name in classes if (path := folder / f"{name.partition('.')[0]}.py").is_file()]
    if not modules:
        return []
    from transformers.dynamic_module_utils import get_relative_import_files

    return modules + [Path(sibling) for module in modules for sibling in get_relative_import_files(module)]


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
