"""Storing a corpus."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict

from django.db import transaction

from iwproject import jobs
from iwproject.errors import Refusal
from stimuli.models import Article, Corpus
from stimuli.science import articles


def create_corpus(name: str, read: Iterable[articles.Article], language: str, filters: articles.Filters) -> Corpus:
    Corpus.check_new_name(name)
    kept, dropped = articles.select(jobs.progress(read, "articles"), language, filters)
    if not kept:
        raise Refusal(f"No article is left (dropped: {reasons(dropped)}); check the language and the filters.")
    digest = hashlib.sha256("".join(article.digest for article in kept).encode()).hexdigest()
    with transaction.atomic():
        corpus = Corpus.objects.create(
            name=name, language=language, filters=asdict(filters), dropped=dropped, digest=digest
        )
        Article.objects.bulk_create(
            (Article(corpus=corpus, digest=article.digest, **asdict(article)) for article in kept),
            batch_size=500,
        )
    return corpus


def reasons(dropped: dict[str, int]) -> str:
    return "; ".join(f"{count:,} × {reason}" for reason, count in dropped.items()) or "none"
