from dataclasses import replace

import pytest
from datasets import Dataset, DatasetDict
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import BertConfig, PreTrainedTokenizerFast

from hftools.augmentation.copies import Augmentation, augment
from hftools.augmentation.disguises import FILLERS
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus
from hftools.data.language import is_german
from hftools.data.schema import Task
from hftools.models.names import PRETRAINED, ModelSpec
from hftools.workflows.language import flags_for_language
from hftools.workflows.moderation import without_hatecheck

POSTS = {
    "German": ["Das war so ein schöner Tag, was will man noch mehr", "In der Stadt ist am Abend also nichts mehr los"],
    "Dutch": ["Dat was zo een mooie dag, wat wil je nog meer", "In die stad is er in de avond dus niets meer te doen"],
    "romanised Hindi": ["yaar tum to bahut acche the, is baar kya hua", "kal me office nahi aa sakta, sorry bhai log"],
    "Bengali": ["আজকে আবহাওয়া খুব সুন্দর লাগছে", "তুমি কেমন আছো বন্ধু"],
    "Chinese": ["今天的天气真的非常好啊朋友", "你这个人真是太有意思了吧"],
    "short Russian": ["привет", "спасибо"],
}
SAMPLE = load_corpus(DataArguments(), Task.SINGLE_LABEL)


def corpus_of(posts):
    texts = [f"{post} {number}" for number in range(50) for post in posts]
    train = Dataset.from_dict({"id": texts, "text": texts, "label": [0, 1] * (len(texts) // 2)})
    return replace(SAMPLE, splits=DatasetDict({**SAMPLE.splits, "train": train}), is_sample=False)


def saved_tokenizer(folder, posts):
    words = dict.fromkeys(["[UNK]", *" ".join(posts).lower().replace(",", "").split()])
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token="[UNK]").save_pretrained(folder)
    BertConfig().save_pretrained(folder)
    return str(folder)


@pytest.fixture(autouse=True)
def german_encoder(monkeypatch, tmp_path):
    """Where it is looked for. Nothing is there until a test saves it."""
    (folder := tmp_path / "gbert").mkdir()
    monkeypatch.setitem(PRETRAINED, "gbert", ModelSpec("pretrained", str(folder)))
    return folder


@pytest.mark.parametrize("language", POSTS)
def test_a_default_that_cannot_read_the_posts_is_replaced_and_a_choice_is_kept(language, tmp_path, capsys):
    flags, corpus = {"model": saved_tokenizer(tmp_path, FILLERS)}, corpus_of(POSTS[language])
    assert flags_for_language({}, flags, corpus) == {"model": "xlm-roberta"}
    assert "commonest words" in capsys.readouterr().err
    assert flags_for_language(flags, flags, corpus) == {}
    assert "Warning" in capsys.readouterr().err


@pytest.mark.parametrize(("language", "model"), [("German", "gbert"), ("Dutch", "xlm-roberta")])
def test_german_posts_get_a_german_encoder(language, model, german_encoder, tmp_path):
    saved_tokenizer(german_encoder, POSTS["German"] + POSTS["Dutch"])
    flags = {"model": saved_tokenizer(tmp_path, FILLERS)}
    assert flags_for_language({}, flags, corpus_of(POSTS[language])) == {"model": model}


def test_a_model_that_reads_the_posts_stays_without_a_word(tmp_path, capsys):
    german = corpus_of(POSTS["German"])
    for flags in ({"model": saved_tokenizer(tmp_path, POSTS["German"])}, {"model": "glove-lstm", "vectors": "de.txt"}):
        assert flags_for_language({}, flags, german) == {}
    assert flags_for_language({}, {"model": "distilbert", "augment": "identity"}, SAMPLE) == {}
    assert not capsys.readouterr().err


def test_english_steps_do_not_run_on_german():
    german, flags = corpus_of(POSTS["German"]), {"model": "glove-lstm", "augment": "disguise,identity"}
    assert flags_for_language({}, flags, german) == {"model": "xlm-roberta", "augment": "disguise"}
    texts = augment(german, Augmentation("disguise", 3), seed=0).splits["train"]["text"][:]
    assert len(texts) > 300 and not any(filler in text for text in texts for filler in FILLERS)
    assert without_hatecheck(german) is german


@pytest.mark.parametrize("name", ["hatemoji", "germeval2018", "gahd", "uli"])
def test_real_posts(real_data, name):
    corpus = load_corpus(DataArguments(dataset=name), Task.SINGLE_LABEL)
    assert corpus.is_english == (name == "hatemoji")
    assert is_german(corpus.train_posts["text"][:]) == (name in ("germeval2018", "gahd"))
