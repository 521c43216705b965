"""A baseline's fitted parts on disk. Import this only to use it: skops imports all of scikit-learn."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

import skops.io
from sklearn.exceptions import InconsistentVersionWarning
from skops.io.exceptions import UntrustedTypesFoundException

from hftools.errors import UserError
from hftools.models.old_forests import add_missing_settings

TRUSTED_TYPES = ["scipy.sparse._csr.csr_matrix", "sklearn.multiclass._ConstantPredictor", "sklearn.tree._tree.Tree"]


def save_fitted(fitted: dict[str, Any], path: Path) -> None:
    skops.io.dump(fitted, path, compression=zipfile.ZIP_DEFLATED)


def open_fitted(path: Path) -> dict[str, Any]:
    """Refuses any type that a baseline does not hold."""
    try:
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            fitted = skops.io.load(path, trusted=TRUSTED_TYPES)
    except (UntrustedTypesFoundException, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is not a model that hftools saved: {error}") from error
    for estimator in fitted["estimators"]:
        add_missing_settings(estimator)
    return fitted
