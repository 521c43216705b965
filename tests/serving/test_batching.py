import asyncio

from hypothesis import given
from hypothesis import strategies as st

from hftools.errors import UserError
from hftools.serving.batching import BATCH_PLACES, Batcher
from tests.serving.support import WordClassifier


def ask_together(batcher, requests):
    async def ask():
        return await asyncio.gather(*map(batcher.predict, requests), return_exceptions=True)

    return asyncio.run(ask())


@given(st.lists(st.lists(st.text("ab", max_size=9), min_size=1, max_size=30), max_size=12))
def test_each_request_gets_its_own_rows_from_bounded_batches(requests):
    model = WordClassifier()
    batcher = Batcher(model.predict, 1000)
    assert ask_together(batcher, requests) == [[model.row(text) for text in texts] for texts in requests]
    assert all(len(batch) <= BATCH_PLACES for batch in model.batches)
    assert batcher.places_taken == 0


def test_waiting_requests_share_one_call():
    model = WordClassifier()
    ask_together(Batcher(model.predict, 10), [["a"], ["b", "c"], ["d"]])
    assert model.batches == [["a", "b", "c", "d"]]


def test_a_bad_request_fails_alone_and_its_post_is_not_logged(caplog):
    model = WordClassifier()
    before, bad, after = ask_together(Batcher(model.predict, 10), [["a"], ["crash secret"], ["bb"]])
    assert (before, bad.code, after) == ([model.row("a")], 500, [model.row("bb")])
    assert "RuntimeError" in caplog.text
    assert "secret" not in caplog.text + str(bad)


def test_a_predictors_refusal_is_passed_on():
    def refuse(texts):
        raise UserError("Too long for this model.")

    (refusal,) = ask_together(Batcher(refuse, 10), [["a"]])
    assert (refusal.code, str(refusal)) == (400, "Too long for this model.")


def test_long_posts_fill_the_queue_sooner_but_an_empty_queue_takes_any_request():
    long, short = ask_together(Batcher(WordClassifier().predict, 3), [["a" * 5000], ["b"]])
    assert (len(long), short.code) == (1, 429)


def test_a_cancelled_request_does_not_disturb_its_batch():
    async def scenario():
        batcher = Batcher(lambda texts: texts, 10)
        gone, kept = (asyncio.create_task(batcher.predict([text])) for text in "ab")
        await asyncio.sleep(0)
        gone.cancel()
        return await asyncio.wait_for(kept, 20)

    assert asyncio.run(scenario()) == ["b"]
