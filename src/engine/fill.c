#include "engine/fill.h"

#include "base/random.h"
#include "base/wide_vectors.h"
#include "score/cells.h"

enum { SPAN_SAMPLES = 64 * WORD_SAMPLES };

static inline uint64_t missing_from(const uint8_t *row, uint32_t first, uint32_t samples) {
  const uint32_t left = samples - first;
  const uint64_t missing = missing_calls(load_calls(row + first / 4, row_bytes(left)));
  return left < WORD_SAMPLES ? missing & ((UINT64_C(1) << 2 * left) - 1) : missing;
}

INLINED uint32_t count_missing(const uint8_t *row, uint32_t samples) {
  const uint32_t whole = samples - samples % WORD_SAMPLES;
  int32_t count = whole < samples ? __builtin_popcountll(missing_from(row, whole, samples)) : 0;
  for (uint32_t first = 0; first < whole; first += WORD_SAMPLES)
    count += __builtin_popcountll(missing_calls(load_calls(row + first / 4, sizeof(uint64_t))));
  return (uint32_t)count;
}

#ifdef X86_KERNELS
__attribute__((target("avx2,popcnt"))) static uint32_t count_missing_by_avx2(const uint8_t *row,
                                                                             uint32_t samples) {
  return count_missing(row, samples);
}
#endif

// A bit for each of up to 64 words from the `first` sample, if it has a missing call. That spares a
// branch that can't be foreseen.
static uint64_t words_with_gaps(const uint8_t *row, uint32_t first, uint32_t samples) {
  if (samples - first < SPAN_SAMPLES)
    return UINT64_MAX >> (64 - divide_up(samples - first, WORD_SAMPLES));
  uint64_t words = 0;
  for (uint32_t at = first + SPAN_SAMPLES; at > first; at -= WORD_SAMPLES)
    words =
        2 * words + (missing_calls(load_calls(row + (at - WORD_SAMPLES) / 4, sizeof words)) != 0);
  return words;
}

// Each takes the call of a random sample. The commonest genotype would put samples that lack many
// calls all in one cell, which looks like an interaction if they are mostly cases. The draws depend
// on the SNP alone, so every shard and back end gets the same calls.
static void fill_row(uint8_t *row, uint32_t samples, uint32_t snp) {
  uint64_t random = snp;
  for (uint32_t span = 0; span < samples; span += SPAN_SAMPLES)
    for (uint64_t words = words_with_gaps(row, span, samples); words != 0; words &= words - 1) {
      const uint32_t first = span + (uint32_t)__builtin_ctzll(words) * WORD_SAMPLES;
      for (uint64_t left = missing_from(row, first, samples); left != 0; left &= left - 1) {
        const uint32_t sample = first + (uint32_t)__builtin_ctzll(left) / 2;
        uint32_t call = CALL_MISSING;
        while (call == CALL_MISSING)
          call = call_at(row, (uint32_t)((next_random(&random) >> 32) * samples >> 32));
        row[sample / 4] ^= (uint8_t)((call ^ CALL_MISSING) << sample % 4 * 2);
      }
    }
}

void gather_filled_rows(const Task *task, const uint32_t *snps, uint32_t count, uint8_t *rows,
                        size_t pitch, uint32_t threads) {
  const uint32_t samples = task->source.samples;
  if (task->most_filled == 0) {
    gather_rows(&task->source, snps, count, rows, pitch, threads);
    return;
  }
#pragma omp parallel for num_threads(threads) if (count * pitch > 1 << 20)
  for (uint32_t i = 0; i < count; i++) {
    uint8_t *row = rows + i * pitch;
    gather_rows(&task->source, snps + i, 1, row, pitch, 1);
    const uint32_t missing = WIDEST(count_missing)(row, samples);
    if (missing > 0 && missing <= task->most_filled) fill_row(row, samples, snps[i]);
  }
}
