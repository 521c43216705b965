"""The file in which a run lists, as hashes, the posts that it and its ancestors have seen."""

import json
from pathlib import Path

from hftools.data.history import History, UnlistedRun
from hftools.errors import UserError
from hftools.workflows.ownership import HISTORY_FILE

_LISTS = ("learnt", "validated", "tested")


def listed_history(folder: Path) -> History | None:
    """None, if the folder has no such file."""
    path = folder / HISTORY_FILE
    if not path.is_file():
        return None
    try:
        content = json.loads(path.read_bytes())
        learnt, validated, tested = (frozenset(content[name]) for name in _LISTS)
        return History(learnt, validated, tested, [UnlistedRun(**run) for run in content["unlisted"]])
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged ({error!r}). Restore it, or delete it to go by the test posts.") from None


def write_history(folder: Path, history: History) -> None:
    content = {name: sorted(getattr(history, name)) for name in _LISTS}
    content["unlisted"] = [run._asdict() for run in history.unlisted]
    (folder / HISTORY_FILE).write_text(json.dumps(content), encoding="utf-8")
