"""Three of the workloads as a Numba user would write them, with the arguments of `main`."""

import math
from typing import Any

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

Floats = NDArray[Any]
f32 = np.float32


def heat(steps: int, alpha: float, source: Floats, plate: Floats) -> Floats:
    h, w = plate.shape
    rate, old, new = f32(alpha), plate.copy(), np.empty_like(plate)
    for _ in range(steps):
        for y in prange(h):
            up, row, down = old[max(y - 1, 0)], old[y], old[min(y + 1, h - 1)]
            heating, out = source[y], new[y]
            # The edges are apart, so that the loop between them is vectorised.
            for x in range(w - 2):
                around = up[x + 1] + down[x + 1] + row[x] + row[x + 2]
                out[x + 1] = row[x + 1] + rate * (around - f32(4) * row[x + 1]) + heating[x + 1]
            for x in (0, w - 1):
                around = up[x] + down[x] + row[max(x - 1, 0)] + row[min(x + 1, w - 1)]
                out[x] = row[x] + rate * (around - f32(4) * row[x]) + heating[x]
        old, new = new, old
    return old


def mandelbrot(height: int, width: int, limit: int, re: float, im: float, span: float) -> Floats:
    pixel, means = span / width, np.empty(height)
    for y in prange(height):
        total = 0
        for x in range(width):
            c_re, c_im = re + (x - width // 2) * pixel, im + (y - height // 2) * pixel
            z_re, z_im, i = c_re, c_im, 0
            while i < limit and z_re * z_re + z_im * z_im < 4:
                z_re, z_im, i = z_re * z_re - z_im * z_im + c_re, 2 * z_re * z_im + c_im, i + 1
            total += i
        means[y] = total / width
    return means


def _normal_cdf(x: Any) -> Any:
    k = f32(1) / (f32(1) + f32(0.2316419) * abs(x))
    series = k * (f32(1.781477937) + k * (f32(-1.821255978) + k * f32(1.330274429)))
    series = k * (f32(0.319381530) + k * (f32(-0.356563782) + series))
    upper = np.exp(-x * x / f32(2)) / f32(math.sqrt(2 * math.pi)) * series
    return upper if x < 0 else f32(1) - upper


normal_cdf = njit(error_model="numpy")(_normal_cdf)


def black_scholes(
    rate: float, spots: Floats, strikes: Floats, years: Floats, volatilities: Floats
) -> tuple[Floats, Floats]:
    calls, puts = np.empty_like(spots), np.empty_like(spots)
    for i in prange(len(spots)):
        spread = volatilities[i] * np.sqrt(years[i])
        drift = (f32(rate) + volatilities[i] * volatilities[i] / f32(2)) * years[i]
        d1 = (np.log(spots[i] / strikes[i]) + drift) / spread
        discounted = strikes[i] * np.exp(-f32(rate) * years[i])
        calls[i] = spots[i] * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
        puts[i] = calls[i] - spots[i] + discounted
    return calls, puts


def compiled(name: str) -> Any:
    """A new dispatcher for a workload, which compiles on its first call as after an edit."""
    return njit(parallel=True, error_model="numpy")(globals()[name])
