#include "selftest/routines.h"

#include "engine/grouping.h"
#include "engine/weights.h"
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

// The sum of a half's weights times each SNP's copies less 1. `b` may be NULL.
static int32_t half_total(const WeightedHalves *halves, const uint32_t *list, uint32_t half,
                          const int32_t *a, const int32_t *b) {
  int32_t total = 0;
  for (uint32_t at = halves->begins[half]; at < halves->begins[half + 1]; at++) {
    const uint32_t i = list[at] >> WEIGHT_BITS;
    total += (uint8_t)list[at] * (a[i] - 1) * (b ? b[i] - 1 : 1);
  }
  return total;
}

SEXP drop_by_one_product(SEXP copies, SEXP values, SEXP pairs, SEXP scores) {
  const uint32_t samples = (uint32_t)Rf_nrows(copies);
  Task task = {.source.samples = samples};
  Grouping grouping = {.entries = (uint64_t *)R_alloc(samples, sizeof(uint64_t)),
                       .labels = (uint8_t *)R_alloc(samples, 1)};
  uint32_t *list = (uint32_t *)R_alloc(weighted_room(samples), sizeof(uint32_t));
  grouping_assign_trait(&grouping, &task, REAL(values));
  const WeightedHalves halves = weigh_samples(&task, grouping.entries, list);
  SEXP dropped = Rf_allocVector(LGLSXP, XLENGTH(scores));
  for (R_xlen_t pair = 0; pair < XLENGTH(scores); pair++) {
    const int32_t *snps[2];
    Member members[2];
    for (uint32_t m = 0; m < 2; m++) {
      snps[m] = INTEGER(copies) + (size_t)(INTEGER(pairs)[2 * pair + m] - 1) * samples;
      uint32_t counts[3] = {0};
      for (uint32_t i = 0; i < samples; i++) counts[snps[m][i]] += grouping.entries[i] != 0;
      const int32_t above = half_total(&halves, list, 0, snps[m], NULL);
      const int32_t below = half_total(&halves, list, 1, snps[m], NULL);
      members[m] =
          describe_member(&halves.scale, counts, (int32_t[]){above - below, above + below});
    }
    const int32_t above = half_total(&halves, list, 0, snps[0], snps[1]);
    const int32_t below = half_total(&halves, list, 1, snps[0], snps[1]);
    const float share = least_share(&halves.scale, screen_threshold(REAL(scores)[pair]));
    LOGICAL(dropped)
    [pair] = product_falls_short(&halves.scale, members, members + 1, above, below, share);
  }
  return dropped;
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
