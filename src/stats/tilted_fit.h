// Maximum likelihood in the exponential family of the errors' own law. For cases that is logistic
// regression, and for counts a log-linear model. Twice the gain in log likelihood is the square of
// a saddlepoint's root, which gives the tail of the terms' scores.
//
// The data are rows, sorted by cell. A row is a sample, or some that the model can't tell apart. A
// term is the product of a function of the cell with a feature of the row.
#ifndef EPITUPLE_TILTED_FIT_H
#define EPITUPLE_TILTED_FIT_H

#include <stdbool.h>
#include <string.h>

#include "stats/columns.h"
#include "stats/error_law.h"
#include "stats/workspace.h"

typedef double Quad __attribute__((vector_size(32), aligned(8), may_alias));

typedef enum { FAMILY_TRAIT, FAMILY_CASES, FAMILY_COUNTS } Family;

typedef struct {
  const double *by_cell;
  uint32_t feature;
} Term;

typedef struct {
  Family family;
  const ErrorLaw *law;

  uint32_t cells, *starts; // each cell's first row, and the end of the last
  double *size;            // a row's samples
  double *observed;        // the sum of its weighted errors, its cases, or its count
  double *base;            // its weight, or its log odds or log mean with no terms
  uint32_t features;
  double **feature;
  uint32_t terms;
  Term *term;

  double height, *coefficient;  // the log likelihood, and the fit
  double *residual, *curvature; // of each row
  double *factor, *pivot; // Cholesky's, of the information; a pivot is 0 if its term adds nothing
  double *whitened;       // the scores, made independent in turn

  size_t most_terms;
  double *inverse; // of the factor's diagonal, or 0
  double *step, *moments, *slopes;
} TiltedFit;

// Reserves all but `feature`'s columns.
void reserve_fit(TiltedFit *fit, size_t rows, size_t cells, size_t features, size_t terms,
                 Workspace *space);

// Sets every coefficient to 0.
void start_fit(TiltedFit *fit);

// Fits the first `free` terms, from where they are; the others' coefficients must be 0. `factor`,
// `pivot` and `whitened` are then those of all the terms.
void maximise(TiltedFit *fit, uint32_t free);

// Writes a term's values in the rows, less what the earlier terms explain, with an information
// of 1. It needs `factor`, and spoils `whitened`.
void find_contrast(TiltedFit *fit, uint32_t term, double *column);

// Of a further term's values in the rows: their sums with the residuals, with themselves and the
// curvatures, and in each cell with each feature and the curvatures.
typedef struct {
  double score, information, *by_cell;
} TermSums;

// The chi-square of adding such a term to the first `free`, once fitted.
double score_of_term(TiltedFit *fit, uint32_t free, const TermSums *sums);

#endif
