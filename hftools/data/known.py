"""The data sets that `--dataset` knows by name. A new one is a row in this table."""

import os
import shutil
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from hftools.errors import UserError
from hftools.files.atomic import atomic_file

_GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class KnownDataset:
    """`home` is a Hub data set or a URL, where files may have other (`published`) names and numbered `classes`."""

    credit: str
    home: str
    files: dict[str, str]
    published: dict[str, str] = field(default_factory=dict)
    classes: tuple[str, ...] = ()


KNOWN = {
    "olid": KnownDataset(
        "OLID (Zampieri et al. 2019), as split by TweetEval (Barbieri et al. 2020)",
        "cardiffnlp/tweet_eval",
        {"train": "train.csv", "validation": "dev.csv", "test": "test.csv"},
        {split: f"offensive/{split}-00000-of-00001.parquet" for split in ("train", "validation", "test")},
        ("NOT", "HOF"),
    ),
    "davidson": KnownDataset(
        "Davidson et al. 2017 (MIT licence)",
        f"{_GITHUB}/t-davidson/hate-speech-and-offensive-language/master/data",
        {"train": "labeled_data.csv"},
    ),
    "jigsaw": KnownDataset(
        "Jigsaw's Toxic Comment Classification Challenge (CC0; the comments are Wikipedia's, CC BY-SA 3.0)",
        "thesofakillers/jigsaw-toxic-comment-classification-challenge",
        {"train": "train.csv", "test": "test.csv", "test_labels": "test_labels.csv"},
    ),
    "toxic_spans": KnownDataset(
        "SemEval-2021 Task 5, Toxic Spans Detection (Pavlopoulos et al. 2021, CC0)",
        f"{_GITHUB}/ipavlopoulos/toxic_spans/master/SemEval2021/data",
        {"train": "tsd_train.csv", "validation": "tsd_trial.csv", "test": "tsd_test.csv"},
    ),
    "vihos": KnownDataset(
        "ViHOS (Hoang et al. 2023, MIT licence)",
        f"{_GITHUB}/phusroyal/ViHOS/a5a51d92c2fb3bdd96f6f3fa698a1f461037a632/data/Sequence_labeling_based_version/Word",
        {"train": "train_BIO_Word.csv", "validation": "dev_BIO_Word.csv", "test": "test_BIO_Word.csv"},
    ),
    "dynahate": KnownDataset(
        "Dynahate (Vidgen et al. 2021), as split by Röttger et al. 2022 (no licence stated)",
        f"{_GITHUB}/paul-rottger/efficient-low-resource-hate-detection/2d646df028856ff1d99024229c5de022646ff97e"
        "/0_data/main/1_clean/dyn21_en",
        {"train": "train.csv", "validation": "dev.csv", "test": "test.csv"},
        {"train": "train/train_20000_rs1.csv", "validation": "dev_500.csv", "test": "test_2000.csv"},
        ("nothate", "hate"),
    ),
    "hatecheck": KnownDataset(
        "HateCheck (Röttger et al. 2021, CC BY 4.0)",
        f"{_GITHUB}/paul-rottger/hatecheck-data/main",
        {"test": "test_suite_cases.csv"},
    ),
}
REGISTRATION = {
    "hasoc": "https://hasocfire.github.io/hasoc/",
    "hatenorm": "https://hasocfire.github.io/hasoc/2023/dataset.html",
}


def known_file(name: str, split: str) -> Path:
    """One file of a known data set: under $HFTOOLS_DATA/NAME if that variable is set, else downloaded once."""
    if name not in KNOWN or split not in KNOWN[name].files:
        raise UserError(f"There is no {split} split of a data set {name!r}. The known names are {', '.join(KNOWN)}.")
    dataset = KNOWN[name]
    if folder := os.environ.get("HFTOOLS_DATA"):
        path = Path(folder, name, dataset.files[split])
        if not path.is_file():
            raise UserError(
                f"HFTOOLS_DATA is set, but {path} is missing. Put it there, or unset it to download {name}."
            )
        return path
    try:
        return _download(name, dataset.home, dataset.published.get(split, dataset.files[split]))
    except (OSError, HTTPException) as error:
        raise UserError(
            f"Could not download {name} from {dataset.home} ({error}). Check the connection, or set HFTOOLS_DATA "
            f"to a folder that holds {name}/{dataset.files[split]}."
        ) from None


def _download(name: str, home: str, file_name: str) -> Path:
    from huggingface_hub import cached_assets_path, constants, hf_hub_download

    if "://" not in home:
        return Path(hf_hub_download(home, file_name, repo_type="dataset"))
    path = cached_assets_path("hftools", name) / file_name
    if not path.exists():
        if constants.HF_HUB_OFFLINE:
            raise ConnectionError("HF_HUB_OFFLINE is set")
        with urlopen(f"{home}/{file_name}", timeout=30) as response, atomic_file(path) as file:
            shutil.copyfileobj(response, file)
            if response.length:
                raise ConnectionError("the download was cut short")
    return path
