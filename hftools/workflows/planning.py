"""What a run will write and upload, worked out so that it can be checked before hours of training."""

import inspect
from pathlib import Path

from transformers.dynamic_module_utils import get_relative_import_files

from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.models.architectures.lstm_head import LstmHeadForTokenClassification
from hftools.models.registry import ARCHITECTURES
from hftools.workflows.flags import Flags
from hftools.workflows.hub import Destination, check_credentials
from hftools.workflows.ownership import ADAPTER_FILES
from hftools.workflows.run import Run


def extra_files(run: Run) -> list[str]:
    """The files that this run writes and others do not."""
    names = list(ADAPTER_FILES) if run.training.lora else []
    if run.corpus.unlabelled_test:
        names.append("submission.txt" if run.corpus.task is Task.TAGGING else "submission.csv")
    architecture = LstmHeadForTokenClassification if run.model.lstm_head else ARCHITECTURES.get(run.spec.source)
    if architecture:
        module = inspect.getfile(architecture)
        names += [Path(file).name for file in (module, *get_relative_import_files(module))]
    return names


def hub_destination(flags: Flags) -> Destination | None:
    if not flags.get("push_to_hub"):
        # An explicit `--push_to_hub false` switches off the upload that a YAML file describes.
        if "push_to_hub" not in flags and (idle := [f"--{name}" for name in flags if name.startswith("hub_")]):
            raise UserError(f"Without --push_to_hub nothing is uploaded. Add it, or leave out {', '.join(idle)}.")
        return None
    if "," in flags["model"] or flags.get("seeds", 1) > 1 or flags.get("folds"):
        raise UserError("--push_to_hub uploads one run, but this command makes several. Use `hftools push` afterwards.")
    if flags.get("hub_strategy", "end") != "end" or flags.get("hub_always_push"):
        raise UserError(
            "A run is uploaded once, when it is finished, and its checkpoints never are. "
            "Leave out --hub_strategy and --hub_always_push."
        )
    name = flags.get("hub_model_id") or Path(flags["output_dir"]).resolve().name
    token, revision = flags.get("hub_token"), flags.get("hub_revision")
    private = flags.get("hub_private_repo") is not False
    repo = check_credentials(name, token, private=private, revision=revision)
    return Destination(repo=repo, private=private, token=token, revision=revision)
