import os
from pathlib import Path

import pytest
from hypothesis import settings

from hftools.console import quiet_libraries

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
