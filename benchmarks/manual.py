"""Writes the results of runs into docs/performance.md."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from .cases import FLOATS, INTEGERS
from .report import format_seconds
from .results import Results, Row
from .suites import GPU_PEERS, PEERS
from .tools import ROOT

_PAGE = ROOT / "docs/performance.md"
# Below this ratio a row counts as a loss. Two runs differ by about as much.
_TIE = 0.95


@dataclass(frozen=True)
class Topic:
    """One line of the table and of the chart."""

    title: str
    suites: tuple[str, ...]
    # Each case whose name holds one of these.
    words: tuple[str, ...] = ("",)
    dtypes: tuple[str, ...] = (*INTEGERS, *FLOATS)
    ours: str = "subfloor"

    def select(self, results: Results) -> dict[int, float]:
        """The index of each row that has a peer, and our speed relative to that."""
        return {
            index: speedup
            for index, row in enumerate(results.rows)
            if row.suite in self.suites
            and row.dtype in self.dtypes
            and any(word in row.case for word in self.words)
            and (speedup := row.compute_speedup(ours=self.ours))
        }


_BY_ONE, _REMAINDERS = ("constant", "scalar"), ("remainder", "both")
_TOPICS = (
    Topic("Integers: array // array", ("cache",), dtypes=INTEGERS),
    Topic("Integers: array // one number", ("broadcast",), _BY_ONE, INTEGERS),
    Topic("Integers: array // row or column", ("broadcast",), ("row", "col"), INTEGERS),
    Topic("Integers: % and divmod", ("remainder",), _REMAINDERS, INTEGERS),
    Topic("Floats: //", ("cache", "broadcast"), dtypes=FLOATS),
    Topic("Floats: % and divmod", ("remainder",), _REMAINDERS, FLOATS),
    Topic("Huge quotients and special values", ("worst",)),
    Topic("Odd shapes and strides", ("shapes",)),
    Topic("Whole programs", ("programs",)),
    Topic("Whole programs, exported by JAX", ("programs",), ours="exported"),
    Topic("Out of cache: one op", ("memory", "memory-forms", "chain", "fresh")),
    Topic("Out of cache: whole programs", ("large-programs",)),
    Topic("The pass, in a stock pipeline", ("pipelines",), ("pass",)),
    Topic("The exit, in a stock pipeline", ("pipelines",), ("exit",)),
    Topic("Python calls, 8 to 65,536 elements", ("python",)),
    Topic("Python calls in any layout, 8 to 1,000 elements", ("layouts",)),
    Topic("Python: the other five divisions", ("divisions",)),
    Topic("NumPy's own operators, under patch_numpy", ("patch",)),
    Topic("PyTorch tensors", ("pytorch",), ours="tensors"),
    Topic("PyTorch tensors, under torch.compile", ("pytorch",), ours="operator"),
    Topic("Folding constants", ("fold",)),
    Topic("First call", ("first-call",)),
    Topic("GPU: contiguous", ("gpu",)),
    Topic("GPU: odd rows, transposed", ("gpu-shapes",)),
)


def _find_fastest_peer(row: Row) -> str:
    return min(
        filter((PEERS + GPU_PEERS).__contains__, row.times), key=row.times.__getitem__
    )


def _format_ratio(ratio: float) -> str:
    return f"{ratio:.0f}" if ratio >= 9.95 else f"{ratio:.{1 if ratio >= 1.5 else 2}f}"


def _format_table(lines: list[list[str]]) -> str:
    header, *rest = lines
    return "\n".join(
        f"| {' | '.join(x)} |" for x in (header, ["---"] * len(header), *rest)
    )


def _summarize(results: Results) -> str:
    lines = [
        ["Work", "Cases", "Mean", "Range", "Most often the fastest peer", "Of the roof"]
    ]
    for topic in _TOPICS:
        if speedups := topic.select(results):
            rows, ratios = [results.rows[i] for i in speedups], speedups.values()
            ((peer, _),) = Counter(map(_find_fastest_peer, rows)).most_common(1)
            shares = [
                share
                for row in rows
                if (share := row.compute_speedup(ours=topic.ours, peers=("roof",)))
            ]
            lines.append(
                [
                    topic.title,
                    str(len(rows)),
                    f"**{_format_ratio(statistics.geometric_mean(ratios))}x**",
                    f"{_format_ratio(min(ratios))} to {_format_ratio(max(ratios))}",
                    f"`{peer}`",
                    f"{min(shares):.0%} to {max(shares):.0%}" if shares else "",
                ]
            )
    return _format_table(lines)


def _list_losses(results: Results) -> Iterator[str]:
    lines = [["Slower than a peer", "Subfloor", "Peer"]]
    for row in sorted(results.rows, key=lambda row: row.compute_speedup() or 1):
        if (row.compute_speedup() or 1) < _TIE:
            peer = _find_fastest_peer(row)
            ours, theirs = (format_seconds(row.times[x]) for x in ("subfloor", peer))
            lines.append([row.label, ours, f"{theirs}, `{peer}`"])
    if len(lines) > 1:
        yield _format_table(lines)
    if failed := ", ".join(sorted({who for row in results.rows for who in row.errors})):
        yield f"Left out of the rows in which they failed to run: {failed}."


def _draw_chart(results: Results) -> None:
    """A bar for each topic's mean, and a line from its worst case to its best."""
    import matplotlib
    from matplotlib.figure import Figure

    groups = {
        t.title: [*t.select(results).values()] for t in _TOPICS if t.select(results)
    }
    figure = Figure(figsize=(8, 0.9 + 0.3 * len(groups)), layout="constrained")
    axes = figure.subplots()
    for y, ratios in enumerate(groups.values()):
        mean = statistics.geometric_mean(ratios)
        axes.barh(y, mean - 1, 0.7, left=1, color="#7fb2dd" if mean > 1 else "#e58f8f")
        axes.plot([min(ratios), max(ratios)], [y, y], "|-", color="#333", linewidth=1)
        label = f"{_format_ratio(mean)}x"
        axes.text(1.01, y, label, transform=axes.get_yaxis_transform(), va="center")
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("Speed relative to the fastest peer: mean, and worst to best case")
    axes.set_yticks(range(len(groups)), [*groups])
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.25)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "subfloor"}):
        figure.savefig(
            _PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None}
        )


def update(machines: list[Results]) -> None:
    """The chart shows the first machine."""
    _draw_chart(machines[0])
    parts = ["", "![Each kind of work against its fastest peer](performance.svg)"]
    for results in machines:
        hardware, _, versions = results.machine.partition(". ")
        parts += [f"### {hardware}", f"The peers are {versions}", _summarize(results)]
        parts += _list_losses(results)
    section = "\n\n".join([*parts, ""])
    between_markers = r"(?s)(?<=<!-- results -->).*(?=<!-- end of results -->)"
    _PAGE.write_text(re.sub(between_markers, lambda _: section, _PAGE.read_text()))
