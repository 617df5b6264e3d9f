"""What one run may use."""

from dataclasses import dataclass, replace

from bundwall.settings import MEGABYTE, Settings


@dataclass(frozen=True)
class Limits:
    memory_bytes: int  # Of all its processes and files together.
    cpus: int
    processes: int  # Threads count too.
    seconds: int
    output_bytes: int  # Of each stream.
    disk_bytes: int  # Of the workspace, and of /tmp.
    returned_bytes: int


def limits_for(tool: str, settings: Settings, seconds: int = 0) -> Limits:
    limits = Limits(
        memory_bytes=settings.sandbox_memory_mb * MEGABYTE,
        cpus=settings.sandbox_cpus,
        processes=settings.sandbox_processes,
        seconds=settings.sandbox_seconds,
        output_bytes=settings.sandbox_output_kb * 1000,
        disk_bytes=settings.sandbox_disk_mb * MEGABYTE,
        returned_bytes=settings.sandbox_returned_mb * MEGABYTE,
    )
    if tool == "run_sql":
        limits = replace(limits, memory_bytes=settings.sql_memory_mb * MEGABYTE, seconds=settings.sql_seconds)
    return replace(limits, seconds=min(seconds or limits.seconds, limits.seconds))
