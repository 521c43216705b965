"""Give a command the processes and the threads that the user asked for, where the launcher did not."""

import os
import sys
from argparse import Namespace
from pathlib import Path

import psutil
import torch
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from hftools.console import say

ACCELERATE = ("launch", "accelerate-launch", "accelerate.commands.launch")
TORCHRUN = ("torchrun", "torch.distributed.run")
LOOPBACK = ["--standalone", "--local_addr=127.0.0.1"]


def ensure_processes(use_gpus: bool) -> None:
    """Share the cores among this machine's ranks. A lone process that should be several starts them, and then exits.

    Without GPUs, `accelerate launch --num_processes 2` starts one process and says nothing.
    """
    launch = accelerate_arguments()
    started = "WORLD_SIZE" in os.environ
    machines = launch.num_machines if launch else 1
    if started:
        ranks = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    elif launch and (launch.num_processes > 1 or "num_processes" in launch.nondefault):
        ranks = max(1, launch.num_processes // machines)
    else:
        ranks = max(1, torch.cuda.device_count()) if use_gpus else 1

    if not user_chose_threads(launch):
        threads = max(1, cpu_count(only_physical_cores=True) // ranks)
        os.environ["OMP_NUM_THREADS"] = str(threads)
        torch.set_num_threads(threads)
        threadpool_limits(threads)
    if started or ranks * machines == 1:
        return
    place = LOOPBACK
    if launch and machines > 1:
        place = [f"--nnodes={machines}", f"--node_rank={launch.machine_rank}"]
        place += [f"--master_addr={launch.main_process_ip}", f"--master_port={launch.main_process_port}"]
    say(f"Starting {ranks} processes on this machine.")
    run_ranks([*place, f"--nproc_per_node={ranks}"])


def run_ranks(torchrun_flags: list[str]) -> None:
    """Run this script again under torchrun."""
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
    from torch.distributed.run import get_args_parser, run

    os.environ.pop("KMP_AFFINITY", None)  # It would pin every process to the same cores.
    module = sys.modules["__main__"].__spec__
    script = ["--module", module.name] if module else [sys.argv[0]]
    try:
        run(get_args_parser().parse_args([*torchrun_flags, *script, *sys.argv[1:]]))
    except ChildFailedError, SignalException:
        sys.exit(1)  # The ranks have said why.
    sys.exit(0)


def user_chose_threads(launch: Namespace | None) -> bool:
    """Both launchers set OMP_NUM_THREADS to 1 where the user did not, so look at what they were started with."""
    if launch and launch.num_cpu_threads_per_process:
        return True
    environment = psutil.Process().parent().environ() if launch or launcher_flags(TORCHRUN) else os.environ
    return "OMP_NUM_THREADS" in environment


def launcher_flags(names: tuple[str, ...]) -> list[str]:
    """The arguments of the launcher that started this process. It does not export these settings."""
    if not os.environ.keys() & {"ACCELERATE_MIXED_PRECISION", "TORCHELASTIC_RUN_ID"}:
        return []
    command = psutil.Process().parent().cmdline()
    return next((command[index + 1 :] for index, word in enumerate(command) if Path(word).name in names), [])


def accelerate_arguments() -> Namespace | None:
    """The flags and config file of `accelerate launch`, if it started this process."""
    if not (flags := launcher_flags(ACCELERATE)):
        return None
    from accelerate.commands.config.config_args import default_config_file, load_config_from_file
    from accelerate.commands.launch import launch_command_parser

    launch = launch_command_parser().parse_args(flags)
    configured = launch.config_file or (Path(default_config_file).is_file() and not launch.cpu)
    config = vars(load_config_from_file(launch.config_file)) if configured else {}
    fallbacks = {"num_processes": 1, "num_machines": 1, "machine_rank": 0}
    for name in (*fallbacks, "main_process_ip", "main_process_port"):
        if getattr(launch, name) is None:
            setattr(launch, name, config.get(name) or fallbacks.get(name))
    launch.nondefault = getattr(launch, "nondefault", set())
    return launch
