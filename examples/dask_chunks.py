"""Runs one compiled function over the chunks of an array, on a local Dask cluster.

The function pickles, and each worker process compiles it once.
"""

import dask.array as da
import numpy as np
import subfloor
from dask.distributed import Client, LocalCluster

PROGRAM = """
func.func @day(%seconds: tensor<?x?xi64>) -> tensor<?x?xi64> {
  %per_day = subfloor.fill_constant value(86400) : tensor<i64>
  %day = subfloor.floordiv %seconds, %per_day
      : tensor<?x?xi64>, tensor<i64> -> tensor<?x?xi64>
  return %day : tensor<?x?xi64>
}
"""


def main() -> None:
    executable = subfloor.compile(PROGRAM)
    random = da.random.default_rng(0)
    seconds = random.integers(-(2**40), 2**40, size=(1000, 1000), chunks=(150, 300))
    days = da.map_blocks(executable.day, seconds, dtype=np.int64)

    cluster = LocalCluster(n_workers=2, threads_per_worker=2, dashboard_address=None)
    with cluster, Client(cluster) as client:
        # Dask has a thread for each chunk already.
        client.run(subfloor.set_num_threads, 1)
        agree = (days == seconds // 86400).all().compute()
    print(f"{days.npartitions} chunks, equal to NumPy: {agree}")


if __name__ == "__main__":
    main()
