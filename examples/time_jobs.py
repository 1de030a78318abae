"""Times the jobs of jobs.py beside NumPy and pandas, and prints a Markdown table.

Each job runs on one thread, and then on a local Dask cluster with a process for each
CPU. Every result is compared with NumPy's.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
import pandas as pd
import subfloor
from dask.distributed import Client, LocalCluster, wait
from jobs import NANOSECONDS_PER_HOUR, Integers, coordinates, hour_of_day, posterise

Form = Callable[..., Any]

COLUMNS = [
    "NumPy, same code",
    "NumPy, best form",
    "pandas, best form",
    "`patch_numpy`, same code",
    "`jit`",
    "`jit`, first call",
]

# ------------------------------------------------------------------------------------
# The other ways to do each job. They need not look for NaT.
# ------------------------------------------------------------------------------------


def split(x: Any, n: int) -> tuple[Any, Any]:
    """NumPy's `//` by one number is vectorised, but its `%` and `divmod` are not."""
    quotient = x // n
    return quotient, x - quotient * n


def hours_by_remainder(nanoseconds: Any) -> Any:
    return nanoseconds // NANOSECONDS_PER_HOUR % 24


def hours_by_quotients(nanoseconds: Any) -> Any:
    hours = nanoseconds // NANOSECONDS_PER_HOUR
    hours -= hours // 24 * 24
    return hours


def hours_by_accessor(nanoseconds: Integers) -> Any:
    return pd.Series(nanoseconds.view("datetime64[ns]"), copy=False).dt.hour


def coordinates_by_unravelling(index: Integers, height: int, width: int) -> Any:
    return np.unravel_index(index, (2**31, height, width))


def coordinates_by_quotients(index: Any, height: int, width: int) -> Any:
    rows, column = split(index, width)
    return *split(rows, height), column


def posterise_by_channel(image: Integers, steps: Integers) -> Integers:
    result = np.empty_like(image)
    for channel, step in enumerate(steps):
        result[..., channel] = np.ascontiguousarray(image[..., channel]) // step * step
    return result


def posterise_by_tables(image: Integers, steps: Integers) -> Integers:
    result = np.empty_like(image)
    for channel, step in enumerate(steps):
        table = np.arange(256, dtype=np.uint8) // step * step
        result[..., channel] = table.take(image[..., channel])
    return result


def posterise_frame(image: Integers, steps: Integers) -> Any:
    pixels = pd.DataFrame(image.reshape(-1, 3))
    return pd.DataFrame(
        {i: pixels[i] // x * x for i, x in enumerate(steps)}, copy=False
    )


def on_series(form: Form, array: Integers, *others: Any) -> Any:
    return form(pd.Series(array, copy=False), *others)


@dataclass
class Job:
    name: str
    function: subfloor.JitFunction
    data: Integers
    others: tuple[Any, ...]
    numpy_forms: list[Form]
    pandas_forms: list[Form]


def make_jobs(scale: float) -> Iterator[Job]:
    rng = np.random.default_rng(0)
    times = rng.integers(-(10**18), 2 * 10**18, int(50e6 * scale))
    yield Job(
        f"{times.size:,} timestamps to hours",
        hour_of_day,
        times,
        (),
        [hours_by_remainder, hours_by_quotients],
        [hours_by_accessor, partial(on_series, hours_by_quotients)],
    )
    index = rng.integers(0, 10**10, int(20e6 * scale))
    yield Job(
        f"{index.size:,} indices to coordinates",
        coordinates,
        index,
        (1080, 1920),
        [coordinates_by_unravelling, coordinates_by_quotients],
        [
            partial(on_series, coordinates.__wrapped__),
            partial(on_series, coordinates_by_quotients),
        ],
    )
    height, width = (int(side * scale**0.5) for side in (6000, 8000))
    yield Job(
        f"{height:,} by {width:,} RGB image posterised",
        posterise,
        rng.integers(0, 256, (height, width, 3), np.uint8),
        (np.array([51, 36, 85], np.uint8),),
        [posterise_by_channel, posterise_by_tables],
        [posterise_frame],
    )


# ------------------------------------------------------------------------------------
# Where a job runs
# ------------------------------------------------------------------------------------


def as_tuple(made: Any) -> tuple[Any, ...]:
    return made if isinstance(made, tuple) else (made,)


class OneThread:
    def __init__(self, job: Job) -> None:
        self.job, self.name = job, job.name

    def run_everywhere(self, function: Form) -> None:
        function()

    def compute(self, form: Form) -> Sequence[Any]:
        return as_tuple(form(self.job.data, *self.job.others))

    def fetch(self, results: Sequence[Any]) -> Sequence[Any]:
        return results


class Cluster:
    """The data and the results stay in the workers' memory."""

    def __init__(self, job: Job, client: Client) -> None:
        self.job, self.client, self.name = job, client, "the same, on Dask"
        parts = np.array_split(job.data, 8)
        self.array = da.concatenate(
            [
                da.from_delayed(future, part.shape, part.dtype)
                for future, part in zip(client.scatter(parts), parts, strict=True)
            ]
        ).persist()
        wait(self.array)

    def run_everywhere(self, function: Form) -> None:
        self.client.run(function)

    def compute(self, form: Form) -> Sequence[Any]:
        # Under its old name, Dask would hand back the result of the last call.
        array = self.array.map_blocks(np.asarray, name=uuid4().hex, meta=self.job.data)
        lazy: Sequence[Any]
        if form in (self.job.function, self.job.function.__wrapped__):
            lazy = as_tuple(form(array, *self.job.others))
        else:
            chunks = array.to_delayed().ravel()
            lazy = [dask.delayed(form)(chunk, *self.job.others) for chunk in chunks]
        results: Sequence[Any] = dask.persist(*lazy)
        wait(results)
        return results

    def fetch(self, results: Sequence[Any]) -> Sequence[Any]:
        fetched: Sequence[Any] = dask.compute(*results)
        if isinstance(results[0], da.Array):
            return fetched
        return [np.concatenate(x) for x in zip(*map(as_tuple, fetched), strict=True)]


# ------------------------------------------------------------------------------------
# The table
# ------------------------------------------------------------------------------------


def measure(place: OneThread | Cluster, repeats: int) -> str:
    job = place.job
    plain = job.function.__wrapped__
    expected = as_tuple(plain(job.data, *job.others))

    def time_calls(form: Form) -> list[float]:
        seconds = []
        for turn in range(repeats):
            start = time.perf_counter()
            results = place.compute(form)
            seconds.append(time.perf_counter() - start)
            if turn == repeats - 1:
                for x, y in zip(place.fetch(results), expected, strict=True):
                    assert np.array_equal(np.reshape(np.asarray(x), y.shape), y), form
            del results
        return seconds

    def time_best(forms: list[Form]) -> float:
        return min(min(time_calls(form)) for form in forms)

    ours = time_calls(job.function)
    same = time_best([plain])
    row = [same, min(same, time_best(job.numpy_forms)), time_best(job.pandas_forms)]
    place.run_everywhere(subfloor.patch_numpy)
    row += [time_best([plain]), min(ours), ours[0]]
    place.run_everywhere(subfloor.unpatch_numpy)
    return " | ".join([place.name, *(f"{1000 * x:,.0f}" for x in row)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the data's size")
    parser.add_argument("--repeats", type=int, default=5, help="the best one counts")
    arguments = parser.parse_args()

    print(f"| Job, in ms | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
    cluster = LocalCluster(
        n_workers=len(os.sched_getaffinity(0)),
        threads_per_worker=1,
        dashboard_address=None,
    )
    with cluster, Client(cluster) as client:
        subfloor.set_num_threads(1)
        client.run(subfloor.set_num_threads, 1)
        for job in make_jobs(arguments.scale):
            print(f"| {measure(OneThread(job), arguments.repeats)} |", flush=True)
            print(f"| {measure(Cluster(job, client), arguments.repeats)} |", flush=True)


if __name__ == "__main__":
    main()
