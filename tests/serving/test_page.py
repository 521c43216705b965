import pytest

from tests.serving.browser import CHROMIUM, DRIVER, open_browser, type_post, wait_for
from tests.serving.support import WordClassifier, WordTagger, serving

pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver on PATH")


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def url():
    with serving(WordClassifier(), WordTagger()) as client:
        yield str(client.base_url)


def texts(browser, selector):
    return [element.text for element in browser.find_elements("css selector", selector)]


def test_scores_and_spans_follow_the_typing(browser, url):
    browser.get(url)
    type_post(browser, "you are an")
    assert texts(browser, "#scores tr")[0].split() == ["toxic", "0.010"]
    assert texts(browser, "mark") == []
    type_post(browser, " idiot")
    assert texts(browser, ".predicted")[0].split() == ["toxic", "0.900"]
    assert texts(browser, "mark") == ["idiot"]


def test_markup_stays_text_and_emoji_do_not_shift_spans(browser, url):
    browser.get(url)
    start = "😀😀 <b>bold</b> &amp; <img src=x>"
    browser.execute_script("document.getElementById('post').value = arguments[0]", start)
    type_post(browser, " idiot!")
    assert texts(browser, "#marked") == [f"{start} idiot!"]
    assert texts(browser, "#marked *") == ["idiot"]


def test_the_docs_page_lists_routes_and_fields(browser, url):
    browser.get(f"{url}/docs")
    wait_for(browser, "document.querySelector('td')")
    assert {"POST /predict", "POST /v1alpha1/comments:analyze"} <= set(texts(browser, "h2"))
    assert "list of string" in browser.find_element("tag name", "main").text
    loaded = browser.execute_script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert loaded == [f"{url}/openapi.json"]


def test_the_page_asks_for_the_key(browser):
    with serving(WordClassifier(), api_key="sesame") as client:
        browser.get(str(client.base_url))
        type_post(browser, "hello")
        assert "API key" in texts(browser, "#error")[0]
        wait_for(browser, "!document.getElementById('key-label').hidden")
        browser.find_element("id", "key").send_keys("sesame")
        wait_for(browser, "document.querySelector('#scores tr')")
        assert texts(browser, "#error") == [""]
