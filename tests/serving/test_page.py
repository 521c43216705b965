import json
import shlex

import pytest

from hftools.data.schema import Task
from tests.serving.browser import CHROMIUM, DRIVER, open_browser, prefer, resize, type_post, wait_for
from tests.serving.support import WordClassifier, WordTagger, naming_classifier, serving, wait_until

pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver on PATH")
PHONE = (390, 844)


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        resize(browser, *PHONE)
        prefer(browser, "light")
        yield browser


@pytest.fixture(scope="module")
def url():
    with serving(naming_classifier(hate=0.75, threat=0.9), WordTagger()) as client:
        yield str(client.base_url)


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(one => one.innerText.trim())"
    return browser.execute_script(script, selector)


def rows(browser, selector):
    return [text.split() for text in texts(browser, selector)]


def paste(browser, text):
    """Replace the post in one input event."""
    browser.execute_script(
        "$('post').value = arguments[0]; $('post').dispatchEvent(new Event('input', {bubbles: true}))", text
    )


def score(browser, text):
    paste(browser, text)
    wait_for(browser, "document.body.dataset.scored === $('post').value")


def test_the_verdict_labels_groups_thresholds_and_spans_follow_the_typing(browser, url):
    browser.get(url)
    type_post(browser, "target_race threat idiot")
    assert texts(browser, "#verdict, mark") == ["Not flagged"]
    type_post(browser, " hate")
    assert texts(browser, "#verdict, #reason, mark") == ["Flagged: hate", "Aimed at: race", "idiot"]
    assert rows(browser, "table:first-child .predicted") == [["hate", "0.800", "0.750"]]
    assert rows(browser, "table:last-child .predicted") == [["race", "0.800", "0.500"]]
    assert ["threat", "0.800", "0.900"] in rows(browser, "tr:not(.predicted)")
    assert browser.execute_script("return document.querySelector('tr.harm .tick').style.left") == "75%"


@pytest.mark.parametrize("scheme", ["dark", "light"])
def test_a_kind_verdict_is_green_and_a_hateful_one_red(browser, scheme):
    def verdict_and_colour(post):
        score(browser, post)
        colour = browser.find_element("css selector", ".predicted .bar").value_of_css_property("background-color")
        red, green = map(int, colour.partition("(")[2].split(",")[:2])
        return texts(browser, "#verdict")[0], "red" if red > green else "green"

    prefer(browser, scheme)
    with serving(naming_classifier(["HOF", "NOT"], Task.SINGLE_LABEL)) as client:
        browser.get(str(client.base_url))
        assert verdict_and_colour("NOT") == ("Not flagged", "green")
        assert verdict_and_colour("HOF") == ("Flagged: HOF", "red")


def test_a_tagger_alone_says_whether_it_marked_words(browser):
    with serving(WordTagger()) as client:
        browser.get(str(client.base_url))
        score(browser, "hello")
        assert texts(browser, "#verdict, mark, tbody tr") == ["No words marked"]
        score(browser, "an idiot")
        assert texts(browser, "#verdict, mark") == ["Words marked", "idiot"]


def test_new_text_never_shows_an_earlier_posts_scores(browser):
    model = WordClassifier()
    with serving(model) as client:
        browser.get(str(client.base_url))
        score(browser, "idiot")
        model.gate.clear()
        paste(browser, "late idiot")
        wait_until(lambda: ["late idiot"] in model.batches)
        assert set(texts(browser, "#verdict, .score, .predicted")) == {""}

        browser.execute_script("""
            window.drawn = [];
            new MutationObserver(changes => drawn.push(...changes.flatMap(c => [...c.addedNodes].map(n => n.data))))
                .observe($('verdict'), {childList: true});
        """)
        paste(browser, "hello")
        model.gate.set()
        wait_for(browser, "document.body.dataset.scored === 'hello'")
        assert browser.execute_script("return drawn") == ["Not flagged"]


def test_an_open_tab_retries_over_a_restart_and_gets_the_new_model_and_key_field(browser):
    with serving(WordClassifier()) as client:
        browser.get(str(client.base_url))
        score(browser, "hello")
    score(browser, "hate")
    assert "Trying again" in texts(browser, "#reason")[0]
    with serving(naming_classifier(), port=client.base_url.port, api_key="sesame"):
        wait_for(browser, "!$('key-label').hidden")
        assert "API key" in texts(browser, "#reason")[0]
        browser.find_element("id", "key").send_keys("sesame")
        assert wait_for(browser, "document.querySelector('.predicted th')?.innerText") == "hate"


def test_back_brings_back_the_result(browser):
    with serving(WordClassifier(), api_key="sesame") as client:
        browser.get(str(client.base_url))
        wait_for(browser, "!$('key-label').hidden")
        browser.find_element("id", "key").send_keys("sesame")
        type_post(browser, "idiot")
        browser.find_element("link text", "API").click()
        wait_for(browser, "document.querySelector('pre')")
        browser.back()
        assert wait_for(browser, "$('verdict')?.innerText") == "Flagged: toxic"


def test_a_long_post_leaves_every_score_on_a_phones_screen(browser, url):
    browser.get(url)
    score(browser, "hate " + "an idiot\n" * 300 + "a" * 500)
    assert len(texts(browser, "mark")) == 300
    assert browser.execute_script("return $('scores').getBoundingClientRect().bottom") <= PHONE[1]
    assert browser.execute_script("return document.documentElement.scrollWidth") <= PHONE[0]


def test_each_line_has_its_own_direction(browser, url):
    browser.get(url)
    score(browser, "idiot hate\nשלום idiot עולם\nidiot")
    sides = "return [...document.querySelectorAll('mark')].map(mark => mark.offsetLeft < innerWidth / 2)"
    assert browser.execute_script(sides) == [True, False, True]


def test_markup_stays_text_and_emoji_do_not_shift_spans(browser, url):
    browser.get(url)
    post = "😀😀 <b>bold</b> &amp; <img src=x> hate idiot!"
    score(browser, post)
    assert texts(browser, "#marked") == [post]
    assert texts(browser, "#marked *") == ["idiot"]


def test_a_page_of_a_named_origin_can_call_the_server(browser, url):
    call = """
        const request = {method: "POST", headers: {Authorization: "Bearer sesame"}, body: '{"input": "hate"}'};
        return fetch(arguments[0], request).then(reply => reply.status, () => "blocked");
    """
    browser.get(f"{url}/health")
    for origins, outcome in [((url,), 200), (("https://forum.example",), "blocked")]:
        with serving(naming_classifier(), api_key="sesame", allowed_origins=origins) as client:
            assert browser.execute_script(call, f"{client.base_url}/v1/moderations") == outcome


def has_the_shape(reply, example):
    if isinstance(example, dict):
        return all(key in reply and has_the_shape(reply[key], value) for key, value in example.items())
    if isinstance(example, list):
        return len(reply) == len(example) and all(map(has_the_shape, reply, example, strict=True))
    return type(reply) is type(example)


def test_the_docs_give_examples_that_work_and_the_limits_and_the_key(browser):
    with serving(WordClassifier(["toxic", "threat"]), api_key="sesame", queue_size=77) as client:
        browser.get(f"{client.base_url}/docs")
        wait_for(browser, "document.querySelector('pre')")
        examples = list(zip(texts(browser, ".request"), texts(browser, ".reply"), strict=True))
        assert len(examples) == 3
        for command, example in examples:
            _, address, _, header, _, body = shlex.split(command.replace("\\\n", ""))
            headers = [header.replace("$HFTOOLS_API_KEY", "sesame").split(": ")]
            assert has_the_shape(client.post(address, headers=headers, content=body).json(), json.loads(example))
    page = browser.execute_script("return document.querySelector('main').textContent")
    facts = ["needs its key", "20 KiB", "256 posts", "77 posts", "GET /health", "comment.text", "list of string"]
    assert [fact for fact in facts if fact not in page] == []
    assert "sesame" not in browser.page_source
    assert browser.execute_script("return document.documentElement.scrollWidth") <= PHONE[0]
