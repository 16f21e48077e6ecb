#!/usr/bin/env python3
"""Times Othala's hosts against `othala run` and Numba, and its reading of text against Futhark's.

Prints Markdown tables. Needs the packages `othala`, `numba` and `futhark-server`, `futhark` on
PATH, and `cargo build --release --bins --examples`.
"""

import argparse
import shutil
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba_kernels
import numpy as np
from futhark_server import Server

import othala

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "benches/workloads"
NAMES = ("heat", "mandelbrot", "black_scholes")
TEXT_TYPES = ("[1000000]bool", "[1000000]i32", "[1000000]f32", "[1000][1000]f64")
SEED = 1


def best_ms(call: Callable[[], object], runs: int) -> float:
    return 1000 * min(timeit.repeat(call, number=1, repeat=runs))


def overhead() -> None:
    program = othala.compile("entry total (xs: []f32) = f32.sum xs  entry negate = map f32.neg")
    xs = np.ones(4, np.float32)
    print("| Call on four elements | µs |\n|---|---|")
    for what, entry in [("giving a scalar", program.total), ("giving an array", program.negate)]:
        seconds = min(timeit.repeat(partial(entry, xs), number=1000, repeat=20))
        print(f"| {what} | {1000 * seconds:.2f} |")


def native_ms(path: Path, build: Path, runs: int) -> list[float]:
    """The best time of `othala run`, of the Rust API and of the server."""
    executable = build / "othala"
    make = [str(executable), "run", "-w", "-b", "-e", "large", str(path)]
    arguments = subprocess.check_output(make, input=str(SEED).encode())
    with tempfile.NamedTemporaryFile() as times:
        run = [str(executable), "run", "-w", "-n", "-r", str(runs), "-t", times.name, str(path)]
        subprocess.run(run, input=arguments, check=True)
        rust = [str(build / "examples/caller"), str(path), str(runs)]
        listings = [times.read(), subprocess.check_output(rust, input=arguments)]
    best = [min(map(int, listing.split())) / 1000 for listing in listings]
    return [*best, server_ms(executable, path, arguments, runs)]


def server_ms(executable: Path, path: Path, arguments: bytes, runs: int) -> float:
    """The best time that a client waits for a call and for the freeing of its result."""
    with tempfile.NamedTemporaryFile() as data, Server(executable, "server", path) as server:
        Path(data.name).write_bytes(arguments)
        types = {f"arg{at}": ty for at, ty in enumerate(server.cmd("inputs", "main"))}
        server.cmd("restore", data.name, *(word for pair in types.items() for word in pair))

        def call() -> None:
            server.cmd("call", "main", "result", *types)
            server.cmd("free", "result")

        return best_ms(call, runs)


def speed(build: Path, runs: int) -> None:
    print("| ms | `othala run` | Rust | Server | Python | Numba | Numba / Python |")
    print("|---" * 7 + "|")
    for name in NAMES:
        path = WORKLOADS / f"{name}.fut"
        program, rival = othala.load(path), numba_kernels.compiled(name)
        args = program.large(SEED)
        np.testing.assert_allclose(program.main(*args), rival(*args), rtol=1e-3, atol=1e-2)
        python, numba = (best_ms(partial(it, *args), runs) for it in (program.main, rival))
        times = " | ".join(f"{ms:.2f}" for ms in [*native_ms(path, build, runs), python, numba])
        print(f"| {name} | {times} | {numba / python:.1f} |")


def edit_ms(name: str, folder: Path) -> tuple[float, float]:
    """The time from an edit to a result on the small input, for Othala and for Numba."""
    path = folder / f"{name}.fut"
    source, args = path.read_text(), othala.load(path).small(SEED)

    def edit_and_call() -> Any:
        path.write_text(f"{source}\n-- edited")
        return othala.load(path).main(*args)

    return best_ms(edit_and_call, 5), best_ms(lambda: numba_kernels.compiled(name)(*args), 2)


def edits() -> None:
    print("| From an edit to a result, ms | Othala | Numba | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(WORKLOADS, folder, dirs_exist_ok=True)
        for name in NAMES:
            ours, theirs = edit_ms(name, Path(folder))
            print(f"| {name} | {ours:.1f} | {theirs:.0f} | {theirs / ours:.0f} |")


def text(build: Path) -> None:
    print("| Reading text, ms | Othala | `futhark c` | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        program, data = Path(folder, "count.fut"), Path(folder, "values")

        def read(*command: str | Path) -> None:
            with data.open() as values:
                subprocess.run(command, stdin=values, stdout=subprocess.DEVNULL, check=True)

        for ty in TEXT_TYPES:
            program.write_text(f"def main (xs: {ty}) = length xs")
            subprocess.run(["futhark", "c", program], check=True)
            data.write_bytes(subprocess.check_output([build / "othala", "dataset", "-g", ty]))
            ours = best_ms(partial(read, build / "othala", "run", program), 5)
            theirs = best_ms(partial(read, program.with_suffix("")), 5)
            print(f"| `{ty}` | {ours:.0f} | {theirs:.0f} | {theirs / ours:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "target/release")
    parser.add_argument("--runs", type=int, default=20)
    options = parser.parse_args()
    build = options.build
    for table in (overhead, partial(speed, build, options.runs), edits, partial(text, build)):
        table()
        print()


if __name__ == "__main__":
    main()
