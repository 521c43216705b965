"""Each token gets a BIO tag. A post's target is its spans, sorted and not overlapping."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from hftools.data.schema import IGNORED, Span
from hftools.data.spans import OUTSIDE, spans_to_offsets, spans_to_tags, tag_names, tags_to_spans
from hftools.evaluation.scoring import MIN_UNFLAGGED_SHARE, Calibration, Scored, Validation
from hftools.evaluation.tallies import Tallies, character_tallies
from hftools.tasks.softmax import SoftmaxTask

if TYPE_CHECKING:
    from torch import Tensor

OVERLAP_SMOOTHING = 0.1
FALSE_MARK_WEIGHT = 0.5
# The threshold is a shift of the `O` logit.
OUTSIDE_SHIFTS = np.linspace(-4, 3, 29)
CURVE_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9
F1_TOLERANCE, MAX_SHIFT_PAST_PEAK = 0.01, 1.0


class TokenLogits(NamedTuple):
    """One post's tokens: where each stands in the text, and its logits."""

    offsets: list[tuple[int, int]]
    logits: np.ndarray


class Tagging(SoftmaxTask):
    column = "spans"
    per_token = True
    problem_type = None
    pipeline = "token-classification"
    score_names = ("char_f1", "span_f1", "token_macro_f1")
    submission = ("submission.txt", "semeval")
    encoder_settings: ClassVar = {"learning_rate": 2e-4, "frozen_layers": 1 / 2}

    def arrow_type(self) -> Any:
        import pyarrow as pa

        return pa.list_(pa.struct({"start": pa.int64(), "end": pa.int64(), "label": pa.string()}))

    def names_in(self, named: list[Span]) -> list[str]:
        return [span["label"] for span in named]

    def renamed(self, named: list[Span], names: Mapping[str, str]) -> list[Span]:
        return [{**span, "label": names.get(span["label"], span["label"])} for span in named]

    def to_target(self, named: list[Span], labels: Sequence[str]) -> list[Span]:
        """Without the text that a predicted span quotes."""
        return [Span(start=span["start"], end=span["end"], label=span["label"]) for span in named]

    def to_named(self, target: list[Span], labels: Sequence[str]) -> list[Span]:
        return target

    def strata(self, target: list[Span]) -> list[int]:
        return [bool(target)]

    def harmless_target(self, labels: Sequence[str]) -> list[Span]:
        return []

    def output_names(self, labels: Sequence[str]) -> list[str]:
        return tag_names(labels)

    def examples(self, tokens: Any, targets: Sequence[Any], outputs: list[str]) -> list[tuple[list[int], np.ndarray]]:
        tags = [tag_ids(offsets, spans, outputs) for offsets, spans in zip(tokens.offsets, targets, strict=True)]
        examples = []
        for window in tokens.windows:
            target = np.full(len(window.ids), IGNORED, dtype=np.int16)
            target[window.owned_in_window] = tags[window.post][window.owned_in_post]
            examples.append((window.ids, target))
        return examples

    def class_weights(self, targets: Sequence[Any], power: float) -> None:
        """None, because the threshold is fitted afterwards."""

    def loss(self, logits: Tensor, targets: Tensor, weights: Any = None, smoothing: float = 0) -> Tensor:
        """Cross-entropy plus soft F1. Alone, cross-entropy is unsure of every rude word, and no threshold suits all."""
        counted, gold = targets != IGNORED, targets > 0
        losses = self.cross_entropy(logits, targets, weights, smoothing).sum(1) / counted.sum(1).clamp(min=1)
        inside = (1 - logits.softmax(-1)[..., 0]) * counted
        f1 = (2 * (inside * gold).sum(1) + OVERLAP_SMOOTHING) / (inside.sum(1) + gold.sum(1) + OVERLAP_SMOOTHING)
        # On a post with no span F1 is all or nothing. Its likeliest token alone decides whether it gets a false mark.
        false_mark = -(-inside.amax(1).clamp(max=0.999)).log1p()
        return (losses + (1 - f1).where(gold.any(1), FALSE_MARK_WEIGHT * false_mark)).mean()

    def validate(self, logits: Any, gold: Sequence[Any], outputs: list[str], can_shift: bool) -> Validation:
        names, outside = np.array(outputs), np.array(outputs) == OUTSIDE

        def char_f1(shift: float) -> float:
            spans = [tags_to_spans(at, names[(own + shift * outside).argmax(-1)].tolist()) for at, own in logits]
            return float(character_tallies(gold, spans)["char_f1"].mean())

        shift = choose_shift(np.array([char_f1(shift) for shift in OUTSIDE_SHIFTS])) if can_shift else 0.0
        targets = [
            tag for post, spans in zip(logits, gold, strict=True) for tag in tag_ids(post.offsets, spans, outputs)
        ]
        return Validation(
            np.concatenate([post.logits for post in logits]),
            np.array(targets, dtype=int),
            Calibration(np.ones(len(outputs)), shift * outside),
            {"char_f1": char_f1(shift)},
        )

    def join_windows(self, tokens: Any, logits: list[np.ndarray], harmless: Callable[[], int], width: int) -> Any:
        posts = [TokenLogits(offsets, np.empty((len(offsets), width))) for offsets in tokens.offsets]
        for window, own in zip(tokens.windows, logits, strict=True):
            posts[window.post].logits[window.owned_in_post] = own[window.owned_in_window]
        return posts

    def tallies(self, scored: Scored) -> Tallies:
        return character_tallies(scored.gold, scored.predicted)

    def measure(self, scored: Scored) -> dict[str, Any]:
        from hftools.evaluation.split_scores import span_scores

        return span_scores(scored.predicted, scored.gold, scored.texts)

    def collapse(self, scored: Scored) -> str | None:
        def unmarked(answers: Any) -> int:
            """Spaces do not count, since a tagger may mark each word apart."""
            return sum(
                len({at for at, character in enumerate(text) if not character.isspace()} - {*spans_to_offsets(spans)})
                for text, spans in zip(scored.texts, answers, strict=True)
            )

        if not any(scored.predicted):
            return "it marks nothing in any validation post"
        if unmarked(scored.predicted) < MIN_UNFLAGGED_SHARE * unmarked(scored.gold):
            return "it marks nearly all the text of the validation posts"
        return None


def tag_ids(offsets: list[tuple[int, int]], spans: list[Span], tags: list[str]) -> list[int]:
    return [tags.index(tag) for tag in spans_to_tags(offsets, spans)]


def choose_shift(f1_by_shift: np.ndarray) -> float:
    """The curve is flat near its peak, so take the side that marks less: it spares harmless posts."""
    padded = np.pad(f1_by_shift, len(CURVE_SMOOTHING) // 2, mode="edge")
    smoothed = np.convolve(padded, CURVE_SMOOTHING, mode="valid")
    peak = np.lexsort((np.abs(OUTSIDE_SHIFTS), -smoothed.round(9)))[0]
    near = OUTSIDE_SHIFTS - OUTSIDE_SHIFTS[peak] <= MAX_SHIFT_PAST_PEAK
    return OUTSIDE_SHIFTS[near & (smoothed >= smoothed[peak] - F1_TOLERANCE)][-1]
