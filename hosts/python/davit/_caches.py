"""The disk cache of programs and compiled kernels. Using it takes none of these calls."""

from pathlib import Path

from davit import _core
from davit._infos import DiskCacheInfo


def disk_cache_info() -> DiskCacheInfo:
    """Says where the disk cache is and what it holds. $DAVIT_CACHE_DIR names its folder."""
    folder, budget_bytes, entries, nbytes = _core.describe_disk_cache()
    return DiskCacheInfo(
        folder=Path(folder) if folder else None,
        budget_bytes=budget_bytes,
        entries=entries,
        nbytes=nbytes,
    )


def clear_disk_cache() -> None:
    """Removes every entry of the disk cache. It is safe while other processes use the cache."""
    _core.clear_disk_cache()


def program_counters() -> dict[str, int]:
    """Counts this process's work on programs, such as "source_compiles", "program_disk_hits"."""
    return _core.program_counters()
