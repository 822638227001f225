import itertools
import json
import pickle
import zipfile
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from formicary import load
from formicary._cli.app import run
from formicary._columns.stored_vectors import VECTORS_FILE, seed_vectors, write_vectors
from formicary._columns.texts import embedders, transformer, vectors, wordllama
from formicary._columns.texts.components import language_directions, leading_components
from formicary._core.errors import InputError

TOPICS = {
    "refund": ["money", "payment", "invoice", "charge", "price"],
    "password": ["login", "username", "authentication", "reset", "email"],
    "parcel": ["delivery", "courier", "shipping", "package", "tracking"],
}
TEXTS = [f"It is about the {t}, my {a} and the {b}" for t, ws in TOPICS.items() for a in ws for b in ws]
Y = np.repeat(range(3), 25)
rng = np.random.default_rng(0)


@pytest.fixture
def without_the_extra(monkeypatch):
    for module in ("wordllama", "languages", "terms"):
        monkeypatch.setattr(f"formicary._columns.texts.{module}.find_spec", lambda name: None)
    embedders._loaded.cache_clear()


@pytest.fixture
def embedded(monkeypatch):
    """The batches of texts that are embedded."""
    batches, embed = [], wordllama.WordLlama.__call__
    monkeypatch.setattr(
        wordllama.WordLlama, "__call__", lambda self, texts: batches.append(texts) or embed(self, texts)
    )
    return batches


def resaved(model, folder, change):
    """The model, with a change to its first column's members."""
    model.save(folder / "one")
    with zipfile.ZipFile(folder / "one") as source, zipfile.ZipFile(folder / "two", "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name == "model.json":
                document = json.loads(content)
                change(document["columns"][0])
                content = json.dumps(document)
            target.writestr(name, content)
    return load(folder / "two")


def test_a_lone_text_gives_topics_named_by_their_keywords(fit):
    result = fit({"ticket_id": range(75), "body": TEXTS})
    assert adjusted_rand_score(Y, result.labels) == 1
    for cluster in result.to_dict()["clusters"]:
        topic, *others = cluster["keywords"]
        assert set(others) == set(TOPICS[topic])
        assert cluster["name"].startswith(topic)
        assert all(topic in text for text in cluster["typical_texts"])


def test_beside_other_columns_text_waits_to_be_asked_for(prepare):
    table = {"body": TEXTS, "x": rng.normal(size=75)}
    aside = prepare(table).decisions[0]
    assert not aside.used
    assert "columns=['body']" in aside.note
    assert "The text in 'body' was not used: the clusters come from 'x' alone" in prepare(table).notes[0]
    for options in ({"columns": ["body", "x"]}, {"types": {"body": "text"}}, {"weights": {"body": 1}}):
        assert prepare(table, **options).X.var(axis=0).sum() == pytest.approx(2, abs=0.1)


def test_short_titles_and_recurring_sentences_are_texts_but_codes_are_not(prepare):
    titles = [f"{a} {b}" for words in TOPICS.values() for a in words for b in words]
    assert prepare({"v": titles}).decisions[0].kind == "text"
    assert prepare({"v": TEXTS[::5] * 10}).decisions[0].kind == "text"
    assert prepare({"v": [f"my {title}" for title in titles] * 3}).decisions[0].kind == "text"
    assert prepare({"v": ["Oslo", "Bonn", "New York", "Oslo"]}, columns="v").decisions[0].kind == "category"
    with pytest.raises(InputError, match="no usable column"):
        prepare({"v": [f"AB-{number}x" for number in range(75)]})


@pytest.mark.usefixtures("without_the_extra")
def test_vectors_make_the_clusters_and_the_text_explains_them(fit):
    result = fit(pl.DataFrame({"body": TEXTS, "v": np.eye(3)[Y] + rng.normal(0, 0.05, (75, 3))}))
    assert result.model.columns == ["v"]
    described = result.to_dict()["clusters"]
    assert {each["keywords"][0] for each in described} == set(TOPICS)
    assert {trait["column"] for each in described for trait in each["traits"]} == {"body"}


@pytest.mark.usefixtures("without_the_extra")
def test_without_the_extra_one_line_says_how_to_get_it(prepare):
    with pytest.raises(InputError, match=r"^[^\n]*pip install \"\.\[text\]\"$"):
        prepare({"body": TEXTS})


def test_empty_long_repeated_and_foreign_texts(prepare):
    odd = ["", None, "  ", "N/A", "refund " * 100_000, "荷物が届きません", "\U0001f600", TEXTS[0].upper()]
    prepared = prepare({"body": TEXTS + odd}, types={"body": "text"})
    X = prepared.X
    assert np.isfinite(X).all()
    assert prepared.missing.blank.tolist() == [75, 76, 77, 78]
    assert (X[75:79] == X[75]).all()
    assert np.linalg.norm(X[:75] - X[79], axis=1).argmin() < 25
    np.testing.assert_array_equal(X[-1], X[0])
    assert "1 cut to 10,000 characters" in prepared.decisions[0].note


def test_each_distinct_text_is_embedded_once_in_bounded_batches(fit, embedded, monkeypatch):
    monkeypatch.setattr(vectors, "_BATCH_CHARACTERS", 500)
    result = fit({"body": TEXTS * 20 + [f"<p>{text}</p>" for text in TEXTS]}, types={"body": "text"})
    result.recut(2).to_dict()
    result.predict({"body": TEXTS})
    assert sorted(itertools.chain(*embedded)) == sorted(TEXTS)
    assert max(len("".join(batch)) for batch in embedded) < 600


def test_stored_vectors_spare_a_loaded_model_the_embedding(fit, embedded, tmp_path):
    result = fit({"body": TEXTS})
    result.predict({"body": ["Somebody else's text"]})
    result.model.save(tmp_path / "model")
    write_vectors(result._run.prepared, path := tmp_path / VECTORS_FILE)
    assert len(np.load(path)) == len(TEXTS)
    for content, n_embedded in [(path.read_bytes(), 0), (path.read_bytes()[:-9], 75), (b"", 75)]:
        path.write_bytes(content)
        embedded.clear()
        seed_vectors((model := load(tmp_path / "model"))._model.encoder.columns, tmp_path)
        assert (model.predict({"body": TEXTS}) == result.labels).all()
        assert sum(map(len, embedded)) == n_embedded


def test_an_edit_embeds_nothing_and_a_refit_only_new_texts(fit, embedded, tmp_path):
    mails = [f"<p>{text}</p>\nThis mail is for the addressee alone" for text in TEXTS]
    fit({"body": mails}).save(tmp_path)
    embedded.clear()
    with pytest.raises(SystemExit) as ended:
        run(["edit", str(tmp_path), "--clusters", "2"])
    assert (ended.value.code, embedded) == (0, [])
    fit({"body": [*mails, "My parcel is late"]}, like=tmp_path)
    assert embedded == [["My parcel is late"]]


def test_a_refit_keeps_the_embedder_whatever_is_installed_now(fit, monkeypatch):
    result = fit({"body": TEXTS})
    monkeypatch.setattr(transformer, "is_installed", lambda: True)
    assert "embedded by wordllama" in str(fit({"body": TEXTS}, like=result))
    with pytest.raises(InputError, match="keeps the earlier model's embedder, wordllama"):
        fit({"body": TEXTS}, like=result, embedder="all-mpnet-base-v2")


def test_a_worker_is_sent_no_vectors(prepare):
    (column,) = prepare({"body": TEXTS}).encoder.columns
    assert len(column.vectors.known) == 75
    assert not pickle.loads(pickle.dumps(column)).vectors.known


@pytest.mark.parametrize(("seconds", "is_told"), [(10, False), (100, True)])
def test_a_long_wait_is_announced_after_the_first_batch(monkeypatch, capsys, seconds, is_told):
    told = []

    def slow(texts):
        told.append(capsys.readouterr().err)
        return np.ones((len(texts), 2), np.float32)

    slow.name, clock = "slow", itertools.count(0, seconds)
    monkeypatch.setattr(vectors, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    vectors.Vectors("slow", "1", slow).of([f"{number:099}" for number in range(6_000)])
    news = "Embedding 6,000 texts with slow will take about 20 minutes. embedder='wordllama' is far faster"
    assert [turn for turn, each in enumerate(told) if each] == [1] * is_told
    assert told[1].startswith(news) == is_told


def test_wordllama_has_the_same_tokens_by_word_as_by_text():
    embedder, pieces = embedders.embedder("wordllama"), [*"ab  .,-1(<é▁\n", " the", "ing", "<s>", " refund"]
    draw = np.random.default_rng(0)
    for count in draw.integers(0, 12, 2_000):
        text = "".join(draw.choice(pieces, count))
        assert embedder._tokens(text) == embedder._encoded(text)


def test_a_text_with_no_words_still_gets_a_description(fit):
    result = fit(
        {"v": [f"{'!' * n} {'?' * m}" for n in range(1, 7) for m in range(3, 9)]}, types={"v": "text"}
    )
    assert [each["keywords"] for each in result.to_dict()["clusters"]] == [[], [], []]


def test_the_model_refuses_another_revision(fit, tmp_path):
    model = resaved(fit({"body": TEXTS}).model, tmp_path, lambda column: column.update(revision="another"))
    with pytest.raises(ValueError, match="with wordllama at revision another, but that is now at"):
        model.predict({"body": TEXTS})


def test_a_model_opens_without_its_embedder_and_says_how_to_get_it(fit, tmp_path):
    model = resaved(fit({"body": TEXTS}).model, tmp_path, lambda column: column.update(embedder="owner/name"))
    with pytest.raises(ValueError, match=r'owner/name needs .* pip install "\.\[transformers\]"'):
        model.predict({"body": TEXTS})


def test_a_released_model_leaves_nothing_out(fit, embedded, tmp_path):
    def as_released(column):
        column["embedder"] = f"wordllama-l2-supercat-256-{column.pop('revision')}"
        del column["boilerplate"]

    resaved(fit({"body": TEXTS}).model, tmp_path, as_released).predict({"body": ["<p>My  parcel</p>"]})
    assert embedded[-1] == ["<p>My parcel</p>"]


def test_mails_are_clustered_and_placed_by_what_they_say(fit, embedded, tmp_path):
    forms = [
        "<div>{}</div>",
        "{} https://example.com/a",
        "{}\n\nThis mail is for the addressee alone",
        "{}\n> Hi",
    ]
    mails = [forms[place % 4].format(text) for place, text in enumerate(TEXTS)]
    result, plain = fit({"body": mails}), fit({"body": TEXTS})
    assert result.to_dict()["clusters"] == plain.to_dict()["clusters"]
    assert result.table["body"].to_list() == mails
    assert 'left out markup, quoted replies, links, 1 recurring line such as "This mail' in str(result)
    model = resaved(result.model, tmp_path, lambda column: None)
    model.predict({"body": [forms[2].format("My parcel is late")]})
    assert embedded[-1] == ["My parcel is late"]
    assert b"addressee" not in zipfile.ZipFile(tmp_path / "two").read("model.json")


def test_a_column_of_links_has_no_text(prepare):
    with pytest.raises(InputError, match="it has no values but for links"):
        prepare({"v": [f"https://example.com/{number}" for number in range(40)]}, types={"v": "text"})


GERMAN = [f"Ich habe seit {days} Tagen ein Problem mit der Lieferung" for days in range(75)]


def test_a_language_that_cannot_be_read_is_refused_with_both_ways_on(fit, prepare):
    ways = r'(?s)50% of the texts in .body. are in German.*"\.\[transformers\]".*embedder=.wordllama'
    with pytest.raises(InputError, match=ways):
        prepare({"body": TEXTS + GERMAN})
    assert "10% of the texts" in prepare({"body": TEXTS + GERMAN[:8]}).notes[0]
    assert not prepare({"body": TEXTS + GERMAN[:1]}).notes
    result = fit({"body": TEXTS + GERMAN}, embedder="WordLlama")
    assert "embedded by wordllama" in str(result)
    assert (fit({"body": TEXTS + GERMAN}, like=result).labels == result.labels).all()


def test_the_default_is_the_best_for_the_languages(monkeypatch):
    monkeypatch.setattr(transformer, "is_installed", lambda: True)
    assert embedders.default_for({"en": 0.99, "de": 0.01}, "") == (embedders.ENGLISH, None)
    assert embedders.default_for({"en": 0.9, "th": 0.1}, "") == (embedders.MULTILINGUAL, None)
    assert "in Swahili, which the embedder was not trained on" in embedders.default_for({"sw": 1}, "")[1]


def test_a_refusal_names_no_language_of_a_few_stray_texts():
    with pytest.raises(InputError, match="97% of the texts in it are in Chinese or Thai, and"):
        embedders.default_for({"zh": 0.8, "th": 0.16, "en": 0.03, "gv": 0.01}, "it")


def test_an_embedder_is_a_name_or_a_folder(tmp_path, monkeypatch, fit):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    assert embedders.full_name("mine") == str(tmp_path / "mine")
    assert embedders.full_name("./absent+wordllama") == f"{tmp_path / 'absent'}+wordllama"
    assert embedders.full_name("owner/name") == "owner/name"
    for wrong in ("", 3, len):
        with pytest.raises(InputError, match="embedder is wordllama"):
            fit({"body": TEXTS}, embedder=wrong)


@pytest.mark.parametrize(("n_strong", "kept"), [(2, 16), (25, 23), (80, 50)])
def test_components_hold_nine_tenths_of_the_variance_within_limits(n_strong, kept):
    spreads = np.diag(np.where(np.arange(100) < n_strong, 1, 0.01))
    found = leading_components(np.r_[spreads, -spreads], np.zeros(100), np.empty((100, 0)))
    assert found.shape == (100, kept)


def test_a_language_is_no_direction_unless_it_has_its_own_topic():
    english = [f"For {days} days I have had a problem with the delivery" for days in range(75)]
    topics, offset = np.eye(5)[Y], 0.3 * np.eye(5)[4]
    found = language_directions(english + GERMAN[:60], np.r_[topics, topics[:60] + offset])
    assert found.shape == (5, 1)
    assert found[4, 0] / np.linalg.norm(found) > 0.99
    assert not language_directions(english + GERMAN[:60], np.r_[topics, np.eye(5)[[3] * 60]]).size


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        ("我的{}和{}有问题", "退款 发票 付款 账单 密码 登录 快递 包裹"),
        ("{}と{}が届きません", "荷物 請求書 領収書 メール 商品 返金 書類 カード"),
        ("ฉันมีปัญหากับ{}และ{}", "พัสดุ บัญชี รหัสผ่าน ใบเสร็จ คำสั่ง สินค้า บัตร เงิน"),
    ],
)
def test_sentences_without_spaces_are_text(kind_of, fit, frame, words):
    texts = [frame.format(*pair) for pair in itertools.permutations(words.split(), 2)]
    assert kind_of(texts) == kind_of(texts * 5) == "text"
    clusters = fit({"v": texts}, embedder="wordllama").to_dict()["clusters"]
    assert all(each["keywords"][0] in words for each in clusters)


def test_chinese_names_beside_a_number_are_ids(kind_of):
    assert kind_of(["".join(each) for each in itertools.product("王李张刘", "小文建志", "明华国强")]) == "id"


def test_short_answers_that_recur_are_text_if_they_are_all_there_is(prepare, kind_of):
    words = [word for topic, others in TOPICS.items() for word in (topic, *others)]
    answers = (words + [f"late {word}" for word in words]) * 5
    assert prepare({"v": answers}).decisions[0].kind == "text"
    assert prepare({"v": answers}, types={"v": "category"}).decisions[0].kind == "category"
    assert kind_of(answers) == "category"


def test_a_topic_has_varied_examples(fit):
    copies = [f"My parcel delivery is late{'!' * count}" for count in range(6)]
    others = [f"The parcel {what}" for what in ("courier never came", "box was damaged", "label is wrong")]
    more = [f"Shipping {what}" for what in ("costs", "times", "abroad", "rates", "zones", "labels", "dates")]
    cluster, *_ = fit({"v": copies + others + more}, k=1, types={"v": "text"}).to_dict()["clusters"]
    assert len(set(cluster["typical_texts"])) == 3
    assert sum(text in copies for text in cluster["typical_texts"]) == 1
