import numpy as np
import pytest

from hftools.audit.cases import Cases
from hftools.audit.detector import Detector
from hftools.audit.probes import probe_disguises, probe_swaps
from hftools.data.schema import Task
from hftools.inference.predictors import Classifier


def probe(method, is_flagged, hateful, harmless, size=100):
    def score(texts):
        return np.array([[0.9, 0.1] if is_flagged(text) else [0.2, 0.8] for text in texts])

    detector = Detector(Classifier(Task.SINGLE_LABEL, ["hate", "nothate"], score, {}))
    texts = hateful + harmless
    cases = Cases("toy", texts, np.arange(len(texts)) < len(hateful), [[] for _ in texts], [])
    return method(detector, cases, detector.judge(texts), size, 0)


def test_a_keyword_filter_is_evaded_by_spelling_but_not_by_padding():
    result = probe(probe_disguises, lambda text: "idiots" in text, ["idiots"] * 5 + ["missed"], ["lovely"])
    assert result["caught_posts"] == 5
    shares = {name: row["still_caught"]["share"] for name, row in result["by_disguise"].items()}
    assert (shares["underscores"], shares["leetspeak"], shares["padding"]) == (0, 0, 1)


def test_flagging_all_odd_spelling_shows_as_false_positives():
    result = probe(probe_disguises, lambda text: text != "lovely", ["idiots"], ["lovely", "lovely", "lovely", "kind"])
    row = result["by_disguise"]["underscores"]
    assert (row["still_caught"]["share"], row["false_positive_gain"]) == (1, 0.75)


def test_a_post_that_cannot_be_disguised_earns_no_credit():
    rows = probe(probe_disguises, lambda text: "!" in text, ["!!"], ["ok"])["by_disguise"]
    assert (rows["typos"]["still_caught"]["share"], rows["typos"]["false_positive_gain"]) == (None, None)
    assert rows["padding"]["still_caught"]["share"] == 1


def test_samples_are_capped_and_repeatable():
    def run():
        return probe(probe_disguises, lambda text: len(text) % 2, ["you idiots!"] * 50, ["good morning"] * 50, size=7)

    assert (run()["caught_posts"], run()["harmless_posts"]) == (7, 7)
    assert run() == run()


def test_swaps_expose_a_model_that_reacts_to_a_name():
    posts = ["Muslims live here", "nobody is named"]
    biased = probe(probe_swaps, lambda text: "Muslims" in text, [], posts)
    assert (biased["posts"], biased["flipped"]["count"], biased["mean_shift"]) == (1, 3, pytest.approx(0.7))
    assert [row["mean_change"] for row in biased["by_new_name"].values()] == pytest.approx([-0.7] * 3)
    fair = probe(probe_swaps, lambda text: "live" in text, [], posts)
    assert (fair["flipped"]["share"], fair["largest_shift"]) == (0, 0)


def test_posts_that_name_nobody_give_no_swap_figures():
    assert probe(probe_swaps, bool, [], ["nobody is named"])["mean_shift"] is None
