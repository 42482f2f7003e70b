// What the parts of the score test share while they work on one tuple.
#ifndef EPITUPLE_SCORE_WORK_H
#define EPITUPLE_SCORE_WORK_H

#include "stats/score_test.h"

enum {
  NEIGHBOURS_A_SIDE = 40,
  MOST_NEIGHBOURS_FITTED = 8,
  LINKAGE_SAMPLES = 2048,
  SUMS_COPIES = 4,
  CANDIDATES_AT_ONCE = 32,
  CANDIDATE_SAMPLES = 256 // at once
};

// Padded, so that a sample is one addition.
typedef struct {
  double value, companion, size, padding;
} Sums;

struct ScoreWork {
  const ScoreModel *model;
  uint32_t cells;
  uint8_t *calls;    // the members' rows
  uint16_t *cell_of; // a sample; `cells` if it lacks a call.
  Sums *sums;        // of each cell's classes, and of the uncalled samples'
  double *cell_sd;   // of a trait's standardised errors
  uint32_t *sample_of, *next_row;
  double *scratch; // a value for each sample

  TiltedFit fit;
  uint32_t nuisance; // how many terms, which come first
  double *null_pivot;
  double *scaled;       // the model's `by_cell`, for each `extra`
  uint32_t first_extra; // of the features
  double *columns;      // of the features
  uint32_t *predicted;  // the members, as bits, whose predictors are in a feature

  double *dosages;        // of each member in the rows, if they are tested
  uint32_t first_product; // the feature of the first tested product of them

  uint8_t *everyone; // the samples among those stored, as count_pair()'s first class
  uint32_t *candidates;
  uint8_t *candidate_calls;
  double *sample_values, *by_call, *by_cell; // see score_candidates.c
};

// A member's loadings on the covariates, or NULL if it has no such predictor.
const double *loadings_of(const ScoreModel *model, const uint32_t *tuple, uint32_t member,
                          uint32_t predictor);

static inline double *new_feature(ScoreWork *work, uint32_t predicted) {
  work->predicted[work->fit.features] = predicted;
  return work->fit.feature[work->fit.features++];
}

static inline bool is_among(uint32_t snp, const uint32_t *snps, uint32_t count) {
  for (uint32_t i = 0; i < count; i++)
    if (snps[i] == snp) return true;
  return false;
}

// score_dosages.c

// Turns the nuisance terms of the cells into terms of the dosages, and lists the tested products
// as features. The rows must be samples.
void take_dosage_terms(ScoreWork *work, const uint32_t *tuple);
// How much more the samples that inform a member's dosages vary than those that inform its calls:
// 1 unless that is beyond chance, as when only a trait's extremes were genotyped. It takes
// `cell_sd`.
double informative_variance(const ScoreWork *work, const uint32_t *tuple);
// As allele_counts().
void centred_dosages(const ScoreWork *work, uint32_t snp, double *column);

// score_rows.c

static inline size_t sums_copies(const ScoreModel *model) {
  return model->order <= 2 && 100 * (size_t)model->classes < model->source.samples &&
                 model->classes <= 32
             ? SUMS_COPIES
             : 1;
}

// Sets `calls`, `sums` and `cell_sd`, and for dosages `cell_of`.
void sum_cells(ScoreWork *work, const uint32_t *tuple);
// These set the fit's rows. They set `sample_of` too, for classes only if they have examples. The
// second sets `cell_of`.
void rows_of_classes(ScoreWork *work);
void rows_of_samples(ScoreWork *work);

typedef struct {
  const double *loadings;
  double *column;
} Predictor;

// These write what each set of loadings predicts in the rows, which are classes or samples.
void predict_examples(ScoreWork *work, const Predictor *predictors, uint32_t count);
void predict_samples(ScoreWork *work, const Predictor *predictors, uint32_t count);

// score_neighbours.c

// Sets `candidates` to the SNPs in linkage with members that are linked, and gives their number.
uint32_t list_candidates(ScoreWork *work, const uint32_t *tuple);
// Writes a SNP's allele count for each row of samples, less its mean, which a missing call gets.
void allele_counts(const ScoreWork *work, uint32_t snp, double *column);

// score_candidates.c

// The features, the residual and a count, in whole vectors.
static inline size_t candidate_width(size_t features) { return (features + 5) / 4 * 4; }

// Writes the chi-square of adding each of the first `count` candidates' allele counts to the
// nuisance terms, once fitted. The rows must be samples.
void score_candidates(ScoreWork *work, uint32_t count, double *statistics);

#endif
