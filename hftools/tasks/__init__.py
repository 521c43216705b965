"""One file for each task, with its targets, loss, calibration, decoding and scores.

Exports open without torch, so heavy libraries are imported by the methods that need them.
"""

from hftools.tasks.multi_label import MultiLabel
from hftools.tasks.single_label import SingleLabel
from hftools.tasks.tagging import Tagging

SINGLE_LABEL = SingleLabel("single_label")
MULTI_LABEL = MultiLabel("multi_label")
TAGGING = Tagging("tagging")
TASKS = [SINGLE_LABEL, MULTI_LABEL, TAGGING]
