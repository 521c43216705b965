import json

import httplib2
import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError

from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.serving.attributes import USUAL_LABELS, map_attributes
from hftools.serving.refusals import ANALYZE_PATH
from tests.serving.support import WordClassifier, WordTagger, serving

MODEL = WordClassifier()


@pytest.fixture(scope="module")
def client():
    with serving(MODEL) as client:
        yield client


def request(text="you idiot", attributes=None, **options):
    return {"comment": {"text": text}, "requestedAttributes": attributes or {"TOXICITY": {}}, **options}


def spans(reply):
    return [(s["begin"], s["end"], s["score"]["value"]) for s in reply["attributeScores"]["TOXICITY"]["spanScores"]]


def test_googles_client_works_with_only_its_url_changed():
    with serving(MODEL, api_key="sesame") as client:
        google = discovery.build(
            "commentanalyzer",
            "v1alpha1",
            developerKey="sesame",
            discoveryServiceUrl=f"{client.base_url}/$discovery/rest?version=v1alpha1",
            static_discovery=False,
            http=httplib2.Http(proxy_info=None),
        )
        body = request(clientToken="t1", doNotStore=True, sessionId="s", communityId="c", context={"entries": []})
        score = {"value": 0.9, "type": "PROBABILITY"}
        assert google.comments().analyze(body=body).execute() == {
            "attributeScores": {
                "TOXICITY": {"summaryScore": score, "spanScores": [{"begin": 0, "end": 9, "score": score}]}
            },
            "languages": ["en"],
            "detectedLanguages": ["en"],
            "clientToken": "t1",
        }
        with pytest.raises(HttpError) as refusal:
            google.comments().analyze(body=request("")).execute()
        assert refusal.value.error_details[0]["errorType"] == "COMMENT_EMPTY"
        google.close()


def test_jigsaws_six_labels_map_to_their_attributes(client):
    reply = client.post(ANALYZE_PATH, json=request(attributes=dict.fromkeys(USUAL_LABELS), languages=["de"])).json()
    scores = MODEL.row("you idiot")["scores"]
    assert {name: entry["summaryScore"]["value"] for name, entry in reply["attributeScores"].items()} == {
        "TOXICITY": scores["toxic"],
        "SEVERE_TOXICITY": scores["severe_toxic"],
        "PROFANITY": scores["obscene"],
        "THREAT": scores["threat"],
        "INSULT": scores["insult"],
        "IDENTITY_ATTACK": scores["identity_hate"],
    }
    assert reply["languages"] == reply["detectedLanguages"] == ["de"]


def test_sentences_are_scored_with_utf16_offsets(client):
    reply = client.post(ANALYZE_PATH, json=request("Hi 😀. You idiot!\nBye", spanAnnotations=True)).json()
    assert spans(reply) == [(0, 6, 0.005), (7, 17, 0.9), (18, 21, 0.003)]


def test_a_tagger_narrows_spans_to_words():
    with serving(MODEL, WordTagger()) as client:
        reply = client.post(ANALYZE_PATH, json=request("😀😀 an idiot here", span_annotations=True)).json()
    assert spans(reply) == [(8, 13, 0.9)]


def test_scores_under_the_threshold_are_left_out(client):
    attributes = {"TOXICITY": {"scoreThreshold": 0.5}, "THREAT": {"scoreThreshold": 0.5}}
    reply = client.post(ANALYZE_PATH, json=request("Hi. You idiot.", attributes, spanAnnotations=True)).json()
    assert list(reply["attributeScores"]) == ["TOXICITY"]
    assert spans(reply) == [(4, 14, 0.9)]


def test_an_unscored_attribute_is_dropped_only_on_request(client):
    body = request(attributes={"TOXICITY": {}, "FLIRTATION": {}})
    assert "does not score 'FLIRTATION'" in client.post(ANALYZE_PATH, json=body).json()["error"]["message"]
    reply = client.post(ANALYZE_PATH, json=body | {"dropUnsupportedAttributes": True}).json()
    assert list(reply["attributeScores"]) == ["TOXICITY"]


@pytest.mark.parametrize(
    ("body", "error_type"),
    [
        ({"requestedAttributes": {"TOXICITY": {}}}, "COMMENT_EMPTY"),
        (request("a" * 20481), "COMMENT_TOO_LONG"),
        (request("a" * 2**20), "COMMENT_TOO_LONG"),
        (request("a. " * 300, spanAnnotations=True), "COMMENT_TOO_LONG"),
        ({"comment": {"text": "a"}}, "NO_REQUESTED_ATTRIBUTES"),
        (request(attributes={"TOXICITY": {"scoreType": "STD_DEV_SCORE"}}), "INVALID_REQUEST"),
        (request(attributes={"\ud800": {}}), "INVALID_REQUEST"),
        (request(clientToken="\ud800"), "INVALID_REQUEST"),
        (request(languages=["\ud800"]), "INVALID_REQUEST"),
        (request(attributes={"TOXICITY": {"scoreThreshold": float("nan")}}), "INVALID_REQUEST"),
        (request(attributes={"TOXICITY": {"scoreThreshold": "NaN"}}), "INVALID_REQUEST"),
        (request(["a"]), "INVALID_REQUEST"),
    ],
)
def test_errors_have_perspectives_shape(client, body, error_type):
    reply = client.post(ANALYZE_PATH, content=json.dumps(body))
    error = reply.json()["error"]
    assert (reply.status_code, error["code"], error["status"]) == (400, 400, "INVALID_ARGUMENT")
    assert error["details"][0]["errorType"] == error_type
    assert error["details"][0]["@type"].startswith("type.googleapis.com/")


@pytest.mark.parametrize(("task", "expected"), [(Task.SINGLE_LABEL, 0.945), (Task.MULTI_LABEL, 0.9)])
def test_exclusive_labels_add_up_and_overlapping_ones_take_the_highest(task, expected):
    model = WordClassifier(["hate", "offensive", "neither"], task)
    with serving(model, attributes="TOXICITY=hate+Offensive") as client:
        assert spans(client.post(ANALYZE_PATH, json=request()).json()) == [(0, 9, pytest.approx(expected))]


def test_other_labels_map_to_nothing_unless_asked():
    assert map_attributes(["HOF", "NOT"], None) == {}
    assert map_attributes(["toxicity", "male"], None) == {"TOXICITY": ["toxicity"]}
    with pytest.raises(UserError, match="labels are HOF, NOT"):
        map_attributes(["HOF", "NOT"], "TOXICITY=hate")
