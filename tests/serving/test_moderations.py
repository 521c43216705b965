import json
from contextlib import contextmanager

import openai
import pytest
from openai.types.moderation import Categories

from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.serving.attributes import map_categories
from hftools.serving.refusals import MODERATIONS_PATH
from tests.serving.support import JIGSAW, WordTagger, naming_classifier, serving

THEIR_CATEGORIES = {field.alias or name for name, field in Categories.model_fields.items()}


@contextmanager
def moderating(model, **flags):
    with serving(model, **flags) as client:
        direct = openai.DefaultHttpxClient(trust_env=False)
        with openai.OpenAI(base_url=f"{client.base_url}/v1", api_key="sesame", http_client=direct) as theirs:
            yield theirs.moderations.create


@pytest.fixture(scope="module")
def moderate():
    with moderating(naming_classifier(threat=0.9), api_key="sesame") as moderate:
        yield moderate


def test_openais_client_gets_a_result_for_each_post(moderate):
    reply = moderate(input=["toxic", "insult", "hate", "hello", ""], model="omni-moderation-latest")
    assert reply.id.startswith("modr-")
    assert [one.flagged for one in reply.results] == [True, True, True, False, False]
    assert [one.categories.harassment for one in reply.results] == [True, True, False, False, False]
    assert [one.category_scores.hate for one in reply.results] == [0.1, 0.1, 0.8, 0.1, 0.1]


def test_a_category_that_is_not_scored_is_null_and_not_clean(moderate):
    result = moderate(input="hello").results[0].to_dict()
    for field, checked, unchecked in [
        ("categories", False, None),
        ("category_scores", 0.1, None),
        ("category_applied_input_types", ["text"], []),
    ]:
        scored = dict.fromkeys(["hate", "harassment", "violence"], checked)
        assert result[field] == dict.fromkeys(THEIR_CATEGORIES, unchecked) | scored


def test_flags_follow_the_models_own_thresholds_and_labels(moderate):
    threat, target, obscene = moderate(input=["threat", "target_race", "obscene"]).results
    assert (threat.flagged, threat.categories.violence, threat.category_scores.violence) == (False, False, 0.8)
    assert (target.flagged, obscene.flagged) == (False, True)


def test_parts_are_one_post_and_an_image_is_refused(moderate):
    parts = [{"type": "text", "text": "hate"}, {"type": "text", "text": "insult"}]
    (result,) = moderate(input=parts).results
    assert result.categories.hate and result.categories.harassment
    with pytest.raises(openai.BadRequestError, match="cannot check images"):
        moderate(input=[*parts, {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}])


def test_a_wrong_key_is_the_clients_own_error(moderate):
    with pytest.raises(openai.AuthenticationError) as refusal:
        moderate(input="a", extra_headers={"Authorization": "Bearer wrong"})
    assert refusal.value.code == "invalid_api_key"


def test_bad_input_is_refused_in_openais_shape():
    malformed = [None, 3, [], [None], "\ud800", ["a", {"type": "text", "text": "b"}], [{"type": "text"}]]
    with serving(naming_classifier()) as client:
        for status, inputs in [(400, malformed), (413, ["a" * 20481, ["a"] * 257])]:
            for given in inputs:
                reply = client.post(MODERATIONS_PATH, content=json.dumps({"input": given}))
                assert (reply.status_code, reply.json()["error"]["type"]) == (status, "invalid_request_error")


def test_other_labels_are_mapped_by_a_flag():
    with moderating(naming_classifier(["HOF", "NOT"], Task.SINGLE_LABEL), categories="Harassment=hof") as moderate:
        results = moderate(input=["HOF", "NOT"]).results
    assert [(one.flagged, one.categories.harassment) for one in results] == [(True, True), (False, False)]
    assert map_categories(JIGSAW, None)["hate"] == ["identity_hate"]
    assert map_categories(["self_harm", "fine"], None) == {"self-harm": ["self_harm"]}
    with pytest.raises(UserError, match="found 'rudeness'"):
        map_categories(JIGSAW, "rudeness=toxic")


def test_a_tagger_alone_cannot_moderate():
    with moderating(WordTagger()) as moderate, pytest.raises(openai.BadRequestError, match="needs a classifier"):
        moderate(input="a")
    with pytest.raises(UserError, match="need a classifier"), serving(WordTagger(), categories="hate=HATE"):
        pass
