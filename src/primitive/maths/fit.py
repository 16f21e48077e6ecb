#!/usr/bin/env python3
"""Prints coefficients.rs: minimax polynomials, found by Remez's exchange on a grid.

Needs mpmath. Run it as `./fit.py | rustfmt > coefficients.rs`.
"""

import struct
from itertools import groupby

from mpmath import (
    asin,
    atan,
    atanh,
    cos,
    erf,
    erfc,
    exp,
    log,
    lu_solve,
    matrix,
    mp,
    mpf,
    pi,
    polyval,
    sin,
    sinh,
    sqrt,
    tanh,
)

mp.prec = 200
GRID = 600


def fit(function, weight, low, high, terms):
    """The coefficients, lowest first, that minimise the weighted error, and that error."""
    low, high = mpf(low), mpf(high)
    xs = [low + (high - low) * (1 - cos(pi * (i + 0.5) / GRID)) / 2 for i in range(GRID)]
    ys, ws = [function(x) for x in xs], [abs(weight(x)) for x in xs]
    nodes = [int(GRID * (i + 0.7) / (terms + 1.2)) for i in range(terms + 1)]
    for _ in range(20):
        rows = [
            [xs[i] ** k for k in range(terms)] + [(-1) ** n / ws[i]] for n, i in enumerate(nodes)
        ]
        *coefficients, _ = lu_solve(matrix(rows), matrix([ys[i] for i in nodes]))
        errors = [
            (polyval(coefficients[::-1], x) - y) * w for x, y, w in zip(xs, ys, ws, strict=True)
        ]
        runs = groupby(range(GRID), key=lambda i: errors[i] > 0)
        nodes = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
        while len(nodes) > terms + 1:
            nodes.pop(0 if abs(errors[nodes[0]]) < abs(errors[nodes[-1]]) else -1)
    return coefficients, max(map(abs, errors))


def odd(function, leading=0):
    """P and its weight, where function(x) = x + leading x^3 + x^n P(x^2)."""
    power = 5 if leading else 3

    def rest(x):
        return (function(x) - x - leading * x**3) / x**power

    return lambda z: rest(sqrt(z)), lambda z: sqrt(z) ** power / function(sqrt(z))


def log_ratio(u):
    return 2 * atanh(u / 2)


# The name, the identity, P and its weight, the interval, and the terms for f32 and f64.
POLYNOMIALS = [
    ("EXP", "exp(r) = 1 + r + r² P(r)",
     (lambda r: (exp(r) - 1 - r) / r**2, lambda r: r**2 / exp(r)), (-0.3467, 0.3467), (5, 10)),
    ("LOG", "2 atanh(u / 2) = u + u³ P(u²)", odd(log_ratio), (0, 0.118), (3, 7)),
    ("LOG_EXTENDED", "2 atanh(u / 2) = u + u³ / 12 + u⁵ P(u²)",
     odd(log_ratio, 1 / mpf(12)), (0, 0.118), (3, 7)),
    ("SIN", "sin(r) = r + r³ P(r²)", odd(sin), (0, 0.63), (3, 6)),
    ("COS", "cos(r) = 1 - r² / 2 + r⁴ P(r²)",
     (lambda z: (cos(sqrt(z)) - 1 + z / 2) / z**2, lambda z: z**2), (0, 0.63), (3, 6)),
    ("ATAN", "atan(t) = t + t³ P(t²)", odd(atan), (0, 0.25), (5, 12)),
    ("ASIN", "asin(s) = s + s³ P(s²)", odd(asin), (0, 0.25), (5, 12)),
    ("SINH", "sinh(x) = x + x³ P(x²)", odd(sinh), (0, 2.25), (4, 8)),
    ("TANH", "tanh(x) = x + x³ P(x²)", odd(tanh), (0, 0.391), (5, 11)),
    ("ERF", "erf(x) = x + x P(x²)",
     (lambda z: erf(sqrt(z)) / sqrt(z) - 1, lambda z: 1), (0, 1), (7, 12)),
    ("LOG_ERFC", "log(erfc(1 + t)) = P(t)",
     (lambda t: log(erfc(1 + t)), lambda t: erfc(1 + t)), (0, 5), (7, 17)),
]  # fmt: skip

print("//! Minimax polynomials, lowest power first. `fit.py` writes this file.\n")
print("use super::Polynomial;")
for name, identity, (function, weight), (low, high), terms in POLYNOMIALS:
    (single, single_error), (double, double_error) = (
        fit(function, weight, low, high, n) for n in terms
    )
    single = [float(f"{struct.unpack('f', struct.pack('f', c))[0]:.9g}") for c in single]
    bits = [int(-log(error, 2)) for error in (single_error, double_error)]
    print(f"\n/// `{identity}` from {low} to {high}, to {bits[0]} and {bits[1]} bits.")
    print(f"pub(super) const {name}: Polynomial = Polynomial {{")
    print(f"single: &{single}, double: &{[float(c) for c in double]} }};")
