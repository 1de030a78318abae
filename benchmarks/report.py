"""Prints a run, and writes it into the manual."""

import math
import re
import string
from dataclasses import astuple
from pathlib import Path

from .results import Results, Row, Step
from .runner import NAMES
from .targets import judge
from .tools import ROOT

_PAGE = ROOT / "docs/performance.md"
_TARGET_HEADER = ["Target", "Goal", "Figure", "Worst case", "Status"]


def _format_seconds(seconds: float) -> str:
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
            name: "*" * (name in row.differing) + _format_seconds(seconds)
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
            _format_seconds(step.seconds),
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


def update_manual(machines: list[Results]) -> None:
    named = dict(zip(string.ascii_uppercase, machines, strict=False))
    _draw_chart(named, _PAGE.with_suffix(".svg"))
    lines = [["Target", "Goal", "Machine", *_TARGET_HEADER[2:]], ["---"] * 6]
    for verdicts in zip(*map(judge, machines), strict=True):
        for name, verdict in zip(named, verdicts, strict=True):
            if verdict.figure:
                target, goal, *rest = astuple(verdict)
                lines.append([target, goal, name, *rest])
    legend = []
    for name, results in named.items():
        failed = ", ".join(sorted({who for row in results.rows for who in row.errors}))
        note = f" Left out where they failed to run: {failed}." if failed else ""
        legend.append(f"- **{name}:** {results.machine}{note}")
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    chart = "![Every case against its fastest peer](performance.svg)"
    section = "\n\n".join(["", "\n".join(legend), table, chart, ""])
    between_markers = r"(?s)(?<=<!-- results -->).*(?=<!-- end of results -->)"
    _PAGE.write_text(re.sub(between_markers, lambda _: section, _PAGE.read_text()))


def _draw_chart(machines: dict[str, Results], path: Path) -> None:
    """A line for each kind of case, and a dot for each row."""
    import matplotlib
    from matplotlib.figure import Figure

    groups: dict[str, list[float]] = {}
    for machine, results in machines.items():
        for row in results.rows:
            if speedup := row.compute_speedup():
                label = f"{row.suite}: {row.case} ({machine})"
                groups.setdefault(label, []).append(speedup)
    labels = sorted(groups, key=lambda label: min(groups[label]))

    figure = Figure(figsize=(8, 1 + 0.2 * len(labels)), layout="constrained")
    axes = figure.subplots()
    dots = [(x, y) for y, label in enumerate(labels) for x in groups[label]]
    for name, style, low, high in (
        ("slower", "Xr", 0, 1),
        ("faster", "oC0", 1, math.inf),
    ):
        chosen = [(x, y) for x, y in dots if low <= x < high]
        xs, ys = [x for x, _ in chosen], [y for _, y in chosen]
        axes.plot(xs, ys, style, ms=5, alpha=0.7, label=f"{name} ({len(chosen)})")
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("Speed relative to the fastest peer")
    axes.set_yticks(range(len(labels)), labels, fontsize=8)
    axes.set_ylim(len(labels), -1)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "subfloor"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
