#include "stats/columns.h"

enum { BLOCK = 256 };            // samples whose values stay in the first cache
enum { LEAST_SHARED = 1 << 16 }; // multiplications that are worth a team of threads

static void add_block(const Columns *left, const Columns *right, const double *weights, size_t from,
                      size_t size, double *products) {
  const bool is_symmetric = left->values == right->values;
  double weighted[BLOCK];
  for (size_t j = 0; j < right->count; j++) {
    const double *values = right->values[j] + from;
    if (weights) {
#pragma omp simd
      for (size_t i = 0; i < size; i++) weighted[i] = values[i] * weights[from + i];
    }
    for (size_t k = 0; k < (is_symmetric ? j + 1 : left->count); k++) {
      products[j * left->count + k] +=
          dot(left->values[k] + from, weights ? weighted : values, size);
      if (is_symmetric) products[k * left->count + j] = products[j * left->count + k];
    }
  }
}

void cross_columns(const Columns *left, const Columns *right, const double *weights,
                   int32_t threads, double *products) {
  const size_t samples = left->samples, parts = parts_of(samples),
               area = left->count * right->count;
  (void)threads; // without OpenMP
  memset(products, 0, (parts > 0 ? parts : 1) * area * sizeof *products);
#pragma omp parallel for num_threads(threads) if (parts > 1 && area * samples > LEAST_SHARED)
  for (size_t part = 0; part < parts; part++) {
    const size_t end = lesser(samples, (part + 1) * COLUMN_PART);
    for (size_t from = part * COLUMN_PART; from < end; from += BLOCK)
      add_block(left, right, weights, from, lesser(BLOCK, end - from), products + part * area);
  }
  for (size_t part = 1; part < parts; part++)
    for (size_t i = 0; i < area; i++) products[i] += products[part * area + i];
}

static void combine_block(const Columns *columns, const double *coefficients, size_t from,
                          size_t size, double *sums) {
  memset(sums, 0, size * sizeof *sums);
  for (size_t k = 0; k < columns->count; k++) {
    const double coefficient = coefficients[k], *values = columns->values[k] + from;
    if (coefficient == 0) continue;
#pragma omp simd
    for (size_t i = 0; i < size; i++) sums[i] += coefficient * values[i];
  }
}

void combine_columns(const Columns *columns, const double *coefficients, size_t count,
                     bool sums_squares, int32_t threads, double *results) {
  const size_t samples = columns->samples;
  (void)threads;
#pragma omp parallel for num_threads(threads) if (columns->count * count * samples > LEAST_SHARED)
  for (size_t from = 0; from < samples; from += BLOCK) {
    const size_t size = lesser(BLOCK, samples - from);
    if (sums_squares) memset(results + from, 0, size * sizeof *results);
    for (size_t j = 0; j < count; j++) {
      double own[BLOCK], *sums = sums_squares ? own : results + j * samples + from;
      combine_block(columns, coefficients + j * columns->count, from, size, sums);
      for (size_t i = 0; sums_squares && i < size; i++) results[from + i] += sums[i] * sums[i];
    }
  }
}
