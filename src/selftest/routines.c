#include "selftest/routines.h"

#include "engine/grouping.h"
#include "selftest/gpu.h"

// Calls a function of gpu.h, given its arguments between the device and the fault.
#ifdef EPITUPLE_CUDA
#define CALL_ON_GPU(function, device, ...)                                                         \
  do {                                                                                             \
    Fault fault;                                                                                   \
    stop_on_failure(function(Rf_asInteger(device), __VA_ARGS__, &fault), &fault);                  \
  } while (0)
#else
#define CALL_ON_GPU(function, device, ...)                                                         \
  ((void)sizeof function(Rf_asInteger(device), __VA_ARGS__, NULL), Rf_error("There is no CUDA."))
#endif

SEXP bound_cells_on_gpu(SEXP cells, SEXP minority, SEXP total, SEXP device) {
  SEXP bounds = PROTECT(Rf_allocMatrix(REALSXP, 2, Rf_ncols(cells)));
  CALL_ON_GPU(cuda_bound_cells, device, (const uint32_t *)INTEGER(cells), (size_t)Rf_ncols(cells),
              weights_for((uint32_t)Rf_asInteger(minority), (uint32_t)Rf_asInteger(total)),
              REAL(bounds));
  UNPROTECT(1);
  return bounds;
}

SEXP expand_matrices(SEXP matrices, SEXP device) {
  const size_t count = (size_t)Rf_xlength(matrices) / 16;
  SEXP expansions = PROTECT(Rf_allocMatrix(REALSXP, EXPANSION_VALUES, (int32_t)count));
  if (Rf_isNull(device)) {
    for (size_t i = 0; i < count; i++)
      expand_matrix(REAL(matrices) + 16 * i, REAL(expansions) + EXPANSION_VALUES * i);
  } else {
    CALL_ON_GPU(cuda_expand_matrices, device, REAL(matrices), count, REAL(expansions));
  }
  UNPROTECT(1);
  return expansions;
}

SEXP fit_pairs_on_gpu(SEXP tables, SEXP device) {
  SEXP fits = PROTECT(Rf_allocMatrix(REALSXP, FIT_VALUES, Rf_ncols(tables)));
  CALL_ON_GPU(cuda_fit_pairs, device, (const uint32_t *)INTEGER(tables), (size_t)Rf_ncols(tables),
              REAL(fits));
  UNPROTECT(1);
  return fits;
}

SEXP transform_on_gpu(SEXP values, SEXP inverse, SEXP device) {
  SEXP transformed = PROTECT(Rf_duplicate(values));
  CALL_ON_GPU(cuda_transform, device, (Complex *)COMPLEX(transformed), (uint32_t)Rf_nrows(values),
              (size_t)Rf_ncols(values), Rf_asLogical(inverse));
  UNPROTECT(1);
  return transformed;
}

SEXP select_on_gpu(SEXP columns, SEXP k, SEXP device) {
  SEXP chosen = PROTECT(Rf_allocMatrix(INTSXP, Rf_asInteger(k), Rf_ncols(columns)));
  CALL_ON_GPU(cuda_select, device, REAL(columns), (uint32_t)Rf_ncols(columns),
              (uint32_t)Rf_nrows(columns), (uint32_t)Rf_nrows(chosen), (uint32_t *)INTEGER(chosen));
  UNPROTECT(1);
  return chosen;
}
