"""Two real gloo ranks on loopback."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from hftools.cli import main
from hftools.data.sources import SAMPLE
from hftools.workflows.launch import launch
from tests.runs import metrics_of
from tests.tiny import save_tiny_model
from tests.training import steady_recipe

ROOT = Path(__file__).parents[2]
ACCELERATE = [sys.executable, "-m", "accelerate.commands.accelerate_cli", "launch"]
LAUNCHERS = {
    # Left to themselves, this starts one process, and the next starts two that never exchange a gradient.
    "accelerate": [*ACCELERATE, "--cpu", "--num_processes", "2"],
    "torchrun": [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local_addr=127.0.0.1",
        "--nproc_per_node=2",
    ],
}


ENVIRONMENT = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
# Prints each rank's threads, on a machine said to have eight cores.
THREAD_PROBE = """
import os, torch
from joblib import cpu_count
from hftools.training import processes
processes.cpu_count = lambda **_: 8
processes.ensure_processes(use_gpus=False)
threads = int(os.environ["OMP_NUM_THREADS"])
assert torch.get_num_threads() >= min(threads, cpu_count(only_physical_cores=True))
os.write(1, b"%d " % threads)
"""


def start(*command, environment=ENVIRONMENT):
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize(
    ("launcher", "task", "custom"), [("accelerate", "single_label", "glove-lstm"), ("torchrun", "tagging", "atlantis")]
)
def test_two_ranks_train_what_one_process_would(launcher, task, custom, tiny_encoder, tmp_path):
    flags = ["--model", f"{tiny_encoder},{custom}", "--per_device_train_batch_size"]
    launch(steady_recipe.recipe(task), [*flags, "32", "--use_cpu", "--output_dir", str(tmp_path / "one")])
    done = start(*LAUNCHERS[launcher], steady_recipe.__file__, task, *flags, "16", "--output_dir", tmp_path / "two")

    runs = [(one, tmp_path / "two" / one.name) for one in (tmp_path / "one").glob("*-seed42")]
    assert done.stderr.count("On the test posts") == len(runs) == 2
    for one, two in runs:
        torch.testing.assert_close(
            load_file(two / "rank0.safetensors"), load_file(two / "rank1.safetensors"), atol=0, rtol=0
        )
        torch.testing.assert_close(
            load_file(two / "model.safetensors"), load_file(one / "model.safetensors"), atol=1e-3, rtol=1e-2
        )
        alone, shared = metrics_of(one), metrics_of(two)
        assert shared["train"]["world_size"] == 2
        assert shared["validation"]["examples"] % 2 == 1
        losses = [
            [entry["eval_loss"] for entry in run["train"]["history"] if "eval_loss" in entry] for run in (alone, shared)
        ]
        assert losses[1] == pytest.approx(losses[0], abs=1e-5)


def test_the_config_file_works_on_a_laptop(tmp_path):
    recipe = [ROOT / "recipes/davidson.py", "--model", "bow-lr", "--output_dir", tmp_path]
    start(*ACCELERATE, "--config_file", ROOT / "accelerate_config.yaml", *recipe)
    assert metrics_of(tmp_path)["train"]["world_size"] == 1


def test_predict_shares_a_file_between_processes_and_keeps_its_order(tiny_encoder, tmp_path):
    command = ["predict", str(tiny_encoder), str(SAMPLE), "--fp32", "--output"]
    main([*command, str(tmp_path / "one.jsonl")])
    assert (
        "Starting 2 processes"
        in start(*LAUNCHERS["accelerate"], "-m", "hftools", *command, tmp_path / "two.jsonl").stderr
    )
    one, two = (
        [json.loads(line) for line in (tmp_path / name).read_bytes().splitlines()]
        for name in ("one.jsonl", "two.jsonl")
    )
    assert [row["id"] for row in two] == [row["id"] for row in one]
    assert [row["scores"]["HOF"] for row in two] == pytest.approx([row["scores"]["HOF"] for row in one], abs=1e-4)


@pytest.mark.parametrize(
    ("launcher", "asked", "threads"),
    [
        (ACCELERATE, {}, "8"),
        ([*ACCELERATE, "--config_file", ROOT / "accelerate_config.yaml"], {}, "8"),
        ([*ACCELERATE, "--num_processes", "2"], {}, "4 4"),
        (LAUNCHERS["torchrun"], {}, "4 4"),
        (ACCELERATE, {"OMP_NUM_THREADS": "1"}, "1"),
        ([*ACCELERATE, "--num_cpu_threads_per_process", "1"], {}, "1"),
    ],
)
def test_every_launcher_shares_out_all_cores_unless_asked_for_fewer(launcher, asked, threads, tmp_path):
    (tmp_path / "probe.py").write_text(THREAD_PROBE)
    environment = {name: value for name, value in ENVIRONMENT.items() if name != "OMP_NUM_THREADS"} | asked
    assert start(*launcher, tmp_path / "probe.py", environment=environment).stdout.strip() == threads


def test_the_manuals_command_for_several_machines_with_weights_left_unused(tmp_path):
    """With --multi_gpu the launcher starts a machine's ranks, and with --cpu we do. Here is one machine of each."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    encoder = save_tiny_model(tmp_path / "encoder", "longformer", attention_window=8)
    launcher = [*ACCELERATE, "--num_machines", "2", "--num_processes", "2"]
    launcher += ["--main_process_ip", "127.0.0.1", "--main_process_port", port, "--machine_rank"]
    recipe = [ROOT / "recipes/hasoc_task1.py", "--model", encoder, "--max_steps", "3", "--output_dir", tmp_path / "run"]
    with ThreadPoolExecutor() as pool:
        machines = [("0", "--cpu"), ("1", "--multi_gpu")]
        list(pool.map(lambda machine: start(*launcher, *machine, *recipe, "--ddp_timeout", "120"), machines))
    assert metrics_of(tmp_path / "run")["train"]["world_size"] == 2
