"""Compiles Futhark programs to native code in milliseconds, and calls them on NumPy arrays.

>>> import othala
>>> program = othala.compile("entry double (xs: []i32) = map (* 2) xs")
>>> program.double([1, 2, 3])
array([2, 4, 6], dtype=int32)
"""

from othala._errors import ArgumentError, CompileError, CompileWarning, Error, RunError
from othala._native import VERSION as __version__
from othala._native import EntryPoint, Gift, Opaque
from othala._program import Program, compile, give, load, release_memory

__all__ = [
    "ArgumentError",
    "CompileError",
    "CompileWarning",
    "EntryPoint",
    "Error",
    "Gift",
    "Opaque",
    "Program",
    "RunError",
    "__version__",
    "compile",
    "give",
    "load",
    "release_memory",
]
