"""Describes the processor that the figures come from."""

import os
import platform
from pathlib import Path

# Narrowest first, each with the processor flags that the library asks of it.
VECTOR_TARGETS: dict[str, set[str]] = {
    "baseline": set(),
    "sse4": {"sse4_2"},
    "avx2": {"avx2", "fma", "bmi2"},
    "avx512": {"avx512vl", "avx512dq", "avx512bw"},
}


def describe_machine() -> str:
    name = _cpu_info("model name") or platform.machine()
    return f"{name}, {len(os.sched_getaffinity(0))} cores, vector target {_vector_target()}"


def _vector_target() -> str:
    """The widest that the processor has, unless SEPSET_SIMD names a narrower one."""
    flags = set(_cpu_info("flags").split())
    supported = [name for name, needed in VECTOR_TARGETS.items() if needed <= flags]
    limit = os.environ.get("SEPSET_SIMD", "").lower()
    return limit if limit in supported else supported[-1]


def _cpu_info(key: str) -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        name, _, value = line.partition(":")
        if name.strip() == key:
            return value.strip()
    return ""
