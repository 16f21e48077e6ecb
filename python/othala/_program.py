"""Loads, compiles and pickles programs."""

import functools
import os
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path

from othala import _native
from othala._errors import CompileWarning
from othala._native import EntryPoint, Gift

# A program's sources, its number of threads, and whether it is checked strictly.
Recipe = tuple[str, int | None, bool]

MAX_THREADS = 1024


class Program:
    """A compiled program, whose entry points are its methods.

    `program["name"]` also finds one, and iterating gives their names. Any number of threads may
    call it at once. It pickles with its sources, and is compiled again where it is unpickled.
    """

    __module__ = "othala"

    def __init__(self, compiled: _native.Compiled) -> None:
        self._compiled = compiled
        self.__entry_points = {entry.__name__: entry for entry in compiled.entry_points()}
        vars(self).update(self.__entry_points)

    def __getattr__(self, name: str) -> EntryPoint:
        known = ", ".join(self) or "none, as no function is `main` or declared with `entry`"
        raise AttributeError(f"the program has no entry point {name!r}; it has {known}")

    def __getitem__(self, name: str) -> EntryPoint:
        return self.__entry_points[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.__entry_points)

    def __reduce__(self) -> tuple[object, tuple[Recipe]]:
        return restore, (self._compiled.recipe,)

    def __repr__(self) -> str:
        return f"<othala.Program with {', '.join(self) or 'no entry point'}>"


def load(
    path: str | os.PathLike[str], *, threads: int | None = None, strict: bool = False
) -> Program:
    """Compiles a file and what it imports, as they are now.

    A call uses `threads` threads, by default one for each core. With `strict`, the alias checker
    goes by written signatures alone.
    """
    # A file that cannot be read is reported as Python reports it.
    Path(path).open("rb").close()
    return _build(_native.bundle(path, None), threads, strict)


def compile(source: str, *, threads: int | None = None, strict: bool = False) -> Program:
    """Like `load`, for source code. Its imports are relative to the current folder."""
    return _build(_native.bundle("<source>", source), threads, strict)


def give(value: object) -> Gift:
    """Lets a call overwrite an argument that it consumes, instead of a copy of it.

    A result may then lie in the same memory, and the old value must not be used again.
    """
    return Gift(value)


def release_memory(program: Program) -> None:
    """Returns to the system the free memory that a program keeps to make its next call faster."""
    program._compiled.release_memory()


def _build(sources: str, threads: int | None, strict: bool) -> Program:
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise ValueError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    compiled = _native.Compiled(sources, threads, strict)
    for warning in compiled.warnings():
        warnings.warn(warning, CompileWarning, stacklevel=3)
    return Program(compiled)


@functools.lru_cache(maxsize=16)
def restore(recipe: Recipe) -> Program:
    """Unpickles a program. A worker that is sent one with every task compiles it once."""
    return Program(_native.Compiled(*recipe))


def restore_entry_point(recipe: Recipe, name: str) -> EntryPoint:
    return restore(recipe)[name]


def _after_fork() -> None:
    _native.forked()
    _native.set_main_thread(threading.get_ident())


_native.set_main_thread(threading.main_thread().ident or 0)
os.register_at_fork(after_in_child=_after_fork)
