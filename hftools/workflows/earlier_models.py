"""What a finished model, in a folder or on the Hub, says about how it was made."""

import json
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HTTPError

from hftools.data.labels import match_label
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.evaluation.operating_points import parse_operating_point
from hftools.workflows.ownership import METRICS_FILE


def saved_metrics(source: str) -> dict[str, Any]:
    """Its metrics.json, or nothing if it has none of ours."""
    folder = Path(source).expanduser()
    try:
        path = folder / METRICS_FILE if folder.exists() else Path(hf_hub_download(source, METRICS_FILE))
        metrics = json.loads(path.read_bytes())
    except HTTPError, OSError, ValueError:
        return {}
    return metrics if isinstance(metrics, dict) and {"task", "labels", "operating_point"} <= metrics.keys() else {}


def request_for(point: dict[str, Any], labels: list[str], task: Task) -> str | None:
    """An earlier operating point's request, for these labels. None, if the label that it was for is gone."""
    request, earlier = point["request"], list(point["thresholds"])
    goal = parse_operating_point(request)
    # With a class added, a request that named no label must now name the one that it meant.
    if goal.label is None and task.exclusive and len(labels) > 2 and len(earlier) == 1:
        request = f"{match_label(earlier[0], labels) or earlier[0]}: {request}"
    try:
        parse_operating_point(request).chosen_labels(labels, task)
    except UserError:
        return None
    return request
