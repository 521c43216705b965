"""Fitting a word model's tables to the training split: vocabulary, stems, IDF and pretrained vectors."""

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import PreTrainedModel

from hftools.console import say
from hftools.data.corpus import Corpus
from hftools.errors import UserError
from hftools.models.architectures.embedding import UNKNOWN_ID, EmbeddingConfig, WordConfig
from hftools.models.arguments import ModelArguments
from hftools.models.registry import ARCHITECTURES
from hftools.tokenization.normalizer import Cleaning
from hftools.tokenization.vectors import local_vectors, read_vectors
from hftools.tokenization.words import WORD_MARKERS, Vocabulary, WordCounts, count_words, word_tokenizer

Vectors = dict[str, np.ndarray]

_BEGINNING_LENGTHS = range(4, 20)


def build_word_model(
    config: WordConfig, arguments: ModelArguments, cleaning: Cleaning, corpus: Corpus
) -> tuple[PreTrainedModel, Tokenizer, dict[str, str]]:
    """Size the config's tables by the words seen, build its model and fill the tables."""
    vectors_source = arguments.vectors
    if isinstance(config, EmbeddingConfig) and config.pretrained_vectors and not vectors_source:
        vectors_source = default_vectors(corpus)
        config.pretrained_vectors = vectors_source is not None
    frozen = isinstance(config, EmbeddingConfig) and config.frozen_vectors
    counts = count_words(corpus.train_posts["text"][:], cleaning)

    vectors: Vectors = {}
    if vectors_source:
        # Only a frozen table gets words that training lacks: a trained one would update their rows at every step.
        vectors = read_vectors(vectors_source, counts.words, also_first=config.max_vocabulary if frozen else 0)
        _report_coverage(vectors_source, vectors, counts)
        config.embedding_size = len(next(iter(vectors.values())))
    if frozen:
        vectors |= _borrow_by_spelling(counts.frequent(config.min_count), vectors)
    words = [word for word in counts.frequent(1) if word in vectors] if frozen else counts.frequent(config.min_count)
    vocabulary = Vocabulary.of([*words, *vectors], counts.stem, config.max_vocabulary)
    config.vocab_size = len(vocabulary.rows)
    config.num_stems = len(vocabulary.stems) if cleaning.stem else 0

    model = ARCHITECTURES[config.model_type](config)
    if cleaning.stem:
        model.rows.row_of_word = torch.tensor(list(vocabulary.rows.values()))
    model.fit_counts(torch.tensor([counts.stems[stem] for stem in vocabulary.stems]), counts.posts)
    if vectors:
        _copy_vectors(vectors, vocabulary, model.embeddings.weight.detach())
    return model, word_tokenizer(cleaning, vocabulary.rows), WORD_MARKERS


def default_vectors(corpus: Corpus) -> str | None:
    if path := local_vectors():
        return str(path)
    if not corpus.is_sample:
        raise UserError(
            "This model needs word vectors, and none were given. Pass --vectors glove.6B.100d to download them "
            "(862 MB, once), or --vectors FILE."
        )
    say("No --vectors: on the bundled sample only, the model learns word vectors of its own in place of GloVe.")
    return None


def _report_coverage(source: str, vectors: Vectors, counts: WordCounts) -> None:
    covered = [count for word, count in counts.words.items() if word in vectors]
    if not covered:
        raise UserError(f"{source} has a vector for none of the training words. Pass --vectors in the posts' language.")
    say(
        f"Vectors from {source} cover {len(covered):,} of {len(counts.words):,} distinct training words, "
        f"and {sum(covered) / counts.words.total():.1%} of their uses."
    )


def _borrow_by_spelling(words: list[str], vectors: Vectors) -> Vectors:
    """A frozen table cannot learn slang such as "idiotz", so that takes the vector of its longest known beginning."""
    borrowed = {}
    for word in words:
        beginnings = (word[:length] for length in reversed(_BEGINNING_LENGTHS))
        if word not in vectors and (known := next(filter(vectors.__contains__, beginnings), None)):
            borrowed[word] = vectors[known]
    say(f"{len(borrowed):,} more words borrow the vector of a word that they begin with.")
    return borrowed


def _copy_vectors(vectors: Vectors, vocabulary: Vocabulary, table: torch.Tensor) -> None:
    # Stems such as "happi" are not in GloVe, so a stem takes the vector of its commonest word.
    by_row = {row: vectors[word] for word, row in reversed(vocabulary.rows.items()) if word in vectors}
    known = torch.from_numpy(np.stack(list(by_row.values())))
    table[: Vocabulary.NUM_MARKERS] = 0
    table[UNKNOWN_ID] = known.mean(0)
    table[list(by_row)] = known
