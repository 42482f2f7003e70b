#include "stats/tilted_fit.h"

#include <string.h>

#include "base/portable_math.h"
#include "base/wide_vectors.h"

enum { BLOCK_ROWS = 256, MOST_STEPS = 60, MOST_HALVINGS = 12 };

static const double settled = 1e-3;          // the chi-square that is left to gain
static const double least_new_share = 1e-10; // of a term's information, beyond the earlier terms
static const double longest_move = 3;        // of a row's linear predictor, unless that is larger

void reserve_fit(TiltedFit *fit, size_t rows, size_t cells, size_t features, size_t terms,
                 Workspace *space) {
  double **const by_row[] = {&fit->size, &fit->observed, &fit->base, &fit->residual,
                             &fit->curvature};
  for (size_t i = 0; i < sizeof by_row / sizeof *by_row; i++)
    *by_row[i] = reserve(space, rows, sizeof(double));
  double **const by_term[] = {&fit->coefficient, &fit->pivot, &fit->whitened, &fit->step,
                              &fit->inverse};
  for (size_t i = 0; i < sizeof by_term / sizeof *by_term; i++)
    *by_term[i] = reserve(space, terms, sizeof(double));
  fit->starts = reserve(space, cells + 1, sizeof *fit->starts);
  fit->feature = reserve(space, features, sizeof *fit->feature);
  fit->term = reserve(space, terms, sizeof *fit->term);
  fit->factor = reserve(space, terms * terms, sizeof(double));
  fit->moments = reserve(space, (features + 1) * features, sizeof(double));
  fit->slopes = reserve(space, 2 * features, sizeof(double));
  fit->most_terms = terms;
}

// Some rows of one cell. All that a step does to them is done while they are in the cache.
typedef struct {
  size_t first, count;
} Block;

static inline Block block_at(size_t first, size_t end) {
  return (Block){first, lesser(end - first, BLOCK_ROWS)};
}

// Asks for the next block of a column, which then comes while this one is summed.
static inline void fetch_next(const double *column, Block rows, size_t end) {
  const size_t first = rows.first + rows.count;
  for (size_t i = first; i < lesser(first + BLOCK_ROWS, end); i += 8)
    __builtin_prefetch(column + i, 0, 2);
}

// What these multiples of the first `count` terms make each feature's slope in a cell.
static void find_slopes(const TiltedFit *fit, const double *multiples, size_t count, uint32_t cell,
                        double *slopes) {
  slopes[0] = 0;
  for (size_t f = 1; f < fit->features; f++) slopes[f] = 0;
  for (size_t j = 0; j < count; j++)
    slopes[fit->term[j].feature] += multiples[j] * fit->term[j].by_cell[cell];
}

static void combine_features(const TiltedFit *fit, const double *slopes, Block rows, double *sums) {
  const double *leading = fit->feature[0] + rows.first, lead = slopes[0];
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) sums[i] = lead * leading[i];
  for (size_t f = 1; f < fit->features; f++) {
    const double slope = slopes[f], *values = fit->feature[f] + rows.first;
#pragma omp simd
    for (size_t i = 0; i < rows.count; i++) sums[i] += slope * values[i];
  }
}

// Each of these sets the rows' residuals and curvatures, and gives the log likelihood.

static double evaluate_trait(TiltedFit *fit, Block rows, const double *linear) {
  const double *size = fit->size + rows.first, *observed = fit->observed + rows.first;
  const double *weight = fit->base + rows.first;
  double *residual = fit->residual + rows.first, *curvature = fit->curvature + rows.first;
  double places[BLOCK_ROWS], cgfs[BLOCK_ROWS];
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) places[i] = place_of_tilt(weight[i] * linear[i]);
  for (size_t i = 0; i < rows.count; i++) {
    const Tilted tilted = law_at(fit->law, weight[i] * linear[i], places[i]);
    cgfs[i] = tilted.cgf;
    residual[i] = tilted.mean;
    curvature[i] = tilted.variance;
  }
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    residual[i] = observed[i] - size[i] * weight[i] * residual[i];
    curvature[i] *= size[i] * weight[i] * weight[i];
  }
  return dot(linear, observed, rows.count) - dot(size, cgfs, rows.count);
}

// The sum of `size` times the logarithms of `factors`, which are from 1 to 2, and are spoilt.
static double sum_logarithms(const double *size, double *factors, size_t count) {
  // Single samples share one logarithm.
  if (dot(size, size, count) == BLOCK_ROWS && count == BLOCK_ROWS) {
    for (size_t half = BLOCK_ROWS / 2; half > 0; half /= 2) {
#pragma omp simd
      for (size_t i = 0; i < half; i++) factors[i] *= factors[half + i];
    }
    return portable_log(factors[0]);
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++) factors[i] = portable_log(factors[i]);
  return dot(size, factors, count);
}

// Each choice has a loop of its own, so that all are vectorised.
static double evaluate_cases(TiltedFit *fit, Block rows, const double *linear) {
  const size_t count = rows.count;
  const double *size = fit->size + rows.first, *observed = fit->observed + rows.first;
  const double *base = fit->base + rows.first;
  double *residual = fit->residual + rows.first, *curvature = fit->curvature + rows.first;
  double excess[BLOCK_ROWS], factors[BLOCK_ROWS], larger[BLOCK_ROWS];
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double log_odds = base[i] + linear[i], length = fabs(log_odds);
    excess[i] = (log_odds + length) / 2;
    factors[i] = length < 200 ? length : 200;
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double odds = exp_within_range(-factors[i]);
    factors[i] = 1 + odds;
    larger[i] = 1 / factors[i];
    residual[i] = odds * larger[i];
    curvature[i] = size[i] * residual[i] * larger[i];
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double high = larger[i], low = residual[i];
    larger[i] = excess[i] > 0 ? high : low;
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++) residual[i] = observed[i] - size[i] * larger[i];
  return dot(linear, observed, count) - dot(size, excess, count) -
         sum_logarithms(size, factors, count);
}

static double evaluate_counts(TiltedFit *fit, Block rows, const double *linear) {
  double height = 0;
  for (size_t i = rows.first; i < rows.first + rows.count; i++, linear++) {
    const double mean = portable_exp(fit->base[i] + *linear);
    height += *linear * fit->observed[i] - mean;
    fit->residual[i] = fit->observed[i] - mean;
    fit->curvature[i] = mean;
  }
  return height;
}

static double evaluate(TiltedFit *fit, Block rows, const double *linear) {
  return fit->family == FAMILY_TRAIT   ? evaluate_trait(fit, rows, linear)
         : fit->family == FAMILY_CASES ? evaluate_cases(fit, rows, linear)
                                       : evaluate_counts(fit, rows, linear);
}

void start_fit(TiltedFit *fit) {
  memset(fit->coefficient, 0, fit->most_terms * sizeof *fit->coefficient);
}

// Adds the products of `values` with each of the first `features` to `sums`. Four at a time, so
// that an addition needn't wait for the last.
static void add_products(const TiltedFit *fit, Block rows, const double *values, size_t features,
                         double *sums) {
  size_t f = 0;
  for (; f + 4 <= features && rows.count % 8 == 0; f += 4) {
    Quad lanes[8] = {{0}};
    for (size_t i = 0; i < rows.count; i += 8) {
      UNROLLED for (size_t k = 0; k < 8; k++) {
        const size_t at = i + k % 2 * 4;
        lanes[k] += *(const Quad *)(values + at) *
                    *(const Quad *)(fit->feature[f + k / 2] + rows.first + at);
      }
    }
    UNROLLED for (size_t k = 0; k < 4; k++) {
      const Quad both = lanes[2 * k] + lanes[2 * k + 1];
      sums[f + k] += (both[0] + both[2]) + (both[1] + both[3]);
    }
  }
  for (; f < features; f++) sums[f] += dot(values, fit->feature[f] + rows.first, rows.count);
}

// As sum_cell(), for one row and one feature, as in most tests of a small study.
static double sum_row(TiltedFit *fit, uint32_t free, uint32_t cell) {
  const size_t row = fit->starts[cell];
  const double feature = fit->feature[0][row];
  double linear = 0;
  for (size_t j = 0; j < free; j++) linear += fit->coefficient[j] * fit->term[j].by_cell[cell];
  linear *= feature;
  const double height = evaluate(fit, (Block){row, 1}, &linear);
  fit->moments[0] = feature * fit->curvature[row] * feature;
  fit->moments[1] = fit->residual[row] * feature;
  return height;
}

// Evaluates a cell's rows, and gives their log likelihood. The `moments` are then the sums of each
// feature's products with those up to it, and in a last row those with the residuals.
static double sum_cell(TiltedFit *fit, uint32_t free, uint32_t cell) {
  const size_t features = fit->features, end = fit->starts[cell + 1];
  double height = 0, values[BLOCK_ROWS];
  if (features == 1 && end == fit->starts[cell] + 1) return sum_row(fit, free, cell);
  memset(fit->moments, 0, (features + 1) * features * sizeof *fit->moments);
  find_slopes(fit, fit->coefficient, free, cell, fit->slopes);
  for (size_t first = fit->starts[cell]; first < end; first += BLOCK_ROWS) {
    const Block rows = block_at(first, end);
    combine_features(fit, fit->slopes, rows, values);
    height += evaluate(fit, rows, values);
    fetch_next(fit->base, rows, end);
    fetch_next(fit->size, rows, end);
    fetch_next(fit->observed, rows, end);
    add_products(fit, rows, fit->residual + first, features, fit->moments + features * features);
    for (size_t f = 0; f < features; f++) {
      const double *own = fit->feature[f] + first, *curvature = fit->curvature + first;
#pragma omp simd
      for (size_t i = 0; i < rows.count; i++) values[i] = own[i] * curvature[i];
      fetch_next(fit->feature[f], rows, end);
      add_products(fit, rows, values, f + 1, fit->moments + f * features);
    }
  }
  for (size_t f = 1; f < features; f++)
    for (size_t g = 0; g < f; g++) fit->moments[g * features + f] = fit->moments[f * features + g];
  return height;
}

// Makes `values`, the products of something with the first `count` terms, those with the terms made
// orthonormal.
static void whiten(const TiltedFit *fit, double *values, size_t count) {
  for (size_t j = 0; j < count; j++) {
    const double *row = fit->factor + j * fit->most_terms;
    double rest = values[j];
    for (size_t k = 0; k < j; k++) rest -= row[k] * values[k];
    values[j] = rest * fit->inverse[j];
  }
}

// Evaluates the fit at its coefficients, and gives the log likelihood.
static double factorise(TiltedFit *fit, uint32_t free) {
  const size_t terms = fit->terms, pitch = fit->most_terms, features = fit->features;
  const double *scores = fit->moments + features * features;
  double height = 0;
  memset(fit->factor, 0, terms * pitch * sizeof *fit->factor);
  memset(fit->whitened, 0, terms * sizeof *fit->whitened);
  for (uint32_t cell = 0; cell < fit->cells; cell++) {
    if (fit->starts[cell] == fit->starts[cell + 1]) continue;
    height += sum_cell(fit, free, cell);
    for (size_t j = 0; j < terms; j++) {
      const double value = fit->term[j].by_cell[cell];
      if (value == 0) continue;
      const double *moments = fit->moments + fit->term[j].feature * features;
      fit->whitened[j] += value * scores[fit->term[j].feature];
      for (size_t k = 0; k <= j; k++)
        fit->factor[j * pitch + k] +=
            value * fit->term[k].by_cell[cell] * moments[fit->term[k].feature];
    }
  }
  for (size_t j = 0; j < terms; j++) {
    double *row = fit->factor + j * pitch;
    whiten(fit, row, j);
    const double left = row[j] - dot(row, row, j);
    fit->pivot[j] = left > least_new_share * row[j] + 1e-12 ? left : 0;
    row[j] = sqrt(fit->pivot[j]);
    fit->inverse[j] = row[j] > 0 ? 1 / row[j] : 0;
  }
  whiten(fit, fit->whitened, terms);
  return height;
}

// Newton's.
static void find_step(TiltedFit *fit, uint32_t free) {
  for (size_t j = free; j-- > 0;) {
    double rest = fit->whitened[j];
    for (size_t k = j + 1; k < free; k++)
      rest -= fit->factor[k * fit->most_terms + j] * fit->step[k];
    fit->step[j] = rest * fit->inverse[j];
  }
}

static double safe_share(TiltedFit *fit, uint32_t free) {
  double share = 1, *rates = fit->slopes + fit->features;
  for (uint32_t cell = 0; cell < fit->cells; cell++) {
    find_slopes(fit, fit->step, free, cell, rates);
    const size_t end = fit->starts[cell + 1];
    for (size_t first = fit->starts[cell]; first < end; first += BLOCK_ROWS) {
      const Block rows = block_at(first, end);
      double move[BLOCK_ROWS], linear[BLOCK_ROWS];
      combine_features(fit, rates, rows, move);
      if (share * share * dot(move, move, rows.count) <= longest_move * longest_move) continue;
      find_slopes(fit, fit->coefficient, free, cell, fit->slopes);
      combine_features(fit, fit->slopes, rows, linear);
      for (size_t i = 0; i < rows.count; i++)
        if (share * fabs(move[i]) > longest_move)
          share = fmin(share, fmax(longest_move, fabs(linear[i])) / fabs(move[i]));
    }
  }
  return share;
}

static double advance(TiltedFit *fit, uint32_t free, double share) {
  for (size_t j = 0; j < free; j++) fit->coefficient[j] += share * fit->step[j];
  return factorise(fit, free);
}

static void take_steps(TiltedFit *fit, uint32_t free) {
  fit->height = factorise(fit, free);
  for (uint32_t steps = 0; steps < MOST_STEPS; steps++) {
    if (dot(fit->whitened, fit->whitened, free) < settled) return;
    find_step(fit, free);
    double share = safe_share(fit, free), height = advance(fit, free, share);
    for (uint32_t halvings = 0; !(height > fit->height); halvings++) {
      if (halvings == MOST_HALVINGS) {
        advance(fit, free, -share);
        return;
      }
      share /= 2;
      height = advance(fit, free, -share);
    }
    fit->height = height;
  }
}

#ifdef X86_KERNELS
__attribute__((target("avx2"), flatten)) static void take_steps_by_avx2(TiltedFit *fit,
                                                                        uint32_t free) {
  take_steps(fit, free);
}
#endif

void maximise(TiltedFit *fit, uint32_t free) { WIDEST(take_steps)(fit, free); }

void find_contrast(TiltedFit *fit, uint32_t term, double *column) {
  memset(fit->whitened, 0, fit->terms * sizeof *fit->whitened);
  fit->whitened[term] = 1;
  find_step(fit, term + 1);
  for (uint32_t cell = 0; cell < fit->cells; cell++) {
    find_slopes(fit, fit->step, term + 1, cell, fit->slopes);
    const size_t end = fit->starts[cell + 1];
    for (size_t first = fit->starts[cell]; first < end; first += BLOCK_ROWS)
      combine_features(fit, fit->slopes, block_at(first, end), column + first);
  }
}

double score_of_term(TiltedFit *fit, uint32_t free, const TermSums *sums) {
  double *products = fit->step;
  for (size_t j = 0; j < free; j++) {
    products[j] = 0;
    for (size_t cell = 0; cell < fit->cells; cell++)
      products[j] +=
          fit->term[j].by_cell[cell] * sums->by_cell[cell * fit->features + fit->term[j].feature];
  }
  whiten(fit, products, free);
  const double left = sums->information - dot(products, products, free);
  const double score = sums->score - dot(products, fit->whitened, free);
  return left > 1e-8 * sums->information ? score * score / left : 0;
}
