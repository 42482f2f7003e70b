#include "stats/counts.h"

#include "base/scan.h"
#include "base/wide_vectors.h"

#include <string.h>

typedef struct {
  uint64_t low, high, both;
} BitCounts;

INLINED void add_word(const uint8_t *row, const uint8_t *mask, size_t bytes, BitCounts *sum) {
  uint64_t calls = 0, counted = 0;
  memcpy(&calls, row, bytes);
  memcpy(&counted, mask, bytes);
  const uint64_t low = calls & counted, high = calls >> 1 & counted;
  sum->low += (uint64_t)__builtin_popcountll(low);
  sum->high += (uint64_t)__builtin_popcountll(high);
  sum->both += (uint64_t)__builtin_popcountll(low & high);
}

INLINED BitCounts count_bits(const uint8_t *row, const uint8_t *mask, size_t bytes) {
  BitCounts sum = {0, 0, 0};
  const size_t whole = bytes / 8 * 8;
  for (size_t at = 0; at < whole; at += 8) add_word(row + at, mask + at, 8, &sum);
  if (whole < bytes) add_word(row + whole, mask + whole, bytes - whole, &sum);
  return sum;
}

#ifdef X86_KERNELS
__attribute__((target("avx2,popcnt"))) static BitCounts
count_bits_by_avx2(const uint8_t *row, const uint8_t *mask, size_t bytes) {
  return count_bits(row, mask, bytes);
}
#endif

void count_rows(const Source *source, const uint8_t *mask, const uint32_t *snps, uint32_t count,
                int32_t threads, int32_t *counts) {
  const size_t bytes = row_bytes(source->stored.samples);
  const uint64_t samples = count_bits(mask, mask, bytes).low;
  (void)threads; // without OpenMP
#pragma omp parallel for num_threads(threads)
  for (size_t i = 0; i < count; i++) {
    const BitCounts sum = WIDEST(count_bits)(stored_row(source, snps[i]), mask, bytes);
    counts[4 * i + CALL_TWO_COPIES] = (int32_t)(samples + sum.both - sum.low - sum.high);
    counts[4 * i + CALL_MISSING] = (int32_t)(sum.low - sum.both);
    counts[4 * i + CALL_ONE_COPY] = (int32_t)(sum.high - sum.both);
    counts[4 * i + CALL_NO_COPY] = (int32_t)sum.both;
  }
}

// A thread takes a stripe of every row, and counts its heterozygotes in bytes, which hold 255.
enum { STRIPE_WORDS = 128, WORD_CALLS = 32, RUN_ROWS = 255 };

static void tally_stripe(const Source *source, const uint32_t *snps, const double *weights,
                         uint32_t count, uint32_t first_word, SampleTally *tallies) {
  const uint32_t samples = source->stored.samples;
  const size_t bytes = row_bytes(samples);
  const uint32_t words = smaller(divide_up(samples, WORD_CALLS) - first_word, STRIPE_WORDS);
  uint64_t heterozygous[STRIPE_WORDS][4] = {{0}};
  tallies += (size_t)first_word * WORD_CALLS;
  for (uint32_t i = 0; i < count; i++) {
    const uint8_t *row = stored_row(source, snps[i]);
    for (uint32_t word = 0; word < words; word++) {
      const size_t at = ((size_t)first_word + word) * 8;
      const uint64_t calls = load_calls(row + at, bytes - at), high = calls >> 1;
      for (uint32_t k = 0; k < 4; k++)
        heterozygous[word][k] += (high & ~calls) >> 2 * k & 0x0101010101010101U;
      for (uint64_t gaps = calls & ~high & 0x5555555555555555U; gaps != 0; gaps &= gaps - 1) {
        SampleTally *tally = tallies + (word * WORD_CALLS + (uint32_t)__builtin_ctzll(gaps) / 2);
        tally->missing++;
        tally->missing_weight += weights[i];
      }
    }
  }
  for (uint32_t i = 0; i < words * WORD_CALLS; i++)
    tallies[i].heterozygous += heterozygous[i / WORD_CALLS][i % 4] >> i % WORD_CALLS / 4 * 8 & 0xFF;
}

void tally_samples(const Source *source, const uint32_t *snps, const double *weights,
                   uint32_t count, int32_t threads, SampleTally *tallies) {
  const uint32_t words = divide_up(source->stored.samples, WORD_CALLS);
  (void)threads; // without OpenMP
#pragma omp parallel for num_threads(threads)
  for (uint32_t word = 0; word < words; word += STRIPE_WORDS)
    for (uint32_t i = 0; i < count; i += RUN_ROWS)
      tally_stripe(source, snps + i, weights + i, smaller(count - i, RUN_ROWS), word, tallies);
}
