// The test behind `p_value`: a score test of a tuple's highest terms against a fitted null model,
// with what its saddlepoint tail needs. docs/statistics.md has the method.
#ifndef EPITUPLE_SCORE_TEST_H
#define EPITUPLE_SCORE_TEST_H

#include "base/source.h"
#include "stats/cell_terms.h"
#include "stats/tilted_fit.h"

enum { PREDICTORS_A_SNP = 2 };

// What is summed over the samples of a cell and a class. For a trait, `value` is the standardised
// error and `companion` its square; for cases, they are 0 or 1, and the fitted risk.
typedef struct {
  double value, companion;
} Observation;

// The SNPs in the order of the genome. Those of one chromosome share their `last` place.
typedef struct {
  const uint32_t *place_of, *snp_at, *last;
} Genome;

typedef struct {
  Source source;
  uint32_t order;
  bool additive;    // tests products of allele counts, and not of genotypes' indicators
  bool association; // tests the lower terms too
  bool with_tail;

  Family family;
  ErrorLaw law;
  const Observation *observations;
  const double *log_odds;   // of cases
  uint32_t classes;         // of samples that are alike under the null model
  const uint32_t *class_of; // a sample
  const uint32_t
      *examples; // a sample of each class, if its covariates are all the class's; or NULL
  const double *class_weights; // of a trait

  // What the covariates predict of a SNP: up to PREDICTORS_A_SNP columns of loadings on them. The
  // unused ones are 0.
  uint32_t covariate_count;
  const double *covariates; // samples x covariates
  const double *loadings;   // NULL if all are 0

  // The first `exposure_count` of the extra terms are tested by their products with one SNP's
  // count.
  uint32_t extra_count, exposure_count;
  const double *extra; // samples x further nuisance terms
  uint32_t by_cell_count;
  const double *by_cell; // cells x functions of them. If there are any, they multiply each `extra`
  uint32_t beside_count; // of SNPs that each tuple names, whose allele counts are fitted
  Genome genome;         // empty if no neighbours are to be fitted

  CellTerms genotypic, products;
} ScoreModel;

// Products of allele counts are then products of dosages.
static inline bool tests_dosages(const ScoreModel *model) {
  return model->additive && model->family != FAMILY_COUNTS && has_dosages(&model->source);
}

// `deviance` and `curved` are the squares of the saddlepoint's two roots, or NaN without a tail.
// `score` is the last tested term's, standardised: its sign is the direction of a test of 1 df.
typedef struct {
  double df, chisq, deviance, curved, score;
} ScoreResult;

typedef struct ScoreWork ScoreWork;

ScoreWork *reserve_score(const ScoreModel *model, Workspace *space);

// `tuple` has the SNPs, the place of each among the loadings, and those to fit beside them. A
// member among those stands for none.
ScoreResult score_tuple(ScoreWork *work, const uint32_t *tuple);

#endif
