#ifndef EPITUPLE_MODEL_ROUTINES_H
#define EPITUPLE_MODEL_ROUTINES_H

#include "glue/glue.h"

#include <R_ext/Rdynload.h>

// Each gives a column for each tuple, of the fields of a LogisticResult or a LinearResult. `tuples`
// has a column for each too. `tick` is NULL, or a function to call with each round's tuples.
SEXP fit_logistic_to_tables(SEXP tables, SEXP order, SEXP additive, SEXP threads, SEXP tick);
// `additive` is NA to test all cells against one risk.
SEXP fit_logistic_to_samples(SEXP calls, SEXP tuples, SEXP additive, SEXP groups, SEXP covariates,
                             SEXP most_lanes, SEXP threads, SEXP tick);
// `additive` is NA to test all cells against one mean. `design` is from trait_design().
SEXP fit_least_squares(SEXP calls, SEXP samples, SEXP tuples, SEXP additive, SEXP design,
                       SEXP threads, SEXP tick);
// `test` is from score_on_scale(). Gives the fields of a ScoreResult.
SEXP score_tests(SEXP calls, SEXP samples, SEXP tuples, SEXP test, SEXP threads, SEXP tick);

// null_fits.c. Columns are a list of vectors and matrices, with a row for each sample. `weights`
// may be NULL.
SEXP column_products(SEXP left, SEXP right, SEXP weights, SEXP threads);
SEXP column_combinations(SEXP columns, SEXP coefficients, SEXP sums_squares, SEXP threads);
// Gives the sums of 1 and of each column x 4 calls x SNPs.
SEXP sum_by_calls(SEXP calls, SEXP columns, SEXP weights, SEXP threads);
// `codes` is 4 calls x kinds x SNPs. Gives the rows of their cross-products over the samples, but
// for those of the first `known` SNPs.
SEXP code_products(SEXP calls, SEXP samples, SEXP codes, SEXP known, SEXP weights, SEXP threads);
// `from` and `to` are normal quantiles. Gives the same quantiles of a standard normal plus one of
// the `means`, each less its own mean.
SEXP mixture_intervals(SEXP from, SEXP to, SEXP means, SEXP threads);
// The mean of a standard normal between each `from` and `to`.
SEXP truncated_means(SEXP from, SEXP to, SEXP threads);
// At the log odds `eta` plus `move`, held within `most`: those, the residuals of `is_case`, their
// variances, and the deviance in parts.
SEXP moved_risks(SEXP is_case, SEXP eta, SEXP move, SEXP most, SEXP threads);
// `effects` is 4 calls x SNPs. Gives each sample's total.
SEXP total_by_calls(SEXP calls, SEXP samples, SEXP effects, SEXP threads);

// For each tuple, the count and then the sum of the `values` in each cell, and last their squares.
SEXP sum_trait_cells(SEXP calls, SEXP tuples, SEXP values, SEXP threads);

// holding.c
SEXP holding(SEXP text, SEXP held);
SEXP held_by(SEXP text);
void register_holding(DllInfo *library);

#define MODEL_ROUTINES(ROUTINE)                                                                    \
  ROUTINE(score_tests, 6)                                                                          \
  ROUTINE(column_products, 4)                                                                      \
  ROUTINE(column_combinations, 4)                                                                  \
  ROUTINE(code_products, 6)                                                                        \
  ROUTINE(mixture_intervals, 4)                                                                    \
  ROUTINE(truncated_means, 3)                                                                      \
  ROUTINE(moved_risks, 5)                                                                          \
  ROUTINE(sum_by_calls, 4)                                                                         \
  ROUTINE(total_by_calls, 4)                                                                       \
  ROUTINE(holding, 2)                                                                              \
  ROUTINE(held_by, 1)                                                                              \
  ROUTINE(sum_trait_cells, 4)                                                                      \
  ROUTINE(fit_logistic_to_tables, 5)                                                               \
  ROUTINE(fit_logistic_to_samples, 8)                                                              \
  ROUTINE(fit_least_squares, 7)

#endif
