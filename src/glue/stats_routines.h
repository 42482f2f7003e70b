#ifndef EPITUPLE_STATS_ROUTINES_H
#define EPITUPLE_STATS_ROUTINES_H

#include "glue/glue.h"

// Tables are the columns of an integer matrix, each laid out as tabulate_tuple() does.
SEXP tabulate_tuples(SEXP calls, SEXP samples, SEXP tuples, SEXP groups, SEXP strata, SEXP threads);
SEXP fit_pairs(SEXP tables, SEXP threads);
SEXP boost_pairs(SEXP tables, SEXP threads);
SEXP correlate_pairs(SEXP tables);
SEXP spread_tuples(SEXP snps, SEXP order, SEXP count, SEXP run_starts, SEXP run_chromosomes,
                   SEXP positions);
SEXP exact_tests(SEXP tables, SEXP strata, SEXP effort, SEXP settings);
// `pair` is from sum_over_samples(). Gives the SetPairSums of each run of samples.
SEXP set_pair_sums(SEXP calls, SEXP samples, SEXP pair, SEXP threads);
// `given` is from screen_gene_run(). Gives the pairs of genes over its `bar`, in standard errors.
SEXP screen_set_pairs(SEXP given);

#define STATS_ROUTINES(ROUTINE)                                                                    \
  ROUTINE(tabulate_tuples, 6)                                                                      \
  ROUTINE(fit_pairs, 2)                                                                            \
  ROUTINE(boost_pairs, 2)                                                                          \
  ROUTINE(correlate_pairs, 1)                                                                      \
  ROUTINE(spread_tuples, 6)                                                                        \
  ROUTINE(screen_set_pairs, 1)                                                                     \
  ROUTINE(set_pair_sums, 4)                                                                        \
  ROUTINE(exact_tests, 4)

#endif
