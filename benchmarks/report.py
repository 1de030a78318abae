"""Prints a run."""

from dataclasses import astuple

from .results import Results, Row, Step
from .runner import NAMES
from .targets import judge

_TARGET_HEADER = ["Target", "Goal", "Figure", "Worst case", "Status"]


def format_seconds(seconds: float) -> str:
    for unit, scale in (("ns", 1e9), ("us", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{seconds * scale:.3g}{unit}"
    return f"{seconds:.3g}s"


def _format_ratio(ratio: float | None) -> str:
    return f"{ratio:.2f}x" if ratio else ""


def _print_table(lines: list[list[str]], align: str = ">") -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *rest in lines:
        cells = (f"{c:{align}{w}}" for c, w in zip(rest, widths[1:], strict=True))
        print("  ".join([first.ljust(widths[0]), *cells]).rstrip())
    print()


def _print_rows(rows: list[Row]) -> None:
    """Worst first."""
    names = [n for n in NAMES if any(n in r.seconds | r.errors for r in rows)]
    lines = [["Time", "vs peers", "of roof", *names]]
    for row in sorted(
        rows, key=lambda r: (r.compute_speedup() or 0, r.compute_roof_share() or 0)
    ):
        share = row.compute_roof_share()
        times = {
            name: "*" * (name in row.differing) + format_seconds(seconds)
            for name, seconds in row.times.items()
        } | dict.fromkeys(row.errors, "error")
        ratios = _format_ratio(row.compute_speedup()), f"{share:.0%}" if share else ""
        lines.append([row.label, *ratios, *(times.get(name, "") for name in names)])
    _print_table(lines)
    print("* marks a result that differs from NumPy's.\n")


def _print_steps(steps: list[Step]) -> None:
    lines = [["Compiling", "time", "growth", "peak", "growth"]]
    for step in sorted(steps, key=lambda step: (step.series, step.stage)):
        cells = [
            format_seconds(step.seconds),
            _format_ratio(step.time_growth),
            f"{step.peak_bytes >> 20} MiB",
            _format_ratio(step.memory_growth),
        ]
        lines.append([step.label, *(["error", "", "", ""] if step.error else cells)])
    _print_table(lines)


def print_report(results: Results) -> None:
    print(results.machine, end="\n\n")
    if results.rows:
        _print_rows(results.rows)
    if results.steps:
        _print_steps(results.steps)
    errors = [(step.label, step.error) for step in results.steps if step.error]
    for row in results.rows:
        errors += [(f"{row.label}: {who}", text) for who, text in row.errors.items()]
    for label, text in errors:
        print(f"error: {label}: {' '.join(text.split())[:300]}\n")
    verdicts = [list(astuple(v)) for v in judge(results) if v.figure]
    _print_table([_TARGET_HEADER, *verdicts], align="<")
