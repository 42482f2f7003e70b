// The product of centred genotypes, or of their transpose, with a matrix. A call counts as its
// copies less its SNP's centre, and a missing call as 0.
//
// Each column is rounded to whole numbers of 30 bits, and from there all is exact. So the result
// has the same bits however a back end orders, splits or threads the work. A back end's part is
// only to add the products of two planes of small numbers with those whole numbers: see
// product/cpu.h.
#ifndef EPITUPLE_PRODUCT_PRODUCT_H
#define EPITUPLE_PRODUCT_PRODUCT_H

#include <stdbool.h>

#include "base/source.h"
#include "base/status.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { PLANE_CALLED, PLANE_MISSING, PLANES };

// Matrices go column by column. The planes may share their `factors` or their `totals`.
typedef struct {
  uint8_t values[4]; // by call, from 0 to 2
  int32_t *factors;  // inner x columns, of at most 2^30 either way
  int64_t *totals;   // outer x columns
} Plane;

typedef struct {
  // The caller sets these, and zeros the rest.
  Source source;
  const uint32_t *snps;
  uint32_t snp_count, columns, threads;
  uint8_t copies[4];         // what each call counts as, from 0 to 2; 0 for a missing one
  const double *centres;     // a SNP, from 0 to 2
  const int32_t *incomplete; // a SNP: whether it may have missing calls
  bool by_snp;               // the matrix has a row for each sample, and the result for each SNP

  Plane planes[PLANES];
  double *units; // a column: what a factor of 1 stands for
  int64_t *sums; // a column: of the missing plane's factors
} Product;

static inline uint32_t inner_size(const Product *product) {
  return product->by_snp ? product->source.samples : product->snp_count;
}

static inline uint32_t outer_size(const Product *product) {
  return product->by_snp ? product->snp_count : product->source.samples;
}

// Rounds the matrix into the planes' factors, and zeros their totals.
Status open_product(Product *product, const double *matrix, Fault *fault);

// Once a back end has added every SNP to the totals.
void finish_product(const Product *product, double *result);

void close_product(Product *product);

#ifdef __cplusplus
}
#endif

#endif
