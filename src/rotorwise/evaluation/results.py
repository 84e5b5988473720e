"""What `evaluate` returns, in shapes that a terminal and a page can both show without knowing the study."""

from dataclasses import dataclass

Value = str | int | float | None
"""A name, a count, a figure such as a share, or nothing to measure."""


def shown(value: Value) -> str:
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Value, ...], ...]


@dataclass(frozen=True, slots=True)
class Confusion:
    """How many clips of each true condition got each answer."""

    title: str
    conditions: tuple[str, ...]
    answers: tuple[str, ...]
    """The conditions in the same order, or patterns; then, in brackets, the answers that name nothing."""
    counts: tuple[tuple[int, ...], ...]
    """A row for each condition, and a column for each answer."""


@dataclass(frozen=True, slots=True)
class Study:
    name: str
    """As `only` takes it."""
    title: str
    about: str = ""
    """How it was measured."""
    skipped: str | None = None
    """Why the data cannot support it. It then has no figures."""
    tables: tuple[Table, ...] = ()
    confusions: tuple[Confusion, ...] = ()


@dataclass(frozen=True, slots=True)
class PointEvaluation:
    """The studies of one measurement point."""

    machine: str
    point: str | None
    about: str
    """Its clips, conditions and speeds, and how they were split."""
    split: str | None
    """`files`, `time` or `mixed`; None if no condition has enough clips for two sides."""
    data: Table
    """A row for each condition."""
    studies: tuple[Study, ...]


@dataclass(frozen=True, slots=True)
class Evaluation:
    points: tuple[PointEvaluation, ...]
    unread: tuple[str, ...] = ()
    """Why each input that could not be read was not."""
    left_out: tuple[str, ...] = ()
    """Why recordings that could be read took no part."""
