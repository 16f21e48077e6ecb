"""Memory stays flat, however often a program is called, fails and is compiled."""

import gc
import os
from pathlib import Path

import numpy as np
import pytest

import othala

ALLOWANCE = 4 << 20
# An unoptimised extension makes a share of the rounds. `ALL_ROUNDS=1` is for an optimised one.
SCALE = 1 if os.environ.get("ALL_ROUNDS") else 20
SOURCE = """
entry sums (xs: []i64) = scan (+) 0 xs
entry sum_at (xs: []i64) (i: i64) = (sums xs)[i]
"""


def resident():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def assert_flat(rounds, step):
    def resident_after(rounds):
        for _ in range(rounds // SCALE):
            step()
        return resident()

    warm = resident_after(rounds // 4)
    assert resident_after(rounds) < warm + ALLOWANCE


def test_over_calls():
    program = othala.compile(SOURCE)
    assert_flat(100_000, lambda: program.sums(np.arange(1000)))


def test_over_failing_calls():
    program = othala.compile(SOURCE)

    def fail():
        with pytest.raises(othala.RunError):
            program.sum_at(np.arange(1000), -1)

    assert_flat(10_000, fail)


def test_over_compilations():
    assert_flat(1000, lambda: othala.compile(SOURCE).sums(np.arange(100_000)))


def test_free_memory_can_be_released():
    program, before = othala.compile(SOURCE), resident()
    program.sums(np.arange(10_000_000))
    assert resident() > before + 10 * ALLOWANCE
    othala.release_memory(program)
    assert resident() < before + ALLOWANCE
