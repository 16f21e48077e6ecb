#!/usr/bin/env python3
"""Times the compilation of programs that are large in one way, at one and ten times a size."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

BENCHES = Path(__file__).resolve().parent


def chained_lets(count: int) -> str:
    lets = "".join(f"  let x{i + 1} = x{i} * x{i} + {i}\n" for i in range(count))
    return f"def main (x0: i32) =\n{lets}  in x{count}\n"


def long_sum(count: int) -> str:
    return "def main (x: f64) = " + " + ".join(f"x * {i}" for i in range(count))


def array_literal(count: int) -> str:
    return f"def main (i: i64) : i32 = let xs = {list(range(count))} in xs[i]\n"


def doubling_calls(count: int) -> str:
    calls = "".join(f"def f{i + 1} (x: i32) = f{i} (f{i} x + 1)\n" for i in range(count))
    return f"def f0 (x: i32) = x * x\n{calls}def main = f{count}\n"


def chained_constants(count: int) -> str:
    constants = "".join(f"def c{i + 1} = c{i} + 1\n" for i in range(count))
    return f"def c0 = opaque 1i32\n{constants}def main = c{count}\n"


SHAPES: list[tuple[Callable[[int], str], int]] = [
    (chained_lets, 20_000),
    (long_sum, 5_000),
    (array_literal, 500_000),
    (doubling_calls, 24),
    (chained_constants, 2_000),
]


def compile_ms(othala: str, program: Path) -> float:
    start = time.perf_counter()
    subprocess.run([othala, "run", "-w", "--compile-only", program], check=True)
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--othala", default=str(BENCHES.parent / "target/release/othala"))
    othala = parser.parse_args().othala
    print("| program | size | ms | ms at ten times the size |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "large.fut")
        for shape, size in SHAPES:
            times = []
            for count in (size, 10 * size):
                program.write_text(shape(count))
                times.append(compile_ms(othala, program))
            print(f"| {shape.__name__} | {size} | {times[0]:.0f} | {times[1]:.0f} |", flush=True)
    for program in sorted(BENCHES.glob("compile_time/*.fut")):
        print(f"| {program.stem} | | {compile_ms(othala, program):.0f} | |")


if __name__ == "__main__":
    main()
