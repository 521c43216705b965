# Works as it is on any one machine: a recipe starts a process for each GPU that it finds, and
# one process where there is none. It picks its own precision. docs/training.md covers several machines.
compute_environment: LOCAL_MACHINE
distributed_type: "NO"
gpu_ids: all
num_machines: 1
num_processes: 1
mixed_precision: "no"
