#include "base/source.h"

#include "base/wide_vectors.h"

#include <string.h>

enum { WORD_CALLS = 32, MOVES = 5 };

// How to close the gaps in a word of calls. Move i takes some calls 2^i places down.
typedef struct {
  uint64_t kept, moves[MOVES];
  uint32_t word, bits;
} Squeeze;

enum { SQUEEZE_ENTRIES = sizeof(Squeeze) / sizeof(Neighbours), RUNS_A_SQUEEZE = 2 };

static uint32_t list_runs(const uint32_t *stored_samples, uint32_t samples,
                          Neighbours *neighbours) {
  uint32_t entries = 0;
  for (uint32_t first = 0, count = 0; first < samples; first += count, entries++) {
    count = 1;
    while (count < MOST_NEIGHBOURS && first + count < samples &&
           stored_samples[first + count] == stored_samples[first] + count)
      count++;
    if (neighbours)
      neighbours[entries] = (Neighbours){stored_samples[first] & MAX_SAMPLES, count & 0xFF};
  }
  return entries;
}

// One for each word that has a sample. There are none unless the samples ascend.
static uint32_t list_squeezes(const uint32_t *stored_samples, uint32_t samples, Neighbours *list) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < samples; count++) {
    Squeeze squeeze = {.word = stored_samples[i] / WORD_CALLS};
    for (; i < samples && stored_samples[i] / WORD_CALLS == squeeze.word; i++, squeeze.bits += 2) {
      if (i > 0 && stored_samples[i] <= stored_samples[i - 1]) return 0;
      const uint32_t place = stored_samples[i] % WORD_CALLS, distance = place - squeeze.bits / 2;
      squeeze.kept |= UINT64_C(3) << 2 * place;
      if (!list) continue;
      UNROLLED for (uint32_t move = 0; move < MOVES; move++) squeeze.moves[move] |=
          UINT64_C(3) * (distance >> move & 1) << 2 * (place - distance % (1U << move));
    }
    if (list) memcpy(list + (size_t)count * SQUEEZE_ENTRIES, &squeeze, sizeof squeeze);
  }
  return count;
}

uint32_t list_neighbours(const uint32_t *stored_samples, uint32_t samples, Neighbours *neighbours) {
  const uint32_t squeezes = list_squeezes(stored_samples, samples, NULL);
  if (squeezes == 0 || list_runs(stored_samples, samples, NULL) <= RUNS_A_SQUEEZE * squeezes)
    return list_runs(stored_samples, samples, neighbours);
  if (neighbours) {
    *neighbours = (Neighbours){squeezes & MAX_SAMPLES, 0};
    list_squeezes(stored_samples, samples, neighbours + 1);
  }
  return 1 + squeezes * SQUEEZE_ENTRIES;
}

INLINED uint64_t squeeze_by_moves(uint64_t calls, const Squeeze *squeeze) {
  calls &= squeeze->kept;
  UNROLLED
  for (uint32_t move = 0; move < MOVES; move++)
    calls = (calls & ~squeeze->moves[move]) | (calls & squeeze->moves[move]) >> (2U << move);
  return calls;
}

INLINED void squeeze_samples(const Source *source, const uint8_t *from, uint8_t *to,
                             uint64_t (*squeezed)(uint64_t, const Squeeze *)) {
  const size_t stored_bytes = row_bytes(source->stored.samples);
  const Neighbours *next = source->neighbours + 1;
  uint64_t pending = 0;
  uint32_t bits = 0;
  for (uint32_t left = source->neighbours->first; left > 0; left--, next += SQUEEZE_ENTRIES) {
    Squeeze squeeze;
    memcpy(&squeeze, next, sizeof squeeze);
    const size_t byte = (size_t)squeeze.word * 8;
    const uint64_t calls = squeezed(load_calls(from + byte, stored_bytes - byte), &squeeze);
    pending |= calls << bits;
    bits += squeeze.bits;
    if (bits < 64) continue;
    UNROLLED
    for (uint32_t i = 0; i < 8; i++) *to++ = (uint8_t)(pending >> 8 * i);
    bits -= 64;
    pending = calls >> 1 >> (squeeze.bits - bits - 1);
  }
  for (uint32_t shift = 0; shift < bits; shift += 8) *to++ = (uint8_t)(pending >> shift);
}

#ifdef X86_KERNELS
__attribute__((target("bmi2"))) static inline uint64_t extract_kept(uint64_t calls,
                                                                    const Squeeze *squeeze) {
  return __builtin_ia32_pext_di(calls, squeeze->kept);
}

__attribute__((target("bmi2"))) static void squeeze_by_bmi2(const Source *source,
                                                            const uint8_t *from, uint8_t *to) {
  squeeze_samples(source, from, to, extract_kept);
}
#endif

static void squeeze_row(const Source *source, const uint8_t *from, uint8_t *to) {
#ifdef X86_KERNELS
  // Some processors from before AVX-512 have the instruction, but take hundreds of cycles for it.
  if (__builtin_cpu_supports("avx512f")) {
    squeeze_by_bmi2(source, from, to);
    return;
  }
#endif
  squeeze_samples(source, from, to, squeeze_by_moves);
}

void gather_samples(const Source *source, const uint8_t *from, uint8_t *to) {
  if (source->samples > 0 && source->neighbours->count == 0) {
    squeeze_row(source, from, to);
    return;
  }
  const size_t stored_bytes = row_bytes(source->stored.samples);
  const Neighbours *next = source->neighbours;
  uint64_t pending = 0;
  uint32_t bits = 0;
  for (uint32_t left = source->samples; left > 0; left -= next->count, next++) {
    const size_t byte = next->first / 4U;
    const uint64_t calls = load_calls(from + byte, stored_bytes - byte) >> next->first % 4U * 2;
    pending |= (calls & ((UINT64_C(1) << 2 * next->count) - 1)) << bits;
    bits += 2U * next->count;
    if (bits < 32) continue;
    for (uint32_t i = 0; i < 4; i++) *to++ = (uint8_t)(pending >> 8 * i);
    pending >>= 32;
    bits -= 32;
  }
  for (uint32_t shift = 0; shift < bits; shift += 8) *to++ = (uint8_t)(pending >> shift);
}

void gather_row(const Source *source, uint32_t snp, uint8_t *to) {
  if (source->stored_samples)
    gather_samples(source, stored_row(source, snp), to);
  else
    memcpy(to, stored_row(source, snp), row_bytes(source->samples));
}

void gather_rows(const Source *source, const uint32_t *snps, uint32_t count, uint8_t *rows,
                 size_t pitch, uint32_t threads) {
  const size_t bytes = row_bytes(source->samples);
  (void)threads; // without OpenMP
#pragma omp parallel for num_threads(threads) if (count * bytes > 1 << 20)
  for (uint32_t i = 0; i < count; i++) {
    gather_row(source, snps ? snps[i] : i, rows + i * pitch);
    memset(rows + i * pitch + bytes, 0, pitch - bytes);
  }
}

void gather_dosages(const Source *source, uint32_t snp, uint8_t *to) {
  const uint8_t *from = dosage_row(source, snp);
  if (!source->stored_samples)
    memcpy(to, from, source->samples);
  else
    for (uint32_t i = 0; i < source->samples; i++) to[i] = from[source->stored_samples[i]];
}

void gather_dosage_rows(const Source *source, const uint32_t *snps, uint32_t count, uint8_t *rows,
                        size_t pitch, uint32_t threads) {
  (void)threads; // without OpenMP
#pragma omp parallel for num_threads(threads) if (count * pitch > 1 << 20)
  for (uint32_t i = 0; i < count; i++) gather_dosages(source, snps[i], rows + i * pitch);
}

void gather_whole(const Source *source, uint8_t *rows, uint32_t threads) {
  const size_t pitch = row_pitch(source->samples, has_dosages(source));
  if (pitch == 0) return;
  gather_rows(source, NULL, source->snps, rows, pitch, threads);
  if (!has_dosages(source)) return;
#pragma omp parallel for num_threads(threads) if (source->snps * pitch > 1 << 20)
  for (uint32_t snp = 0; snp < source->snps; snp++)
    gather_dosages(source, snp, rows + snp * pitch + row_bytes(source->samples));
}
