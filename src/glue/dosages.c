// Entry points for what only dosages have.
#include "glue/dosage_routines.h"

#include "glue/data_routines.h"
#include "glue/fits.h"
#include "glue/product_routines.h"
#include "product/cpu.h"
#include "product/dosages.h"
#include "stats/dosage_fits.h"

static Source dosages_from_r(SEXP calls, SEXP samples) {
  const Source source = source_from_r(calls, samples);
  require(has_dosages(&source));
  return source;
}

SEXP unpack_dosages(SEXP calls, SEXP samples) {
  const Source source = dosages_from_r(calls, samples);
  SEXP copies = PROTECT(Rf_allocMatrix(REALSXP, (int32_t)source.samples, (int32_t)source.snps));
  double of_steps[DOSAGE_MISSING + 1] = {[DOSAGE_MISSING] = NA_REAL}, *to = REAL(copies);
  for (uint32_t steps = 0; steps < DOSAGE_MISSING; steps++)
    of_steps[steps] = (double)steps / STEPS_A_COPY;
  for (uint32_t snp = 0; snp < source.snps; snp++) {
    const uint8_t *row = dosage_row(&source, snp);
    for (uint32_t i = 0; i < source.samples; i++) *to++ = of_steps[row[stored_sample(&source, i)]];
  }
  check_source(&source);
  UNPROTECT(1);
  return copies;
}

SEXP multiply_dosages(SEXP calls, SEXP z, SEXP matrix, SEXP by_snp, SEXP squared, SEXP threads) {
  PROTECT(memory_of_calls(calls));
  const Source source = dosages_from_r(calls, list_element(z, "samples", INTSXP));
  SEXP snps = list_element(z, "snps", INTSXP), means = list_element(z, "mean", REALSXP);
  DosageProduct product = {.source = source,
                           .snps = indices_from_r(snps, source.snps),
                           .means = REAL(means),
                           .snp_count = (uint32_t)Rf_length(snps),
                           .columns = (uint32_t)Rf_ncols(matrix),
                           .threads = (uint32_t)Rf_asInteger(threads),
                           .squared = Rf_asLogical(squared) == TRUE,
                           .by_snp = Rf_asLogical(by_snp) == TRUE};
  const uint32_t inner = product.by_snp ? source.samples : product.snp_count;
  const uint32_t outer = product.by_snp ? product.snp_count : source.samples;
  require(TYPEOF(matrix) == REALSXP && (uint32_t)Rf_nrows(matrix) == inner &&
          Rf_length(means) == Rf_length(snps));
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, (int32_t)outer, Rf_ncols(matrix)));
  product.matrix = REAL(matrix);
  product.result = REAL(result);
  for (R_xlen_t i = 0; i < XLENGTH(result); i++) product.result[i] = 0;
  for (uint32_t snp = 0; snp < product.snp_count; R_CheckUserInterrupt())
    snp = add_dosage_product(&product, snp);
  check_source(&source);
  UNPROTECT(2);
  return result;
}

static void *reserve_for_fit(const void *model, Workspace *space) {
  return reserve_dosage_fit(model, space);
}

static void fit_tuple(void *work, const uint32_t *tuple, double *result) {
  *(LinearResult *)result = fit_dosage_tuple(work, tuple);
}

SEXP fit_dosages(SEXP calls, SEXP tuples, SEXP design, SEXP threads, SEXP tick) {
  SEXP response = list_element(design, "response", REALSXP),
       starts = list_element(design, "starts", INTSXP);
  SEXP covariates = list_element(design, "covariates", REALSXP);
  PROTECT(memory_of_calls(calls));
  const DosageModel model = {
      .source = dosages_from_r(calls, PROTECT(Rf_ScalarInteger(Rf_length(response)))),
      .order = (uint32_t)Rf_nrows(tuples),
      .strata = (uint32_t)Rf_length(starts) - 1,
      .covariate_count = (uint32_t)Rf_ncols(covariates),
      .starts = INTEGER(starts),
      .covariates = REAL(covariates),
      .response = REAL(response),
      .is_logistic = flag_in(design, "is_logistic"),
      .tests_every_term = flag_in(design, "tests_every_term")};
  require(model.order >= 1 && model.order <= MAX_TERM_ORDER && Rf_length(starts) > 1 &&
          model.starts[model.strata] == Rf_length(response) &&
          Rf_nrows(covariates) == Rf_length(response));
  const Fits fits = {.model = &model,
                     .reserve = reserve_for_fit,
                     .fit = fit_tuple,
                     .inputs = indices_from_r(tuples, model.source.snps),
                     .count = (size_t)Rf_ncols(tuples),
                     .input_size = model.order,
                     .result_size = sizeof(LinearResult) / sizeof(double)};
  SEXP results = PROTECT(run_fits(&fits, threads, tick));
  check_source(&model.source);
  UNPROTECT(3);
  return results;
}

static void *reserve_for_moments(const void *model, Workspace *space) {
  return reserve_moments(model, space);
}

static void score_pair(void *work, const uint32_t *pair, double *result) {
  *(MomentScore *)result = score_moments(work, pair);
}

// NULL if it is empty.
static const double *numbers_in(SEXP list, const char *name, size_t count) {
  SEXP values = list_element(list, name, REALSXP);
  require(Rf_xlength(values) == 0 || (size_t)Rf_xlength(values) == count);
  return Rf_xlength(values) > 0 ? REAL(values) : NULL;
}

SEXP score_dosage_pairs(SEXP list, SEXP pairs, SEXP settings, SEXP threads) {
  SEXP calls = element_or_null(list, "calls"), used = list_element(list, "used", INTSXP);
  PROTECT(memory_of_calls(calls));
  const Source source = dosages_from_r(calls, PROTECT(Rf_ScalarInteger(Rf_length(used))));
  const size_t covariates = (size_t)Rf_ncols(list_element(list, "base", REALSXP));
  const MomentModel model = {.source = source,
                             .kernel = &product_kernel(cpu_kernel_from_r(settings))->moments,
                             .centres = numbers_in(list, "centres", source.snps),
                             .residuals = numbers_in(list, "residuals", source.samples),
                             .variances = numbers_in(list, "variances", source.samples),
                             .skews = numbers_in(list, "skews", source.samples),
                             .risks = numbers_in(list, "risks", source.samples),
                             .covariates = numbers_in(list, "base", covariates * source.samples),
                             .loadings = numbers_in(list, "loadings", covariates * source.snps),
                             .covariate_count = (uint32_t)covariates,
                             .is_classic = flag_in(list, "is_classic")};
  require(model.centres && model.residuals && model.variances && Rf_nrows(pairs) == 2 &&
          (covariates == 0 || (model.covariates && model.loadings)));
  const Fits fits = {.model = &model,
                     .reserve = reserve_for_moments,
                     .fit = score_pair,
                     .inputs = indices_from_r(pairs, source.snps),
                     .count = (size_t)Rf_ncols(pairs),
                     .input_size = 2,
                     .result_size = sizeof(MomentScore) / sizeof(double)};
  SEXP results = PROTECT(run_fits(&fits, threads, R_NilValue));
  check_source(&source);
  UNPROTECT(3);
  return results;
}
