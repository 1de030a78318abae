"""The project's speed targets, held against a run."""

import math
import statistics
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from .cases import FLOATS, INTEGERS
from .results import Results, Row
from .suites import IN_CACHE, OUT_OF_CACHE

# A row's label and its figure, which is None if a contender did not run.
Figures = Iterable[tuple[str, float | None]]


@dataclass
class Verdict:
    target: str
    goal: str
    figure: str
    worst: str
    status: str


def _judge(
    target: str, figures: Figures, limit: float, at_most: bool = False, form: str = ""
) -> Verdict:
    """Every figure must reach the limit. The worst of them is shown."""

    def show(value: float) -> str:
        return format(value, form) if form else f"{value:.3g}x"

    goal = f"{'≤' if at_most else '≥'} {show(limit)}"
    known = [(value, label) for label, value in figures if value is not None]
    if not known:
        return Verdict(target, goal, "", "", "not measured")
    value, label = max(known) if at_most else min(known)
    misses = sum(v > limit if at_most else v < limit for v, _ in known)
    status = f"MISSED in {misses} of {len(known)}" if misses else "met"
    return Verdict(
        target, goal, show(value) if value < math.inf else "failed", label, status
    )


def _select(rows: list[Row], *suites: str) -> list[Row]:
    return [row for row in rows if row.suite in suites]


def _each(rows: Iterable[Row], figure: Callable[[Row], float | None]) -> Figures:
    return [(row.label, figure(row)) for row in rows]


def _speedups(rows: Iterable[Row]) -> Figures:
    return _each(rows, Row.compute_speedup)


def _slowdowns(rows: Iterable[Row], baselines: Iterable[Row]) -> Figures:
    """The time of an element against that in the baseline of its dtype."""

    def get_time(row: Row) -> float:
        return row.times.get("subfloor", 0) / row.size

    times = {(row.dtype, row.threads): get_time(row) for row in baselines}
    for row in rows:
        ours, baseline = get_time(row), times.get((row.dtype, row.threads))
        yield row.label, ours / baseline if ours and baseline else None


def _mean(figures: Figures) -> Figures:
    known = [value for _, value in figures if value]
    mean = statistics.geometric_mean(known) if known else None
    return [(f"geometric mean of {len(known)}", mean)]


def _named(rows: list[Row], *words: str) -> list[Row]:
    return [row for row in rows if any(word in row.case for word in words)]


def _or_near_roof(rows: list[Row], scores: Figures) -> Figures:
    """A row also counts as met at 80% of the roof."""
    for row, (label, score) in zip(rows, scores, strict=True):
        share = row.compute_roof_share()
        yield label, max(score, share / 0.8) if score and share else None


def _judge_remainders(rows: list[Row], float_goal: float) -> Iterator[Verdict]:
    floats = [row for row in _named(rows, "tensor") if row.dtype in FLOATS]
    what = "Float remainder, or both results: against the fastest peer"
    yield _judge(what, _speedups(_named(floats, "remainder", "both")), float_goal)
    scores: list[tuple[str, float | None]] = []
    integers = [row for row in rows if row.dtype in INTEGERS]
    for divisor in ("tensor", "scalar"):
        own = _named(integers, f"remainder by {divisor}", f"both by {divisor}")
        slowdowns = _slowdowns(own, _named(integers, f"quotient by {divisor}"))
        scores += _or_near_roof(own, [(n, x and 1.3 / x) for n, x in slowdowns])
    what = "Integer % and divmod: of 1.3x the time of //, or 80% of the roof"
    yield _judge(what, scores, 1, form=".0%")
    speedups = _each(
        _named(integers, "remainder by scalar", "both by scalar"),
        lambda row: row.compute_speedup(peers=("numpy",)),
    )
    yield _judge("Integer % and divmod by a scalar: against NumPy", speedups, 10)


def _judge_programs(results: Results) -> Iterator[Verdict]:
    rows = _select(results.rows, "programs")
    what = "Whole programs in cache: against the fastest peer"
    yield _judge(what, _mean(_speedups(rows)), 5 if results.has_avx512 else 3)
    speedups = _each(
        rows,
        lambda row: row.compute_speedup(
            ours="exported", peers=("numpy", "numba", "jax")
        ),
    )
    yield _judge("Programs from JAX: against NumPy, Numba and JAX", speedups, 3)
    slowdowns = _each(
        _select(results.rows, "arith"),
        lambda row: row.compute_speedup(peers=("arith",)),
    )
    yield _judge("arith divisions: time against our op", slowdowns, 1.4, at_most=True)


def _judge_layouts(results: Results) -> Iterator[Verdict]:
    broadcasts = _select(results.rows, "broadcast")
    by_one = _named(broadcasts, "constant", "scalar")
    yield _judge(
        "By a constant or a scalar: of 2x the fastest peer, or 80% of the roof",
        _or_near_roof(by_one, [(n, x and x / 2) for n, x in _speedups(by_one)]),
        1,
        form=".0%",
    )
    shapes = _select(results.rows, "shapes")
    long_rows = _named(broadcasts, "row") + _named(shapes, "row of 33", "row of 100")
    slowdowns = _slowdowns(long_rows, _named(broadcasts, "scalar"))
    yield _judge("By a row: time against a scalar", slowdowns, 1.5, at_most=True)
    slowdowns = _slowdowns(
        _named(broadcasts + shapes, "row", "column"),
        _select(results.rows, "cache"),
    )
    what = "By any row or column: time against a tensor"
    yield _judge(what, slowdowns, 1.4, at_most=True)


def _judge_in_cache(results: Results) -> Iterator[Verdict]:
    rows = _select(results.rows, "cache")
    integers = _speedups(row for row in rows if row.dtype in INTEGERS)
    what = "Integer tensor // tensor in cache: against the fastest peer"
    yield _judge(what, _mean(integers), 2)
    yield _judge(f"{what}, each dtype", integers, 1)
    float_goal = 10 if results.has_avx512 else 8
    floats = _speedups(row for row in rows if row.dtype in FLOATS)
    yield _judge("Float quotient: against the fastest peer", floats, float_goal)
    yield from _judge_remainders(_select(results.rows, "remainder"), float_goal)
    yield from _judge_layouts(results)
    worst = _select(results.rows, "worst")
    slowdowns = _slowdowns(worst, rows)
    yield _judge("Worst-case data: time against ordinary", slowdowns, 5, at_most=True)
    speedups = _each(worst, lambda row: row.compute_speedup(right_only=True))
    yield _judge("Worst-case data: against the fastest right peer", speedups, 1)


def _judge_out_of_cache(rows: list[Row]) -> Iterator[Verdict]:
    large = _select(rows, "memory", "memory-forms", "sizes")
    large = [row for row in large if row.size >= OUT_OF_CACHE]
    large += _select(rows, "large-programs")
    shares = _each(large, Row.compute_roof_share)
    yield _judge("Out of cache: share of the roof", shares, 0.85, form=".0%")
    speedups = _speedups(large + _select(rows, "fresh"))
    yield _judge("Out of cache: against the fastest peer", speedups, 1)
    slowdowns = _slowdowns(_select(rows, "chain"), _select(rows, "memory"))
    what = "A fill and two divisions: time against one division"
    yield _judge(what, slowdowns, 1.5, at_most=True)
    every = (r for r in rows if r.size >= IN_CACHE)
    others = ("fold", "gpu", "patch", "pipe")
    every = (r for r in every if not r.suite.startswith(others))
    what = "Any CPU case from 2^16 elements: against the fastest peer"
    yield _judge(what, _speedups(every), 1)


def _judge_python(all_rows: list[Row]) -> Iterator[Verdict]:
    rows = _select(all_rows, "python", "layouts")
    lists = [row for row in rows if row.case == "list"]
    tiny = (row for row in rows if row.size == 8)
    yield _judge("Python, 8 elements: against NumPy", _speedups(tiny), 0.5)
    arrays = (row for row in rows if row.size >= 256 and row not in lists)
    yield _judge("Python, from 256 elements: against NumPy", _speedups(arrays), 1)
    yield _judge("Python, lists: against NumPy", _speedups(lists), 1 / 1.2)
    patched = _speedups(_select(all_rows, "patch"))
    yield _judge("patch_numpy: against NumPy", patched, 0.95)


def _judge_compiler(results: Results) -> Iterator[Verdict]:
    folds, steps = _select(results.rows, "fold"), results.steps
    yield _judge("Folding 2^22 integers: against upstream", _speedups(folds), 10)
    memory = _each(folds, lambda row: row.memory)
    what = "Folding: peak memory beyond the operands, in results"
    yield _judge(what, memory, 2, at_most=True)
    speedups = _speedups(_select(results.rows, "first-call"))
    yield _judge("First call: against JAX", speedups, 1)
    what = "Ten times the ops, rank or data"
    times = [(s.label, math.inf if s.error else s.time_growth) for s in steps]
    yield _judge(f"{what}: time", times, 12, at_most=True)
    peaks = [(s.label, math.inf if s.error else s.memory_growth) for s in steps]
    yield _judge(f"{what}: peak memory", peaks, 12, at_most=True)


def _judge_pipelines(rows: list[Row]) -> Iterator[Verdict]:
    for route, what, limits in (
        ("pass", "`subfloor-expand-division` in a stock pipeline", (5, 2)),
        ("exit", "`--subfloor-to-linalg`, vectorised upstream", (3, 1.5)),
    ):
        chosen = [row for row in rows if row.case.startswith(route)]
        narrow = (row for row in chosen if not row.dtype.endswith("64"))
        wide = (row for row in chosen if row.dtype.endswith("64"))
        yield _judge(f"{what}: up to 32 bits", _speedups(narrow), limits[0])
        yield _judge(f"{what}: 64 bits", _speedups(wide), limits[1])


def _judge_gpu(rows: list[Row]) -> Iterator[Verdict]:
    shares = _each(_select(rows, "gpu"), Row.compute_roof_share)
    yield _judge("GPU, 512 MiB: share of the roof", shares, 0.97, form=".0%")
    shares = _each(_select(rows, "gpu-shapes"), Row.compute_roof_share)
    what = "GPU, 512 MiB in awkward layouts: share of the roof"
    yield _judge(what, shares, 0.8, form=".0%")
    speedups = _speedups(_select(rows, "gpu", "gpu-shapes"))
    yield _judge("GPU, 512 MiB: against the fastest peer", speedups, 1)
    speedups = _speedups(_select(rows, "gpu-call"))
    yield _judge("GPU, 1,024 elements: against PyTorch", speedups, 1)


def judge(results: Results) -> list[Verdict]:
    return [
        *_judge_in_cache(results),
        *_judge_programs(results),
        *_judge_out_of_cache(results.rows),
        *_judge_python(results.rows),
        *_judge_pipelines(_select(results.rows, "pipelines")),
        *_judge_compiler(results),
        *_judge_gpu(results.rows),
    ]
