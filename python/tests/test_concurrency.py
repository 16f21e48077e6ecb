"""Threads, signals and forks. What could hang runs in a process of its own."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import othala

SOURCE = """
def spin (x: i64) = loop x while x >= 0 do (x * 3 + 1) & 0xffff
entry sequential (n: i64) = spin n
entry parallel (n: i64) = map spin (iota n)
entry total (xs: []i64) = i64.sum (map (\\x -> x * x) xs)
"""
PREAMBLE = f"""
import os, signal, threading, numpy, othala
SOURCE = {SOURCE!r}
program = othala.compile(SOURCE, threads=2)
def press_soon():
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
signal.signal(signal.SIGINT, signal.default_int_handler)
"""


def output_of(script):
    command = [sys.executable, "-c", PREAMBLE + textwrap.dedent(script)]
    return subprocess.check_output(command, text=True, timeout=120).split()


def test_eight_threads_share_a_program():
    program = othala.compile(SOURCE)
    with ThreadPoolExecutor(8) as pool:
        totals = list(pool.map(lambda x: program.total(np.full(100_000, x)), range(200)))
    assert totals == [100_000 * x * x for x in range(200)]


# The timer's thread can only send the signal if the call has released the GIL.
@pytest.mark.parametrize("entry", ["sequential", "parallel"])
def test_ctrl_c_stops_an_endless_call(entry):
    assert output_of(f"""
        try:
            press_soon()
            program.{entry}(100_000)
        except KeyboardInterrupt:
            print(program.total([3]))
        """) == ["9"]


def test_a_call_goes_on_if_the_handler_raises_nothing():
    assert output_of("""
        def handle(*_):
            print("ignored")
            signal.signal(signal.SIGINT, signal.default_int_handler)
            press_soon()
        signal.signal(signal.SIGINT, handle)
        try:
            press_soon()
            program.sequential(1)
        except KeyboardInterrupt:
            print("stopped")
        """) == ["ignored", "stopped"]


def test_the_child_of_a_fork_calls_and_compiles():
    assert output_of("""
        xs = numpy.ones(1_000_000, numpy.int64)
        print(program.total(xs), flush=True)
        if os.fork() == 0:
            print(program.total(xs), othala.compile(SOURCE).total(xs), flush=True)
            os._exit(0)
        print(os.wait()[1], program.total(xs))
        """) == ["1000000", "1000000", "1000000", "0", "1000000"]
