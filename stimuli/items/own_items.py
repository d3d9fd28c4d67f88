"""A stimulus set from the researcher's own sheet of items."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.utils.translation import gettext as _

from iwproject.actions import Actor, log
from iwproject.errors import Refusal
from iwproject.files import decoding, sheets
from stimuli.items import sets
from stimuli.languages import LANGUAGES
from stimuli.models import Corpus, StimulusSet
from stimuli.science import drawing, own
from stimuli.science.design import RANDOM, SHUFFLED, Design
from stimuli.science.factors import CRITICAL, FILLER, PRACTICE, VERSION, Versions
from stimuli.science.words import parts

MAX_BYTES, MAX_ROWS = 10 * 2**20, 20_000
LABEL_LENGTH = 100
KNOWN = ("item", "text", VERSION, "target", "kind", "list", "")

Faults = dict[str, list[sheets.Row]]


def read(
    data: bytes,
    name: str,
    language: str,
    windows: Sequence[int] = (),
    conditions: Sequence[str] = (),
    random_from: Corpus | None = None,
    encoding: str = "",
    factor: Sequence[str] = (),
    every_word: bool = False,
) -> tuple[Design, list[drawing.Item]]:
    """All faults of the sheet are refused at once, by row."""
    if windows and not conditions:
        conditions = [RANDOM if random_from else SHUFFLED]
    if conditions and (not windows or min(windows) < 1):
        raise Refusal("A damaged condition needs windows of a word or more.")
    if RANDOM in conditions and not (random_from and random_from.language == language):
        raise Refusal("Name a corpus in the same language, from which the random words are taken.")
    encoding = encoding or decoding.suggested(data, LANGUAGES[language].code_page)
    if len(data) > MAX_BYTES or not (table := sheets.read(data, name, ["item", "text"], MAX_ROWS, encoding)).rows:
        raise Refusal("{name} must have 1 to 20,000 rows and at most 10 MB.", name=name)
    if table.unread:
        raise Refusal("{name} lacks the columns item and text; mend or remove that sheet.", name=table.unread[0])

    faults: Faults = defaultdict(list)
    factors = [VERSION, *map(sheets.column_key, factor)]
    for row in table.rows:
        row.cells[""] = " ".join(" ".join(row.cells.get(name, "") for name in factors).split())
    spellings = _versions(table.rows)
    rows = _rows_by_item(table.rows, spellings, faults)
    _check_versions(rows, faults)
    in_sheet_order = list(spellings.values())
    items = []
    for identity, by_version in enumerate(rows, 1):
        for version in sorted(by_version, key=in_sheet_order.index):
            try:
                items.append(_item(by_version[version], identity, factors, language, max(windows, default=0)))
            except Refusal as fault:
                faults[fault.told(_)].append(by_version[version])
    sheets.refuse_faults(name, faults)
    if every_word:
        words = [word for passage in items for word in _words_of(passage)]
        items = [replace(word, identity=identity) for identity, word in enumerate(words, 1)]

    critical = [item for item in items if item.kind == CRITICAL]
    versions = list(dict.fromkeys(item.version for item in critical))
    design = Design(
        distances=tuple(item.span.distance for item in critical),
        windows=tuple(windows),
        conditions=tuple(conditions),
        items=len({item.identity for item in critical}),
        span=max(len(item.span.words) for item in items) + 1,
        for_people=True,
        boundary="own",
        versions=tuple(versions) if len(versions) > 1 else (),
    )
    return design, items


def _version_key(row: sheets.Row) -> str:
    return _typed_version(row).casefold()


def _typed_version(row: sheets.Row) -> str:
    return row.cells[""]


def _versions(rows: list[sheets.Row]) -> dict[str, str]:
    """Each version as it is first spelt, by its key."""
    spellings: dict[str, str] = {}
    for row in rows:
        spellings.setdefault(_version_key(row), _typed_version(row))
    return spellings


def _rows_by_item(rows: list[sheets.Row], spellings: dict[str, str], faults: Faults) -> list[dict[str, sheets.Row]]:
    """Each item's rows, by version."""
    items: dict[str, dict[str, sheets.Row]] = defaultdict(dict)
    for row in rows:
        by_version, version = items[row.cells["item"].casefold()], spellings[_version_key(row)]
        if version in by_version:
            faults[_("an item and version that an earlier row has")].append(row)
        else:
            by_version[version] = row
    return list(items.values())


def _check_versions(items: list[dict[str, sheets.Row]], faults: Faults) -> None:
    """An item may lack a version. But a version of just one item cannot be compared, and is most likely mistyped."""
    counts = Counter(version for by_version in items for version in by_version)
    for by_version in items:
        for version, row in by_version.items():
            if version and counts[version] == 1 and len(items) > 1:
                faults[_("a version that no other item has")].append(row)


def _item(row: sheets.Row, identity: int, factors: list[str], language: str, longest_window: int) -> drawing.Item:
    label, version = row.cells["item"], row.cells[""]
    kind = row.cells["kind"] if row.cells.get("kind") in (FILLER, PRACTICE) else CRITICAL
    if not label or max(len(label), len(version)) > LABEL_LENGTH or not (label + version).isprintable():
        raise Refusal("no usable name of the item or its version")
    span = own.span_of(label.casefold(), row.cells["text"], language)
    if len(span.words) <= longest_window:
        raise Refusal("a text that is no longer than the longest window")
    cells = {name.replace("\0", ""): cell.replace("\0", "") for name, cell in row.cells.items()}
    return drawing.Item(
        rank=0,
        span=span,
        target=cells.get("target", ""),
        article="",
        domain="",
        label=label,
        identity=identity,
        levels={name: cells[name] for name in factors if cells.get(name) and kind == CRITICAL},
        kind=kind,
        lists=cells.get("list", "").replace(",", " ").split(),
        columns={name: cell for name, cell in cells.items() if name not in (*KNOWN, *factors)},
    )


def _words_of(passage: drawing.Item) -> Iterator[drawing.Item]:
    words = passage.span.words
    for index in range(1, len(words)):
        yield replace(
            passage,
            span=replace(passage.span, words=words[:index]),
            label=f"{passage.label}-{index + 1}",
            target=parts(words[index].strip())[1],
            passage=passage.identity,
            next_word=words[index].strip(),
        )


def pool_of(corpus: Corpus | None) -> list[str]:
    """The words that the condition `random` draws from."""
    if corpus is None:
        return []
    pool = drawing.Pool()
    for digest, text in corpus.articles.order_by("digest").values_list("digest", "text"):
        pool.add(digest, [str(word) for word in LANGUAGES[corpus.language].segment(text)])
    return pool.words


def import_items(
    actor: Actor, name: str, language: str, design: Design, items: list[drawing.Item], random_from: Corpus | None = None
) -> StimulusSet:
    StimulusSet.check_new_name(name)
    stimuli = StimulusSet(name=name, language=language, preset="own")
    if random_from:
        stimuli.random_from = random_from.name
    sets.freeze(stimuli, design, drawing.Draw(items, pool_of(random_from)), lambda: log(actor, stimuli, "Created"))
    return stimuli


def added(stimuli: StimulusSet) -> str:
    versions = stimuli.versions()
    if not versions.factors:
        return _("Imported {count:,} items.").format(count=len(versions.items))
    told = _("Imported {count:,} items in {versions} versions.")
    told = told.format(count=len(versions.items), versions=len(versions.by_name))
    return f"{told} {incomplete(versions)}".strip()


def incomplete(versions: Versions) -> str:
    """Say how many items lack a version, since a row may have been forgotten. Empty if none does."""
    count = sum(len(numbers) < len(versions.by_name) for numbers in versions.items.values())
    return _("Items that lack a version: {count:,}.").format(count=count) if count else ""
