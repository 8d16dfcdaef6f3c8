// Written by fit_coefficients.py. Polynomials have their lowest power first, and each
// states its greatest relative error in exact arithmetic.

#ifndef DAVIT_COMPILER_MATH_COEFFICIENTS_H_
#define DAVIT_COMPILER_MATH_COEFFICIENTS_H_

#include <array>
#include <cstdint>

namespace davit::math {

// e^x = 1 + x P(x) on [-0.347, 0.347], to 2^-28.2.
inline constexpr std::array kExp = {1.00000000e+00F, 4.99999940e-01F, 1.66665211e-01F,
                                    4.16682810e-02F, 8.36869422e-03F, 1.38196151e-03F};

// 2^x = 1 + x P(x) on [-0.5, 0.5], to 2^-28.3.
inline constexpr std::array kExp2 = {6.93147182e-01F, 2.40226477e-01F, 5.55035993e-02F,
                                     9.61850584e-03F, 1.33908063e-03F, 1.53264729e-04F};

// e^x - 1 = x + x^2 P(x) on [-0.347, 0.347], to 2^-26.1.
inline constexpr std::array kExpm1 = {4.99999970e-01F, 1.66665465e-01F, 4.16674353e-02F,
                                      8.36627651e-03F, 1.38707098e-03F};

// log(1 + x) = x + x^2 P(x) on [-0.2929, 0.4142], to 2^-25.0.
inline constexpr std::array kLog = {-4.99999911e-01F, 3.33339453e-01F,  -2.50017762e-01F,
                                    1.99622393e-01F,  -1.65703148e-01F, 1.49163559e-01F,
                                    -1.43077016e-01F, 8.73875991e-02F};

// log2(1 + x) = kLog2E[0] x + x P(x) on [-0.2929, 0.4142], to 2^-25.2.
inline constexpr std::array kLog2 = {-1.79829858e-08F, -7.21347332e-01F, 4.80910569e-01F,
                                     -3.60704362e-01F, 2.87919015e-01F,  -2.38935754e-01F,
                                     2.15683326e-01F,  -2.07305163e-01F, 1.25952601e-01F};

// log2((1 + x) / (1 - x)) = 2 log2(e) x + x^3 P(x^2) on [0, 0.1716], to 2^-36.4.
inline constexpr std::array kLog2Ratio = {9.61796701e-01F, 5.77078819e-01F, 4.11927283e-01F,
                                          3.36489707e-01F};

// sin(x) = x + x^3 P(x^2) on [0, 0.795], to 2^-27.8.
inline constexpr std::array kSin = {-1.66666538e-01F, 8.33210442e-03F, -1.95074594e-04F};

// cos(x) = 1 + x^2 P(x^2) on [0, 0.795], to 2^-32.7.
inline constexpr std::array kCos = {-5.00000000e-01F, 4.16666456e-02F, -1.38872943e-03F,
                                    2.44294188e-05F};

// tan(x) = x + x^3 P(x^2) on [0, 0.795], to 2^-25.5.
inline constexpr std::array kTan = {3.33331227e-01F, 1.33396938e-01F, 5.33365197e-02F,
                                    2.46990304e-02F, 2.68580252e-03F, 9.64375213e-03F};

// asin(x) = x + x^3 P(x^2) on [0, 0.5625], to 2^-25.2.
inline constexpr std::array kAsin = {1.66670144e-01F, 7.48509914e-02F, 4.66874838e-02F,
                                     1.85112003e-02F, 5.12043387e-02F};

// atan(x) = x + x^3 P(x^2) on [0, 1], to 2^-25.8.
inline constexpr std::array kAtan = {-3.33331525e-01F, 1.99937671e-01F,  -1.42110035e-01F,
                                     1.06657818e-01F,  -7.55169988e-02F, 4.32053134e-02F,
                                     -1.63636040e-02F, 2.91953655e-03F};

// atan(x) = x + x^3 P(x^2) on [0, 1], to 2^-14.8.
inline constexpr std::array kAtanFast = {-3.32130820e-01F, 1.86814874e-01F, -9.40990970e-02F,
                                         2.48408485e-02F};

// sinh(x) = x + x^3 P(x^2) on [0, 0.347], to 2^-26.2.
inline constexpr std::array kSinh = {1.66665435e-01F, 8.36655777e-03F};

// cosh(x) = 1 + x^2 P(x^2) on [0, 0.347], to 2^-33.3.
inline constexpr std::array kCosh = {5.00000000e-01F, 4.16664593e-02F, 1.39354519e-03F};

// log(2), as a sum.
inline constexpr std::array kLn2 = {6.93147123e-01F, 5.76999888e-08F};

// log2(e), as a sum.
inline constexpr std::array kLog2E = {1.44269502e+00F, 1.92596286e-08F};

// pi / 2, as a sum.
inline constexpr std::array kHalfPi = {1.57079625e+00F, 7.54978942e-08F, 5.39030253e-15F};

// pi / 2, as a product.
inline constexpr std::array kHalfPiFactors = {1.00044322e+00F, 1.57010043e+00F};

// Eight zeros and then the bits of 2 / pi after the point.
inline constexpr std::array<uint64_t, 4> kTwoOverPiBits = {0x00a2f9836e4e4415, 0x29fc2757d1f534dd,
                                                           0xc0db6295993c4390, 0x41fe5163abdebbc5};

}  // namespace davit::math

#endif  // DAVIT_COMPILER_MATH_COEFFICIENTS_H_
