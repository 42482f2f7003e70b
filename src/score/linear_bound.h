// A bound on linear_score() from one 8-bit product a pair, where its table would take four.
// docs/engine.md has the method and the margin, which is tested and not certain.
//
// The samples above the trait's mean are summed apart from those below, each weighted by its size.
// The difference of the two totals is the trait's product with the two SNPs. Their sum measures the
// SNPs' correlation, which decides how much that product could vary.
#ifndef EPITUPLE_LINEAR_BOUND_H
#define EPITUPLE_LINEAR_BOUND_H

#include "score/level_bound.h"

enum { WITH_SIGNS, WITH_SIZES };

#define ROUNDING_DEVIATIONS 6
// Of the product's variance, what may be lost to a dependence that shows in no correlation.
#define HIDDEN_SHARE 0.25F
// Of its root, in units of the variance's standard error: four times the root's own, or more.
#define CHANCE_DEVIATIONS 2

// Of the samples' weights, which are the trait's distances from its mean in whole steps.
typedef struct {
  double sums[2];
  float samples, length; // of the unrounded trait, in steps
  float rounding;        // what that may add to a deviate
  float lean;            // the slope of the sizes on the trait
  float chance;          // the standard error of a weighted mean, for a variance of 1
} WeightScale;

// With y its copies less 1, and z those standardised.
typedef struct {
  double mean;                // of y
  double sums[2], centred[2]; // of the weights times y, and times y less its mean
  float inverse_sd, skewness;
  float square_size, square_spread; // the root mean square of z^2, and its standard deviation
  float structure;                  // the root of its departure from Hardy and Weinberg's shares
  float effect;                     // its own deviate
} Member;

// `counts` are of the samples with 0, 1 and 2 copies.
SHARED Member describe_member(const WeightScale *scale, const uint32_t counts[3],
                              const int32_t sums[2]) {
  const double samples = scale->samples, mean = ((double)counts[2] - counts[0]) / samples;
  double second = 0, third = 0, fourth = 0;
  for (uint32_t copies = 0; copies < 3; copies++) {
    const double distance = copies - 1.0 - mean, share = counts[copies] / samples;
    second += share * distance * distance;
    third += share * distance * distance * distance;
    fourth += share * distance * distance * distance * distance;
  }
  const double sd = sqrt(second), kurtosis = fourth / (second * second);
  const double centred = sums[WITH_SIGNS] - mean * scale->sums[WITH_SIGNS];
  const Member member = {mean,
                         {(double)sums[WITH_SIGNS], (double)sums[WITH_SIZES]},
                         {centred, sums[WITH_SIZES] - mean * scale->sums[WITH_SIZES]},
                         (float)(1 / sd),
                         (float)(third / (second * sd)),
                         (float)sqrt(kurtosis),
                         (float)sqrt(fmax(kurtosis - 1, 0.0)),
                         (float)sqrt(fabs(1 - 2 * counts[1] / samples / (1 - mean * mean))),
                         (float)(fabs(centred) / sd / scale->length)};
  return member;
}

// The least share of the trait's squares that the product must explain for this score.
SHARED float least_share(const WeightScale *scale, float threshold) {
  return -expm1f(-threshold / scale->samples) * (1 - LENGTH_SLACK);
}

// `above` and `below` are the totals of the weights times both SNPs' y. False for a NaN.
SHARED bool product_falls_short(const WeightScale *scale, const Member *a, const Member *b,
                                int32_t above, int32_t below, float share) {
  const int32_t totals[2] = {above - below, above + below};
  float products[2];
  UNROLLED for (uint32_t kind = 0; kind < 2; kind++) {
    const double centred = totals[kind] - b->mean * a->sums[kind] - a->mean * b->centred[kind];
    products[kind] = (float)centred * a->inverse_sd * b->inverse_sd;
  }
  // In a skewed trait an interaction shows in the sizes too, and would pass for correlation.
  const float correlation = quick_ratio(products[WITH_SIZES] - scale->lean * products[WITH_SIGNS],
                                        (float)scale->sums[WITH_SIZES]);
  // The length of the product's part that the two SNPs' own terms explain.
  const float lower = (fabsf(correlation) + scale->chance + a->structure * b->structure) *
                      (a->square_size + b->square_size);
  // Rare alleles that avoid each other leave few samples with both.
  const float avoidance = fminf(0, a->skewness * b->skewness * correlation);
  const float variance = 1 - HIDDEN_SHARE + avoidance - lower * lower;
  const float sd = quick_root(fmaxf(variance, 0)) -
                   CHANCE_DEVIATIONS * scale->chance * a->square_spread * b->square_spread;
  const float effects = a->effect + b->effect;
  const float most =
      quick_ratio(fabsf(products[WITH_SIGNS]), scale->length) + lower * effects + scale->rounding;
  return sd > 0 && most * most < sd * sd * share * (scale->samples - 2 * effects * effects);
}

#endif
