// Entry points for the sums over samples that fit a null model.
#include "glue/model_routines.h"

#include <math.h>
#include <stdlib.h>

#include <Rmath.h>

#include "glue/fits.h"
#include "stats/call_pairs.h"
#include "stats/columns.h"

static Columns columns_from_r(SEXP parts) {
  require(TYPEOF(parts) == VECSXP && Rf_length(parts) > 0);
  Columns columns = {.samples = (size_t)Rf_nrows(VECTOR_ELT(parts, 0))};
  for (R_xlen_t i = 0; i < XLENGTH(parts); i++) {
    SEXP part = VECTOR_ELT(parts, i);
    require(TYPEOF(part) == REALSXP && (size_t)Rf_nrows(part) == columns.samples);
    columns.count += (size_t)Rf_ncols(part);
  }
  const double **next = (const double **)R_alloc(columns.count + 1, sizeof *next);
  columns.values = next;
  for (R_xlen_t i = 0; i < XLENGTH(parts); i++) {
    SEXP part = VECTOR_ELT(parts, i);
    for (size_t j = 0; j < (size_t)Rf_ncols(part); j++)
      *next++ = REAL_RO(part) + j * columns.samples;
  }
  return columns;
}

static const double *weights_from_r(SEXP weights, size_t samples) {
  if (Rf_isNull(weights)) return NULL;
  require(TYPEOF(weights) == REALSXP && (size_t)XLENGTH(weights) == samples);
  return REAL_RO(weights);
}

static double *new_reals(size_t count) { return (double *)R_alloc(count + 1, sizeof(double)); }

SEXP column_products(SEXP left, SEXP right, SEXP weights, SEXP threads) {
  const Columns rows = columns_from_r(left), columns = left == right ? rows : columns_from_r(right);
  require(rows.samples == columns.samples);
  const size_t area = rows.count * columns.count;
  double *products = new_reals((parts_of(rows.samples) + 1) * area);
  cross_columns(&rows, &columns, weights_from_r(weights, rows.samples), Rf_asInteger(threads),
                products);
  SEXP result = Rf_allocMatrix(REALSXP, (int32_t)rows.count, (int32_t)columns.count);
  if (area > 0) memcpy(REAL(result), products, area * sizeof *products);
  return result;
}

SEXP column_combinations(SEXP columns, SEXP coefficients, SEXP sums_squares, SEXP threads) {
  const Columns given = columns_from_r(columns);
  require((size_t)Rf_nrows(coefficients) == given.count);
  const bool are_squared = Rf_asLogical(sums_squares) == TRUE;
  const int32_t count = Rf_ncols(coefficients), samples = (int32_t)given.samples;
  SEXP result =
      PROTECT(are_squared || !Rf_isMatrix(coefficients) ? Rf_allocVector(REALSXP, samples)
                                                        : Rf_allocMatrix(REALSXP, samples, count));
  combine_columns(&given, REAL_RO(coefficients), (size_t)count, are_squared, Rf_asInteger(threads),
                  REAL(result));
  UNPROTECT(1);
  return result;
}

static SEXP sum_in_rounds(void *data) {
  const CallSums *work = data;
  SEXP sums = PROTECT(Rf_alloc3DArray(REALSXP, (int32_t)work->columns.count + 1, CALL_CODES,
                                      (int32_t)work->source.snps));
  for (uint32_t first = 0; first < work->source.snps; first += work->round) {
    sum_by_call(work, first, REAL(sums));
    check_source(&work->source);
    R_CheckUserInterrupt();
  }
  UNPROTECT(1);
  return sums;
}

// To be freed by the caller. Were it R's memory, it would set off collections.
static void *allocate_workspace(Workspace *space) {
  uint8_t *block = malloc(space->used + WORKSPACE_ALIGNMENT);
  if (!block) Rf_error("The model needs %.1f GB, which isn't free.", 1e-9 * (double)space->used);
  *space = (Workspace){block + -(uintptr_t)block % WORKSPACE_ALIGNMENT, 0};
  return block;
}

SEXP sum_by_calls(SEXP calls, SEXP columns, SEXP weights, SEXP threads) {
  CallSums work = {.columns = columns_from_r(columns), .threads = (uint32_t)Rf_asInteger(threads)};
  work.source = source_from_r(calls, PROTECT(Rf_ScalarInteger((int32_t)work.columns.samples)));
  work.weights = weights_from_r(weights, work.columns.samples);
  Workspace space = {NULL, 0};
  reserve_call_sums(&work, &space);
  void *block = allocate_workspace(&space);
  reserve_call_sums(&work, &space);
  SEXP sums = R_ExecWithCleanup(sum_in_rounds, &work, free, block);
  UNPROTECT(1);
  return sums;
}

SEXP total_by_calls(SEXP calls, SEXP samples, SEXP effects, SEXP threads) {
  const Genotypes genotypes = genotypes_from_r(calls, samples);
  require((size_t)XLENGTH(effects) == (size_t)genotypes.snps * CALL_CODES);
  SEXP totals = PROTECT(Rf_allocVector(REALSXP, genotypes.samples));
  total_by_call(&genotypes, REAL_RO(effects), new_reals(effect_table_size(genotypes.snps)),
                Rf_asInteger(threads), REAL(totals));
  UNPROTECT(1);
  return totals;
}

typedef struct {
  CallPairs pairs;
  SEXP codes;
  int32_t threads;
} CodeProducts;

static SEXP multiply_in_rounds(void *data) {
  CodeProducts *work = data;
  for (uint32_t from = 0; from < work->pairs.genotypes.samples; R_CheckUserInterrupt())
    from = add_call_pairs(&work->pairs, from, work->threads);
  const int32_t kinds = Rf_nrows(work->codes) / CALL_CODES,
                snps = (int32_t)work->pairs.genotypes.snps;
  require(Rf_ncols(work->codes) == snps);
  SEXP products =
      PROTECT(Rf_allocMatrix(REALSXP, kinds * (snps - (int32_t)work->pairs.known), kinds * snps));
  multiply_codes(&work->pairs, REAL_RO(work->codes), (size_t)kinds, work->threads, REAL(products));
  UNPROTECT(1);
  return products;
}

SEXP code_products(SEXP calls, SEXP samples, SEXP codes, SEXP known, SEXP weights, SEXP threads) {
  CodeProducts work = {
      {.genotypes = genotypes_from_r(calls, samples)}, codes, Rf_asInteger(threads)};
  work.pairs.weights = weights_from_r(weights, work.pairs.genotypes.samples);
  work.pairs.known = (uint32_t)Rf_asInteger(known);
  require(work.pairs.genotypes.snps > work.pairs.known && work.pairs.genotypes.samples > 0);
  Workspace space = {NULL, 0};
  reserve_call_pairs(&work.pairs, &space);
  void *block = allocate_workspace(&space);
  reserve_call_pairs(&work.pairs, &space);
  return R_ExecWithCleanup(multiply_in_rounds, &work, free, block);
}

enum { KNOTS = 120, BINS_A_UNIT = 20 };

// A mixture of normals is under each of the `values` as often as a standard one is under its `z`.
typedef struct {
  double values[KNOTS], z[KNOTS];
} Mixture;

static Mixture mixture_of(const double *means, size_t count) {
  double least = INFINITY, most = -INFINITY;
  for (size_t i = 0; i < count; i++) {
    require(fabs(means[i]) < 1e4);
    if (means[i] < least) least = means[i];
    if (means[i] > most) most = means[i];
  }
  const double first = rint(least * BINS_A_UNIT);
  const size_t bins = (size_t)(rint(most * BINS_A_UNIT) - first) + 1;
  double *sizes = memset(new_reals(2 * bins), 0, 2 * bins * sizeof *sizes), *sums = sizes + bins;
  for (size_t i = 0; i < count; i++) {
    const size_t bin = (size_t)(rint(means[i] * BINS_A_UNIT) - first);
    sizes[bin]++;
    sums[bin] += means[i];
  }
  Mixture mixture;
  for (size_t knot = 0; knot < KNOTS; knot++) {
    const double value = least - 6 + (double)knot * (most - least + 12) / (KNOTS - 1);
    double under = 0;
    for (size_t bin = 0; bin < bins; bin++)
      if (sizes[bin] > 0) under += sizes[bin] * Rf_pnorm5(value, sums[bin] / sizes[bin], 1, 1, 0);
    mixture.values[knot] = value;
    mixture.z[knot] = Rf_qnorm5(fmin(1, under / (double)count), 0, 1, 1, 0);
  }
  return mixture;
}

// The knots reach further than any sample's quantile.
static double mixture_quantile(const Mixture *mixture, double z) {
  if (!isfinite(z)) return z;
  size_t knot = 0;
  for (size_t left = KNOTS - 1; left > 1; left -= left / 2)
    knot += mixture->z[knot + left / 2] <= z ? left / 2 : 0;
  const double *at = mixture->z + knot, *values = mixture->values + knot;
  return values[0] + (values[1] - values[0]) * (z - at[0]) / (at[1] - at[0]);
}

SEXP mixture_intervals(SEXP from, SEXP to, SEXP means, SEXP threads) {
  const size_t count = (size_t)XLENGTH(means);
  require(count > 0 && XLENGTH(from) == XLENGTH(means) && XLENGTH(to) == XLENGTH(means));
  const double *own = REAL_RO(means), *ends[] = {REAL_RO(from), REAL_RO(to)};
  const Mixture mixture = mixture_of(own, count);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"from", "to", ""}));
  double *errors[] = {real_column(result, 0, count), real_column(result, 1, count)};
  const int32_t team = Rf_asInteger(threads);
  (void)team; // without OpenMP
#pragma omp parallel for num_threads(team) if (count > COLUMN_PART)
  for (size_t i = 0; i < count; i++)
    for (size_t end = 0; end < 2; end++)
      errors[end][i] = mixture_quantile(&mixture, ends[end][i]) - own[i];
  UNPROTECT(1);
  return result;
}

static double truncated_mean(double from, double to) {
  const double root_half = 0.7071067811865476, root_two_pi = 2.5066282746310002;
  const double side = from > -to ? root_half : -root_half; // a small tail keeps its digits
  const double mass = fabs(erfc(side * to) - erfc(side * from)) / 2;
  const double mean = (exp(-from * from / 2) - exp(-to * to / 2)) / root_two_pi / mass;
  return isfinite(mean) ? mean : fmin(fmax(0, from), to);
}

SEXP truncated_means(SEXP from, SEXP to, SEXP threads) {
  const R_xlen_t count = XLENGTH(from);
  require(XLENGTH(to) == count);
  SEXP result = PROTECT(Rf_allocVector(REALSXP, count));
  const double *lower = REAL_RO(from), *upper = REAL_RO(to);
  double *means = REAL(result);
  const int32_t team = Rf_asInteger(threads);
  (void)team;
#pragma omp parallel for num_threads(team) if (count > COLUMN_PART)
  for (R_xlen_t i = 0; i < count; i++) means[i] = truncated_mean(lower[i], upper[i]);
  UNPROTECT(1);
  return result;
}

SEXP moved_risks(SEXP is_case, SEXP eta, SEXP move, SEXP most, SEXP threads) {
  const size_t count = (size_t)XLENGTH(is_case), parts = parts_of(count);
  const int32_t *cases = LOGICAL_RO(is_case), team = Rf_asInteger(threads);
  const double *from = weights_from_r(eta, count), *by = weights_from_r(move, count);
  const double limit = Rf_asReal(most);
  SEXP result =
      PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"eta", "residual", "variance", "deviance", ""}));
  double *log_odds = real_column(result, 0, count), *residuals = real_column(result, 1, count);
  double *variances = real_column(result, 2, count), *deviances = real_column(result, 3, parts);
  (void)team;
#pragma omp parallel for num_threads(team) if (parts > 1)
  for (size_t part = 0; part < parts; part++) {
    double deviance = 0;
    for (size_t i = part * COLUMN_PART; i < lesser(count, (part + 1) * COLUMN_PART); i++) {
      log_odds[i] = fmax(-limit, fmin(limit, from[i] + (by ? by[i] : 0)));
      const double against = exp(cases[i] ? -log_odds[i] : log_odds[i]), own = 1 / (1 + against);
      residuals[i] = (cases[i] ? against : -against) * own;
      variances[i] = against * own * own;
      deviance += 2 * log1p(against);
    }
    deviances[part] = deviance;
  }
  UNPROTECT(1);
  return result;
}
