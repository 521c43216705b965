"""One file for each task, with its targets, loss, calibration, decoding and scores.

Exports open without torch, so heavy libraries are imported by the methods that need them.
"""

from hftools.data.schema import Task
from hftools.tasks.multi_label import MultiLabel
from hftools.tasks.single_label import SingleLabel
from hftools.tasks.tagging import Tagging

Task.SINGLE_LABEL = SingleLabel("single_label")
Task.MULTI_LABEL = MultiLabel("multi_label")
Task.TAGGING = Tagging("tagging")
TASKS = [Task.SINGLE_LABEL, Task.MULTI_LABEL, Task.TAGGING]
