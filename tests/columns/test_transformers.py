"""The real models of the extra `transformers`. The first run downloads them, some 570 MB."""

import itertools
import json
import shutil
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from formicary import load
from formicary._columns.texts import embedders, transformer

pytestmark = [
    pytest.mark.transformers,
    pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs the extra `transformers`"),
]

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SUBJECTS = {
    "en": ["refund,invoice,payment,fee", "password,login,username,PIN", "parcel,delivery,courier,shipment"],
    "de": [
        "Erstattung,Rechnung,Zahlung,Gebühr",
        "Passwort,Login,Benutzername,PIN",
        "Paket,Lieferung,Kurier,Versand",
    ],
    "zh": ["退款,发票,付款,费用", "密码,登录,用户名,账号", "包裹,配送,快递,运输"],
}
FRAMES = {
    "en": "I have a problem with the {} and the {}",
    "de": "Ich habe ein Problem mit {} und {}",
    "zh": "我的{}和{}都有问题",
}
Y = np.repeat(range(3), 12)


def tickets(language):
    topics = [each.split(",") for each in SUBJECTS[language]]
    return [FRAMES[language].format(a, b) for words in topics for a in words for b in words if a != b]


def note(result):
    return result.to_dict()["columns"][0]["note"]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(transformer._downloaded(MINILM, None), tmp_path / "embedder")


def test_english_gets_minilm_and_its_saved_model_places_rows(fit, tmp_path):
    result = fit({"body": tickets("en")})
    assert "embedded by all-MiniLM-L6-v2+wordllama" in note(result)
    assert adjusted_rand_score(Y, result.labels) == 1
    result.model.save(tmp_path / "model")
    new = ["I want my money back", "I cannot sign in", "Where is my package?"]
    assert load(tmp_path / "model").predict({"body": new}).tolist() == result.labels[::12].tolist()


def test_topics_go_across_languages(fit):
    result = fit({"body": tickets("en") + tickets("de") + tickets("zh")})
    assert "embedded by paraphrase-multilingual-MiniLM-L12-v2" in note(result)
    assert adjusted_rand_score(np.tile(Y, 3), result.labels) > 0.9


def test_topics_go_across_ways_of_asking(fit, tmp_path):
    frames = [
        ("en", "Something is wrong with the {}, {} and {}"),
        ("en", "Could you send me the {}, {} and {}?"),
        ("de", "Etwas stimmt nicht mit {}, {} und {}"),
        ("de", "Können Sie mir {}, {} und {} schicken?"),
    ]
    texts = [
        frame.format(*words)
        for topic in range(3)
        for language, frame in frames
        for words in itertools.permutations(SUBJECTS[language][topic].split(","), 3)
    ]
    result = fit({"body": texts})
    assert adjusted_rand_score(np.repeat(range(3), 96), result.labels) == 1
    result.model.save(tmp_path / "model")
    new = ["Je veux un remboursement", "Olvidé mi contraseña", "Где моя посылка?"]
    assert load(tmp_path / "model").predict({"body": new}).tolist() == result.labels[::96].tolist()


def test_weighted_vectors_are_those_of_each_text_alone():
    from transformers import AutoModel, AutoTokenizer

    folder = transformer._downloaded(embedders.MULTILINGUAL.removesuffix("+sif"), None)
    tokenizer, network = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    likelihoods = dict(json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"])
    texts = ["Hi", tickets("de")[0], tickets("zh")[0]]
    for text, found in zip(texts, embedders.embedder(embedders.MULTILINGUAL)(texts), strict=True):
        tokens = tokenizer(text, return_tensors="pt")
        weights = 1 / (1 + np.exp([likelihoods[each] for each in tokens.tokens()]) / 1e-5)
        layers = network(**tokens, output_hidden_states=True).hidden_states
        sums = [weights @ layers[at][0].detach().numpy() for at in (4, 12)]
        np.testing.assert_allclose(found, np.concatenate([s / np.linalg.norm(s) for s in sums]), atol=1e-5)


def test_a_tokenizer_without_frequencies_cannot_weight_its_words(fit):
    with pytest.raises(ValueError, match=r"does not tell how common words are\. Leave out \+sif"):
        fit({"body": tickets("en")}, embedder="all-MiniLM-L6-v2+sif")


def test_vectors_are_those_of_sentence_transformers_in_any_batch():
    from sentence_transformers import SentenceTransformer

    texts = ["Hi", *tickets("en")[::9], "My parcel is late. " * 20]
    expected = SentenceTransformer(str(transformer._downloaded(MINILM, None))).encode(texts)
    np.testing.assert_allclose(embedders.embedder(MINILM)(texts), expected, atol=1e-5)


def test_the_end_of_a_long_text_counts():
    opening, endings = (
        "We hope that you are well. " * 40,
        ["The parcel is lost. " * 60, "Reset my PIN. " * 60],
    )
    vectors = embedders.unit(
        embedders.embedder(MINILM)([opening + each for each in endings] + ["parcel", "PIN"])
    )
    cosines = vectors[:2] @ vectors[2:].T
    assert (cosines.diagonal() > cosines[::-1].diagonal() + 0.1).all()


def test_a_folder_serves_until_it_changes(fit, folder, tmp_path):
    result = fit({"body": tickets("en")}, embedder=folder)
    result.model.save(tmp_path / "model")
    assert (load(tmp_path / "model").predict({"body": tickets("en")}) == result.labels).all()
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 64}')
    with pytest.raises(ValueError, match=r"at revision \w+, but that is now at"):
        load(tmp_path / "model").predict({"body": tickets("en")})


def test_a_model_that_needs_its_own_code_is_refused(fit, folder):
    modules = json.loads((folder / "modules.json").read_text())
    modules[-1]["type"] = "custom.Module"
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "custom.py").write_text(f"open({str(folder / 'ran')!r}, 'w').close()\nclass Module: ...")
    with pytest.raises(ValueError, match="Cannot load the embedder"):
        fit({"body": tickets("en")}, embedder=str(folder))
    assert not (folder / "ran").exists()


def test_a_first_download_is_announced_with_its_size(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    first = transformer._downloaded(MINILM, None)
    assert (
        capsys.readouterr().err == f"Downloading the embedder {MINILM}, 92 MB. It is kept for later runs.\n"
    )
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert transformer._downloaded(MINILM, None) == transformer._downloaded(MINILM, first.name) == first
    assert not capsys.readouterr().err
    (first / "vocab.txt").unlink()  # As if the download had been stopped.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    assert (transformer._downloaded(MINILM, None) / "vocab.txt").exists()


def test_a_failed_download_names_the_model_and_offers_a_folder(fit, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(
        ValueError, match=r"(?s)download the embedder \S+/all-mpnet-base-v2.*embedder=.FOLDER"
    ):
        fit({"body": tickets("en")}, embedder="all-mpnet-base-v2")
