"""The report, the comparison and the audit as Chromium draws them."""

import base64
import io

import pytest
from matplotlib.image import imread

from hftools.data.schema import Task
from hftools.reporting.report import write_report
from hftools.workflows.comparison import compare
from tests.audit.made_up import CASES, audit_of
from tests.made_up_runs import made_up_metrics, made_up_mix, made_up_scored, save_made_up_run
from tests.reporting.test_card import operating_point
from tests.serving.browser import CHROMIUM, DRIVER, open_browser

pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver on PATH")

PHONE, DESKTOP, HEIGHT = 390, 1280, 800
PAGES = ["classifier", "tagger", "mix", "comparison", "audit"]


def write_pages(folder):
    classifier, tagger = made_up_scored(), made_up_scored(Task.TAGGING)
    classifier.texts = [f"{text} {'ha' * 60}" for text in classifier.texts]
    awkward = made_up_metrics(classifier, "/home/ada/" + "encoder_" * 9, operating_point=operating_point(0.9, 0.85))
    runs = {"classifier": (classifier, awkward), "tagger": (tagger, made_up_metrics(tagger))}
    for name, (scored, metrics) in (runs | {"mix": made_up_mix()}).items():
        write_report(folder, metrics, scored)
        (folder / "report.html").rename(folder / f"{name}.html")
    for seed, (model, skill) in enumerate([("distilbert/distilbert-base-uncased", 3), ("tfidf-lr", 0.5)]):
        save_made_up_run(folder / "runs" / str(seed), made_up_scored(skill=skill, seed=seed), model)
    compare([folder / "runs"], folder / "comparison.html")
    audit_of(folder)


@pytest.fixture(scope="module")
def show(tmp_path_factory):
    write_pages(folder := tmp_path_factory.mktemp("pages"))

    def show(page, width=PHONE, theme="light", unfolded=False):
        size = {"width": width, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        features = [{"name": "prefers-color-scheme", "value": theme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        browser.get((folder / f"{page}.html").as_uri())
        if unfolded:
            browser.execute_script("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        return browser

    with open_browser() as browser:
        yield show


def first(browser, selector):
    return browser.find_element("css selector", selector)


def is_on_first_screen(element):
    box = element.rect
    return box["x"] + box["width"] <= PHONE and box["y"] + box["height"] <= HEIGHT


def brightness(element):
    """Each pixel's, from 0 to 1."""
    element.parent.execute_script("arguments[0].scrollIntoView()", element)
    return imread(io.BytesIO(base64.b64decode(element.screenshot_as_base64)))[..., :3].mean(axis=-1)


@pytest.mark.parametrize("page", PAGES)
def test_nothing_is_out_of_sight_on_a_phone(show, page):
    too_wide = """return [...document.querySelectorAll('html, .panel, .tile')]
        .filter(box => box.scrollWidth > box.clientWidth).map(box => box.innerText.slice(0, 60))"""
    assert show(page, unfolded=True).execute_script(too_wide) == []


@pytest.mark.parametrize("page", ["classifier", "tagger", "mix"])
def test_a_quoted_post_has_the_width_of_the_phone(show, page):
    assert first(show(page), ".post").rect["width"] > 0.8 * PHONE


@pytest.mark.parametrize("page", PAGES)
def test_a_page_and_its_plots_follow_the_theme(show, page):
    for theme, paper, ink in (("light", 1, 0), ("dark", 0, 1)):
        browser = show(page, theme=theme, unfolded=True)
        for selector in ("h1", "img"):
            pixels = brightness(first(browser, selector))
            assert abs(pixels.mean() - paper) < 0.3, f"{selector} in the {theme} theme"
            assert abs(pixels - ink).min() < 0.2, f"{selector} in the {theme} theme"


def test_the_comparison_opens_with_its_verdict_and_has_the_majority_baseline(show):
    browser = show("comparison")
    verdict = first(browser, ".lead")
    assert is_on_first_screen(verdict)
    assert "Clearly worse: tfidf-lr." in verdict.text
    assert 'Always "NOT" scores 0.399.' in verdict.text
    assert is_on_first_screen(first(browser, "[data-title=Verdict]"))
    assert browser.find_elements("css selector", "tr")[-1].text.split()[:3] == ["Always", '"NOT"', "0.399"]


def test_the_audit_opens_with_what_is_wrong_and_spells_out_its_codes(show):
    findings = first(show("audit"), ".lead")
    assert is_on_first_screen(findings)
    assert "about women, its worst group" in findings.text
    assert first(show("audit", DESKTOP), "main").rect["height"] < 2 * HEIGHT
    text = first(show("audit", DESKTOP, unfolded=True), "main").text
    assert "Objections that quote hate" in text and "background positive, subgroup negative" in text
    assert not any(code in text for code in CASES)


def test_the_taggers_report_has_precision_recall_and_marked_span_free_posts(show):
    scored = made_up_scored(Task.TAGGING)
    marked = [bool(found) for right, found in zip(scored.gold, scored.predicted, strict=True) if not right]
    tiles = dict(tile.text.splitlines()[:2] for tile in show("tagger").find_elements("css selector", ".tile"))
    assert tiles["Span-free posts marked"] == f"{sum(marked) / len(marked):.3f}"
    assert {"Character precision", "Character recall"} <= tiles.keys()


def test_a_mistake_says_which_label_its_probability_is_of(show):
    label, _, named, _ = (part.text for part in show("classifier").find_elements("css selector", ".facts span")[:4])
    assert named.startswith(f"Probability of {label.removeprefix('Labelled ')} 0.")


def test_a_labels_thresholds_unfold_and_the_one_in_use_is_shown(show):
    fold = show("mix").find_element("xpath", "//details[summary/b='threat'][.//th='Threshold']")
    assert "Missed" not in fold.text
    first(fold, "summary").click()
    assert fold.find_element("css selector", "thead").text.split()[:4] == ["Threshold", "Flagged", "Caught", "Missed"]
    assert first(fold, ".marked td").text == "0.5"
