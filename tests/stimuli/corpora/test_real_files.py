"""Corpora as they are downloaded, and files that are past a limit or damaged."""

import gzip
import io
import json
import textwrap
from contextlib import suppress

import docx
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from iwproject.errors import Refusal
from iwproject.files import archives, sheets
from stimuli import reading
from stimuli.languages import LANGUAGES
from stimuli.science import drawing, passages
from stimuli.science.articles import Article, Filters, select, tidy
from stimuli.science.design import PRESETS
from tests import texts
from tests.packed import unzipped, workbook_with, zipped

TEXTS = ["Zoë came home; it was late.", "“Nobody,” she said. It's true."]


def kept(path, language="en", least=0, **options):
    found, dropped = select(reading.Reader(path, **options).articles(), language, Filters(min_length=least))
    return sorted(article.text for article in found), dropped


def as_parquet(rows):
    parquet.write_table(pyarrow.Table.from_pylist(rows), file := io.BytesIO())
    return file.getvalue()


def as_word(paragraphs):
    document = docx.Document()
    for text in paragraphs:
        document.add_heading(text) if len(text) < 12 else document.add_paragraph(text)
    document.save(file := io.BytesIO())
    return file.getvalue()


LINES = "\n".join(json.dumps({"text": text}) for text in TEXTS).encode()
FILES = {
    "a.parquet": as_parquet([{"id": 1, "image": b"\xff", "text": text, "answers": {"text": ["no"]}} for text in TEXTS]),
    "a.jsonl.gz": gzip.compress(LINES),
    "a.zip": zipped({"b.JSONL.gz": gzip.compress(LINES)}),
    "words.zip": zipped({f"{n}.docx": as_word([text]) for n, text in enumerate(TEXTS)}),
    "a.xlsx": sheets.workbook({"x": (["text"], [[text] for text in TEXTS])}),
    "a.jsonl": LINES,
    "a.csv": f'id;text\n1;"{TEXTS[0]}"\n2;{TEXTS[1]}'.encode("cp1252"),
}


@pytest.mark.parametrize("name", FILES)
def test_each_kind_of_file(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    assert kept(tmp_path / name) == (TEXTS, {})


@pytest.mark.parametrize("name", [*FILES, "a.docx"])
@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=4)), min_size=1, max_size=3), st.data()
)
def test_a_damaged_file_is_read_or_refused(tmp_path, name, damage, data):
    def damaged(content):
        for share, length, other in damage:
            content = content[: (at := int(share * len(content)))] + other + content[at + length :]
        return content

    whole = FILES.get(name) or unzipped(FILES["words.zip"])["0.docx"]
    if whole.startswith(b"PK") and data.draw(st.booleans()):
        part = data.draw(st.sampled_from(list(parts := unzipped(whole))))
        (tmp_path / name).write_bytes(zipped(parts | {part: damaged(parts[part])}))
    else:
        (tmp_path / name).write_bytes(damaged(whole))
    with suppress(Refusal):
        assert all(
            text.replace("\n", "").isprintable() or not text.isascii() for text in kept(tmp_path / name, unread=str)[0]
        )


@pytest.mark.parametrize(
    "content",
    [
        "a;'{0}'\nb;'“Nobody,” she said. It''s true.'\n",
        'a,"{0}"\r\n\r\nb,"{1}"',
        "a\t{0}\nb\t{1}\n",
        'a|"{0}"|7\nb|{1}|8',
    ],
)
def test_a_table_without_a_header(tmp_path, content):
    (path := tmp_path / "a.csv").write_text(content.format(*TEXTS), "utf-8")
    assert "2" in reading.Reader(path).columns()
    assert kept(path, text_column="2")[0] == TEXTS
    with pytest.raises(Refusal, match="column 4"):
        kept(path, text_column="4")


@pytest.mark.parametrize(
    ("language", "text"), [("ru", "Они пришли домой поздно."), ("pl", "Zażółć gęślą jaźń."), ("de", "Größe für Straße")]
)
def test_a_language_brings_its_windows_encoding(tmp_path, language, text):
    (path := tmp_path / "a.txt").write_bytes(text.encode(page := LANGUAGES[language].code_page))
    assert kept(path, language, code_page=page)[0] == [text]


def test_the_shared_examples():
    read = reading.read(texts.shared("inputs/chinese-windows.zip"))
    assert sorted((article.title, article.domain) for article in read) == [("文章1", "新闻"), ("文章2", "小说")]
    found, _ = kept(texts.shared("inputs/no-header.csv"), text_column="2")
    assert (len(found), found[0][:9], found[0][-7:]) == (6, "A glacier", "summer.")
    found, dropped = kept(texts.shared("inputs/headings.txt"))
    assert (len(found), dropped) == (3, {"markup": 1})
    assert found[2] == "The harbour reopened on Monday. Boats came back the same day."


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_novel_gives_a_studys_items_and_none_of_its_licence(language):
    paragraphs = [article.text for article in texts.made_up(language, 330, sentences=5)]
    heading, width = {"en": ("CHAPTER {}.", 70), "zh": ("第{}章 开始", 35)}[language]
    book = "\n\n".join(
        f"{heading.format(n)}\n\n" * (n % 30 == 0) + textwrap.fill(text, width) for n, text in enumerate(paragraphs)
    )
    start, end = (f"*** {side} OF THE PROJECT GUTENBERG EBOOK X ***" for side in ("START", "END"))
    found, dropped = select([Article(f"A licence.\n{start}\n{book}\n{end}\nMore.", "Book")], language, Filters())
    in_order = sorted(found, key=lambda article: int(article.title.split()[2]))
    assert (dropped, "\n".join(article.text for article in in_order).split("\n")) == ({"licence": 1}, paragraphs)
    assert len(drawing.draw(found, language, PRESETS["human"]).items) == 50


@pytest.mark.parametrize(
    ("saved", "stored"),
    [
        ('"_You_ want to tell me, and I have _no\r\nobjection_."', '"You want to tell me, and I have no objection."'),
        ("The prism. [Illustration: FIG. 16.] The _n_th ray.", "The prism. The nth ray."),
        ("Name it my_own_file, or _ or ____ [sic].", "Name it my_own_file, or _ or ____ [sic]."),
    ],
)
def test_a_books_signs_go_also_when_its_licence_is_gone(saved, stored):
    (article,), _ = select([Article(saved)], "en", Filters(min_length=0))
    assert article.text.replace("\n", " ") == stored


@pytest.mark.parametrize("name", ["wiki.train.tokens", "wiki.parquet"])
def test_wikitext_is_cut_at_its_titles_and_respaced(tmp_path, name):
    lines = [
        " = One = ",
        "",
        ' A well @-@ known ( and old ) " tale " of 1 @,@ 000 . ',
        " = = Plot = = ",
        " It 's his . ",
    ]
    lines += [" = Two = ", " Made by <unk> . ", " = Three = ", " Short . "]
    content = as_parquet([{"text": line} for line in lines]) if "parquet" in name else "\n".join(lines).encode()
    (tmp_path / name).write_bytes(content)
    text = 'A well-known (and old) "tale" of 1,000.\nIt\'s his.'
    assert kept(tmp_path / name, least=3) == ([text], {"markup": 1, "short": 1})


@given(st.lists(st.sampled_from(["one two three. " * 30, "word. " * 2_000, "short", "# Heading"]), max_size=30))
def test_cutting_loses_no_word_but_headings(lines):
    text = "\n".join(lines)
    found = [part for _, part in passages.cut(text, LANGUAGES["en"].length, 300)]
    assert " ".join(found).replace("# Heading", "").split() == text.replace("# Heading", "").split()
    assert len(found) < 2 or min(len(part.split()) for part in found) >= 300


def test_real_articles_stay_as_they_are():
    for language in ("en", "zh", "de"):
        read = list(reading.read(texts.shared(f"data/corpora/{language}.jsonl")))[::10]
        found, _ = select(read, language, Filters(0, keep_other_scripts=True, keep_markup=True))
        assert {article.digest for article in found} == {Article(tidy(one.text, language)).digest for one in read}


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.xlsx", lambda: workbook_with(b"<row/>" * 2_000_000), "a million rows"),
        ("a.xlsx", lambda: workbook_with(b'<row r="9"><c r="XFD9"><v>1</v></c></row>'), "10,000 columns"),
        ("a.xlsx", lambda: workbook_with(b"<row><c><v>1</v></c></row>" * 300_000), "more than 200,000 rows"),
        ("a.zip", lambda: zipped({"a.jsonl": b"{}\n" * 2_000_000}), "more than 200,000 texts"),
        ("a.json", lambda: b"[" + b'"",' * 300_000 + b'""]', "more than 200,000 texts"),
        ("a.parquet", lambda: as_parquet([{"text": "a"}] * 200_001), "more than 200,000 texts"),
        ("a.txt.gz", lambda: gzip.compress(bytes(2**24), 1) * 3, "more than 32 MB"),
        ("a.parquet", lambda: as_parquet([{"text": "a" * 2**16}] * 600), "more than 32 MB"),
    ],
)
def test_past_a_limit_a_file_is_refused(tmp_path, monkeypatch, name, content, complaint):
    monkeypatch.setattr(archives, "MAX_BYTES", 2**25)
    (tmp_path / name).write_bytes(content())
    with pytest.raises(Refusal, match=complaint):
        kept(tmp_path / name)
