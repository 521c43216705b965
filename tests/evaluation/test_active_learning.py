import random
import tracemalloc
from string import ascii_lowercase

import numpy as np
import pytest

from hftools.data.near_duplicates import DistinctPosts, words_of
from hftools.evaluation.active_learning import Selector


def made_up_posts(count, seed=0):
    rng = random.Random(seed)
    return [" ".join("".join(rng.choices(ascii_lowercase, k=5)) for _ in range(6)) for _ in range(count)]


def picks(posts, scores, count, random_count=0, labels=("hate",), chunk=50, aims=0):
    selector, scores = Selector(labels, count, random_count, seed=0), np.reshape(scores, (len(posts), -1))
    selector.aims = aims
    for start in range(0, len(posts), chunk):
        selector.offer(posts[start : start + chunk], posts[start : start + chunk], scores[start : start + chunk])
    return selector.picks()


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("you are a total clown 17", "you are a total clown 4096", True),
        ("buy cheap followers here today", "buy cheap followers here today xkqzvbnmwt", True),
        ("你真是一个大笨蛋啊", "你真是一个大笨蛋呀", True),
        ("you are a total clown", "you are a lovely neighbour", False),
    ],
)
def test_near_duplicates(first, second, alike):
    distinct = DistinctPosts()
    assert (distinct.add(words_of(first)), distinct.add(words_of(second))) == (True, not alike)


@pytest.mark.parametrize("chunk", [1, 50, 1000])
def test_the_least_certain_posts_come_first_however_the_stream_is_cut(chunk):
    posts, scores = made_up_posts(1000), np.random.default_rng(0).random(1000)
    assert picks(posts, scores, 10, chunk=chunk)[0] == [posts[row] for row in np.argsort(abs(scores - 0.5))[:10]]


@pytest.mark.parametrize(("others", "chosen"), [([0.01, 0.99], 0.5), ([0.01, 0.01], 0.95)])
def test_a_rare_label_is_in_doubt_at_a_higher_score(others, chosen):
    posts, scores = made_up_posts(100), [0.5, 0.95, *others * 49]
    assert picks(posts, scores, 1, aims=None)[0] == [posts[scores.index(chosen)]]


def test_a_bots_posts_take_one_place():
    bot = [f"follow this splendid account right now {post[:5]}" for post in made_up_posts(500, seed=1)]
    chosen, _ = picks(bot + made_up_posts(100), [0.5] * 500 + [0.1] * 100, 20)
    assert (len(chosen), len(set(chosen) & set(bot))) == (20, 1)


def test_posts_on_one_subject_give_way_to_others():
    alike = [f"the referee was blind {post[:17]}" for post in made_up_posts(10, seed=1)]
    chosen, _ = picks(alike + made_up_posts(30), np.linspace(0.5, 0.6, 40), 10)
    assert 1 <= len(set(chosen) & set(alike)) <= 3


def test_a_rare_label_gets_its_share():
    posts, scores = made_up_posts(300), np.tile([0.5, 0.001], (300, 1))
    scores[:10] = [0.01, 0.2]
    assert set(picks(posts, scores, 20, labels=("insult", "threat"))[0]) >= set(posts[:10])


def test_the_random_share_ignores_the_scores_and_the_order():
    posts, scores = made_up_posts(2000), np.linspace(0.01, 0.5, 2000)
    uncertain, drawn = picks(posts, scores, 400, random_count=200)
    assert drawn == picks(posts[::-1], scores, 400, random_count=200)[1]
    assert len({*uncertain, *drawn}) == 400
    assert np.mean(list(map(posts.index, drawn))) == pytest.approx(1000, abs=120)


def test_memory_does_not_grow_with_the_stream():
    def kept_after(chunks):
        selector = Selector(["hate"], 20, 5, seed=0)
        selector.aims = 0
        tracemalloc.start()
        for number in range(chunks):
            posts = made_up_posts(100, number)
            selector.offer(posts, posts, np.full((100, 1), 0.5 - 0.4 / (number + 1)))  # Each chunk beats the last.
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert kept_after(40) < 1.5 * kept_after(5)
