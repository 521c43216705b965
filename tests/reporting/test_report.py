import base64
from html.parser import HTMLParser

import pytest

from hftools.data.schema import UNKNOWN, Task
from hftools.evaluation.scoring import Scored
from hftools.reporting import excerpts
from hftools.reporting.report import write_report
from hftools.tasks import TASKS
from tests.made_up_runs import made_up_metrics, made_up_scored

MARKUP = '<script src="x.js"></script> {{ 7 * 7 }} $a^$'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.pictures, self.text = set(), {}, ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            values = dict(attributes)
            picture = values["src"].removeprefix("data:image/svg+xml;base64,")
            self.pictures[values["alt"]] = base64.b64decode(picture, validate=True).decode()

    def handle_data(self, data):
        self.text += data


def report_of(scored, folder, **changes):
    write_report(folder, made_up_metrics(scored, **changes), scored)
    return Page(folder / "report.html")


@pytest.mark.parametrize("task", TASKS)
def test_the_report_is_whole_and_self_contained_and_posts_stay_text(task, tmp_path):
    scored = made_up_scored(task)
    scored.texts = [f"{text} {MARKUP}" for text in scored.texts]
    page = report_of(scored, tmp_path, model=MARKUP, warnings=["Every post got one label."])
    assert not page.tags & {"script", "link", "a", "iframe"}
    assert page.text.count(MARKUP) > 10
    for words in ("quotes posts", "Every post got one label.", "Words that set each label apart"):
        assert words in page.text
    if task is Task.TAGGING:
        assert set(page.pictures) == {"Loss", "Accuracy", "Character F1"}
        assert "Highlighted spans" in page.text
    else:
        assert set(page.pictures) == {"Loss", "Accuracy", "Macro F1", "Precision against recall", "Reliability"}
        assert "Confusion matrix" in page.text


@pytest.mark.filterwarnings("error")
def test_labels_in_any_script_reach_the_charts_and_a_run_needs_no_history(tmp_path):
    scored = made_up_scored(skill=50)
    scored.labels = ["नफ़रत", "$a^$"]
    page = report_of(scored, tmp_path, train={"history": []})
    assert all(label in page.pictures["Precision against recall"] for label in scored.labels)
    assert "made no mistake" in page.text


@pytest.mark.parametrize("task", TASKS)
def test_a_cloud_is_led_by_the_word_that_marks_its_label(task):
    scored = made_up_scored(task)
    cloud = dict(excerpts.word_clouds(scored)[scored.labels[0]])
    assert cloud["dimwit"] == 1
    assert "friend" not in cloud


def test_a_cloud_keeps_hindi_words_whole_and_leaves_out_mentions_and_links():
    scored = Scored(
        Task.SINGLE_LABEL, ["HOF", "NOT"], ["1", "2"], ["@ravi बेवकूफ़! http://a.test", "hello"], [0, 1], [0, 1]
    )
    assert excerpts.word_clouds(scored)["HOF"] == [("बेवकूफ़", 1)]


def test_mistakes_come_most_confident_first():
    probabilities = [[0.6, 0.4], [0.99, 0.01], [0.9, 0.1]]
    scored = Scored(Task.SINGLE_LABEL, ["HOF", "NOT"], [*"abc"], [*"xyz"], [1, 0, 1], [0, 0, 0], probabilities)
    assert [mistake["id"] for mistake in excerpts.confident_mistakes(scored)] == ["c", "a"]


def test_spans_far_into_a_long_post_are_shown_as_missed_found_and_extra():
    text = "so " * 1000 + "utter dimwit here" + " so" * 1000
    gold, predicted = ([[{"start": a, "end": b, "label": "HATE"}]] for a, b in [(3000, 3012), (3006, 3017)])
    [quote] = excerpts.highlighted_spans(Scored(Task.TAGGING, ["HATE"], ["1"], [text], gold, predicted))
    marked = [piece for piece in quote["pieces"] if piece[1]]
    assert marked == [("utter ", "missed"), ("dimwit", "found"), (" here", "extra")]
    assert quote["pieces"][-1][0].endswith("more characters]")


def test_a_multi_label_mistake_names_its_most_wrong_label_and_no_unjudged_one():
    labels, probabilities = ["toxic", "threat", "obscene"], [[0.3, 0.9, 0.99]]
    scored = Scored(Task.MULTI_LABEL, labels, ["1"], ["x"], [[1, 0, UNKNOWN]], [[0, 1, 1]], probabilities)
    [mistake] = excerpts.confident_mistakes(scored)
    assert (mistake["predicted"], mistake["label"], mistake["probability"]) == ("threat", "threat", 0.9)
