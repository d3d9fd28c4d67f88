"""Numbers as pages and reports write them."""

from typing import Any


def number(value: Any, digits: int = 3) -> str:
    return f"{value:z,.{digits}f}".replace("-", "−") if isinstance(value, int | float) else "—"


def percent(value: Any) -> str:
    return f"{value:.0%}" if isinstance(value, int | float) else "—"


def small_percent(value: Any) -> str:
    """A model's probabilities are often far below one per cent."""
    if not isinstance(value, int | float):
        return "—"
    if value == 0:
        return "0%"
    if value < 0.0001:
        return "< 0.01%"
    return f"{value:.2%}" if value < 0.01 else f"{value:.1%}"


def p_value(value: float) -> str:
    return "p < .001" if value < 0.001 else "p = " + f"{value:.3f}".removeprefix("0")
