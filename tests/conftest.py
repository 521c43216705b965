import os
from pathlib import Path

import pytest
from hypothesis import settings

from hftools.console import quiet_libraries

# The tests' Hub is on loopback, so a long wait that was set for the real one does not apply.
os.environ["HF_HUB_ETAG_TIMEOUT"] = "10"
quiet_libraries()
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("HFTOOLS_DATA")
    if not folder:
        pytest.skip("set HFTOOLS_DATA to the folder of real data sets")
    return Path(folder)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    from tests.tiny import save_tiny_model

    return save_tiny_model(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def tiny_tagger(tmp_path_factory):
    from hftools.data.schema import Task
    from tests.tiny import save_tiny_model

    return save_tiny_model(tmp_path_factory.mktemp("tagger"), task=Task.TAGGING, labels=["HATE"])


@pytest.fixture(scope="session")
def tiny_export(tmp_path_factory, tiny_encoder, tiny_tagger):
    """A classifier with a tagger."""
    from hftools.workflows.export import export_model

    folder, posts = tmp_path_factory.mktemp("export"), ["you idiot", "a lovely day"]
    export_model(str(tiny_encoder), folder, posts, fp32=True)
    export_model(str(tiny_tagger), folder / "spans", posts, fp32=True)
    return folder
