"""What keeps studies moving while nobody looks."""


def tend() -> None:
    pass
