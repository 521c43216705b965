import pytest
import torch
from transformers import AutoModel

from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.models.names import find_model
from hftools.tokenization.normalizer import Cleaning
from tests.models.toys import UNSEEN, build, toy_corpus, write_vectors
from tests.tiny import FAMILIES, save_tiny_model


@pytest.fixture(autouse=True)
def no_local_vectors(monkeypatch):
    monkeypatch.delenv("HFTOOLS_DATA", raising=False)


def vector_of(word, model, tokenizer):
    return model.embeddings(model.rows.eval()(torch.tensor(tokenizer.convert_tokens_to_ids(word))))


def test_a_name_means_what_suits_the_task():
    assert find_model("bilstm", Task.TAGGING).source == "hftools-atlantis"
    assert find_model("bilstm", Task.MULTI_LABEL).source == "hftools-lstm"
    assert find_model("someone/model", Task.TAGGING).kind == "pretrained"
    with pytest.raises(UserError, match=r"needs a tagger.*atlantis"):
        find_model("cnn", Task.TAGGING)


def test_the_vocabulary_is_fitted_on_training_posts_up_to_the_cap():
    model, tokenizer = build("lstm", toy_corpus())
    assert "idiot" in tokenizer.vocab
    assert "heldout" not in tokenizer.vocab
    assert model.embeddings.num_embeddings == len(tokenizer) == 16
    assert len(build("lstm", toy_corpus(), model_settings="max_vocabulary=6")[1]) == 6


def test_a_frozen_table_keeps_unseen_words_and_invents_no_vector(tmp_path, capsys):
    vectors = write_vectors(tmp_path / "v.txt", ["idiot", "friend", UNSEEN])
    model, tokenizer = build("glove-lstm", toy_corpus(), vectors=str(tmp_path / "v.txt"))
    for word, vector in vectors.items():
        assert torch.equal(vector_of(word, model, tokenizer), vector)
    torch.testing.assert_close(vector_of("clown", model, tokenizer), torch.stack(list(vectors.values())).mean(0))
    assert "cover 2 of 13 distinct training words" in capsys.readouterr().err


def test_a_word_without_a_vector_borrows_from_its_longest_known_beginning(tmp_path):
    vectors = write_vectors(tmp_path / "v.txt", ["idiot", "talk", "talkin", "clo"])
    model, tokenizer = build("glove-lstm", toy_corpus(), vectors=str(tmp_path / "v.txt"))
    assert torch.equal(vector_of("talking", model, tokenizer), vectors["talkin"])
    assert torch.equal(vector_of("talks", model, tokenizer), vectors["talk"])
    assert "clown" not in tokenizer.vocab


def test_vectors_seed_a_trainable_table(tmp_path):
    vectors = write_vectors(tmp_path / "v.txt")
    model, tokenizer = build("atlantis", toy_corpus(Task.TAGGING), vectors=str(tmp_path / "v.txt"))
    assert torch.equal(vector_of("idiot", model, tokenizer), vectors["idiot"])
    assert model.embeddings.weight.requires_grad


def test_words_with_one_stem_share_a_words_vector(tmp_path):
    vectors = write_vectors(tmp_path / "v.txt", ["talks", "idiot", "talked"])
    model, tokenizer = build("glove-lstm", toy_corpus(), Cleaning(stem=True), vectors=str(tmp_path / "v.txt"))
    for word in ("talks", "talked"):
        assert torch.equal(vector_of(word, model, tokenizer), vectors["talks"])


@pytest.mark.parametrize(("name", "flag"), [("glove-lstm", "--vectors"), ("elmo", "--elmo_weights")])
def test_only_the_sample_does_without_pretrained_parts(name, flag, capsys):
    with pytest.raises(UserError, match=f"Pass {flag}"):
        build(name, toy_corpus())
    build(name, toy_corpus(is_sample=True))
    assert f"No {flag}: on the bundled sample only" in capsys.readouterr().err


def test_the_data_folder_serves_vectors(tmp_path, monkeypatch):
    (tmp_path / "glove").mkdir()
    vectors = write_vectors(tmp_path / "glove" / "glove.6B.100d.txt")
    monkeypatch.setenv("HFTOOLS_DATA", str(tmp_path))
    assert torch.equal(vector_of("idiot", *build("glove-lstm", toy_corpus())), vectors["idiot"])


def test_vectors_for_another_language_are_refused(tmp_path):
    write_vectors(tmp_path / "v.txt", ["hund"])
    with pytest.raises(UserError, match="none of the training words"):
        build("glove-lstm", toy_corpus(), vectors=str(tmp_path / "v.txt"))


def test_settings_reach_the_model():
    model, tokenizer = build(
        "atlantis", toy_corpus(Task.TAGGING), model_settings="num_blocks=1, post_norm=true,max_position_embeddings=32"
    )
    (block,) = model.blocks.blocks
    normalised = block(torch.randn(1, 3, 128) * 9, torch.ones(1, 1, 3, dtype=torch.bool))
    assert normalised.std().item() == pytest.approx(1, abs=0.01)
    assert tokenizer.model_max_length == 32


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("sparse-attention", {"model_settings": "blocks=2"}, "settings are .*num_blocks"),
        ("sparse-attention", {"model_settings": "rate=0"}, "whole number from 1 up for rate"),
        ("sparse-attention", {"model_settings": "num_heads=3"}, "multiple of num_heads"),
        ("lstm", {"model_settings": "dropout=1.5"}, "share from 0 to below 1"),
        ("lstm", {"model_settings": "bidirectional"}, "true or false"),
        ("lstm", {"model_settings": "pooling=mean"}, "last or max"),
        ("tfidf-knn", {}, "scikit-learn"),
    ],
)
def test_flags_that_would_do_nothing_or_break_are_refused(name, flags, message):
    with pytest.raises(UserError, match=message):
        build(name, toy_corpus(), **flags)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_lstm_head_sits_on_the_pretrained_weights(family, tmp_path):
    folder = save_tiny_model(tmp_path / "encoder", family)
    model, tokenizer = build(str(folder), toy_corpus(Task.TAGGING), lstm_head=True)
    batch = tokenizer(["you idiot"], return_tensors="pt")
    torch.testing.assert_close(model.eval().encoder(**batch)[0], AutoModel.from_pretrained(folder)(**batch)[0])
    model.save_pretrained(tmp_path / "run")
    assert torch.equal(type(model).from_pretrained(tmp_path / "run")(**batch).logits, model(**batch).logits)
