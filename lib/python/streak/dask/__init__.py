"""Statistics, overlaps and components of Zarr and Dask arrays that are larger than memory. See streak-dask(3).

With device="gpu" each worker uses its GPU, and with "auto" each that has one.
"""

from streak.dask._components import components
from streak.dask._tables import overlap, statistics

__all__ = ["components", "overlap", "statistics"]
