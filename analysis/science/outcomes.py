"""What a study with factors tests: whether an answer matches the target, or whether it has one category."""

from collections import Counter
from collections.abc import Iterator, Sequence

from analysis.science.comparison import Row
from analysis.science.study import Material, Options

TARGET = "target"


def is_target(outcome: str, has_targets: bool) -> bool:
    """Where no item has a target, a category may have that name."""
    return has_targets and outcome.strip().casefold() == TARGET


def category_of(outcome: str, categories: Sequence[str], has_targets: bool) -> str:
    """The category that the outcome names, or "" if it names none. It need not be among the `categories` yet."""
    if is_target(outcome, has_targets):
        return ""
    named = outcome.strip()
    return next((category for category in categories if category.casefold() == named.casefold()), named)


def category_rows(material: Material, options: Options) -> Iterator[Row]:
    """How many of each version's coded answers have each category."""
    names = {number: name for name, numbers in material.versions.by_name.items() for number in numbers}
    counts = Counter((names.get(answer.cell[0]), answer.category) for answer in material.used(options))
    for version in material.versions.by_name:
        coded = sum(counts[version, category] for category in material.categories)
        for category in material.categories if coded else ():
            count = counts[version, category]
            about = {"source": material.name, "version": version, "category": category}
            yield about | {"count": count, "share": count / coded}
