// Scores the neighbours that a tuple may stand for. A SNP's allele count is constant but for the
// samples that lack its commonest call, so only those are summed.
#include "stats/score_work.h"

#include "base/portable_math.h"
#include "base/wide_vectors.h"

enum { WORD_CALLS = 32, CALLS = 4 };
static const uint64_t low_bits = 0x5555555555555555U;

// By the first few samples. It is never the missing call.
static uint32_t usual_call(const uint8_t *row, uint32_t samples) {
  uint32_t counts[CALLS] = {0};
  for (uint32_t i = 0; i < lesser(samples, 64); i++) counts[call_at(row, i)]++;
  return counts[CALL_TWO_COPIES] > counts[CALL_NO_COPY] ? CALL_TWO_COPIES : CALL_NO_COPY;
}

// For each of these samples in turn: its curvature times each feature, its residual, and 1.
static void list_values(ScoreWork *work, size_t first, size_t count, size_t width) {
  const TiltedFit *fit = &work->fit;
  memset(work->sample_values, 0, count * width * sizeof(double));
  for (size_t i = 0; i < count; i++) {
    const uint32_t cell = work->cell_of[first + i];
    if (cell == work->cells) continue;
    const size_t row = work->next_row[cell]++;
    const double curvature = fit->curvature[row];
    double *values = work->sample_values + i * width;
    for (size_t f = 0; f < fit->features; f++) values[f] = curvature * fit->feature[f][row];
    values[fit->features] = fit->residual[row];
    values[fit->features + 1] = 1;
  }
}

static inline __attribute__((always_inline)) void add_unusual(const ScoreWork *work,
                                                              const uint8_t *row, uint32_t usual,
                                                              size_t first, size_t count,
                                                              const size_t quads, Quad *table) {
  const size_t bytes = row_bytes(work->model->source.samples);
  for (size_t at = 0; at < count; at += WORD_CALLS) {
    const size_t byte = (first + at) / 4;
    const uint64_t calls = load_calls(row + byte, bytes - byte), other = calls ^ usual * low_bits;
    const uint16_t *cell_of = work->cell_of + first + at;
    const Quad *values = (const Quad *)work->sample_values + at * quads;
    uint64_t left = (other | other >> 1) & low_bits;
    if (count - at < WORD_CALLS) left &= (UINT64_C(1) << 2 * (count - at)) - 1;
    for (; left != 0; left &= left - 1) {
      const size_t bit = (size_t)__builtin_ctzll(left);
      Quad *sums = table + ((size_t)cell_of[bit / 2] * CALLS + (calls >> bit & 3)) * quads;
      for (size_t k = 0; k < quads; k++) sums[k] += values[bit / 2 * quads + k];
    }
  }
}

// Sets `by_call` to the sums of the samples' values, as values x calls x cells x candidates.
static void sum_by_calls(ScoreWork *work, const uint32_t *usual, uint32_t count) {
  const size_t samples = work->model->source.samples, bytes = row_bytes((uint32_t)samples);
  const size_t width = candidate_width(work->fit.features), quads = width / 4;
  const size_t size = ((size_t)work->cells + 1) * CALLS * width;
  memset(work->by_call, 0, count * size * sizeof(double));
  memcpy(work->next_row, work->fit.starts, work->cells * sizeof *work->next_row);
  for (size_t first = 0; first < samples; first += CANDIDATE_SAMPLES) {
    const size_t some = lesser(CANDIDATE_SAMPLES, samples - first);
    list_values(work, first, some, width);
    for (size_t i = 0; i < count; i++) {
      const uint8_t *row = work->candidate_calls + i * bytes;
      Quad *table = (Quad *)(work->by_call + i * size);
      if (quads == 1) { // unrolled
        add_unusual(work, row, usual[i], first, some, 1, table);
      } else if (quads == 2) {
        add_unusual(work, row, usual[i], first, some, 2, table);
      } else {
        add_unusual(work, row, usual[i], first, some, quads, table);
      }
    }
  }
}

#ifdef X86_KERNELS
__attribute__((target("avx2"), flatten)) static void
sum_by_calls_by_avx2(ScoreWork *work, const uint32_t *usual, uint32_t count) {
  sum_by_calls(work, usual, count);
}
#endif

// Of the allele count less that of the `usual` call, where a missing call has the rows' mean. The
// first feature is 1.
static TermSums sums_of_calls(const ScoreWork *work, const double *table, uint32_t usual) {
  const size_t features = work->fit.features, width = candidate_width(features);
  double excess[CALLS], sizes[CALLS] = {0};
  for (size_t i = 0; i < (size_t)work->cells * CALLS; i++)
    sizes[i % CALLS] += table[i * width + features + 1];
  for (uint32_t call = 0; call < CALLS; call++)
    excess[call] = call == CALL_MISSING ? 0 : (double)call_copies(call) - call_copies(usual);
  excess[CALL_MISSING] =
      dot(excess, sizes, CALLS) / fmax(1, work->fit.starts[work->cells] - sizes[CALL_MISSING]);
  TermSums sums = {0, 0, memset(work->by_cell, 0, work->cells * features * sizeof(double))};
  for (size_t i = 0; i < (size_t)work->cells * CALLS; i++, table += width) {
    const double value = excess[i % CALLS];
    sums.score += value * table[features];
    sums.information += value * value * table[0];
    for (size_t f = 0; f < features; f++)
      sums.by_cell[i / CALLS * features + f] += value * table[f];
  }
  return sums;
}

static void score_calls(ScoreWork *work, const uint32_t *snps, uint32_t count, double *statistics) {
  const Source *source = &work->model->source;
  const size_t size = ((size_t)work->cells + 1) * CALLS * candidate_width(work->fit.features);
  uint32_t usual[CANDIDATES_AT_ONCE];
  for (size_t i = 0; i < count; i++) {
    uint8_t *row = work->candidate_calls + i * row_bytes(source->samples);
    gather_row(source, snps[i], row);
    usual[i] = usual_call(row, source->samples);
  }
  WIDEST(sum_by_calls)(work, usual, count);
  for (size_t i = 0; i < count; i++) {
    const TermSums sums = sums_of_calls(work, work->by_call + i * size, usual[i]);
    statistics[i] = score_of_term(&work->fit, work->nuisance, &sums);
  }
}

// Dosages have no commonest value.
static double score_dosages(ScoreWork *work, uint32_t snp) {
  TiltedFit *fit = &work->fit;
  const size_t rows = fit->starts[work->cells];
  double *column = work->scratch;
  centred_dosages(work, snp, column);
  TermSums sums = {dot(column, fit->residual, rows), 0, work->by_cell};
  for (size_t row = 0; row < rows; row++) {
    const double weighted = column[row] * fit->curvature[row];
    sums.information += weighted * column[row];
    column[row] = weighted;
  }
  for (size_t cell = 0; cell < work->cells; cell++) {
    const size_t first = fit->starts[cell], count = fit->starts[cell + 1] - first;
    for (size_t f = 0; f < fit->features; f++)
      sums.by_cell[cell * fit->features + f] = dot(column + first, fit->feature[f] + first, count);
  }
  return score_of_term(fit, work->nuisance, &sums);
}

void score_candidates(ScoreWork *work, uint32_t count, double *statistics) {
  if (tests_dosages(work->model)) {
    for (size_t i = 0; i < count; i++) statistics[i] = score_dosages(work, work->candidates[i]);
    return;
  }
  for (uint32_t i = 0; i < count; i += CANDIDATES_AT_ONCE)
    score_calls(work, work->candidates + i, (uint32_t)lesser(CANDIDATES_AT_ONCE, count - i),
                statistics + i);
}
