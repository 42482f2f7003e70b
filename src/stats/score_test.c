#include "stats/score_work.h"

// A neighbour is fitted from this chi-square of 1 df, whose p is 0.05.
static const double neighbour_bar = 3.841;
// A term with less information is not tested: its samples can hardly vary under the null model.
static const double least_information = 0.005;
// Under this chi-square, its own tail will do.
static const double least_saddlepoint = 4;
// Is added to the information of terms whose ratio is taken, since separation leaves them none.
static const double spare_information = 0.25;

static uint32_t power_of(uint32_t base, uint32_t exponent) {
  return exponent == 0 ? 1 : base * power_of(base, exponent - 1);
}

ScoreWork *reserve_score(const ScoreModel *model, Workspace *space) {
  ScoreWork measured, *const kept = reserve(space, 1, sizeof *kept);
  ScoreWork *work = kept ? kept : &measured;
  const size_t samples = model->source.samples, bytes = row_bytes(model->source.samples);
  const uint32_t cells = cells_of_order(model->order);
  const uint32_t order = model->order <= MAX_TERM_ORDER ? model->order : 0;
  const uint32_t predictors = model->loadings ? PREDICTORS_A_SNP : 0;
  const size_t others = model->beside_count + model->extra_count +
                        (model->genome.snp_at ? MOST_NEIGHBOURS_FITTED : 0) +
                        (2 + PREDICTORS_A_SNP) * (size_t)model->exposure_count;
  const size_t modified = (size_t)model->extra_count * model->by_cell_count;
  const size_t contrasts = model->association ? power_of(3, order) : power_of(2, order);
  const size_t terms = power_of(3 + predictors, order) + modified + others + order;
  const size_t features =
      power_of(1 + predictors, order) + others + contrasts + (tests_dosages(model) ? terms : 0);
  const size_t rows = samples + 9 * (size_t)model->classes; // counts have rows for empty cells
  *work = (ScoreWork){.model = model, .cells = cells};
  work->calls = reserve(space, model->order, bytes);
  work->cell_of = reserve(space, 4 * bytes, sizeof *work->cell_of);
  work->sums = reserve(space, ((size_t)cells + 1) * (sums_copies(model) * model->classes + 1),
                       sizeof *work->sums);
  work->cell_sd = reserve(space, cells, sizeof *work->cell_sd);
  work->sample_of = reserve(space, rows, sizeof *work->sample_of);
  work->next_row = reserve(space, cells, sizeof *work->next_row);
  work->scratch = reserve(space, samples, sizeof *work->scratch);
  work->null_pivot = reserve(space, terms, sizeof *work->null_pivot);
  work->scaled = reserve(space, modified * cells, sizeof *work->scaled);
  work->columns = reserve(space, features * rows, sizeof *work->columns);
  work->predicted = reserve(space, features, sizeof *work->predicted);
  work->dosages = reserve(space, tests_dosages(model) ? order * samples : 0, sizeof(double));
  work->everyone = reserve(space, row_bytes(model->source.stored.samples), 1);
  work->candidates = reserve(space, 2 * (size_t)NEIGHBOURS_A_SIDE * order, sizeof(uint32_t));
  const size_t at_once = model->genome.snp_at ? CANDIDATES_AT_ONCE : 0;
  const size_t width = at_once > 0 && order > 0 ? candidate_width(features) : 0;
  work->candidate_calls = reserve(space, at_once, bytes);
  work->sample_values = reserve(space, CANDIDATE_SAMPLES * width, sizeof(double));
  work->by_call = reserve(space, at_once * (cells + 1) * 4 * width, sizeof(double));
  work->by_cell = reserve(space, cells * width, sizeof(double));
  reserve_fit(&work->fit, rows, cells, features, terms, space);
  if (!kept) return NULL;
  work->fit.cells = cells;
  work->fit.family = model->family;
  work->fit.law = &model->law;
  for (size_t f = 0; f < features; f++) work->fit.feature[f] = work->columns + f * rows;
  memset(work->everyone, 0, row_bytes(model->source.stored.samples));
  for (uint32_t i = 0; i < samples; i++) {
    const uint32_t stored = stored_sample(&model->source, i);
    work->everyone[stored / 4] |= (uint8_t)(1U << stored % 4 * 2);
  }
  return kept;
}

const double *loadings_of(const ScoreModel *model, const uint32_t *tuple, uint32_t member,
                          uint32_t predictor) {
  if (!model->loadings) return NULL;
  const size_t column = (size_t)tuple[model->order + member] * PREDICTORS_A_SNP + predictor;
  const double *loadings = model->loadings + column * model->covariate_count;
  for (uint32_t i = 0; i < model->covariate_count; i++)
    if (loadings[i] != 0) return loadings;
  return NULL;
}

static bool goes_with_covariates(const ScoreModel *model, const uint32_t *tuple) {
  for (uint32_t i = 0; i < model->order * PREDICTORS_A_SNP; i++)
    if (loadings_of(model, tuple, i / PREDICTORS_A_SNP, i % PREDICTORS_A_SNP)) return true;
  return false;
}

static void multiply_columns(const ScoreWork *work, uint32_t first, uint32_t second,
                             double *product) {
  const double *a = work->fit.feature[first], *b = work->fit.feature[second];
  const size_t rows = work->fit.starts[work->cells];
#pragma omp simd
  for (size_t row = 0; row < rows; row++) product[row] = a[row] * b[row];
}

// Keller's terms, but only those that can pass for the interaction: the members' terms with some of
// the members replaced by what the covariates predict of them. These are the predictors' products.
static void add_predictors(ScoreWork *work, const uint32_t *tuple, bool by_sample) {
  TiltedFit *fit = &work->fit;
  Predictor predictors[MAX_TERM_ORDER * PREDICTORS_A_SNP];
  uint32_t count = 0, factors[MAX_TERMS][2] = {{0}};
  for (uint32_t member = 0; member < work->model->order; member++) {
    const uint32_t earlier = fit->features;
    for (uint32_t predictor = 0; predictor < PREDICTORS_A_SNP; predictor++) {
      const double *loadings = loadings_of(work->model, tuple, member, predictor);
      if (!loadings) continue;
      const uint32_t own = fit->features;
      predictors[count++] = (Predictor){loadings, fit->feature[own]};
      for (uint32_t f = 0; f < earlier; f++) {
        factors[fit->features][0] = own;
        factors[fit->features][1] = f;
        new_feature(work, work->predicted[f] | 1U << member);
      }
    }
  }
  if (count == 0) return;
  (by_sample ? predict_samples : predict_examples)(work, predictors, count);
  for (uint32_t f = 1; f < fit->features; f++)
    if (factors[f][1] > 0) multiply_columns(work, factors[f][0], factors[f][1], fit->feature[f]);
}

// Gives the place of a new feature, which is the product of two.
static uint32_t multiply_features(ScoreWork *work, uint32_t first, uint32_t second) {
  multiply_columns(work, first, second, new_feature(work, UINT32_MAX));
  return work->fit.features - 1;
}

// An exposure's products with the SNP's predictors are Keller's terms too.
static void add_extra(ScoreWork *work, const uint32_t *tuple) {
  const ScoreModel *model = work->model;
  const uint32_t *beside = tuple + 2 * (size_t)model->order;
  for (size_t j = 0; j < model->beside_count; j++)
    if (!is_among(beside[j], tuple, model->order))
      allele_counts(work, beside[j], new_feature(work, UINT32_MAX));
  work->first_extra = work->fit.features;
  for (size_t j = 0; j < model->extra_count; j++) {
    double *column = new_feature(work, UINT32_MAX);
    for (size_t row = 0; row < work->fit.starts[work->cells]; row++)
      column[row] = model->extra[j * model->source.samples + work->sample_of[row]];
  }
  for (uint32_t j = 0; j < model->exposure_count; j++)
    for (uint32_t f = 1; f < work->first_extra; f++)
      multiply_features(work, f, work->first_extra + j);
}

// Makes a nuisance of the one tested term, and tests its products with the exposures.
static void test_exposures(ScoreWork *work) {
  TiltedFit *fit = &work->fit;
  const Term own = fit->term[work->nuisance++];
  for (uint32_t j = 0; j < work->model->exposure_count; j++)
    fit->term[fit->terms++] =
        (Term){own.by_cell, multiply_features(work, own.feature, work->first_extra + j)};
}

// The members, as bits, of a product of indicators. The first cell that it marks has their
// genotypes.
static uint32_t members_of(const double *by_cell) {
  uint32_t cell = 0, members = 0;
  while (by_cell[cell] == 0) cell++;
  for (uint32_t bit = 1; cell > 0; cell /= 3, bit <<= 1)
    if (cell % 3 != 0) members |= bit;
  return members;
}

// The products of a feature with the model's functions of the cell, each with a norm of 1 about its
// mean, as `extra` has.
static void scale_by_cell(ScoreWork *work, const double *feature, double *scaled) {
  const ScoreModel *model = work->model;
  double sums[MAX_TERMS], squares[MAX_TERMS];
  for (uint32_t cell = 0; cell < work->cells; cell++) {
    const size_t first = work->fit.starts[cell], rows = work->fit.starts[cell + 1] - first;
    sums[cell] = dot(feature + first, work->fit.feature[0] + first, rows);
    squares[cell] = dot(feature + first, feature + first, rows);
  }
  for (size_t j = 0; j < model->by_cell_count; j++) {
    const double *by_cell = model->by_cell + j * work->cells, sum = dot(by_cell, sums, work->cells);
    double whole = 0;
    for (uint32_t cell = 0; cell < work->cells; cell++)
      whole += by_cell[cell] * by_cell[cell] * squares[cell];
    const double left = whole - sum * sum / model->source.samples;
    for (uint32_t cell = 0; cell < work->cells; cell++)
      scaled[j * model->extra_count * work->cells + cell] =
          left > 1e-12 * whole ? by_cell[cell] / sqrt(left) : 0;
  }
}

// The extra features are the last.
static void list_modified(ScoreWork *work) {
  TiltedFit *fit = &work->fit;
  const uint32_t count = work->model->extra_count, first = fit->features - count;
  fit->terms -= count;
  for (size_t j = 0; j < count; j++)
    scale_by_cell(work, fit->feature[first + j], work->scaled + j * work->cells);
  for (uint32_t j = 0; j < count * work->model->by_cell_count; j++)
    fit->term[fit->terms++] = (Term){work->scaled + (size_t)j * work->cells, first + j % count};
}

static void list_nuisance(ScoreWork *work) {
  const CellTerms *genotypic = &work->model->genotypic;
  TiltedFit *fit = &work->fit;
  fit->terms = 0;
  for (uint32_t t = 0; t < (work->model->association ? 1 : genotypic->lower); t++) {
    const uint32_t members = members_of(genotypic->values[t]);
    for (uint32_t f = 0; f < fit->features; f++)
      if (!(work->predicted[f] & members))
        fit->term[fit->terms++] = (Term){genotypic->values[t], f};
    if (t == 0 && work->model->by_cell_count > 0) list_modified(work);
  }
  work->nuisance = fit->terms;
}

// A trait's nuisance terms shift its errors, and leave their law as it is. So they are projected
// out, and not fitted as tilts.
static void fit_nuisance(ScoreWork *work) {
  maximise(&work->fit, work->model->family == FAMILY_TRAIT ? 0 : work->nuisance);
}

// Leaves only the tested terms, each less all that the terms before it explain.
static void project_out_nuisance(ScoreWork *work) {
  TiltedFit *fit = &work->fit;
  double **contrasts = fit->feature + fit->features;
  const uint32_t count = fit->terms - work->nuisance;
  for (uint32_t j = 0; j < count; j++) find_contrast(fit, work->nuisance + j, contrasts[j]);
  for (uint32_t j = 0; j < count; j++) {
    double *const spare = fit->feature[j];
    fit->feature[j] = contrasts[j];
    contrasts[j] = spare;
    fit->term[j] = (Term){work->model->genotypic.values[0], j};
  }
  fit->features = fit->terms = count;
  work->nuisance = 0;
}

// Fits the nuisance terms, and leaves after them the highest terms that can be tested.
static ScoreResult score_highest(ScoreWork *work) {
  const ScoreModel *model = work->model;
  const CellTerms *tested = model->additive ? &model->products : &model->genotypic;
  TiltedFit *fit = &work->fit;
  fit->terms = work->nuisance;
  for (uint32_t t = model->association ? 1 : tested->lower, next = work->first_product;
       t < tested->count; t++)
    fit->term[fit->terms++] =
        tests_dosages(model) ? (Term){tested->values[0], next++} : (Term){tested->values[t], 0};
  if (model->exposure_count > 0) test_exposures(work);
  fit_nuisance(work);
  ScoreResult result = {0, 0, NAN, NAN, NAN};
  uint32_t kept = work->nuisance;
  for (uint32_t j = work->nuisance; j < fit->terms; j++) {
    if (fit->pivot[j] < least_information) continue;
    fit->term[kept++] = fit->term[j];
    result.df++;
    result.score = fit->whitened[j];
    result.chisq += result.score * result.score;
  }
  if (kept < fit->terms) {
    fit->terms = kept;
    if (model->family == FAMILY_TRAIT) fit_nuisance(work);
  }
  return result;
}

// Makes a nuisance term of the candidate that best explains the phenotype, if one does.
static bool add_neighbour(ScoreWork *work, uint32_t candidates) {
  TiltedFit *fit = &work->fit;
  double best = neighbour_bar, statistics[2 * NEIGHBOURS_A_SIDE * MAX_TERM_ORDER];
  uint32_t chosen = candidates;
  score_candidates(work, candidates, statistics);
  for (uint32_t i = 0; i < candidates; i++) {
    if (!(statistics[i] > best)) continue;
    best = statistics[i];
    chosen = i;
  }
  if (chosen == candidates) return false;
  fit->term[work->nuisance++] = (Term){work->model->genotypic.values[0], fit->features};
  allele_counts(work, work->candidates[chosen], new_feature(work, UINT32_MAX));
  return true;
}

// About where p is 0.01.
static bool stands_out(ScoreResult result) {
  return result.df > 0 && result.chisq > result.df + 3.3 * sqrt(result.df) + 2.4;
}

// The squared length of the tested coefficients in the metric of their information, times the share
// of the nuisance terms' information that is left: the saddlepoint's second root, squared.
static double curved_root(const ScoreWork *work) {
  const TiltedFit *fit = &work->fit;
  double square = 0;
  for (size_t j = work->nuisance; j < fit->terms; j++) {
    double length = 0;
    for (size_t k = j; k < fit->terms; k++)
      length += fit->factor[k * fit->most_terms + j] * fit->coefficient[k];
    square += length * length;
  }
  for (size_t j = 0; j < work->nuisance; j++)
    square *= (fit->pivot[j] + spare_information) / (work->null_pivot[j] + spare_information);
  return square;
}

static ScoreResult with_tail(ScoreWork *work, ScoreResult result) {
  TiltedFit *fit = &work->fit;
  if (!work->model->with_tail || result.chisq < least_saddlepoint) return result;
  const double null_height = fit->height;
  memcpy(work->null_pivot, fit->pivot, work->nuisance * sizeof *fit->pivot);
  if (fit->family == FAMILY_TRAIT) project_out_nuisance(work);
  maximise(fit, fit->terms);
  result.deviance = 2 * (fit->height - null_height);
  result.curved = curved_root(work);
  return result;
}

// A row for each sample is slow, and needed only where the samples of a class differ.
static ScoreResult score_afresh(ScoreWork *work, const uint32_t *tuple, bool by_sample) {
  work->fit.features = 0;
  new_feature(work, 0);
  if (by_sample)
    rows_of_samples(work);
  else
    rows_of_classes(work);
  add_predictors(work, tuple, by_sample);
  add_extra(work, tuple);
  list_nuisance(work);
  if (tests_dosages(work->model)) take_dosage_terms(work, tuple);
  start_fit(&work->fit);
  return score_highest(work);
}

// Association in more cells than a matrix of terms could hold. Each has a fit of its own.
static ScoreResult test_each_cell(ScoreWork *work) {
  static const double constant = 1;
  rows_of_classes(work);
  TiltedFit *fit = &work->fit, part = *fit;
  part.features = 1;
  uint32_t bounds[2] = {0, fit->starts[work->cells]};
  part.cells = part.terms = 1;
  part.term[0] = (Term){&constant, 0};
  part.starts = bounds;
  start_fit(&part);
  maximise(&part, 1);
  const double overall = part.coefficient[0];
  ScoreResult result = {-1, 0, -2 * part.height, 0, NAN};
  for (uint32_t cell = 0; cell < work->cells; cell++) {
    part.starts = fit->starts + cell;
    double score = 0, information = 0;
    for (uint32_t row = part.starts[0]; row < part.starts[1]; row++) {
      score += part.residual[row];
      information += part.curvature[row];
    }
    start_fit(&part);
    maximise(&part, 1);
    result.deviance += 2 * part.height;
    if (information < least_information) continue;
    result.df++;
    result.chisq += score * score / information;
    result.curved += part.pivot[0] * pow(part.coefficient[0] - overall, 2);
  }
  return result;
}

ScoreResult score_tuple(ScoreWork *work, const uint32_t *tuple) {
  const ScoreModel *model = work->model;
  sum_cells(work, tuple);
  if (model->order > MAX_TERM_ORDER) return test_each_cell(work);
  const bool by_sample = tests_dosages(model) || model->extra_count + model->beside_count > 0 ||
                         (!model->examples && goes_with_covariates(model, tuple));
  ScoreResult result = score_afresh(work, tuple, by_sample);
  // Neighbours are fitted for as long as there is something for them to explain.
  const uint32_t candidates = stands_out(result) ? list_candidates(work, tuple) : 0;
  if (candidates > 0 && !by_sample) result = score_afresh(work, tuple, true);
  for (uint32_t added = 0; added < MOST_NEIGHBOURS_FITTED; added++) {
    if (!stands_out(result) || !add_neighbour(work, candidates)) break;
    result = score_highest(work);
  }
  return with_tail(work, result);
}
