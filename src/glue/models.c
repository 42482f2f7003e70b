// Entry points that fit a textbook model to each of many tuples.
#include "glue/model_routines.h"

#include <math.h>
#include <string.h>

#include "glue/data_routines.h"
#include "glue/fits.h"
#include "stats/least_squares.h"
#include "stats/logistic.h"

static void *reserve_for_logistic(const void *model, Workspace *space) {
  return reserve_logistic(model, space);
}

static void fit_table(void *work, const uint32_t *table, double *result) {
  *(LogisticResult *)result = fit_logistic_table(work, table);
}

static void fit_samples(void *work, const uint32_t *tuple, double *result) {
  *(LogisticResult *)result = fit_logistic_samples(work, tuple);
}

static LogisticModel logistic_model(int32_t order, SEXP additive) {
  require(order >= 1 && order <= MAX_TERM_ORDER);
  LogisticModel model = {
      .order = (uint32_t)order, .strata = 1, .additive = Rf_asLogical(additive) == TRUE};
  list_terms(model.order, model.additive, &model.terms);
  if (Rf_asLogical(additive) == NA_LOGICAL) model.terms.lower = 1;
  return model;
}

SEXP fit_logistic_to_tables(SEXP tables, SEXP order, SEXP additive, SEXP threads, SEXP tick) {
  LogisticModel model = logistic_model(Rf_asInteger(order), additive);
  const uint32_t size = (uint32_t)Rf_nrows(tables);
  model.strata = size / (2 * model.terms.cells);
  require(model.strata >= 1 && model.strata <= MAX_STRATA);
  const Fits fits = {.model = &model,
                     .reserve = reserve_for_logistic,
                     .fit = fit_table,
                     .inputs = (const uint32_t *)INTEGER(tables),
                     .count = (size_t)Rf_ncols(tables),
                     .input_size = size,
                     .result_size = sizeof(LogisticResult) / sizeof(double)};
  return run_fits(&fits, threads, tick);
}

SEXP fit_logistic_to_samples(SEXP calls, SEXP tuples, SEXP additive, SEXP groups, SEXP covariates,
                             SEXP most_lanes, SEXP threads, SEXP tick) {
  LogisticModel model = logistic_model(Rf_nrows(tuples), additive);
  model.genotypes = genotypes_from_r(calls, PROTECT(Rf_ScalarInteger(Rf_length(groups))));
  UNPROTECT(1);
  model.groups = INTEGER(groups);
  for (uint32_t sample = 0; sample < model.genotypes.samples; sample++)
    if (model.groups[sample] / 2 >= (int32_t)model.strata)
      model.strata = (uint32_t)model.groups[sample] / 2 + 1;
  require(model.strata <= MAX_STRATA && Rf_ncols(covariates) == Rf_length(groups));
  model.covariates = REAL(covariates);
  model.covariate_count = (uint32_t)Rf_nrows(covariates);
  model.kernel = choose_logistic_kernel((uint32_t)Rf_asInteger(most_lanes));
  const Fits fits = {.model = &model,
                     .reserve = reserve_for_logistic,
                     .fit = fit_samples,
                     .inputs = indices_from_r(tuples, model.genotypes.snps),
                     .count = (size_t)Rf_ncols(tuples),
                     .input_size = model.order,
                     .result_size = sizeof(LogisticResult) / sizeof(double)};
  double *start = (double *)R_alloc(model.strata + model.covariate_count, sizeof *start);
  fit_without_snps(new_work(&fits), start);
  model.start = start;
  return run_fits(&fits, threads, tick);
}

static void *reserve_for_linear(const void *model, Workspace *space) {
  return reserve_linear(model, space);
}

static void fit_linear(void *work, const uint32_t *tuple, double *result) {
  *(LinearResult *)result = compare_linear_models(work, tuple);
}

static void read_ordinary(SEXP design, LinearModel *model) {
  SEXP rows = list_element(design, "rows", REALSXP);
  SEXP stratum = list_element(design, "stratum", INTSXP);
  require((uint32_t)Rf_ncols(rows) == model->genotypes.samples && Rf_nrows(rows) >= 2 &&
          Rf_length(stratum) == Rf_ncols(rows));
  model->rows = REAL(rows);
  model->strata = (uint32_t)Rf_asInteger(list_element(design, "strata", INTSXP));
  model->stratum_of = indices_from_r(stratum, model->strata);
  model->columns = model->strata + (uint32_t)Rf_nrows(rows) - 1;
  double *totals = (double *)R_alloc((size_t)model->columns * model->columns, sizeof *totals);
  total_products(model, totals);
  model->totals = totals;
}

static void read_generalised(SEXP design, const Fits *fits, LinearModel *model) {
  SEXP rows = list_element(design, "rows", REALSXP), used = list_element(design, "used", INTSXP);
  SEXP totals = list_element(design, "totals", REALSXP);
  SEXP precision = list_element(design, "precision", REALSXP);
  require(Rf_ncols(rows) == Rf_length(used) && Rf_nrows(precision) == Rf_length(used) &&
          Rf_nrows(totals) == Rf_nrows(rows));
  model->rows = REAL(rows);
  model->columns = (uint32_t)Rf_nrows(rows);
  model->totals = REAL(totals);
  model->precision = REAL(precision);
  model->used = indices_from_r(used, model->genotypes.samples);
  model->used_count = (uint32_t)Rf_length(used);
  for (size_t i = 0; i < fits->count; i++) {
    uint32_t missing = 0;
    for (size_t j = 0; j < model->order; j++)
      missing += count_missing(model, fits->inputs[i * model->order + j]);
    if (missing > model->most_missing) model->most_missing = missing;
    if (i % 1024 == 0) R_CheckUserInterrupt();
  }
}

SEXP fit_least_squares(SEXP calls, SEXP samples, SEXP tuples, SEXP additive, SEXP design,
                       SEXP threads, SEXP tick) {
  LinearModel model = {.genotypes = genotypes_from_r(calls, samples),
                       .order = (uint32_t)Rf_nrows(tuples)};
  require(model.order >= 1 && model.order <= MAX_ORDER);
  CellTerms terms;
  if (Rf_asLogical(additive) != NA_LOGICAL) {
    require(model.order <= MAX_TERM_ORDER);
    list_terms(model.order, Rf_asLogical(additive), &terms);
    if (Rf_asLogical(list_element(design, "tests_every_term", LGLSXP))) terms.lower = 1;
    model.terms = &terms;
  }
  const Fits fits = {.model = &model,
                     .reserve = reserve_for_linear,
                     .fit = fit_linear,
                     .inputs = indices_from_r(tuples, model.genotypes.snps),
                     .count = (size_t)Rf_ncols(tuples),
                     .input_size = model.order,
                     .result_size = sizeof(LinearResult) / sizeof(double)};
  if (Rf_asLogical(list_element(design, "generalised", LGLSXP))) {
    read_generalised(design, &fits, &model);
  } else {
    read_ordinary(design, &model);
  }
  return run_fits(&fits, threads, tick);
}

typedef struct {
  Genotypes genotypes;
  uint32_t order;
  const double *values; // NaN leaves a sample out
  uint16_t *cell_of;
} CellSums;

static void *reserve_for_sums(const void *model, Workspace *space) {
  CellSums *work = reserve(space, 1, sizeof *work), own = *(const CellSums *)model;
  own.cell_of = reserve(space, (size_t)own.genotypes.samples + 4, sizeof *own.cell_of);
  if (work) *work = own;
  return work;
}

static void sum_tuple(void *work, const uint32_t *tuple, double *sums) {
  const CellSums *own = work;
  const size_t cells = cells_of_order(own->order);
  memset(sums, 0, (2 * cells + 1) * sizeof *sums);
  find_cells(&own->genotypes, tuple, own->order, own->cell_of);
  double squares = 0;
  for (uint32_t sample = 0; sample < own->genotypes.samples; sample++) {
    const size_t cell = own->cell_of[sample];
    const double value = own->values[sample];
    if (cell == cells || isnan(value)) continue;
    sums[cell] += 1;
    sums[cells + cell] += value;
    squares += value * value;
  }
  sums[2 * cells] = squares;
}

SEXP sum_trait_cells(SEXP calls, SEXP tuples, SEXP values, SEXP threads) {
  const CellSums model = {genotypes_from_r(calls, PROTECT(Rf_ScalarInteger(Rf_length(values)))),
                          (uint32_t)Rf_nrows(tuples), REAL(values), NULL};
  UNPROTECT(1);
  require(model.order >= 1 && model.order <= MAX_ORDER);
  const Fits fits = {.model = &model,
                     .reserve = reserve_for_sums,
                     .fit = sum_tuple,
                     .inputs = indices_from_r(tuples, model.genotypes.snps),
                     .count = (size_t)Rf_ncols(tuples),
                     .input_size = model.order,
                     .result_size = 2 * (size_t)cells_of_order(model.order) + 1};
  return run_fits(&fits, threads, R_NilValue);
}
