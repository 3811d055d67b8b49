"""Matrices and exact search on Dask arrays and dataframes, with the same answers as on one machine."""

from importlib.util import find_spec

if find_spec("dask") is None:
    raise ImportError('nearkin.distributed needs Dask: pip install "nearkin[dask]"')

from nearkin.distributed.calls import nearest, pairwise_distances, within

__all__ = ["nearest", "pairwise_distances", "within"]
