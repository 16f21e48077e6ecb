#!/usr/bin/env python3
"""Races Othala against the CPU back ends of the `futhark` on PATH, and checks the answers.

A workload's entries `small` and `large` take a seed and give the arguments of `main`.
Prints a Markdown table in which every ratio is Futhark's figure over Othala's.
Needs NumPy and GNU time.
"""

import argparse
import math
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
BACK_ENDS = ("c", "multicore", "ispc")
# Of the largest magnitude in a result. Float reductions may be summed in any order.
TOLERANCE = 0.002


@dataclass
class Run:
    compile_ms: float
    call_ms: float
    peak_mb: float
    output: bytes


def arrays(data: bytes) -> Iterator[NDArray[Any]]:
    """The values of a file in the binary format."""
    while data := data.lstrip():
        rank, name = data[2], data[3:7].decode().strip()
        dtype = np.dtype(name if name == "bool" else f"<{name[0]}{int(name[1:]) // 8}")
        count = math.prod(struct.unpack_from(f"<{rank}Q", data, 7))
        yield np.frombuffer(data, dtype, count, 7 + 8 * rank)
        data = data[7 + 8 * rank + count * dtype.itemsize :]


def agree(found: bytes, expected: bytes) -> bool:
    def close(ours: NDArray[Any], theirs: NDArray[Any]) -> bool:
        if ours.shape != theirs.shape or theirs.dtype.kind != "f":
            return np.array_equal(ours, theirs)
        scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=1)
        return np.allclose(ours, theirs, rtol=0, atol=TOLERANCE * scale, equal_nan=True)

    return all(close(*pair) for pair in zip(arrays(found), arrays(expected), strict=True))


def elapsed_ms(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return 1000 * (time.perf_counter() - start)


def call(command: list[str], compile_ms: float, arguments: bytes, runs: int) -> Run:
    with tempfile.NamedTemporaryFile("r") as times:
        timed = ["time", "-f", "%M", *command, "-b", "-r", str(runs), "-t", times.name]
        done = subprocess.run(timed, input=arguments, check=True, capture_output=True)
        call_ms = max(statistics.median(map(float, times)), 1) / 1000
        return Run(compile_ms, call_ms, int(done.stderr.split()[-1]) / 1024, done.stdout)


def race(program: Path, othala: str, size: str) -> dict[str, Run]:
    runs = 5 if size == "large" else 200
    ours = [othala, "run", "-w", str(program)]
    arguments = subprocess.check_output([*ours, "-e", size, "-b"], input=b"1")
    compile_only = [*ours, "-e", "main", "--compile-only"]
    compile_ms = statistics.median(elapsed_ms(compile_only) for _ in range(5))
    results = {"othala": call(ours, compile_ms, arguments, runs)}
    with tempfile.TemporaryDirectory() as folder:
        for name in BACK_ENDS:
            executable = f"{folder}/{name}"
            compile_ms = elapsed_ms(["futhark", name, str(program), "-o", executable])
            results[name] = call([executable], compile_ms, arguments, runs)
    if not agree(results["othala"].output, results["c"].output):
        sys.exit(f"{program}: Othala and `futhark c` give different answers")
    return results


def chart(ratios: dict[str, float]) -> str:
    """An SVG of the ratios as bars on a logarithmic scale."""

    def x(ratio: float) -> float:
        return round(130 + 90 * math.log2(2 * ratio), 1)

    height = 20 * len(ratios) + 50
    parts = [f'<rect width="720" height="{height}" fill="white"/>']
    title = "Times as fast as the fastest of futhark c, multicore and ispc"
    parts.append(f'<text x="130" y="16" font-weight="bold">{title}</text>')
    for tick in (1, 2, 4, 8, 16, 32):
        parts.append(f'<path d="M{x(tick)} 24V{height - 20}" stroke="#ccc"/>')
        parts.append(f'<text x="{x(tick)}" y="{height - 6}" text-anchor="middle">{tick}x</text>')
    for row, name in enumerate(sorted(ratios, key=lambda name: -ratios[name])):
        y, end = 40 + 20 * row, x(ratios[name])
        parts.append(f'<text x="122" y="{y}" text-anchor="end">{name}</text>')
        parts.append(f'<path d="M{x(1)} {y - 4}H{end}" stroke="#2b6cb0" stroke-width="14"/>')
        parts.append(f'<text x="{max(end, x(1)) + 5}" y="{y}">{ratios[name]:.1f}</text>')
    size_and_font = f'width="720" height="{height}" font-family="sans-serif" font-size="12"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size_and_font}>'
    return "\n".join([opening, *parts, "</svg>\n"])


def main() -> None:
    workloads = sorted(ROOT.glob("benches/workloads/*.fut"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path, default=workloads)
    parser.add_argument("--othala", default=str(ROOT / "target/release/othala"))
    parser.add_argument("--size", choices=("small", "large"), default="large")
    parser.add_argument("--chart", type=Path, help="also draw the ratios in this SVG file")
    options = parser.parse_args()

    columns = (*BACK_ENDS, "othala")
    print("| ms |", " | ".join(columns), "| ratio to the best | memory ratio | compile ratio |")
    print("|---" * (len(columns) + 4) + "|")
    speed, memory, compiling = {}, {}, {}
    for program in options.programs:
        name, results = program.stem, race(program, options.othala, options.size)
        ours = results["othala"]
        best = min((results[of] for of in BACK_ENDS), key=lambda run: run.call_ms)
        speed[name] = best.call_ms / ours.call_ms
        memory[name] = best.peak_mb / ours.peak_mb
        compiling[name] = results["c"].compile_ms / ours.compile_ms
        times = " | ".join(f"{results[of].call_ms:.4g}" for of in columns)
        ratios = f"{speed[name]:.2f} | {memory[name]:.2f} | {compiling[name]:.0f}"
        print(f"| {name} | {times} | {ratios} |", flush=True)
    means = [statistics.geometric_mean(column.values()) for column in (speed, memory, compiling)]
    print(f"| geometric mean | | | | | {means[0]:.2f} | {means[1]:.2f} | {means[2]:.0f} |")
    if options.chart:
        options.chart.write_text(chart(speed))


if __name__ == "__main__":
    main()
