"""Three everyday jobs, each written as plain NumPy and compiled into one kernel."""

import dask.array as da
import numpy as np
import subfloor
from numpy.typing import NDArray

Integers = NDArray[np.integer]

NANOSECONDS_PER_HOUR = 3600 * 10**9
NOT_A_TIME = np.datetime64("NaT", "ns").view(np.int64)


@subfloor.jit
def hour_of_day(nanoseconds: Integers) -> Integers:
    """Takes datetime64[ns] viewed as int64, and gives -1 for NaT."""
    hours = nanoseconds // NANOSECONDS_PER_HOUR
    return np.where(nanoseconds == NOT_A_TIME, -1, hours % 24)


@subfloor.jit
def coordinates(index: Integers, height: int, width: int) -> tuple[Integers, ...]:
    """Finds the frame, row and column of a pixel in a video."""
    rows, column = divmod(index, width)
    return *divmod(rows, height), column


@subfloor.jit
def posterise(image: Integers, steps: Integers) -> Integers:
    """Rounds each channel down to a multiple of its own step."""
    return image // steps * steps


def main() -> None:
    times = np.array(["1969-12-31T23:59", "2024-02-29T07:30", "NaT"], "datetime64[ns]")
    print("hours:", hour_of_day(times.view(np.int64)))

    index = np.array([0, 1921, 5_000_000])
    print("coordinates:", *coordinates(index, 1080, 1920))

    image = np.array([[[200, 100, 50], [255, 30, 170]]], np.uint8)
    steps = np.array([51, 36, 85], np.uint8)
    print("pixels:", *posterise(image, steps)[0])

    # A Dask array gives a Dask array, whose chunks each take one call of the kernel.
    chunked = da.from_array(times.view(np.int64), chunks=2)
    print("hours, by Dask:", hour_of_day(chunked).compute())


if __name__ == "__main__":
    main()
