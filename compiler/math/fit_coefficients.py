"""Prints coefficients.h. Needs mpmath.

python3 compiler/math/fit_coefficients.py | clang-format > compiler/math/coefficients.h
"""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from mpmath import mp  # type: ignore[import-untyped]

Real: TypeAlias = Any  # An mpmath number.
mp.prec = 320
GRID_POINTS = 300


@dataclass(frozen=True)
class Fit:
    """A polynomial P with `terms` coefficients, such that head(x) + factor(x) * P is `function`."""

    name: str
    formula: str
    function: Callable[[Real], Real]
    interval: tuple[float, float]
    terms: int
    head: Callable[[Real], Real] = lambda x: x
    factor: Callable[[Real], Real] = lambda x: x**3
    power: int = 2  # P takes x to this power.


@dataclass(frozen=True)
class Sample:
    """The error of P here is weight * (target - P(at))."""

    at: Real
    target: Real
    weight: Real


def to_f32(value: Real) -> float:
    return float(struct.unpack("f", struct.pack("f", float(value)))[0])


def peaks(errors: list[Real], level: Real, count: int) -> list[int]:
    """Where the error peaks at `level` or more, with alternating signs."""
    first, *others = (i for i, error in enumerate(errors) if abs(error) >= level * (1 - 1e-12))
    found = [first]
    for index in others:
        if (errors[index] < 0) != (errors[found[-1]] < 0):
            found.append(index)
        elif abs(errors[index]) > abs(errors[found[-1]]):
            found[-1] = index
    while len(found) > count:
        found.pop(0 if abs(errors[found[0]]) < abs(errors[found[-1]]) else -1)
    return found


def remez(samples: list[Sample], terms: int) -> list[Real]:
    """The polynomial with the least greatest error, highest power first."""
    nodes = [(2 * i + 1) * len(samples) // (2 * terms + 2) for i in range(terms + 1)]
    for _ in range(50):
        chosen = [samples[node] for node in nodes]
        rows = [
            [s.at**power for power in reversed(range(terms))] + [(-1) ** i / s.weight]
            for i, s in enumerate(chosen)
        ]
        *polynomial, level = mp.lu_solve(rows, [s.target for s in chosen])
        errors = [s.weight * (s.target - mp.polyval(polynomial, s.at)) for s in samples]
        if max(map(abs, errors)) <= abs(level) * 1.001:
            return list(polynomial)
        nodes = peaks(errors, abs(level), terms + 1)
    raise ArithmeticError("the exchange did not converge")


def solve(fit: Fit) -> tuple[list[float], float]:
    """The f32 coefficients, lowest power first, and their greatest relative error."""
    low, high = map(mp.mpf, fit.interval)
    samples = []
    for i in range(GRID_POINTS):
        x = low + (high - low) * (1 - mp.cospi(mp.mpf(i + 0.5) / GRID_POINTS)) / 2
        exact, factor = fit.function(x), fit.factor(x)
        samples.append(Sample(x**fit.power, (exact - fit.head(x)) / factor, abs(factor / exact)))
    coefficients = []
    # Each coefficient is rounded in turn, and the higher ones are fitted again to make up for it.
    for terms in range(fit.terms, 0, -1):
        lowest = to_f32(remez(samples, terms)[-1])
        coefficients.append(lowest)
        samples = [Sample(s.at, (s.target - lowest) / s.at, s.weight * abs(s.at)) for s in samples]
    return coefficients, float(max(abs(s.weight * s.target) for s in samples))


def split(value: Real, count: int) -> list[float]:
    """Positive f32 numbers whose sum is nearly `value`."""
    parts = []
    for _ in range(count):
        unit = mp.ldexp(1, mp.frexp(value)[1] - 24)
        parts.append(float(mp.floor(value / unit) * unit))
        value -= parts[-1]
    return parts


def factors(value: Real) -> list[float]:
    """Two f32 numbers whose product is nearly `value`."""
    pairs = ([first, to_f32(value / first)] for first in (1 + i / 2**23 for i in range(4096)))
    return min(pairs, key=lambda pair: abs(mp.fprod(pair) - value))


def print_floats(name: str, comment: str, values: list[float]) -> None:
    print(f"// {comment}")
    print(f"inline constexpr std::array {name} = {{{', '.join(f'{v:.8e}F' for v in values)}}};\n")


def log2_1p(x: Real) -> Real:
    return mp.log1p(x) / mp.ln2


# The intervals leave room for a reduction that picks the second nearest multiple.
EXP = (-0.347, 0.347)
LOG = (math.sqrt(0.5) - 1, math.sqrt(2) - 1)
ANGLE = (0, 0.795)
LOG2_E = split(1 / mp.ln2, 2)

# fmt: off
FITS = [
    Fit("kExp", "e^x = 1 + x P(x)", mp.exp, EXP, 6, lambda _: 1, lambda x: x, 1),
    Fit("kExp2", "2^x = 1 + x P(x)", lambda x: 2**x, (-0.5, 0.5), 6, lambda _: 1, lambda x: x, 1),
    Fit("kExpm1", "e^x - 1 = x + x^2 P(x)", mp.expm1, EXP, 5, factor=lambda x: x**2, power=1),
    Fit("kLog", "log(1 + x) = x + x^2 P(x)", mp.log1p, LOG, 8, factor=lambda x: x**2, power=1),
    Fit("kLog2", "log2(1 + x) = kLog2E[0] x + x P(x)", log2_1p, LOG, 9,
        lambda x: LOG2_E[0] * x, lambda x: x, 1),
    Fit("kLog2Ratio", "log2((1 + x) / (1 - x)) = 2 log2(e) x + x^3 P(x^2)",
        lambda x: log2_1p(x) - log2_1p(-x), (0, 0.1716), 4, lambda x: 2 * x / mp.ln2),
    Fit("kSin", "sin(x) = x + x^3 P(x^2)", mp.sin, ANGLE, 3),
    Fit("kCos", "cos(x) = 1 + x^2 P(x^2)", mp.cos, ANGLE, 4, lambda _: 1, lambda x: x**2),
    Fit("kTan", "tan(x) = x + x^3 P(x^2)", mp.tan, ANGLE, 6),
    Fit("kAsin", "asin(x) = x + x^3 P(x^2)", mp.asin, (0, 0.5625), 5),
    Fit("kAtan", "atan(x) = x + x^3 P(x^2)", mp.atan, (0, 1), 8),
    Fit("kAtanFast", "atan(x) = x + x^3 P(x^2)", mp.atan, (0, 1), 4),
    Fit("kSinh", "sinh(x) = x + x^3 P(x^2)", mp.sinh, (0, EXP[1]), 2),
    Fit("kCosh", "cosh(x) = 1 + x^2 P(x^2)", mp.cosh, (0, EXP[1]), 3, lambda _: 1, lambda x: x**2),
]
# fmt: on


def main() -> None:
    guard = "DAVIT_COMPILER_MATH_COEFFICIENTS_H_"
    print("// Written by fit_coefficients.py. Polynomials have their lowest power first, and each")
    print("// states its greatest relative error in exact arithmetic.\n")
    print(f"#ifndef {guard}\n#define {guard}\n\n#include <array>\n#include <cstdint>\n")
    print("namespace davit::math {\n")
    for fit in FITS:
        coefficients, error = solve(fit)
        low, high = fit.interval
        comment = f"{fit.formula} on [{low:.4g}, {high:.4g}], to 2^{math.log2(error):.1f}."
        print_floats(fit.name, comment, coefficients)
    print_floats("kLn2", "log(2), as a sum.", split(mp.ln2, 2))
    print_floats("kLog2E", "log2(e), as a sum.", LOG2_E)
    print_floats("kHalfPi", "pi / 2, as a sum.", split(mp.pi / 2, 3))
    print_floats("kHalfPiFactors", "pi / 2, as a product.", factors(mp.pi / 2))
    bits = int(mp.ldexp(2 / mp.pi, 248))
    words = ", ".join(f"{bits >> shift & (2**64 - 1):#018x}" for shift in (192, 128, 64, 0))
    print("// Eight zeros and then the bits of 2 / pi after the point.")
    print(f"inline constexpr std::array<uint64_t, 4> kTwoOverPiBits = {{{words}}};\n")
    print(f"}}  // namespace davit::math\n\n#endif  // {guard}")


if __name__ == "__main__":
    main()
