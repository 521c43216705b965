"""Whether a retrained model is better than the one that it began from, in words."""

from hftools.evaluation.bootstrap import SIGNIFICANCE
from hftools.reporting.summary import SCORE_NAMES


def progress_verdict(compared: dict) -> str:
    """`compared` is `earlier_run` in metrics.json."""
    before, after, (low, high) = compared["before"], compared["after"], compared["interval"]
    if compared["p_value"] >= SIGNIFICANCE:
        verdict = "The new model cannot be told from the earlier one"
    else:
        verdict = f"The new model is {'better' if after > before else 'WORSE'} than the earlier one"
    left_out = ", ".join(compared["left_out_labels"])
    return (
        f"{verdict} on the same {compared['examples']:,} test posts. {SCORE_NAMES[compared['score']]} went from "
        f"{before:.3f} to {after:.3f} (95% interval of the change: {low:+.3f} to {high:+.3f})."
        + (f" That leaves out {left_out}, which the earlier model lacks." if left_out else "")
    )
