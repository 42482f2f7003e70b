// With G the copies and M the missing calls, the centred genotypes are G + (M - 1) diag(centres).
#include "product/product.h"

#include "base/portable_math.h"

#include <stdlib.h>

// A factor times a centre must still fit. The least exponent keeps a unit's inverse finite.
enum { FACTOR_BITS = 29, LEAST_EXPONENT = -960 };
enum { THREADED = 1 << 20 }; // entries that are worth waking threads for

static int32_t nearest(double value) { return (int32_t)(value + copysign(0.5, value)); }

// False if an entry isn't finite.
static bool round_column(Product *product, const double *matrix, uint32_t column) {
  const size_t size = inner_size(product), first = column * size;
  double largest = 0;
  for (size_t i = first; i < first + size; i++) {
    if (!isfinite(matrix[i])) return false;
    if (fabs(matrix[i]) > largest) largest = fabs(matrix[i]);
  }
  int exponent = 0;
  (void)frexp(largest, &exponent);
  if (exponent < LEAST_EXPONENT) exponent = LEAST_EXPONENT;
  product->units[column] = ldexp(1, exponent - FACTOR_BITS);
  const double inverse = 1 / product->units[column];
  int32_t *factors = product->planes[PLANE_CALLED].factors + first;
  int32_t *centred = product->planes[PLANE_MISSING].factors + first;
  int64_t sum = 0;
  for (size_t i = 0; i < size; i++) {
    factors[i] = nearest(matrix[first + i] * inverse);
    if (!product->by_snp) centred[i] = nearest(product->centres[i] * factors[i]);
    sum += centred[i];
  }
  product->sums[column] = sum;
  return true;
}

// The centres go with the SNPs: into the missing plane's factors, or else onto its totals.
Status open_product(Product *product, const double *matrix, Fault *fault) {
  const size_t inner = (size_t)inner_size(product) * product->columns;
  const size_t outer = (size_t)outer_size(product) * product->columns;
  Plane *called = product->planes + PLANE_CALLED, *missing = product->planes + PLANE_MISSING;
  called->factors = malloc((product->by_snp ? inner : 2 * inner) * sizeof(int32_t));
  called->totals = calloc(product->by_snp ? 2 * outer : outer, sizeof(int64_t));
  product->units = malloc(product->columns * sizeof(double));
  product->sums = malloc(product->columns * sizeof(int64_t));
  if (!called->factors || !called->totals || !product->units || !product->sums)
    return no_memory(fault);
  memcpy(called->values, product->copies, sizeof called->values);
  *missing = (Plane){.values = {[CALL_MISSING] = 1},
                     .factors = called->factors + (product->by_snp ? 0 : inner),
                     .totals = called->totals + (product->by_snp ? outer : 0)};
  bool is_finite = true;
#pragma omp parallel for num_threads(product->threads) reduction(&& : is_finite) if (inner > THREADED)
  for (uint32_t column = 0; column < product->columns; column++)
    is_finite = round_column(product, matrix, column) && is_finite;
  return is_finite ? STATUS_OK : fail(fault, "Genotypes can multiply only finite numbers.");
}

void finish_product(const Product *product, double *result) {
  const int64_t *called = product->planes[PLANE_CALLED].totals;
  const int64_t *missing = product->planes[PLANE_MISSING].totals;
  const size_t size = outer_size(product);
#pragma omp parallel for num_threads(product->threads) if (size * product->columns > THREADED)
  for (size_t column = 0; column < product->columns; column++)
    for (size_t i = 0, at = column * size; i < size; i++, at++) {
      const double shift = (double)(missing[at] - product->sums[column]);
      const double total =
          product->by_snp ? (double)called[at] + product->centres[i] * shift : shift;
      result[at] = total * product->units[column];
    }
}

void close_product(Product *product) {
  free(product->planes[PLANE_CALLED].factors);
  free(product->planes[PLANE_CALLED].totals);
  free(product->units);
  free(product->sums);
}
