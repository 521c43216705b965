"""Messages for the person at the terminal."""

import os
import sys


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def say(message: str) -> None:
    """Print to standard error, once however many processes run."""
    if is_main_process():
        print(message, file=sys.stderr, flush=True)


def quiet_libraries() -> None:
    """Silence library logs and progress bars that the user did not ask for."""
    if "transformers" in sys.modules and "TRANSFORMERS_VERBOSITY" not in os.environ:
        # Too late for the variables below, which are read on import.
        import datasets
        import huggingface_hub.utils
        import transformers

        for logging in (transformers.logging, datasets.logging, huggingface_hub.utils.logging):
            logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        datasets.disable_progress_bars()
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("DATASETS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
