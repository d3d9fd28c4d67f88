"""Storing a corpus."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict

from django.db import transaction
from django.utils.translation import gettext as _

from iwproject import jobs
from iwproject.errors import Refusal
from stimuli.models import Article, Corpus
from stimuli.science import articles


def create_corpus(name: str, read: Iterable[articles.Article], language: str, filters: articles.Filters) -> Corpus:
    Corpus.check_new_name(name)
    kept, dropped = articles.select(jobs.progress(read, _("articles")), language, filters)
    corpus = Corpus(name=name, language=language, filters=asdict(filters), dropped=dropped)
    if not kept:
        raise Refusal("No article is left (dropped: {why}); check the language and the filters.", why=summary(corpus))
    corpus.digest = hashlib.sha256("".join(article.digest for article in kept).encode()).hexdigest()
    with transaction.atomic():
        corpus.save()
        rows = (Article(corpus=corpus, digest=article.digest, **asdict(article)) for article in kept)
        Article.objects.bulk_create(rows, batch_size=500)
    return corpus


def dropped(corpus: Corpus) -> dict[str, int]:
    """How many articles were left out, by the reason in words."""
    short = _("under {length:,} words") if corpus.language == "en" else _("under {length:,} characters")
    reasons = {
        "short": short.format(length=corpus.filters["min_length"]),
        "script": _("with letters of another script"),
        "duplicate": _("duplicate"),
        "empty": _("empty or not a text file"),
        "long": _("over {length:,} characters").format(length=articles.MAX_CHARACTERS),
    }
    return {words: corpus.dropped[reason] for reason, words in reasons.items() if reason in corpus.dropped}


def summary(corpus: Corpus) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in dropped(corpus).items()) or _("none")
