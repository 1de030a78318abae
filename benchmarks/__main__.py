"""Times Subfloor beside its peers and the roof. See docs/performance.md."""

import argparse
import json
import os
import shutil
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import distributions
from pathlib import Path

from . import compiler, interface, manual, pipelines, report, tools
from .cases import DIVISIBLE, DTYPES, INTEGERS, Case
from .results import Results, Row, Step
from .runner import NAMES, Job, run_jobs
from .suites import SUITES

_CPUS = len(os.sched_getaffinity(0))
_ALL_SUITES = [*SUITES, *interface.SUITES, "pipelines", "fold", "first-call", "growth"]
_PACKAGES = ("numpy", "torch", "jax", "numba", "iree-base-compiler")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)

    def add_list(flag: str, default: str, choices: list[str] | None = None) -> None:
        def split(text: str) -> list[str]:
            for word in text.split(","):
                if choices and word not in choices:
                    raise argparse.ArgumentTypeError(f"{word!r} is not in {choices}")
            return text.split(",")

        options = f"{', '.join(choices)}; " if choices else ""
        description = f"{options}default: {default}"
        parser.add_argument(flag, type=split, metavar="A,B", help=description)

    add_list("--suite", "all that need no GPU", _ALL_SUITES)
    add_list("--dtype", "each suite's own", [*DTYPES, "all"])
    add_list("--case", "all; else those whose name holds one of these words")
    add_list("--beside", "each suite's own", NAMES)
    add_list("--threads", "both, where a suite has both", ["1", "all"])
    parser.add_argument(
        "--cpu", choices=["x86-64", "x86-64-v3"], help="keep everyone to this level"
    )
    parser.add_argument("--save", type=Path, metavar="JSON", help="keep the results")
    parser.add_argument(
        "--load", type=Path, nargs="+", metavar="JSON", help="report kept runs"
    )
    parser.add_argument(
        "--update-docs", action="store_true", help="rewrite docs/performance.md"
    )
    arguments = parser.parse_args()
    arguments.suite = arguments.suite or [s for s in _ALL_SUITES if "gpu" not in s]
    if arguments.dtype and "all" in arguments.dtype:
        arguments.dtype = DTYPES
    return arguments


def _describe_machine() -> Results:
    cpu, features = tools.describe_cpu(), tools.get_cpu_features()
    vectors = [name.upper() for name in ("avx2", "avx512f") if name in features]
    if tools.get_cpu() != "host":
        vectors = [f"kept to {tools.get_cpu()}"]
    parts = [cpu.get("model name", "CPU"), f"{_CPUS} CPUs", *vectors]
    if "cpu family" in cpu:
        parts[0] += f" (family {cpu['cpu family']}, model {cpu['model']})"
    if shutil.which("nvidia-smi"):
        query = ("--query-gpu=name,driver_version", "--format=csv,noheader")
        parts.append(tools.run("nvidia-smi", *query).splitlines()[0])
    versions = {
        f"{package.name} {package.version}"
        for package in distributions()
        if package.name in _PACKAGES or package.name.startswith("cupy")
    }
    machine = f"{', '.join(parts)}. {', '.join(sorted(versions))}."
    return Results(machine, has_avx512="AVX512F" in vectors)


def _choose_contenders(
    arguments: argparse.Namespace, default: tuple[str, ...]
) -> list[str]:
    return list(dict.fromkeys(["subfloor", *(arguments.beside or default)]))


def _list_jobs(arguments: argparse.Namespace, threads: int) -> Iterator[Job]:
    for name, suite in SUITES.items():
        counts = arguments.threads or (["1", "all"] if suite.parallel else ["1"])
        wanted = {1 if count == "1" else _CPUS for count in counts}
        if name not in arguments.suite or threads not in wanted:
            continue
        for dtype in arguments.dtype or suite.dtypes:
            for case in suite.make_cases(dtype):
                is_named = any(word in case.name for word in arguments.case or [""])
                is_fill = isinstance(case, Case) and not case.steps
                if is_named and (dtype in DIVISIBLE or is_fill):
                    yield name, case, _choose_contenders(arguments, suite.contenders)


def _measure(arguments: argparse.Namespace) -> Iterator[Row | Step]:
    for threads in sorted({1, _CPUS}):
        yield from run_jobs(list(_list_jobs(arguments, threads)), threads)
    contenders = _choose_contenders(arguments, ("mlir", "jax"))
    dtypes = [dtype for dtype in arguments.dtype or () if dtype in DIVISIBLE]
    for suite in interface.SUITES:
        if suite in arguments.suite:
            yield from interface.measure(suite, dtypes, arguments.case or [""])
    if "pipelines" in arguments.suite:
        yield from pipelines.measure([d for d in dtypes if d in INTEGERS] or INTEGERS)
    if "fold" in arguments.suite:
        for dtype in dtypes or ("int8", "int32", "int64"):
            yield compiler.measure_fold(dtype, contenders)
    if "first-call" in arguments.suite:
        for dtype in dtypes or ("int32", "float32"):
            yield compiler.measure_first_call(dtype, contenders, _CPUS)
    if "growth" in arguments.suite:
        yield from compiler.measure_growth(arguments.case)


def _run(arguments: argparse.Namespace) -> Results:
    if arguments.cpu:
        tools.limit_cpu(arguments.cpu)
    results = _describe_machine()
    start = time.monotonic()
    for result in _measure(arguments):
        print(f"[{time.monotonic() - start:4.0f} s] {result.label}", file=sys.stderr)
        if isinstance(result, Row):
            results.rows.append(result)
        else:
            results.steps.append(result)
        # After each row, so that an interrupted run is not lost.
        if arguments.save:
            arguments.save.write_text(json.dumps(asdict(results)))
    return results


def _load(paths: list[Path]) -> list[Results]:
    """Joins the runs of each machine."""
    machines: dict[str, Results] = {}
    for path in paths:
        run = json.loads(path.read_text())
        name = run["machine"]
        results = machines.setdefault(name, Results(name, run["has_avx512"]))
        results.rows += (Row(**row) for row in run["rows"])
        results.steps += (Step(**step) for step in run["steps"])
    return list(machines.values())


def main() -> None:
    arguments = _parse_arguments()
    machines = _load(arguments.load) if arguments.load else [_run(arguments)]
    if not any(results.rows or results.steps for results in machines):
        sys.exit("error: no case matches these options")
    for results in machines:
        report.print_report(results)
    if faulty := [row.label for m in machines for row in m.rows if row.is_faulty]:
        sys.exit(
            "\n  ".join(["error: Subfloor failed or differs from NumPy:", *faulty])
        )
    if arguments.update_docs:
        manual.update(machines)


if __name__ == "__main__":
    main()
