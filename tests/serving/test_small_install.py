"""The install that docs/serving.md describes, made of links to this environment's packages."""

import json
import os
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement

import hftools

PACKAGE = Path(hftools.__file__).parent
POST = "you idiot"


def with_dependencies(lines):
    found = {}
    for requirement in map(Requirement, lines):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            package = distribution(requirement.name)
            assert package.version in requirement.specifier
            found |= {package.name: package} | with_dependencies(package.requires or [])
    return found


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    lines = (PACKAGE / "serving/requirements.txt").read_text().splitlines()
    for package in with_dependencies(line for line in lines if not line.startswith("#")).values():
        for name in {file.parts[0] for file in package.files} - {"..", *(path.name for path in folder.iterdir())}:
            (folder / name).symlink_to(package.locate_file(name))
    (folder / "hftools").symlink_to(PACKAGE)
    return folder


def start(site, *arguments):
    command = [sys.executable, "-S", "-m", "hftools", *arguments]  # -S hides every other package.
    environment = os.environ | {"PYTHONPATH": str(site)}
    return subprocess.Popen(
        command, cwd=site, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def test_it_is_under_300_mb_with_room_for_pip(site):
    files = [Path(folder, name) for folder, _, names in os.walk(site, followlinks=True) for name in names]
    assert 100e6 < sum(file.stat().st_size for file in files) < 260e6


def test_it_predicts_with_an_export(site, tiny_export, tmp_path):
    (tmp_path / "posts.csv").write_text(f"id,text\n1,{POST}\n")
    printed, errors = start(site, "predict", tiny_export, tmp_path / "posts.csv").communicate(timeout=60)
    assert printed, errors
    assert json.loads(printed) == {"id": "1", "text": POST} | hftools.load(tiny_export).predict([POST])[0]


def test_it_serves_an_export(site, tiny_export):
    with start(site, "serve", tiny_export, "--port", "0") as server:
        try:
            line = server.stderr.readline()
            assert line.startswith("Serving"), line
            reply = httpx.post(f"{line.split()[-1]}/predict", json={"text": POST}, trust_env=False, timeout=60)
        finally:
            server.kill()
    assert [reply.json()] == hftools.load(tiny_export).predict([POST])


def test_a_checkpoint_asks_for_the_full_install(site, tiny_encoder):
    errors = start(site, "serve", tiny_encoder, "--port", "0").communicate(timeout=60)[1]
    assert errors.startswith("error: No module named 'torch'. This needs the full install")
