"""Start the processes that the user asked for, where the launcher did not."""

import os
import sys
from argparse import Namespace
from pathlib import Path

import psutil
import torch

from hftools.console import say


def ensure_processes(use_gpus: bool) -> None:
    """Become `torchrun` if this lone process should be several: one for each GPU, or as many as were asked for.

    Without GPUs, `accelerate launch --num_processes 2` starts one process and says nothing.
    """
    if "WORLD_SIZE" in os.environ:
        return
    launch = accelerate_arguments()
    machines = launch.num_machines if launch else 1
    if launch and (launch.num_processes > 1 or "num_processes" in launch.nondefault):
        local = max(1, launch.num_processes // machines)
    else:
        local = max(1, torch.cuda.device_count()) if use_gpus else 1
    if local * machines == 1:
        return
    place = ["--standalone", "--local_addr=127.0.0.1"]
    if launch and machines > 1:
        place = [f"--nnodes={machines}", f"--node_rank={launch.machine_rank}"]
        place += [f"--master_addr={launch.main_process_ip}", f"--master_port={launch.main_process_port}"]
    say(f"Starting {local} processes on this machine.")
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, torch.get_num_threads() // local)))
    os.environ.pop("KMP_AFFINITY", None)  # It would pin every process to the same cores.
    torchrun = [sys.executable, "-m", "torch.distributed.run", *place, f"--nproc_per_node={local}", "--no_python"]
    os.execv(sys.executable, [*torchrun, sys.executable, *sys.orig_argv[1:]])


def accelerate_arguments() -> Namespace | None:
    """The flags and config file of the `accelerate launch` that started this process. It passes on too few."""
    if "ACCELERATE_USE_CPU" not in os.environ:
        return None
    command = psutil.Process(os.getppid()).cmdline()
    names = ("launch", "accelerate-launch", "accelerate.commands.launch")
    start = next((index for index, word in enumerate(command) if Path(word).name in names), None)
    if start is None:
        return None
    from accelerate.commands.config.config_args import default_config_file, load_config_from_file
    from accelerate.commands.launch import launch_command_parser

    launch = launch_command_parser().parse_args(command[start + 1 :])
    configured = launch.config_file or (Path(default_config_file).is_file() and not launch.cpu)
    config = vars(load_config_from_file(launch.config_file)) if configured else {}
    fallbacks = {
        "num_processes": 1,
        "num_machines": 1,
        "machine_rank": 0,
        "main_process_ip": None,
        "main_process_port": None,
    }
    for name, fallback in fallbacks.items():
        if getattr(launch, name) is None:
            setattr(launch, name, config.get(name) or fallback)
    launch.nondefault = getattr(launch, "nondefault", set())
    return launch
