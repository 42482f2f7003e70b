#include "stats/moments.h"

#include "stats/cross_products.h"

// The columns are the terms, and then the residuals.
enum { COLUMNS = PAIR_TERMS + 1, MOST_STEPS = 4 };

// The lower terms are fitted to the log odds if they explain this much variance, and chi-square.
static const double bending_variance = 0.02, bending_score = 12;
static const double least_skewed_score = 4;

struct MomentWork {
  const MomentModel *model;
  uint8_t *steps[2];
  double *predicted[2], *risks, *residuals, *variances;
  CrossProducts products;
};

MomentWork *reserve_moments(const MomentModel *model, Workspace *space) {
  MomentWork *placed = reserve(space, 1, sizeof *placed);
  MomentWork work = {.model = model, .products = reserve_products(space, COLUMNS)};
  const size_t samples = model->source.samples, refitted = model->risks ? samples : 0;
  for (size_t member = 0; member < 2; member++) {
    work.steps[member] = reserve(space, samples, 1);
    work.predicted[member] = reserve(space, model->covariate_count ? samples : 0, sizeof(double));
  }
  work.risks = reserve(space, refitted, sizeof(double));
  work.residuals = reserve(space, refitted, sizeof(double));
  work.variances = reserve(space, refitted, sizeof(double));
  if (placed) *placed = work;
  return placed;
}

// What the covariates predict of a SNP, or NULL if nothing.
static const double *predict_snp(const MomentModel *model, uint32_t snp, double *predicted) {
  const size_t samples = model->source.samples;
  bool is_begun = false;
  for (size_t j = 0; j < model->covariate_count; j++) {
    const double loading = model->loadings[(size_t)snp * model->covariate_count + j];
    const double *covariate = model->covariates + j * samples;
    if (loading == 0) continue;
    if (!is_begun) memset(predicted, 0, samples * sizeof *predicted);
    is_begun = true;
#pragma omp simd
    for (size_t i = 0; i < samples; i++) predicted[i] += loading * covariate[i];
  }
  return is_begun ? predicted : NULL;
}

// Regresses the lower terms out of the product and the residuals, and gives their rank.
static uint32_t fit_lower_terms(MomentWork *work, const DosagePair *pair, DosageMoments *moments) {
  CrossProducts *products = &work->products;
  work->model->kernel->sum_moments(pair, moments);
  clear_products(products, COLUMNS);
  for (uint32_t row = 0; row < PAIR_TERMS; row++) {
    for (uint32_t column = row; column < PAIR_TERMS; column++)
      *product_at(products, row, column) = moments->products[row][column];
    *product_at(products, row, PAIR_TERMS) = moments->residuals[row];
    const bool is_fitted = !work->model->is_classic || row <= TERM_Y || row == TERM_XY;
    products->floors[row] = is_fitted ? 1e-10 * moments->products[row][row] + 1e-20 : INFINITY;
  }
  return eliminate(products, 0, TERM_XY);
}

// What the lower terms predict of a later `column`, as a factor for each term.
static void predict_column(const CrossProducts *products, uint32_t column, double *factors) {
  factors[TERM_XY] = 0;
  for (uint32_t pivot = TERM_XY; pivot-- > 0;) {
    const double *row = product_at(products, pivot, 0);
    double left = row[column];
    for (uint32_t later = pivot + 1; later < TERM_XY; later++) left -= row[later] * factors[later];
    factors[pivot] = row[pivot] > 0 ? left / row[pivot] : 0;
  }
}

// One step of Newton's method, from the risks `from`.
static void move_risks(MomentWork *work, DosagePair *pair, const double *from) {
  const MomentModel *model = work->model;
  double factors[PAIR_TERMS];
  predict_column(&work->products, PAIR_TERMS, factors);
  for (size_t i = 0; i < pair->samples; i++) {
    const double of_x = pair->steps[0][i] * (1.0 / STEPS_A_COPY);
    const double of_y = pair->steps[1][i] * (1.0 / STEPS_A_COPY);
    const double x = of_x - pair->centres[0] - (pair->predicted[0] ? pair->predicted[0][i] : 0);
    const double y = of_y - pair->centres[1] - (pair->predicted[1] ? pair->predicted[1][i] : 0);
    const double move = factors[TERM_ONE] + x * (factors[TERM_X] + factors[TERM_XX] * x) +
                        y * (factors[TERM_Y] + factors[TERM_YY] * y) +
                        factors[TERM_X_EXCESS] * fmax(0, of_x - 1) +
                        factors[TERM_Y_EXCESS] * fmax(0, of_y - 1);
    const double raised = from[i] * portable_exp(move > 2 ? 2 : move < -2 ? -2 : move);
    const double risk = raised / (raised + 1 - from[i]);
    work->risks[i] = risk;
    work->residuals[i] = model->residuals[i] + model->risks[i] - risk;
    work->variances[i] = risk * (1 - risk);
  }
  pair->residuals = work->residuals;
  pair->variances = work->variances;
}

// The deviance, over the chi-square, of a Poisson count that is this share above its mean.
static double deviance_share(double excess) {
  if (fabs(excess) < 1e-3) return 1;
  if (excess <= -1) return 2;
  return 2 * ((1 + excess) * portable_log(1 + excess) - excess) / (excess * excess);
}

// Where a few samples hold the information, the root of the test's statistic can be this much over
// the score's. Most of that is the deviance of a few cases, or what Keller's terms fit by chance.
static double sparse_allowance(const MomentModel *model, const DosagePair *pair,
                               const DosageMoments *moments) {
  const double(*sums)[PAIR_TERMS] = moments->products;
  const double x = sums[TERM_XX][TERM_XX] / (sums[TERM_X][TERM_X] * sums[TERM_X][TERM_X]);
  const double y = sums[TERM_YY][TERM_YY] / (sums[TERM_Y][TERM_Y] * sums[TERM_Y][TERM_Y]);
  const double share = x * y * sums[TERM_ONE][TERM_ONE];
  const double most = fmin(2.2, fmin(4 * share, 20 * fmax(x, y)));
  const double by_chance = pair->predicted[0] || pair->predicted[1] ? 3 * sqrt(share) : 0;
  return (model->risks && !model->is_classic ? most : most / 3) + fmin(1.5, by_chance);
}

MomentScore score_moments(MomentWork *work, const uint32_t *snps) {
  const MomentModel *model = work->model;
  const CrossProducts *products = &work->products;
  DosagePair pair = {{work->steps[0], work->steps[1]},
                     {model->centres[snps[0]], model->centres[snps[1]]},
                     {predict_snp(model, snps[0], work->predicted[0]),
                      predict_snp(model, snps[1], work->predicted[1])},
                     model->residuals,
                     model->variances,
                     model->source.samples};
  for (size_t member = 0; member < 2; member++)
    gather_dosages(&model->source, snps[member], work->steps[member]);
  DosageMoments moments;
  uint32_t rank = fit_lower_terms(work, &pair, &moments);
  const double size = moments.products[TERM_ONE][TERM_ONE];
  const double apart = moments.products[TERM_X][TERM_X] * moments.products[TERM_Y][TERM_Y] / size;
  MomentScore result = {0, moments.products[TERM_XY][TERM_XY] / apart, -response_squares(products)};
  const double allowance = sparse_allowance(model, &pair, &moments);
  for (uint32_t step = 0; model->risks && step < MOST_STEPS; step++) {
    if (-response_squares(products) < (step ? 1 : fmax(bending_score, bending_variance * size)))
      break;
    move_risks(work, &pair, step ? work->risks : model->risks);
    rank = fit_lower_terms(work, &pair, &moments);
  }
  const double total = *product_at(products, TERM_XY, PAIR_TERMS);
  const double variance = *product_at(products, TERM_XY, TERM_XY);
  if (!(variance > products->floors[TERM_XY])) return result;
  result.score = total * total / variance;
  if (!model->risks && model->is_classic) {
    const double left = fmax(moments.squares + response_squares(products), 1e-12);
    result.score = -fmax(0, size - rank - 1.5) * portable_log(fmax(1 - result.score / left, 1e-12));
  }
  if (model->skews && result.score > least_skewed_score) {
    double factors[PAIR_TERMS];
    predict_column(products, TERM_XY, factors);
    factors[TERM_XY] = -1;
    const double third = -model->kernel->sum_cubes(&pair, model->skews, factors);
    result.score *= deviance_share(total * third / (variance * variance));
  }
  result.score += allowance * (2 * sqrt(result.score) + allowance);
  return result;
}
