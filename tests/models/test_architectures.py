"""Each architecture against its definition."""

import json

import h5py
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from hftools.errors import UserError
from hftools.models.architectures.bilm import BEGIN_SENTENCE, BEGIN_WORD, END_SENTENCE, END_WORD, PADDING, spell_words
from hftools.models.architectures.embedding import UNKNOWN_ID, WordConfig, WordRows
from hftools.models.architectures.layers import PaddedLstm
from hftools.models.architectures.lstm import LstmConfig
from hftools.models.architectures.sparse_attention import sparse_pattern
from hftools.models.elmo_weights import UNTRAINED_OPTIONS, read_elmo
from hftools.models.names import CLASSIFIERS
from hftools.models.registry import ARCHITECTURES
from hftools.tokenization.normalizer import Cleaning
from hftools.tokenization.words import byte_tokenizer
from tests.models.toys import build, toy_corpus, write_vectors

FULL_WIDTH_ELMO = UNTRAINED_OPTIONS | {"lstm": UNTRAINED_OPTIONS["lstm"] | {"projection_dim": 512}}


@pytest.mark.parametrize(
    ("name", "in_keras", "second_biases", "settings"),
    [
        ("glove-lstm", 41_843, 4 * 60, {}),
        ("glove-bilstm", 83_483, 8 * 60, {}),
        ("lstm", 5_080_703, 4 * 100, {}),
        ("bilstm", 5_161_403, 8 * 100, {}),
        ("cnn", 1_101_253, 0, {}),
        ("elmo", 17_966_595, 8 * 1024, {"options": FULL_WIDTH_ELMO}),
    ],
)
def test_trainable_parameters_match_the_paper(name, in_keras, second_biases, settings):
    architecture = ARCHITECTURES[CLASSIFIERS[name].source]
    config = architecture.config_class(num_labels=3, **CLASSIFIERS[name].settings, **settings)
    config.vocab_size = getattr(config, "max_vocabulary", None)
    with torch.device("meta"):
        model = architecture(config)
    layer_mix = 4 if name == "elmo" else 0
    assert model.num_parameters(only_trainable=True) == in_keras + second_biases + layer_mix


@given(st.integers(1, 20), st.integers(0, 5), st.integers(1, 7))
def test_the_sparse_pattern_is_its_definition(length, padding, rate):
    visible = sparse_pattern(torch.arange(length + padding).unsqueeze(0) < length, rate)[0]
    for i in range(length):
        seen = [j for j in range(length) if abs(i - j) <= rate or abs(i - j) % rate == 0]
        assert visible[i].nonzero().flatten().tolist() == seen


def test_the_model_attends_by_the_sparse_pattern(tmp_path):
    write_vectors(tmp_path / "vectors.txt")
    model, _ = build("sparse-attention", toy_corpus(), vectors=str(tmp_path / "vectors.txt"))
    states = []
    model.blocks.register_forward_hook(lambda module, inputs, output: states.append(output))
    # Row j differs from row 0 in word j alone.
    model.eval()(torch.full((11, 11), 3) + torch.eye(11, dtype=torch.long) * (torch.arange(11) > 0))
    moved_the_first = (states[0][:, 0] - states[0][0, 0]).abs().amax(-1) > 1e-5
    assert moved_the_first.nonzero().flatten().tolist() == [1, 2, 3, 6, 9]


def test_the_padded_bilstm_equals_a_packed_one():
    ours, packed = PaddedLstm(3, 4), torch.nn.LSTM(3, 4, batch_first=True, bidirectional=True)
    packed.load_state_dict(ours.ahead.state_dict() | {f"{k}_reverse": v for k, v in ours.back.state_dict().items()})
    inputs, lengths = torch.randn(3, 5, 3), torch.tensor([5, 2, 1])
    mask = torch.arange(5) < lengths.unsqueeze(1)
    expected, (last, _) = packed(torch.nn.utils.rnn.pack_padded_sequence(inputs, lengths, batch_first=True))
    states = ours(inputs, mask)
    torch.testing.assert_close(states[mask], torch.nn.utils.rnn.pad_packed_sequence(expected, True)[0][mask])
    torch.testing.assert_close(ours.last_states(states, mask), torch.cat(list(last), -1))


@pytest.mark.parametrize("bidirectional", [False, True])
def test_a_new_lstms_last_state_remembers_the_first_word(bidirectional):
    torch.manual_seed(0)
    config = LstmConfig(vocab_size=50, bidirectional=bidirectional)
    model = ARCHITECTURES[config.model_type](config)
    words, mask = torch.randn(1, 30, config.embedding_size, requires_grad=True), torch.ones(1, 30, dtype=torch.bool)
    model.lstm.last_states(model.lstm(words, mask), mask)[:, : config.hidden_size].sum().backward()
    assert words.grad[0, 0].norm() > words.grad[0, -1].norm() / 20


def test_word_dropout_hides_words_only_in_training():
    torch.manual_seed(0)
    rows, ids = WordRows(WordConfig(word_dropout=0.25)), torch.full((40, 50), 7)
    assert (rows(ids) == UNKNOWN_ID).float().mean() == pytest.approx(0.25, abs=0.05)
    assert torch.equal(rows.eval()(ids), ids)


def test_tfidf_equals_scikit_learns():
    corpus, texts = toy_corpus(), ["you you idiot you unseen", "friend", ""]
    model, tokenizer = build("tfidf-lr", corpus)
    reference = TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True).fit(corpus.splits["train"]["text"])
    batch = tokenizer(texts, padding=True, return_tensors="pt")
    rows, weights = model.weigh(batch["input_ids"], batch["attention_mask"].bool())
    ours = torch.zeros(len(texts), len(tokenizer)).scatter_add(1, rows, weights)
    columns = tokenizer.convert_tokens_to_ids(list(reference.get_feature_names_out()))
    assert ours[:, columns].numpy() == pytest.approx(reference.transform(texts).toarray(), abs=1e-6)


@given(st.lists(st.text("aZé你1", min_size=1, max_size=9).filter(lambda w: "你" not in w or len(w) == 1), max_size=5))
def test_elmo_spells_any_word(words):
    ids = byte_tokenizer(Cleaning(normalize=False, squeeze_letters=False)).encode("  ".join(words)).ids
    padded = torch.tensor([[*ids, PADDING, PADDING]])
    letters, mask = spell_words(padded, padded != PADDING, width=8)
    spellings = [[BEGIN_SENTENCE], *(word.encode()[:6] for word in words), [END_SENTENCE]]
    assert letters[mask].tolist() == [[BEGIN_WORD, *word, END_WORD, *[PADDING] * 6][:8] for word in spellings]


def test_elmo_matches_allennlps_reference(real_data):
    folder = real_data / "elmo"
    model, _ = build("elmo", toy_corpus(), elmo_weights=str(folder))
    # The reference kept its state between batches, so only the first sentence of each list starts from zero.
    sentences = [sentences[0] for sentences in json.loads((folder / "sentences.json").read_text())]
    rows = [torch.tensor([BEGIN_SENTENCE, *f" {text}".encode(), END_SENTENCE]) for text in sentences]
    ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=PADDING)
    layers, mask = model.bilm(ids, ids != PADDING)
    for index in range(len(sentences)):
        with h5py.File(folder / f"lm_embeddings_{index}.hdf5") as file:
            expected = torch.cat(list(torch.from_numpy(file["0"][...])), -1)
        torch.testing.assert_close(layers[index, mask[index]][1:-1, :, -1], expected, rtol=0, atol=1e-5)


def test_broken_elmo_files_are_named(tmp_path):
    with pytest.raises(UserError, match=r"one \*options.json"):
        read_elmo(tmp_path)
    (tmp_path / "options.json").write_text(json.dumps(UNTRAINED_OPTIONS))
    h5py.File(tmp_path / "lm_weights.hdf5", "w").close()
    with pytest.raises(UserError, match="two files of one AllenNLP ELMo model"):
        read_elmo(tmp_path)
