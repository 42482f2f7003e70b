// The bounds of score/bound.h for two tables at once, in 16-bit floats. Small segments are the ones
// whose bounds take longer than their counts, and Hopper runs these at twice the rate of floats.
//
// As in tiny_floats.cuh, a count under 2^11 has the bits of a 16-bit float of 2^-24 times itself.
// A Wide here holds a cell of one table in the lower halves of its words, and of another in the
// upper. No count is negative, so adding and subtracting those carries nothing across.
#pragma once

#include "cuda/tiny_floats.cuh"

#include <cuda_fp16.h>

constexpr uint32_t HALF_COUNTS = 2048;

// Two counts that are each held as a Narrow.
__device__ inline Wide side_by_side(uint32_t lower, uint32_t upper) {
  return {__byte_perm(lower, upper, 0x7632), __byte_perm(lower, upper, 0x5410)};
}

__device__ inline Margin<Wide> side_by_side(Margin<Narrow> lower, Margin<Narrow> upper) {
  return {{side_by_side(lower.planes[0].both, upper.planes[0].both),
           side_by_side(lower.planes[1].both, upper.planes[1].both)}};
}

class HalfBounds {
  // A sum has under 30 roundings of 2^-11 each, counting those that the variance magnifies.
  static constexpr float RELATIVE_SLACK = 1.0F / 64;
  // The reciprocals in add() are this many times too large.
  static constexpr float LEAST_EXCESS = 1.125F, MOST_EXCESS = 1.129F;

  __half2 per_share, tilt, kink, tangent;
  float upper_factor, lower_factor;

  __device__ static __half2 halves(uint32_t bits) { return reinterpret_cast<__half2 &>(bits); }
  __device__ static uint32_t bits_of(__half2 both) {
    asm("" : "+r"(reinterpret_cast<uint32_t &>(both))); // or the compiler copies it
    return reinterpret_cast<uint32_t &>(both);
  }

  // The excess and the variance are divided by the share, and are 2^13 times too small.
  template <bool FROM_ABOVE> __device__ __half2 add(__half2 sum, Wide cell) const {
    const __half2 expected = __hmul2_rn(halves(cell.all), __float2half2_rn(HALF_COUNTS));
    const __half2 excess = __hfma2(halves(cell.first), per_share, __hneg2(expected));
    __half2 variance = __hfma2(excess, FROM_ABOVE ? tilt : tangent, expected);
    if (FROM_ABOVE) variance = __hfma2(__habs2(excess), __hneg2(kink), variance);
    // These floats have no reciprocal instruction. Taking their bits from twice those of 1 gives a
    // guess with x = guess * variance from 1 to 9/8, where x (17/8 - x) is nearly constant. An
    // empty cell's guess stays finite.
    const __half2 guess = halves(2 * 0x3C003C00 - bits_of(variance));
    const __half2 mending = __hfma2(__hneg2(variance), guess, __float2half2_rn(2.125F));
    return __hfma2(__hmul2_rn(__hmul2_rn(excess, guess), excess), mending, sum);
  }

public:
  // For what rounds to denormals, in a segment's upper bound and its lower one.
  static constexpr float ABSOLUTE_SLACK = 1.0F / 32;

  // Takes the weights before for_tiny_floats(). With a smaller share, `per_share` would overflow.
  static bool serve(const Weights &weights) { return weights.share > 1.0F / 31; }

  // The weights come from for_tiny_floats(), and their share's reciprocal has 11 bits.
  __device__ explicit HalfBounds(const Weights &weights)
      : tilt(__float2half2_rn(weights.tilt)), kink(__float2half2_rn(weights.kink)),
        tangent(__float2half2_rn(weights.tangent)) {
    const float share = weights.share * (1 / COUNT_SCALE), unit = share * (0x1p13F / BOUND_SCALE);
    per_share = __float2half2_rn(quick_ratio(HALF_COUNTS, share));
    upper_factor = weights.upper * unit * ((1 + RELATIVE_SLACK) / LEAST_EXCESS);
    lower_factor = weights.lower * unit * (-(1 - RELATIVE_SLACK) / MOST_EXCESS);
  }

  // Adds the cells' upper bounds to the two tables' `bounds`, or subtracts their lower ones.
  template <bool FROM_ABOVE, uint32_t SIZE>
  __device__ void apply(const Wide (&cells)[SIZE], float (&bounds)[2]) const {
    static_assert(SIZE <= 9, "the slack covers the roundings of the sum");
    __half2 sum = {};
#pragma unroll
    for (const Wide cell : cells) sum = add<FROM_ABOVE>(sum, cell);
    const float factor = FROM_ABOVE ? upper_factor : lower_factor;
    bounds[0] += factor * __low2float(sum), bounds[1] += factor * __high2float(sum);
  }
};
