"""Formats figures as the rows of a Markdown table."""

from dataclasses import astuple, dataclass, replace

HEADER = """\
| Case | Measure | sepset | CRFsuite | Ratio | sepset's objective | CRFsuite's objective |
|---|---|--:|--:|--:|--:|--:|"""


@dataclass(frozen=True)
class Row:
    measure: str
    ours: str
    peer: str = ""
    ratio: str = ""
    our_objective: str = ""
    peer_objective: str = ""

    def with_objectives(self, ours: float, peer: float | None = None) -> "Row":
        peer_text = "" if peer is None else f"{peer:,.3f}"
        return replace(self, our_objective=f"{ours:,.3f}", peer_objective=peer_text)

    def markdown(self, case: str) -> str:
        return "| " + " | ".join([case, *astuple(self)]) + " |"


def time_row(measure: str, ours: float, peer: float | None = None) -> Row:
    if peer is None:
        return Row(measure, _duration(ours))
    return Row(measure, _duration(ours), _duration(peer), f"{peer / ours:.1f}× as fast")


def size_row(measure: str, ours: int, peer: int | None = None) -> Row:
    if peer is None:
        return Row(measure, _megabytes(ours))
    return Row(measure, _megabytes(ours), _megabytes(peer), f"{100 * ours / peer:.0f} %")


def _duration(seconds: float) -> str:
    if seconds < 0.001:
        return f"{1e6 * seconds:.0f} µs"
    return f"{1000 * seconds:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
