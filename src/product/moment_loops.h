// A MomentKernel's loops. Each instruction set's file first defines TARGET. All of them add in the
// same eight lanes, and so give the same bits.
#include "stats/moments.h"

enum { MOMENT_LANES = 8, MOMENT_RUN = 256 };

typedef double Lanes __attribute__((vector_size(MOMENT_LANES * sizeof(double))));

typedef union {
  double values[MOMENT_RUN];
  Lanes lanes[MOMENT_RUN / MOMENT_LANES];
} LaneRun;

// Takes a run from sample `first`, and gives its number of Lanes. `dosages` are X, Y and their
// excesses. The `weights` of a sample that lacks a dosage are 0.
TARGET static size_t take_run(const DosagePair *pair, size_t first, const double *const from[2],
                              LaneRun *restrict dosages, LaneRun *restrict weights) {
  const size_t count = pair->samples - first < MOMENT_RUN ? pair->samples - first : MOMENT_RUN;
  const uint8_t *x = pair->steps[0] + first, *y = pair->steps[1] + first;
  const double *one = from[0] + first, *other = from[1] + first;
  const double x_shift = 1 - pair->centres[0], y_shift = 1 - pair->centres[1];
  if (count < MOMENT_RUN) {
    memset(dosages, 0, 4 * sizeof *dosages);
    memset(weights, 0, 2 * sizeof *weights);
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const int32_t x_steps = x[i], y_steps = y[i];
    const double has_both = (double)(1 - (((x_steps + 1) | (y_steps + 1)) >> 8));
    const double x_over = (x_steps - STEPS_A_COPY) * (1.0 / STEPS_A_COPY);
    const double y_over = (y_steps - STEPS_A_COPY) * (1.0 / STEPS_A_COPY);
    dosages[0].values[i] = x_over + x_shift;
    dosages[1].values[i] = y_over + y_shift;
    dosages[2].values[i] = 0.5 * (x_over + fabs(x_over));
    dosages[3].values[i] = 0.5 * (y_over + fabs(y_over));
    weights[0].values[i] = has_both * one[i];
    weights[1].values[i] = has_both * other[i];
  }
  for (size_t member = 0; member < 2; member++) {
    const double *predicted = pair->predicted[member];
    if (!predicted) continue;
#pragma omp simd
    for (size_t i = 0; i < count; i++) dosages[member].values[i] -= predicted[first + i];
  }
  return (count + MOMENT_LANES - 1) / MOMENT_LANES;
}

TARGET static double lane_total(const Lanes *lanes) {
  double total = 0;
  for (size_t lane = 0; lane < MOMENT_LANES; lane++) total += (*lanes)[lane];
  return total;
}

#define TERMS_AT(d, i)                                                                             \
  {                                                                                                \
    (Lanes){0} + 1, (d)[0].lanes[i], (d)[1].lanes[i], (d)[0].lanes[i] * (d)[0].lanes[i],           \
        (d)[1].lanes[i] * (d)[1].lanes[i], (d)[2].lanes[i], (d)[3].lanes[i],                       \
        (d)[0].lanes[i] * (d)[1].lanes[i]                                                          \
  }

// Adds the products of the terms from `first` to before `end` with all later ones.
#define ADD_PRODUCTS(first, end)                                                                   \
  UNROLLED for (size_t row = (first); row < (end); row++) {                                        \
    const Lanes weighted = weights[0].lanes[i] * terms[row];                                       \
    UNROLLED for (size_t column = row; column < PAIR_TERMS; column++) products[row][column] +=     \
        weighted * terms[column];                                                                  \
  }

TARGET static void sum_moments(const DosagePair *pair, DosageMoments *moments) {
  Lanes products[PAIR_TERMS][PAIR_TERMS] = {{{0}}}, residuals[PAIR_TERMS] = {{0}}, squares = {0};
  for (size_t first = 0; first < pair->samples; first += MOMENT_RUN) {
    LaneRun dosages[4], weights[2];
    const size_t count = take_run(pair, first, (const double *[]){pair->variances, pair->residuals},
                                  dosages, weights);
    // In two parts, whose sums fit the registers.
    for (size_t i = 0; i < count; i++) {
      const Lanes terms[PAIR_TERMS] = TERMS_AT(dosages, i);
      ADD_PRODUCTS(TERM_ONE, TERM_XX)
    }
    for (size_t i = 0; i < count; i++) {
      const Lanes terms[PAIR_TERMS] = TERMS_AT(dosages, i), residual = weights[1].lanes[i];
      ADD_PRODUCTS(TERM_XX, PAIR_TERMS)
      UNROLLED for (size_t t = 0; t < PAIR_TERMS; t++) residuals[t] += residual * terms[t];
      squares += residual * residual;
    }
  }
  for (size_t row = 0; row < PAIR_TERMS; row++) {
    moments->residuals[row] = lane_total(&residuals[row]);
    for (size_t column = row; column < PAIR_TERMS; column++)
      moments->products[row][column] = lane_total(&products[row][column]);
  }
  moments->squares = lane_total(&squares);
}

TARGET static double sum_cubes(const DosagePair *pair, const double *by_sample,
                               const double *factors) {
  Lanes cubes = {0};
  for (size_t first = 0; first < pair->samples; first += MOMENT_RUN) {
    LaneRun dosages[4], weights[2];
    const size_t count =
        take_run(pair, first, (const double *[]){by_sample, by_sample}, dosages, weights);
    for (size_t i = 0; i < count; i++) {
      const Lanes terms[PAIR_TERMS] = TERMS_AT(dosages, i);
      Lanes value = {0};
      UNROLLED for (size_t term = 0; term < PAIR_TERMS; term++) value +=
          factors[term] * terms[term];
      cubes += weights[0].lanes[i] * value * value * value;
    }
  }
  return lane_total(&cubes);
}
