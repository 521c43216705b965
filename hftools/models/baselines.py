"""The scikit-learn classifiers on TF-IDF, saved without pickle."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from tokenizers import Tokenizer

from hftools.data.schema import UNKNOWN, Task
from hftools.errors import UserError
from hftools.evaluation.tallies import indicators
from hftools.models.names import BASELINE_FILE
from hftools.tokenization.normalizer import Cleaning
from hftools.tokenization.words import Vocabulary, count_words, word_tokenizer

if TYPE_CHECKING:
    from hftools.data.corpus import Corpus

_MAX_VOCABULARY = 50_000
_NEIGHBOURS = 15
_POSTS_AT_ONCE = 1000


@dataclass
class Baseline:
    """One estimator, or several that vote."""

    task: Task
    labels: list[str]
    tokenizer: Tokenizer
    row_of_word: np.ndarray
    tfidf: TfidfTransformer
    estimators: list[BaseEstimator]

    def probabilities(self, texts: list[str]) -> np.ndarray:
        """A row for each post and a column for each label."""
        if not texts:
            return np.zeros((0, len(self.labels)))
        features = self.tfidf.transform(_count_rows(texts, self.tokenizer, self.row_of_word))
        by_estimator = np.zeros((len(self.estimators), len(texts), len(self.labels)))
        for own, estimator in zip(by_estimator, self.estimators, strict=True):
            own[:, estimator.classes_] = estimator.predict_proba(features).reshape(len(texts), -1)
        return by_estimator[0] if len(by_estimator) == 1 else majority(by_estimator, self.task, self.labels)

    def save(self, folder: str | Path) -> None:
        from hftools.models.estimator_files import save_fitted

        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        fitted = {"row_of_word": self.row_of_word, "tfidf": self.tfidf, "estimators": self.estimators}
        save_fitted(fitted, folder / BASELINE_FILE)
        self.tokenizer.save(str(folder / "tokenizer.json"))
        config = {
            "model_type": "hftools-sklearn",
            "problem_type": self.task.problem_type,
            "id2label": dict(enumerate(self.labels)),
            "holds_posts": any(
                isinstance(getattr(one, "estimator", one), KNeighborsClassifier) for one in self.estimators
            ),
        }
        (folder / "config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        from hftools.models.estimator_files import open_fitted

        folder = Path(folder)
        fitted = open_fitted(folder / BASELINE_FILE)
        config = json.loads((folder / "config.json").read_bytes())
        task = Task.named(config["problem_type"].removesuffix("_classification"))
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        return cls(task, list(config["id2label"].values()), tokenizer, **fitted)


def majority(by_estimator: np.ndarray, task: Task, labels: list[str]) -> np.ndarray:
    """Shares of the vote. The mean probability is one more voter, which breaks ties but cannot overturn a majority."""
    votes = sum(indicators(task.decide(own, labels), len(labels)).astype(int) for own in by_estimator)
    return (votes + by_estimator.mean(0)) / (len(by_estimator) + 1)


def refuse_unknown_labels(name: str, corpus: Corpus) -> None:
    if (np.array(corpus.splits["train"][corpus.task.column][:]) == UNKNOWN).any():
        raise UserError(f"{name} cannot learn from posts with unknown labels, and this data has some. Try tfidf-lr.")


def fit_baseline(name: str, cleaning: Cleaning, corpus: Corpus, seed: int) -> Baseline:
    """Fit `tfidf-knn`, `tfidf-forest` or `tfidf-vote` on the training split."""
    train = corpus.splits["train"]
    texts, targets = train["text"][:], np.array(train[corpus.task.column][:])
    refuse_unknown_labels(name, corpus)
    counts = count_words(texts, cleaning)
    vocabulary = Vocabulary.of(counts.frequent(min_count=2), counts.stem, _MAX_VOCABULARY)
    tokenizer, row_of_word = word_tokenizer(cleaning, vocabulary.rows), np.array(list(vocabulary.rows.values()))
    tfidf = TfidfTransformer(sublinear_tf=True)
    features = tfidf.fit_transform(_count_rows(texts, tokenizer, row_of_word))

    neighbours = KNeighborsClassifier(min(_NEIGHBOURS, len(texts)), metric="euclidean", weights="distance")
    forest = RandomForestClassifier(criterion="entropy", class_weight="balanced", min_samples_leaf=2, random_state=seed)
    regression = LogisticRegression(class_weight="balanced", max_iter=1000)
    members = {"tfidf-knn": [neighbours], "tfidf-forest": [forest], "tfidf-vote": [regression, neighbours, forest]}[
        name
    ]
    if not corpus.task.exclusive:
        members = [OneVsRestClassifier(member) for member in members]
    estimators = [member.fit(features, targets) for member in members]
    return Baseline(corpus.task, corpus.labels, tokenizer, row_of_word, tfidf, estimators)


def _count_rows(texts: list[str], tokenizer: Tokenizer, row_of_word: np.ndarray) -> sparse.csr_matrix:
    # [CLS] is counted too. An empty post would otherwise sit at the origin, the nearest neighbour of most posts.
    posts = [
        row_of_word[encoding.ids]
        for start in range(0, len(texts), _POSTS_AT_ONCE)
        for encoding in tokenizer.encode_batch_fast(texts[start : start + _POSTS_AT_ONCE])
    ]
    rows, ends = np.concatenate(posts), np.cumsum([0, *map(len, posts)])
    counts = sparse.csr_matrix((np.ones(len(rows)), rows, ends), shape=(len(texts), row_of_word.max() + 1))
    counts.sum_duplicates()
    return counts
