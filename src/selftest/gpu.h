// What cuda/selftest.cu runs for the tests. All pointers are to host memory.
#ifndef EPITUPLE_SELFTEST_GPU_H
#define EPITUPLE_SELFTEST_GPU_H

#include "base/status.h"
#include "score/bound.h"
#include "stats/pair_fits.h"
#include "stats/tilted_law.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { EXPANSION_VALUES = 17 }; // the cofactors, then the determinant

SHARED void expand_matrix(const double matrix[16], double values[EXPANSION_VALUES]) {
  values[16] = determinant_and_cofactors(matrix, values);
}

// Each cell is its smaller class and its total, and gets an upper and a lower bound in halves.
Status cuda_bound_cells(int32_t device, const uint32_t *cells, size_t count, Weights weights,
                        double *values, Fault *fault);
Status cuda_expand_matrices(int32_t device, const double *matrices, size_t count, double *values,
                            Fault *fault);
Status cuda_fit_pairs(int32_t device, const uint32_t *tables, size_t count, double *values,
                      Fault *fault);
Status cuda_transform(int32_t device, Complex *values, uint32_t length, size_t columns,
                      bool inverse, Fault *fault);
// The columns, from 0, of the k largest in each row of a row-major matrix, best first and ties by
// column.
Status cuda_select(int32_t device, const double *matrix, uint32_t rows, uint32_t columns,
                   uint32_t k, uint32_t *chosen, Fault *fault);

#ifdef __cplusplus
}
#endif

#endif
