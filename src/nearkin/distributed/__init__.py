"""Matrices and exact search on Dask arrays and dataframes, with the same answers as on one machine.

Each argument becomes a `DaskTable`. One `Fitted` is learned from all partitions (`fitting`), and
reads each table into a `Side`, which can be cut into blocks of rows. A task runs the local code on two
blocks: `tiles` for a matrix, and `searching` for neighbours. All tasks of a call go into one `Graph`.
`parquet`, `listing` and `folders` read and write files for the command line.
"""

from importlib.util import find_spec

if find_spec("dask") is None:
    raise ImportError('nearkin.distributed needs Dask: pip install "nearkin[dask]"')

from nearkin.distributed.calls import nearest, pairwise_distances, within

__all__ = ["nearest", "pairwise_distances", "within"]
