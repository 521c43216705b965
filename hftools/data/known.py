"""The data sets that `--dataset` knows by name, and where any described file is found. A new set is a file in sets/."""

import hashlib
import logging
import os
from pathlib import Path
from typing import Any

from hftools.data.descriptions import Description, File, read_description
from hftools.data.duplicates import digest
from hftools.errors import UserError
from hftools.files.table import Table

KNOWN = {
    path.stem: read_description(path, is_known=True) for path in sorted(Path(__file__).with_name("sets").glob("*.yaml"))
}


def recognise(table: Table) -> Description | None:
    """The known data set whose telling columns this table has."""
    recognisable = (known for known in KNOWN.values() if known.recognised_by)
    return next((one for one in recognisable if len(table.named(one.recognised_by)) == len(one.recognised_by)), None)


def known_file(name: str, split: str) -> Path:
    if name not in KNOWN or split not in KNOWN[name].files:
        raise UserError(f"There is no {split} split of a data set {name!r}. The known names are {', '.join(KNOWN)}.")
    return locate(KNOWN[name], KNOWN[name].files[split][0])


def locate(description: Description, file: File) -> Path:
    """Beside the user's description, or for a known set under $HFTOOLS_DATA/NAME if that is set; else downloaded."""
    name = description.known_as or description.name
    if description.folder:
        path, remedy = description.folder / Path(file.path).expanduser(), f"put {file.path} beside its description"
        if path.is_file() or not description.url:
            return _verified(path, file) if path.is_file() else path
    elif folder := os.environ.get("HFTOOLS_DATA"):
        # These copies are not verified: they may be subsets or other editions.
        if (path := Path(folder, name, file.path)).is_file():
            return path
        advice = f"Put it there, or unset it to download {name}." if description.url else description.how_to_get
        raise UserError(f"HFTOOLS_DATA is set, but {path} is missing. {advice}")
    else:
        remedy = f"set HFTOOLS_DATA to a folder that holds {name}/{file.path}"
        if not description.url:
            raise UserError(f"{name} cannot be downloaded. {description.how_to_get} Then {remedy}.")
    try:
        return _download(description, file)
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not download {name} from {description.url} ({error}). Check the connection, or {remedy}."
        ) from None


def _verified(path: Path, file: File) -> Path:
    if file.sha256:
        with path.open("rb") as content:
            found = hashlib.file_digest(content, "sha256").hexdigest()
        if found != file.sha256.lower():
            raise UserError(
                f"Expected {path} to have the SHA-256 {file.sha256}, but found {found}. "
                "Restore the file, or change `sha256` in its description."
            )
    return path


def _download(description: Description, file: File) -> Path:
    import pooch
    from huggingface_hub import cached_assets_path, constants, hf_hub_download

    def fetch(*arguments: Any) -> None:
        if constants.HF_HUB_OFFLINE:
            raise ConnectionError("HF_HUB_OFFLINE is set")
        pooch.HTTPDownloader(timeout=30)(*arguments)

    if "://" not in description.url:
        repo, _, revision = description.url.partition("@")
        return _verified(Path(hf_hub_download(repo, file.remote, repo_type="dataset", revision=revision or None)), file)
    url = f"{description.url.rstrip('/')}/{file.remote}"
    if description.folder:
        path = cached_assets_path("hftools", digest(url)) / Path(file.path).name
    else:
        path = cached_assets_path("hftools", description.known_as) / file.remote
    pooch.get_logger().setLevel(logging.WARNING)
    return Path(pooch.retrieve(url, file.sha256 and f"sha256:{file.sha256}", path.name, path.parent, downloader=fetch))
