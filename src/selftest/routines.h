// Entry points that only the tests call, to check a routine by itself. `device` is a GPU's number,
// or NULL for the CPU.
#ifndef EPITUPLE_SELFTEST_ROUTINES_H
#define EPITUPLE_SELFTEST_ROUTINES_H

#include "glue/glue.h"

SEXP bound_cells_on_gpu(SEXP cells, SEXP minority, SEXP total, SEXP device);
// Whether score/linear_bound.h drops each pair of the `copies`' columns at its own of the `scores`.
SEXP drop_by_one_product(SEXP copies, SEXP values, SEXP pairs, SEXP scores);
SEXP expand_matrices(SEXP matrices, SEXP device);
SEXP fit_pairs_on_gpu(SEXP tables, SEXP device);
SEXP transform_on_gpu(SEXP values, SEXP inverse, SEXP device);
// Each column of the matrix is one row to select from.
SEXP select_on_gpu(SEXP columns, SEXP k, SEXP device);

#define SELFTEST_ROUTINES(ROUTINE)                                                                 \
  ROUTINE(bound_cells_on_gpu, 4)                                                                   \
  ROUTINE(drop_by_one_product, 4)                                                                  \
  ROUTINE(expand_matrices, 2)                                                                      \
  ROUTINE(fit_pairs_on_gpu, 2)                                                                     \
  ROUTINE(transform_on_gpu, 3)                                                                     \
  ROUTINE(select_on_gpu, 3)

#endif
