// Cheap bounds on what one cell of a table adds to G, for screening.
//
// In a stratum whose smaller class has a share near p = 1 - q, take a cell of n samples with an
// excess e of that class over p n. Its deviance from p is e^2 / (n v(e / n)), where v is concave
// and v(0) = p q. So the chords of v give an upper bound and its tangent a lower one. G is at most
// the sum of the deviances, whatever p is and whatever samples are missing, and a gain is a
// difference of two such sums.
//
// Those are loose where p n is small, as with few cases and rare alleles. cuda/close_bound.cuh has
// closer ones, at twice the cost.
#ifndef EPITUPLE_BOUND_H
#define EPITUPLE_BOUND_H

#include "base/genotypes.h"

#include <math.h>

typedef struct {
  float share;        // p
  float tilt, kink;   // the chords' mean slope, and half their difference
  float tangent;      // the slope at 0
  float odds;         // p / q
  float upper, lower; // turn sums of the functions below into bounds, rounding included
} Weights;

// Covers the absolute rounding error of a bound and of the fixed-point score.
#define BOUND_SLACK 0.01F

// Keeps an empty cell from dividing 0 by 0.
#define EMPTY_CELL 1e-20F

SHARED float quick_ratio(float numerator, float denominator) {
#ifdef __CUDA_ARCH__
  float inverse;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(denominator));
  return numerator * inverse;
#else
  return numerator / denominator;
#endif
}

// In these two, `scale` multiplies the counts, and is already in the weights' share.
SHARED float cell_upper(float minority, float total, const Weights *weights, float scale) {
  const float expected = total * weights->share + EMPTY_CELL;
  const float excess = minority * scale - expected;
  const float variance = expected + weights->tilt * excess - weights->kink * fabsf(excess);
  return quick_ratio(excess, variance) * excess;
}

SHARED float cell_lower(float minority, float total, const Weights *weights, float scale) {
  const float expected = total * weights->share + EMPTY_CELL;
  const float excess = minority * scale - expected;
  return quick_ratio(excess, expected + weights->tangent * excess) * excess;
}

// A tuple whose bound is under this can't reach the score.
SHARED float screen_threshold(double score) { return (float)(score * (1 - 1e-6)) - BOUND_SLACK; }

#endif
