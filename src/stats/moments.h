// A quick score test of the product of two dosages, from their moments. It stands between the 8-bit
// scan and the refits: see docs/product.md.
#ifndef EPITUPLE_MOMENTS_H
#define EPITUPLE_MOMENTS_H

#include "base/portable_math.h"
#include "base/source.h"
#include "stats/workspace.h"

// The terms of stats/score_dosages.c. X and Y are the dosages less their centres and what the
// covariates predict, which stands for Keller's terms. An EXCESS is what a dosage has over 1.
enum {
  TERM_ONE,
  TERM_X,
  TERM_Y,
  TERM_XX,
  TERM_YY,
  TERM_X_EXCESS,
  TERM_Y_EXCESS,
  TERM_XY,
  PAIR_TERMS
};

typedef struct {
  const uint8_t *steps[2];
  double centres[2];
  const double *predicted[2]; // a sample, or NULL
  const double *residuals, *variances;
  size_t samples;
} DosagePair;

// Sums over the samples that have both dosages.
typedef struct {
  double products[PAIR_TERMS][PAIR_TERMS]; // times the variances; the upper triangle
  double residuals[PAIR_TERMS], squares;
} DosageMoments;

typedef struct {
  void (*sum_moments)(const DosagePair *pair, DosageMoments *moments);
  // The sum of `weights` times the cube of a combination of the terms.
  double (*sum_cubes)(const DosagePair *pair, const double *weights, const double *factors);
} MomentKernel;

typedef struct {
  Source source;
  const MomentKernel *kernel;
  const double *centres;                       // a SNP
  const double *residuals, *variances, *skews; // a sample. `skews`, third cumulants, may be NULL
  const double *risks;                         // a sample; NULL for a trait
  const double *covariates, *loadings;         // a column for each covariate, and for each SNP
  uint32_t covariate_count;
  bool is_classic; // the lower terms are additive
} MomentModel;

// `score` is a chi-square, or 0 if there is no test. `spread` is the product's mean square over
// that of independent dosages, and `main` is the chi-square of the lower terms.
typedef struct {
  double score, spread, main;
} MomentScore;

typedef struct MomentWork MomentWork;

MomentWork *reserve_moments(const MomentModel *model, Workspace *space);

MomentScore score_moments(MomentWork *work, const uint32_t *pair);

#endif
