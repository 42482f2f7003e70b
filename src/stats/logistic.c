#include "stats/logistic.h"

#include <math.h>
#include <string.h>

#include "base/pages.h"
#include "stats/cross_products.h"

enum { MAX_STEPS = 200 };
static const double settled_gain = 1e-9;     // in deviance, that one more step would bring
static const double least_new_share = 1e-11; // of a column's information
static const double longest_move = 4;        // in log odds, away from a class that is there
// Separated samples end with weights near `settled_gain`, and a case with a control weighs 0.5.
static const double least_information = 1e-4;

// The samples of one cell and stratum.
typedef struct {
  uint32_t cell, stratum, controls, cases;
  size_t first_block;
  double offset; // what the covariates add to the log odds of its mean risk
} Run;

struct LogisticWork {
  const LogisticModel *model;
  const LogisticKernel *kernel; // NULL to take each run's samples as alike
  uint32_t width, run_count;
  Run *runs;
  uint32_t *table, *next_slot;
  uint16_t *cell_of;
  double *blocks;
  RunSums sums;
  CellTerms basis;
  double samples;
  // The fit so far. `highest` is the coefficient of the basis's last term.
  double baselines[MAX_STRATA], effects[MAX_TERMS], *slopes, highest;
  // Sums at that fit. A row of `by_cell` has a column for each stratum and covariate.
  double weights[MAX_TERMS], residuals[MAX_TERMS], *by_cell;
  CrossProducts information; // strata, covariates, terms but the constant, and the gradient
  double *step, effect_steps[MAX_TERMS];
};

const LogisticKernel *choose_logistic_kernel(uint32_t most_lanes) {
  static const LogisticKernel *const kernels[] = {
#ifdef X86_KERNELS
      &avx512_logistic_kernel, &avx2_logistic_kernel,
#endif
      &portable_logistic_kernel};
  for (size_t i = 0; i < sizeof kernels / sizeof(const LogisticKernel *); i++)
    if (kernels[i]->lanes <= most_lanes && kernels[i]->is_supported()) return kernels[i];
  return &portable_logistic_kernel;
}

LogisticWork *reserve_logistic(const LogisticModel *model, Workspace *space) {
  LogisticWork *placed = reserve(space, 1, sizeof *placed);
  const uint32_t tiles = (model->covariate_count + COVARIATE_TILE - 1) / COVARIATE_TILE;
  LogisticWork work = {.model = model, .width = tiles * COVARIATE_TILE};
  const size_t width = work.width, runs = (size_t)model->terms.cells * model->strata;
  const size_t nuisance = model->strata + model->covariate_count;
  work.runs = reserve(space, runs, sizeof(Run));
  work.slopes = reserve(space, width, sizeof(double));
  work.by_cell = reserve(space, model->terms.cells * nuisance, sizeof(double));
  work.information = reserve_products(space, nuisance + model->terms.count);
  work.step = reserve(space, nuisance + model->terms.count, sizeof(double));
  if (model->kernel) {
    const size_t samples = model->genotypes.samples, lanes = model->kernel->lanes;
    work.table = reserve(space, 2 * runs, sizeof(uint32_t));
    work.next_slot = reserve(space, runs, sizeof(uint32_t));
    work.cell_of = reserve(space, samples + 3, sizeof(uint16_t));
    const size_t values = (samples + runs * lanes) * (width + 1);
    work.blocks = reserve(space, values, sizeof(double));
    if (placed) prefer_huge_pages(work.blocks, values * sizeof(double));
    work.sums.weighted = reserve(space, width, sizeof(double));
    work.sums.gradients = reserve(space, width * lanes, sizeof(double));
    work.sums.products = reserve(space, width * width * lanes, sizeof(double));
  }
  if (placed) *placed = work;
  return placed;
}

// Leaves out strata of one class, which say nothing, and starts the others at their own odds.
static void list_runs(LogisticWork *work, const uint32_t *table) {
  const uint32_t cells = work->model->terms.cells;
  work->run_count = 0;
  for (uint32_t stratum = 0; stratum < work->model->strata; stratum++, table += (size_t)2 * cells) {
    double classes[2] = {0, 0};
    for (uint32_t i = 0; i < 2 * cells; i++) classes[i % 2] += table[i];
    work->baselines[stratum] = 0;
    if (classes[0] == 0 || classes[1] == 0) continue;
    work->baselines[stratum] = log(classes[1] / classes[0]);
    for (uint32_t cell = 0; cell < cells; cell++) {
      const uint32_t *counts = table + (size_t)2 * cell;
      if (counts[0] + counts[1] > 0)
        work->runs[work->run_count++] = (Run){cell, stratum, counts[0], counts[1], 0, 0};
    }
  }
  memset(work->effects, 0, sizeof work->effects);
  memset(work->slopes, 0, work->width * sizeof(double));
}

static size_t blocks_in(const Run *run, uint32_t lanes) {
  return (run->controls + run->cases + lanes - 1) / lanes;
}

// Sorts the samples into runs, in which the SNPs' terms and the strata cost nothing.
static void arrange_samples(LogisticWork *work, const uint32_t *tuple, uint32_t order) {
  const LogisticModel *model = work->model;
  const uint32_t cells = model->terms.cells, samples = model->genotypes.samples;
  const uint32_t lanes = model->kernel->lanes, count = model->covariate_count;
  const size_t runs = (size_t)cells * model->strata, block_size = (size_t)lanes * (work->width + 1);
  find_cells(&model->genotypes, tuple, order, work->cell_of);
  memset(work->table, 0, 2 * runs * sizeof(uint32_t));
  for (uint32_t sample = 0; sample < samples; sample++) {
    const uint32_t group = (uint32_t)model->groups[sample], cell = work->cell_of[sample];
    if (model->groups[sample] >= 0 && cell < cells)
      work->table[2 * (group / 2 * cells + cell) + group % 2]++;
  }
  list_runs(work, work->table);

  memset(work->next_slot, 0xFF, runs * sizeof(uint32_t));
  size_t blocks = 0;
  for (Run *run = work->runs; run < work->runs + work->run_count; run++) {
    run->first_block = blocks;
    work->next_slot[run->stratum * cells + run->cell] = (uint32_t)blocks * lanes;
    blocks += blocks_in(run, lanes);
    memset(work->blocks + (blocks - 1) * block_size, 0, block_size * sizeof(double));
  }
  for (uint32_t sample = 0; sample < samples; sample++) {
    const uint32_t group = (uint32_t)model->groups[sample], cell = work->cell_of[sample];
    if (model->groups[sample] < 0 || cell == cells) continue;
    uint32_t *slot = &work->next_slot[group / 2 * cells + cell];
    if (*slot == UINT32_MAX) continue;
    const uint32_t lane = *slot & (lanes - 1);
    double *to = work->blocks + (size_t)((*slot)++ - lane) * (work->width + 1) + lane;
    const double *from = model->covariates + (size_t)sample * count;
    *to = 2.0 * (group % 2) - 1;
    for (size_t j = 0; j < count; j++) to[(j + 1) * lanes] = from[j];
    for (size_t j = count; j < work->width; j++) to[(j + 1) * lanes] = 0;
  }
}

static void sum_run(LogisticWork *work, Run *run) {
  const LogisticKernel *kernel = work->kernel;
  const double intercept = work->baselines[run->stratum] + work->effects[run->cell];
  if (kernel) {
    const double *blocks = work->blocks + run->first_block * kernel->lanes * (work->width + 1);
    kernel->add_run(
        &(SampleRun){blocks, blocks_in(run, kernel->lanes), work->width, work->slopes, intercept},
        &work->sums);
    const double cases = run->cases - work->sums.residual;
    const double controls = run->controls + work->sums.residual;
    if (cases > 0 && controls > 0) run->offset = log(cases) - log(controls) - intercept;
    return;
  }
  const double log_odds = intercept + run->offset;
  const double size = run->controls + run->cases, odds = exp(-fabs(log_odds));
  const double smaller = odds / (1 + odds), unlikely = log_odds < 0 ? run->cases : run->controls;
  work->sums.deviance = 2 * (size * log1p(odds) + unlikely * fabs(log_odds));
  work->sums.weight = size * smaller * (1 - smaller);
  work->sums.residual = (log_odds < 0 ? 1 : -1) * (unlikely - size * smaller);
}

static double sum_vector(const double *vectors, size_t index, uint32_t lanes) {
  double sum = 0;
  for (uint32_t lane = 0; lane < lanes; lane++) sum += vectors[index * lanes + lane];
  return sum;
}

// Fills in the rows of the strata and covariates, and returns the deviance.
static double sum_nuisance(LogisticWork *work) {
  const LogisticModel *model = work->model;
  const uint32_t strata = model->strata, nuisance = strata + model->covariate_count;
  const uint32_t count = work->kernel ? model->covariate_count : 0;
  const uint32_t lanes = work->kernel ? work->kernel->lanes : 0;
  const size_t width = work->width;
  const CrossProducts *information = &work->information;
  const uint32_t gradient = information->size - 1;
  if (work->kernel) {
    memset(work->sums.gradients, 0, width * lanes * sizeof(double));
    memset(work->sums.products, 0, width * width * lanes * sizeof(double));
  }
  memset(work->weights, 0, sizeof work->weights);
  memset(work->residuals, 0, sizeof work->residuals);
  memset(work->by_cell, 0, (size_t)model->terms.cells * nuisance * sizeof(double));
  double deviance = 0;
  for (Run *run = work->runs; run < work->runs + work->run_count; run++) {
    sum_run(work, run);
    double *of_stratum = product_at(information, run->stratum, 0);
    double *of_cell = work->by_cell + (size_t)run->cell * nuisance;
    deviance += work->sums.deviance;
    work->weights[run->cell] += work->sums.weight;
    work->residuals[run->cell] += work->sums.residual;
    of_cell[run->stratum] = work->sums.weight;
    of_stratum[run->stratum] += work->sums.weight;
    of_stratum[gradient] += work->sums.residual;
    for (uint32_t j = 0; j < count; j++) {
      of_cell[strata + j] += work->sums.weighted[j];
      of_stratum[strata + j] += work->sums.weighted[j];
    }
  }
  for (uint32_t i = 0; i < count; i++) {
    double *row = product_at(information, strata + i, 0);
    row[gradient] = sum_vector(work->sums.gradients, i, lanes);
    for (uint32_t j = i; j < count; j++)
      row[strata + j] = sum_vector(work->sums.products, i * width + j, lanes);
  }
  return deviance;
}

// The information and gradient of a model with the first `terms` of the basis, and its deviance.
static double evaluate(LogisticWork *work, uint32_t terms) {
  const uint32_t nuisance = work->model->strata + work->model->covariate_count;
  CrossProducts *information = &work->information;
  clear_products(information, nuisance + terms);
  const double deviance = sum_nuisance(work);
  const uint32_t cells = work->basis.cells;
  for (uint32_t term = 1; term < terms; term++) {
    const uint32_t column = nuisance + term - 1;
    const double *values = work->basis.values[term];
    double *row = product_at(information, column, 0);
    for (uint32_t cell = 0; cell < cells; cell++) {
      const double *of_cell = work->by_cell + (size_t)cell * nuisance;
      for (uint32_t j = 0; j < nuisance; j++)
        *product_at(information, j, column) += values[cell] * of_cell[j];
      for (uint32_t other = term; other < terms; other++)
        row[nuisance + other - 1] +=
            values[cell] * work->weights[cell] * work->basis.values[other][cell];
      row[information->size - 1] += values[cell] * work->residuals[cell];
    }
  }
  double mean_weight = 0;
  for (uint32_t cell = 0; cell < cells; cell++) mean_weight += work->weights[cell] / work->samples;
  for (uint32_t j = 0; j < information->size; j++)
    information->floors[j] = least_new_share * (*product_at(information, j, j) + mean_weight);
  return deviance;
}

// Solves for Newton's step, and returns the share of it that is safe to take. A rare cell could
// otherwise overshoot so far that its weight vanishes.
static double plan_step(LogisticWork *work, uint32_t terms) {
  const uint32_t nuisance = work->model->strata + work->model->covariate_count;
  solve_eliminated(&work->information, work->step);
  memset(work->effect_steps, 0, sizeof work->effect_steps);
  for (uint32_t term = 1; term < terms; term++)
    for (uint32_t cell = 0; cell < work->basis.cells; cell++)
      work->effect_steps[cell] += work->step[nuisance + term - 1] * work->basis.values[term][cell];
  double longest = longest_move;
  for (const Run *run = work->runs; run < work->runs + work->run_count; run++) {
    const double move = work->step[run->stratum] + work->effect_steps[run->cell];
    if ((move > 0 ? run->controls : run->cases) > 0 && fabs(move) > longest) longest = fabs(move);
  }
  return longest_move / longest;
}

static void take_step(LogisticWork *work, double share) {
  const uint32_t strata = work->model->strata;
  for (uint32_t j = 0; j < strata; j++) work->baselines[j] += share * work->step[j];
  for (uint32_t j = 0; j < work->model->covariate_count; j++)
    work->slopes[j] += share * work->step[strata + j];
  for (uint32_t cell = 0; cell < work->basis.cells; cell++)
    work->effects[cell] += share * work->effect_steps[cell];
  work->highest += share * work->step[work->information.size - 2];
}

// Goes on from the fit so far. Returns the least deviance, or NaN if the steps don't settle.
static double take_steps(LogisticWork *work, uint32_t terms) {
  double best = INFINITY, share = 0, last_gain = 0;
  for (uint32_t steps = 0; steps < MAX_STEPS; steps++) {
    const double deviance = evaluate(work, terms);
    if (!(deviance <= best * (1 + 1e-11) + settled_gain)) {
      if (steps == 0) break;
      share /= 2;
      take_step(work, -share);
      continue;
    }
    best = deviance;
    eliminate(&work->information, 0, work->information.size - 1);
    const double gain = -response_squares(&work->information);
    share = plan_step(work, terms);
    take_step(work, share);
    // Gains fall ever faster, so two show what is left. A variance needs the fit itself.
    const bool is_foreseen = !work->model->additive && gain * gain < settled_gain * last_gain;
    if (gain < settled_gain || is_foreseen) return deviance - gain;
    last_gain = fmin(1, gain);
  }
  return NAN;
}

// Steps on the table cost next to nothing, and leave few to be taken on the samples.
static double minimise(LogisticWork *work, uint32_t terms) {
  work->highest = 0;
  work->kernel = NULL;
  const double of_table = take_steps(work, terms);
  work->kernel = work->model->kernel;
  return work->kernel ? take_steps(work, terms) : of_table;
}

static void find_basis_of_runs(LogisticWork *work) {
  double sizes[MAX_TERMS] = {0};
  work->samples = 0;
  for (const Run *run = work->runs; run < work->runs + work->run_count; run++) {
    sizes[run->cell] += run->controls + run->cases;
    work->samples += run->controls + run->cases;
  }
  find_basis(&work->model->terms, sizes, &work->basis);
}

// Cells that differ only in the member with this stride are one group. With 0, each is its own.
static uint32_t group_of(const Run *run, uint32_t stride) {
  return stride == 0 ? run->cell : run->cell - run->cell / stride % 3 * stride;
}

// With an effect of its own, such a group is fitted perfectly, but only after many steps.
static void drop_one_class(LogisticWork *work, uint32_t stride) {
  uint32_t controls[MAX_TERMS] = {0}, cases[MAX_TERMS] = {0}, kept = 0;
  const Run *end = work->runs + work->run_count;
  for (const Run *run = work->runs; run < end; run++) {
    controls[group_of(run, stride)] += run->controls;
    cases[group_of(run, stride)] += run->cases;
  }
  for (const Run *run = work->runs; run < end; run++)
    if (controls[group_of(run, stride)] > 0 && cases[group_of(run, stride)] > 0)
      work->runs[kept++] = *run;
  work->run_count = kept;
}

static double likelihood_ratio(LogisticWork *work) {
  if (work->basis.lower == work->basis.count) return 0;
  const CellTerms *terms = &work->model->terms;
  for (uint32_t stride = 1; terms->lower > 1 && stride < terms->cells; stride *= 3)
    drop_one_class(work, stride);
  if (work->run_count == 0) return 0;
  find_basis_of_runs(work);
  const double without = minimise(work, work->basis.lower);
  drop_one_class(work, 0);
  find_basis_of_runs(work);
  const double ratio = without - (work->run_count > 0 ? minimise(work, work->basis.count) : 0);
  return ratio < 0 ? 0 : ratio;
}

static LogisticResult estimate_product(LogisticWork *work) {
  const LogisticResult none = {NAN, NAN};
  const CellTerms *terms = &work->model->terms;
  if (work->basis.count < terms->count || isnan(minimise(work, terms->count))) return none;
  const uint32_t last = work->information.size - 2;
  const double norm = work->basis.last_norm;
  const double information = *product_at(&work->information, last, last) * norm * norm;
  // Separated cells say nothing, so the others must tell the terms apart.
  double informative[MAX_TERMS];
  for (uint32_t cell = 0; cell < terms->cells; cell++)
    informative[cell] = work->weights[cell] > least_information;
  find_basis(terms, informative, &work->basis);
  if (work->basis.count < terms->count || information < least_information) return none;
  return (LogisticResult){work->highest / norm, 1 / information};
}

static LogisticResult test_runs(LogisticWork *work) {
  if (work->run_count == 0) return (LogisticResult){NAN, NAN};
  find_basis_of_runs(work);
  if (work->model->additive) return estimate_product(work);
  return (LogisticResult){likelihood_ratio(work), NAN};
}

void fit_without_snps(LogisticWork *work, double *start) {
  const LogisticModel *model = work->model;
  arrange_samples(work, NULL, 0);
  find_basis_of_runs(work);
  if (work->run_count > 0) minimise(work, 1);
  memcpy(start, work->baselines, model->strata * sizeof *start);
  memcpy(start + model->strata, work->slopes, model->covariate_count * sizeof *start);
}

LogisticResult fit_logistic_samples(LogisticWork *work, const uint32_t *tuple) {
  const LogisticModel *model = work->model;
  arrange_samples(work, tuple, model->order);
  for (Run *run = work->runs; run < work->runs + work->run_count; run++)
    run->offset = work->baselines[run->stratum] - model->start[run->stratum];
  memcpy(work->baselines, model->start, model->strata * sizeof(double));
  memcpy(work->slopes, model->start + model->strata, model->covariate_count * sizeof(double));
  return test_runs(work);
}

LogisticResult fit_logistic_table(LogisticWork *work, const uint32_t *table) {
  list_runs(work, table);
  return test_runs(work);
}
