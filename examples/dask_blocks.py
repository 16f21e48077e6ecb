"""Scales each row of a Dask array to length 1, on a cluster of worker processes."""

import dask.array as da
from distributed import Client

import othala

SOURCE = """
entry normalise [n] [m] (rows: [n][m]f64) : [n][m]f64 =
  map (\\row -> let length = f64.sqrt (f64.sum (map2 (*) row row)) in map (/ length) row) rows
"""

if __name__ == "__main__":
    # Dask already keeps every core busy, so each call stays on one thread.
    program = othala.compile(SOURCE, threads=1)
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None):
        rows = da.random.default_rng(0).random((4000, 100), chunks=(1000, 100))
        # The entry point is pickled with its sources, and each worker compiles it once.
        unit_rows = rows.map_blocks(program.normalise, dtype=rows.dtype)
        is_right = da.allclose((unit_rows**2).sum(axis=1), 1).compute()
    print("Every row has length 1:", is_right)
