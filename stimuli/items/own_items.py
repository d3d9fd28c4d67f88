"""A stimulus set from the researcher's own sheet of items."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict

from django.utils.translation import gettext as _

from iwproject.actions import Actor, log
from iwproject.errors import Refusal
from iwproject.files import decoding, sheets
from iwproject.storage import staging
from stimuli.corpora import storage
from stimuli.items import sets
from stimuli.languages import LANGUAGES
from stimuli.models import Article, Corpus, StimulusSet
from stimuli.science import drawing, own
from stimuli.science.articles import Filters
from stimuli.science.design import RANDOM, SHUFFLED, Design

MAX_BYTES, MAX_ROWS = 10 * 2**20, 20_000
LABEL_LENGTH = 100
KNOWN = ("item", "text", "version", "target", "")


def read(
    data: bytes,
    name: str,
    language: str,
    windows: Sequence[int] = (),
    conditions: Sequence[str] = (),
    random_from: Corpus | None = None,
    encoding: str = "",
) -> tuple[Design, list[drawing.Item]]:
    """Each item's versions follow each other. All faults of the sheet are refused at once, by row."""
    conditions = conditions or ([RANDOM if random_from else SHUFFLED] if windows else [])
    if conditions and (not windows or min(windows) < 1):
        raise Refusal("A damaged condition needs windows of a word or more.")
    if RANDOM in conditions and not (random_from and random_from.language == language):
        raise Refusal("Name a corpus in the same language, from which the random words are taken.")
    encoding = encoding or decoding.suggested(data, LANGUAGES[language].code_page)
    if len(data) > MAX_BYTES or not (table := sheets.read(data, name, ["item", "text"], MAX_ROWS, encoding)).rows:
        raise Refusal("{name} must have 1 to 20,000 rows and at most 10 MB.", name=name)
    if table.unread:
        raise Refusal("{name} lacks the columns item and text; mend or remove that sheet.", name=table.unread[0])

    faults: dict[str, list[sheets.Row]] = defaultdict(list)
    found: dict[str, dict[str, tuple[sheets.Row, drawing.Item | None]]] = defaultdict(dict)
    spelt: dict[str, str] = {}
    for row in table.rows:
        label, typed = row.cells["item"], " ".join(row.cells.get("version", "").split())
        version, item = spelt.setdefault(typed.casefold(), typed), None
        try:
            if version in found[label.casefold()]:
                raise Refusal("an item and version that an earlier row has")
            item = _item(row, label, version, language, max(windows, default=0))
        except Refusal as fault:
            faults[fault.told(_)].append(row)
        found[label.casefold()].setdefault(version, (row, item))
    versions = list(spelt.values())
    for forms in (forms for forms in found.values() if len(forms) < len(versions)):
        faults[_("an item that lacks a version which others have")] += (row for row, _item in forms.values())
    sheets.refuse_faults(name, faults)

    items = [item for forms in found.values() for version in versions if (item := forms[version][1])]
    lengths = {"distances": [item.span.distance for item in items], "windows": windows, "conditions": conditions}
    longest = max(len(item.span.words) for item in items) + 1
    about = {"items": len(found), "span": longest, "versions": versions if len(versions) > 1 else []}
    return Design.from_json(lengths | about | {"boundary": "own", "for_people": True}), items


def _item(row: sheets.Row, label: str, version: str, language: str, longest_window: int) -> drawing.Item:
    if not label or max(len(label), len(version)) > LABEL_LENGTH or not (label + version).isprintable():
        raise Refusal("no usable name of the item or its version")
    span = own.span_of(label.casefold(), row.cells["text"], language)
    if len(span.words) <= longest_window:
        raise Refusal("a text that is no longer than the longest window")
    cells = {name.replace("\0", ""): cell.replace("\0", "") for name, cell in row.cells.items()}
    digest = hashlib.sha256(repr((label, version, span.text)).encode()).hexdigest()
    columns = {name: cell for name, cell in cells.items() if name not in KNOWN}
    return drawing.Item(0, span, cells.get("target", ""), digest, "", label, version, columns)


def pool_of(corpus: Corpus | None) -> list[str]:
    pool = drawing.Pool()
    for digest, text in corpus.articles.order_by("digest").values_list("digest", "text") if corpus else ():
        pool.add(digest, list(map(str, LANGUAGES[corpus.language].segment(text))))  # type: ignore[union-attr]
    return pool.words


def import_items(
    actor: Actor, name: str, language: str, design: Design, items: list[drawing.Item], random_from: Corpus | None = None
) -> StimulusSet:
    """Its texts are kept as a corpus of their own."""
    StimulusSet.check_new_name(name)
    drawn = drawing.Draw(items, pool_of(random_from))
    corpus = Corpus(
        language=language,
        filters=asdict(Filters(min_length=0)) | {"random_from": random_from.name if random_from else ""},
        dropped={},
        digest=hashlib.sha256("".join(item.article for item in items).encode()).hexdigest(),
    )
    stimuli = StimulusSet(name=name, corpus=corpus, language=language, preset="own")

    def tell() -> None:
        staging.reveal(corpus, Corpus.unused_name(name))
        log(actor, stimuli, "Created")

    with staging.unseen(corpus):
        titles = (f"{item.label} {item.version}".strip() for item in items)
        storage.store(
            Article(corpus=corpus, digest=i.article, title=t, text=i.span.text)
            for i, t in zip(items, titles, strict=True)
        )
        stimuli.corpus = corpus
        sets.freeze(stimuli, design, drawn, tell)
    return stimuli


def added(design: Design) -> str:
    told = _("Imported {count:,} items in {forms} versions.") if design.versions else _("Imported {count:,} items.")
    return told.format(count=design.items, forms=design.forms)
