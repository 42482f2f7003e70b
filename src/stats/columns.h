// Products of columns that have a value for each sample. R's own BLAS would do them on one thread.
// Results don't depend on the number of threads.
#ifndef EPITUPLE_COLUMNS_H
#define EPITUPLE_COLUMNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/genotypes.h"

enum { COLUMN_PART = 4096 }; // the samples that a thread takes at a time

typedef struct {
  const double *const *values;
  size_t count, samples;
} Columns;

static inline size_t lesser(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t parts_of(size_t samples) { return (samples + COLUMN_PART - 1) / COLUMN_PART; }

// It has several sums, so that an addition needn't wait for the last.
static inline double dot(const double *a, const double *b, size_t count) {
  double sums[8] = {0};
  size_t i = 0;
  for (; i + 8 <= count; i += 8) {
    UNROLLED for (size_t lane = 0; lane < 8; lane++) sums[lane] += a[i + lane] * b[i + lane];
  }
  double sum =
      ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
  for (; i < count; i++) sum += a[i] * b[i];
  return sum;
}

// Writes left' W right, by columns. `weights` may be NULL. `products` needs room for one such
// matrix for each part of the samples, and at least one.
void cross_columns(const Columns *left, const Columns *right, const double *weights,
                   int32_t threads, double *products);

// Writes the columns times `count` columns of coefficients, or else each sample's sum of the
// squares of those.
void combine_columns(const Columns *columns, const double *coefficients, size_t count,
                     bool sums_squares, int32_t threads, double *results);

#endif
