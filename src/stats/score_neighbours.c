// Two linked SNPs tag a third together better than apart, which is no epistasis. This lists the
// SNPs that they may stand for.
#include "stats/score_work.h"

#include "stats/count_pair.h"

static const double linkage_bar = 10.83; // a chi-square of 1 df, whose p is 0.001

// A member's allele counts in evenly spread samples, less what the covariates predict: ancestry
// correlates SNPs too, but is no linkage.
typedef struct {
  uint32_t snp, count, stride;
  double values[LINKAGE_SAMPLES], squares;
} Residuals;

// Writes a SNP's allele counts in `count` samples, less their mean, which a missing call gets.
// The samples are those listed, or else `stride` apart.
static void centred_counts(const Source *source, uint32_t snp, const uint32_t *samples,
                           uint32_t stride, uint32_t count, double *column) {
  const uint8_t *row = stored_row(source, snp);
  static const double copies[] = {
      [CALL_TWO_COPIES] = 2, [CALL_MISSING] = -1, [CALL_ONE_COPY] = 1, [CALL_NO_COPY] = 0};
  uint32_t sum = 0, missing = 0;
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t call = call_at(row, stored_sample(source, samples ? samples[i] : i * stride));
    column[i] = copies[call];
    sum += call_copies(call);
    missing += call == CALL_MISSING;
  }
  const double mean = (sum - missing * call_copies(CALL_MISSING)) / fmax(1, count - missing);
#pragma omp simd
  for (uint32_t i = 0; i < count; i++) column[i] = column[i] < 0 ? 0 : column[i] - mean;
}

static void find_residuals(ScoreWork *work, const uint32_t *tuple, uint32_t member,
                           Residuals *own) {
  const ScoreModel *model = work->model;
  const size_t samples = model->source.samples;
  own->snp = tuple[member];
  own->stride = (model->source.samples + LINKAGE_SAMPLES - 1) / LINKAGE_SAMPLES;
  own->count = model->source.samples / own->stride;
  centred_counts(&model->source, tuple[member], NULL, own->stride, own->count, own->values);
  const double *loadings = loadings_of(model, tuple, member, 0);
  if (loadings) {
    double *predicted = work->scratch;
    memset(predicted, 0, own->count * sizeof *predicted);
    for (size_t j = 0; j < model->covariate_count; j++)
      for (size_t i = 0; i < own->count; i++)
        predicted[i] += loadings[j] * model->covariates[j * samples + i * own->stride];
    const double slope =
        dot(predicted, own->values, own->count) / (dot(predicted, predicted, own->count) + 1e-12);
    for (size_t i = 0; i < own->count; i++) own->values[i] -= slope * predicted[i];
  }
  own->squares = dot(own->values, own->values, own->count);
}

// By counts of bits in all the samples, with no regard to the covariates.
static bool may_be_correlated(const ScoreWork *work, uint32_t first, uint32_t second) {
  const Source *source = &work->model->source;
  const uint8_t *const rows[2] = {stored_row(source, first), stored_row(source, second)};
  uint32_t table[18];
  count_pair(rows, source->stored.samples, work->everyone, table);
  double n = 0, a = 0, b = 0, aa = 0, bb = 0, ab = 0;
  for (size_t cell = 0; cell < 9; cell++) {
    const size_t of_a = cell % 3, of_b = cell / 3;
    const double size = table[2 * cell], sum_a = size * (double)of_a, sum_b = size * (double)of_b;
    n += size;
    a += sum_a;
    b += sum_b;
    aa += sum_a * (double)of_a;
    bb += sum_b * (double)of_b;
    ab += sum_a * (double)of_b;
  }
  const double shared = n * ab - a * b;
  return n * shared * shared > linkage_bar * (n * aa - a * a) * (n * bb - b * b);
}

static bool follows_residuals(ScoreWork *work, const Residuals *own, uint32_t snp) {
  double *counts = work->scratch;
  centred_counts(&work->model->source, snp, NULL, own->stride, own->count, counts);
  const double shared = dot(counts, own->values, own->count);
  return own->count * shared * shared >
         linkage_bar * own->squares * dot(counts, counts, own->count);
}

// The quicker test goes first.
static bool is_correlated(ScoreWork *work, const Residuals *own, uint32_t snp) {
  return own->stride > 16
             ? follows_residuals(work, own, snp) && may_be_correlated(work, own->snp, snp)
             : may_be_correlated(work, own->snp, snp) && follows_residuals(work, own, snp);
}

// With another member on its chromosome, whose neighbours it shares or with which it is correlated.
// If so, `own` is set.
static bool is_linked(ScoreWork *work, const uint32_t *tuple, uint32_t member, Residuals *own) {
  const Genome *genome = &work->model->genome;
  const uint32_t place = genome->place_of[tuple[member]];
  for (uint32_t other = 0; other < work->model->order; other++) {
    const uint32_t its = genome->place_of[tuple[other]];
    if (other == member || genome->last[its] != genome->last[place]) continue;
    find_residuals(work, tuple, member, own);
    if ((its > place ? its - place : place - its) <= 2 * NEIGHBOURS_A_SIDE) return true;
    if (is_correlated(work, own, tuple[other])) return true;
  }
  return false;
}

uint32_t list_candidates(ScoreWork *work, const uint32_t *tuple) {
  const Genome *genome = &work->model->genome;
  const uint32_t order = work->model->order;
  uint32_t count = 0;
  for (uint32_t member = 0; genome->snp_at && member < order; member++) {
    Residuals residuals;
    if (!is_linked(work, tuple, member, &residuals)) continue;
    const uint32_t own = genome->place_of[tuple[member]], last = genome->last[own];
    for (uint32_t place = own > NEIGHBOURS_A_SIDE ? own - NEIGHBOURS_A_SIDE : 0;
         place <= own + NEIGHBOURS_A_SIDE && place <= last; place++) {
      const uint32_t snp = genome->snp_at[place];
      if (genome->last[place] == last && !is_among(snp, tuple, order) &&
          !is_among(snp, work->candidates, count) && is_correlated(work, &residuals, snp))
        work->candidates[count++] = snp;
    }
  }
  return count;
}

void allele_counts(const ScoreWork *work, uint32_t snp, double *column) {
  if (tests_dosages(work->model))
    centred_dosages(work, snp, column);
  else
    centred_counts(&work->model->source, snp, work->sample_of, 0, work->fit.starts[work->cells],
                   column);
}
