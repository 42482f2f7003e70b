// The cumulant generating function (CGF) of a trait's standardised errors, as a table.
#ifndef EPITUPLE_ERROR_LAW_H
#define EPITUPLE_ERROR_LAW_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

enum { LAW_SIDE = 256, LAW_NODES = 2 * LAW_SIDE - 1 };

// Half of the nodes lie within this tilt of 0.
#define LAW_MIDDLE 0.25

// The CGF and its two derivatives: the mean and the variance of the errors under that tilt.
typedef struct {
  double cgf, mean, variance;
} Tilted;

// The same at a tilt, and the way from there to the next node: the CGF's cubic, and the variance's
// rise.
typedef struct {
  double tilt, cgf, mean, variance;
  double inverse_width, square, cube, rise;
} LawNode;

typedef struct {
  LawNode nodes[LAW_NODES];
  double variance_of_squares;
} ErrorLaw;

// How many doubles tabulate_law() needs as scratch.
size_t law_scratch(const double *errors, uint32_t count);
void tabulate_law(const double *errors, uint32_t count, double *scratch, ErrorLaw *law);

static inline double place_of_tilt(double tilt) {
  return LAW_SIDE * (1 + tilt / (LAW_MIDDLE + fabs(tilt))) - 1;
}

// Cubic between nodes, and straight beyond them. `place` is the tilt's.
static inline Tilted law_at(const ErrorLaw *law, double tilt, double place) {
  if (!(place > 0 && place < LAW_NODES - 1)) {
    const LawNode *last = law->nodes + (place > 0 ? LAW_NODES - 1 : 0);
    return (Tilted){last->cgf + last->mean * (tilt - last->tilt), last->mean, 0};
  }
  const LawNode *left = law->nodes + (int32_t)place;
  const double step = tilt - left->tilt, share = step * left->inverse_width;
  const double square = left->square, cube = share * left->cube;
  return (Tilted){left->cgf + step * (left->mean + share * (square + cube)),
                  left->mean + share * (2 * square + 3 * cube),
                  left->variance + share * left->rise};
}

// The nearest mean that some tilt gives.
static inline double within_law(const ErrorLaw *law, double mean) {
  const double least = law->nodes[0].mean, most = law->nodes[LAW_NODES - 1].mean;
  return mean < least ? least : mean > most ? most : mean;
}

#endif
