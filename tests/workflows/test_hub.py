import json
import os
import shutil
import subprocess
import sys

import pytest
from huggingface_hub import constants

import hftools
from hftools.cli import main
from hftools.errors import UserError
from hftools.reporting.card import point_card_at, write_card
from hftools.workflows.hub import check_credentials, push
from tests.fake_hub import READ_TOKEN, WRITE_TOKEN, FakeHub, Repo, card_errors
from tests.made_up_runs import RUN, made_up_metrics, made_up_scored
from tests.runs import train
from tests.tiny import save_tiny_model

SHARED = ["README.md", "adapter/adapter_model.safetensors", "metrics.json", "model.safetensors", "tokenizer.json"]
KEPT_HOME = [
    *("run.json", "report.html", "audit.html", "audit.json", "test_predictions.json", "submission.csv", ".env"),
    *("train.py", "training_args.bin", "checkpoint-5/model.safetensors", "checkpoint-5/config.json", "vocab.txt"),
]


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with FakeHub() as hub:
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no-token"))
        monkeypatch.setenv("HF_TOKEN", WRITE_TOKEN)
        yield hub


@pytest.fixture
def run(tmp_path):
    folder = tmp_path / "run"
    for name in SHARED + KEPT_HOME:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"contents of {name}")
    for name in ("config.json", "metrics.json"):
        (folder / name).write_text("{}")
    return folder


def test_uploads_the_allow_list_and_nothing_else_privately(hub, run, capsys):
    main(["push", str(run), "ada/model"])
    repo = hub.repos["ada/model"]
    assert repo.private
    assert repo.files == {name: (run / name).read_bytes() for name in [*SHARED, "config.json"]}
    printed = capsys.readouterr()
    assert printed.out == f"{hub.url}/ada/model\n"
    assert "which is private" in printed.err
    assert WRITE_TOKEN not in printed.err


def test_a_model_made_of_posts_is_not_uploaded(hub, tmp_path):
    main(["train", "hasoc_task1", "--model", "tfidf-vote", "--output_dir", str(tmp_path / "vote")])
    with pytest.raises(UserError, match="made of its training posts"):
        push(tmp_path / "vote", "ada/model")
    assert not hub.repos


def test_a_scikit_learn_models_uploaded_snippet_runs(hub, tmp_path):
    main(["train", "hasoc_task1", "--model", "tfidf-forest", "--output_dir", str(tmp_path / "forest")])
    push(tmp_path / "forest", "ada/model")
    snippet = hub.repos["ada/model"].files["README.md"].decode().split("```python")[1].split("```")[0]
    assert 'source = "ada/model"' in snippet
    # In a process of its own, because the address of downloads is read on import.
    printed = subprocess.check_output(
        [sys.executable, "-c", snippet], env=os.environ | hub.environment(tmp_path), text=True
    )
    assert printed.count("'prediction'") == 2


def test_an_export_and_its_tagger_open_by_id_without_torch_and_again_offline(hub, tmp_path, tiny_export):
    push(tiny_export, "ada/onnx")
    script = "import sys; sys.modules.update(torch=None, transformers=None); import hftools.__main__"

    def predict(repo, **variables):
        environment = os.environ | hub.environment(tmp_path) | variables
        command = [sys.executable, "-c", script, "predict", repo, "-"]
        return subprocess.run(command, input="an idiot", env=environment, capture_output=True, text=True)

    (expected,) = hftools.load(tiny_export).predict(["an idiot"])
    online = predict("ada/onnx").stdout
    assert "spans" in expected and expected.items() <= json.loads(online).items()
    assert "error: Cannot open ada/typo: there is no such folder" in predict("ada/typo").stderr
    hub.requests.clear()
    assert (predict("ada/onnx", HF_HUB_OFFLINE="1").stdout, hub.requests) == (online, [])


def test_local_paths_stay_home_and_the_card_loads_from_the_hub(hub, run):
    metrics = {"model": "/home/ada/bert", "data": {"name": "/home/ada/posts.csv"}, "test": {"macro_f1": 0.5}}
    (run / "metrics.json").write_text(json.dumps(metrics))
    (run / "adapter/adapter_config.json").write_text(json.dumps({"base_model_name_or_path": "/home/ada/bert", "r": 8}))
    (run / "README.md").write_text('source = "."')
    push(run, "model")
    files = hub.repos["ada/model"].files
    assert json.loads(files["metrics.json"]) == {"test": {"macro_f1": 0.5}}
    assert json.loads(files["adapter/adapter_config.json"]) == {"base_model_name_or_path": "bert", "r": 8}
    assert files["README.md"] == b'source = "ada/model"'


def test_uploads_only_the_code_that_the_config_names(hub, run):
    (run / "config.json").write_text(json.dumps({"auto_map": {"AutoConfig": "lstm.LstmConfig"}}))
    (run / "lstm.py").write_text("from .words import Words\n")
    (run / "words.py").write_text("class Words: ...\n")
    push(run, "ada/model")
    assert {name for name in hub.repos["ada/model"].files if name.endswith(".py")} == {"lstm.py", "words.py"}


def test_a_public_repository_is_written_to_only_on_request(hub, run):
    hub.repos["ada/model"] = Repo(private=False)
    with pytest.raises(UserError, match="exists and is public"):
        push(run, "ada/model")
    assert not hub.repos["ada/model"].files
    main(["push", str(run), "ada/model", "--public"])
    assert "model.safetensors" in hub.repos["ada/model"].files


def test_public_creates_a_public_repository_but_does_not_open_a_private_one(hub, run, capsys):
    push(run, "new", private=False)
    assert not hub.repos["ada/new"].private
    hub.repos["lab/old"] = Repo(private=True)
    push(run, "lab/old", private=False)
    assert "lab/old, which is private" in capsys.readouterr().err


def test_an_earlier_models_weights_go_and_other_files_stay(hub, run):
    hub.repos["ada/model"] = Repo({"model.onnx": b"old", "LICENSE": b"mine", "v1/model.onnx": b"mine"}, private=True)
    push(run, "ada/model")
    assert set(hub.repos["ada/model"].files) == {*SHARED, "config.json", "LICENSE", "v1/model.onnx"}


@pytest.mark.parametrize(
    ("repo", "token", "message"),
    [
        ("ada/model", READ_TOKEN, "can only read"),
        ("ada/model", "hf_expired", "401"),
        ("grace/model", WRITE_TOKEN, "under: ada, lab"),
        ("library/model", WRITE_TOKEN, "cannot create"),
        ("a/b/c", WRITE_TOKEN, "user/name"),
    ],
)
def test_credentials_that_cannot_upload_are_refused(hub, repo, token, message):
    with pytest.raises(UserError, match=message) as refusal:
        check_credentials(repo, token)
    assert token not in str(refusal.value)
    assert not hub.repos


def test_a_missing_token_is_refused_without_a_request(hub, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(UserError, match="hf auth login"):
        check_credentials("ada/model")
    assert not hub.requests


def test_an_existing_repository_that_cannot_be_written_is_refused(hub):
    hub.repos["grace/model"] = Repo()
    hub.broken.add("check_write")
    with pytest.raises(UserError, match="403"):
        check_credentials("grace/model")


def test_offline_mode_is_named_as_the_reason(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="HF_HUB_OFFLINE"):
        check_credentials("ada/model")


@pytest.mark.parametrize("step", ["whoami", "create", "lfs_put", "commit"])
def test_a_failed_upload_keeps_the_run_and_its_advice_works(hub, run, step):
    before = sorted(run.rglob("*"))
    hub.broken.add(step)
    with pytest.raises(UserError, match="To try again: hftools") as failure:
        push(run, "ada/model")
    assert sorted(run.rglob("*")) == before
    assert not any(repo.files for repo in hub.repos.values())
    hub.broken.clear()
    main(str(failure.value).partition("To try again: hftools")[2].split())
    assert "model.safetensors" in hub.repos["ada/model"].files


def test_a_folder_without_weights_is_refused(hub, run):
    (run / "model.safetensors").unlink()
    with pytest.raises(UserError, match="Expected a finished run"):
        push(run, "ada/model")
    assert not hub.requests


def train_and_push(folder, *flags):
    train("hasoc_task1", folder, "--model", "bow-lr", "--push_to_hub", "--hub_model_id", "ada/model", *flags)


def test_a_revision_leaves_main_alone_and_its_card_loads_that_branch(hub, tmp_path):
    main_files = {"model.onnx": b"in use", "README.md": b"mine"}
    repo = hub.repos["ada/model"] = Repo(dict(main_files), private=True)
    train_and_push(tmp_path / "run", "--hub_revision", "ada/trial", "--hub_strategy", "end")
    main(["push", str(tmp_path / "run"), "ada/model", "--revision", "ada/trial"])
    assert repo.files == main_files
    files = repo.branches["ada/trial"].files
    assert "model.onnx" not in files
    snippet = files["README.md"].decode().split("```python")[1].split("```")[0]
    printed = subprocess.check_output(
        [sys.executable, "-c", snippet], env=os.environ | hub.environment(tmp_path), text=True
    )
    assert printed.count("'label'") == 2


def test_the_advice_after_a_failed_upload_keeps_the_branch(hub, run):
    hub.broken.add("commit")
    with pytest.raises(UserError, match=r"To try again: hftools push .* --revision trial"):
        push(run, "ada/model", revision="trial")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--hub_strategy", "every_save"], "Leave out --hub_strategy"),
        (["--hub_always_push"], "--hub_always_push"),
        (["--hub_revision", "v1"], "v1 is a tag"),
        *((["--hub_revision", name], "Expected a branch") for name in ("refs/pr/1", "a b", "a..b", "a" * 40, "")),
    ],
)
def test_a_hub_flag_that_cannot_work_is_refused_before_training(hub, tmp_path, flags, message):
    hub.repos["ada/model"] = Repo(private=True, tags=["v1"])
    with pytest.raises(SystemExit, match=message):
        train_and_push(tmp_path / "run", *flags)
    assert not (tmp_path / "run").exists()


def test_hub_flags_need_an_upload_unless_it_is_switched_off(hub, tmp_path):
    flags = ["--model", "tfidf-lr", "--hub_model_id", "ada/model"]
    with pytest.raises(SystemExit, match="Add it, or leave out --hub_model_id"):
        train("hasoc_task1", tmp_path / "run", *flags)
    assert train("hasoc_task1", tmp_path / "run", *flags, "--push_to_hub", "false")
    assert not hub.requests


def test_an_earlier_adapter_or_added_token_cannot_outlive_a_push(hub, run):
    earlier = ["adapter_config.json", "adapter_model.safetensors", "adapter_model.bin", "added_tokens.json"]
    hub.repos["ada/model"] = Repo(dict.fromkeys(earlier, b"old"), private=True)
    push(run, "ada/model")
    assert set(hub.repos["ada/model"].files) == {*SHARED, "config.json"}


@pytest.mark.parametrize("flag", ["--lstm_head", "--lora"])
@pytest.mark.parametrize("relative", [False, True])
def test_no_upload_names_the_folder_of_its_encoder(hub, tmp_path, monkeypatch, flag, relative):
    monkeypatch.chdir(tmp_path)
    encoder = save_tiny_model(tmp_path / "client-x/encoder")
    train(
        "hate_spans", tmp_path / "run", "--model", "client-x/encoder" if relative else encoder, flag, "--max_steps", 1
    )
    shutil.rmtree(encoder)  # The relative path now looks like a Hub id.
    main(["export", "run", "export", "--fp32"])
    for folder in ("run", "export"):
        push(folder, folder)
        files = hub.repos[f"ada/{folder}"].files
        secrets = ["client-x", str(tmp_path), sys.prefix]
        assert not [(name, secret) for name in files for secret in secrets if secret.encode() in files[name]]
    for name, content in hub.repos["ada/run"].files.items():
        (tmp_path / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "copy" / name).write_bytes(content)
    assert hftools.load("copy").predict(["You idiot."]) == hftools.load("run").predict(["You idiot."])


def test_a_mixs_card_is_accepted_as_is_one_written_before(hub, run):
    metrics = made_up_metrics(made_up_scored())
    metrics["data"]["name"] = "ada/posts + lab/more"
    write_card(run, metrics, RUN)
    card = (run / "README.md").read_text()
    older = card.replace("type: ada-posts-lab-more", "type: ada/posts-lab/more")
    assert card_errors(older) and not card_errors(card)
    (run / "README.md").write_text(older)
    push(run, "ada/model")
    assert hub.repos["ada/model"].files["README.md"].decode() == point_card_at(card, "ada/model")
