#include "stats/call_pairs.h"

#include "base/wide_vectors.h"
#include "stats/planes.h"

enum { PAIRED_SAMPLES = 4096, COUNTED_SAMPLES = 1 << 15 }; // that are added at a time
enum { LISTED_SAMPLES = 128, COUNTED_SNPS = 4 };           // that a thread takes at a time
enum { UNCOMMON = CALL_CODES - 1, PLANE_WORDS = COUNTED_SAMPLES / 64 };

// Among the first samples.
static uint32_t commonest_call(const uint8_t *row, uint32_t samples) {
  uint32_t counts[CALL_CODES] = {0}, commonest = 0;
  for (uint32_t sample = 0; sample < lesser(samples, 64); sample++) counts[call_at(row, sample)]++;
  for (uint32_t call = 1; call < CALL_CODES; call++)
    if (counts[call] > counts[commonest]) commonest = call;
  return commonest;
}

// Those of 32 samples, the first being `from`, that come before `to` and lack the call `common`:
// the low bit of each. `calls` gets all their calls.
static inline uint64_t uncommon_calls(const uint8_t *row, uint32_t from, uint32_t to,
                                      uint32_t common, uint64_t *calls) {
  const uint64_t low_bits = 0x5555555555555555U;
  *calls = load_calls(row + from / 4, row_bytes(to - from));
  const uint64_t changes = *calls ^ common * low_bits,
                 lacking = (changes | changes >> 1) & low_bits;
  return to - from < 32 ? lacking & ((UINT64_C(1) << 2 * (to - from)) - 1) : lacking;
}

void reserve_call_pairs(CallPairs *pairs, Workspace *space) {
  const Genotypes *genotypes = &pairs->genotypes;
  const size_t snps = genotypes->snps, samples = lesser(genotypes->samples, PAIRED_SAMPLES);
  pairs->commonest = reserve(space, snps, sizeof *pairs->commonest);
  pairs->are_counted = true;
  for (size_t i = 0; pairs->weights && pairs->are_counted && i < genotypes->samples; i++)
    pairs->are_counted = pairs->weights[i] == 0 || pairs->weights[i] == 1;
  if (pairs->are_counted)
    pairs->planes = reserve(space, snps * UNCOMMON, sizeof(uint64_t[PLANE_WORDS]));
  else
    pairs->lists = reserve(space, (snps + 1) * samples, sizeof *pairs->lists);
  pairs->table = reserve(space, snps * snps, sizeof(double[CALL_CODES][CALL_CODES]));
  for (uint32_t snp = 0; space->block && snp < snps; snp++)
    pairs->commonest[snp] = commonest_call(genotype_row(genotypes, snp), genotypes->samples);
}

static double *table_row(const CallPairs *pairs, size_t snp, size_t call) {
  return pairs->table + (CALL_CODES * snp + call) * CALL_CODES * pairs->genotypes.snps;
}

// A SNP is paired with those from this one to itself.
static size_t first_partner(const CallPairs *pairs, size_t snp) {
  return pairs->are_counted && snp < pairs->known ? snp : 0;
}

static void clear_rows(const CallPairs *pairs, size_t snp) {
  const size_t first = first_partner(pairs, snp);
  for (size_t call = 0; call < CALL_CODES; call++)
    memset(table_row(pairs, snp, call) + CALL_CODES * first, 0,
           (snp + 1 - first) * sizeof(double[CALL_CODES]));
}

static uint32_t *list_of(const CallPairs *pairs, size_t sample) {
  return pairs->lists + sample % PAIRED_SAMPLES * (pairs->genotypes.snps + 1);
}

static void list_calls(const CallPairs *pairs, uint32_t from, uint32_t to) {
  uint32_t *ends[LISTED_SAMPLES];
  for (uint32_t i = 0; i < LISTED_SAMPLES; i++) ends[i] = list_of(pairs, lesser(from + i, to - 1));
  for (uint32_t snp = 0; snp < pairs->genotypes.snps; snp++) {
    const uint8_t *row = genotype_row(&pairs->genotypes, snp);
    for (uint32_t first = from; first < to; first += 32) {
      uint64_t calls, left = uncommon_calls(row, first, to, pairs->commonest[snp], &calls);
      for (; left; left &= left - 1) {
        const uint32_t bit = (uint32_t)__builtin_ctzll(left);
        *ends[first - from + bit / 2]++ = CALL_CODES * snp + (uint32_t)(calls >> bit & 3);
      }
    }
  }
  for (uint32_t i = 0; i < to - from; i++) *ends[i] = UINT32_MAX;
}

static void add_snp(const CallPairs *pairs, uint32_t snp, uint32_t from, uint32_t to) {
  const uint8_t *row = genotype_row(&pairs->genotypes, snp);
  const uint32_t end = CALL_CODES * (snp + 1);
  if (from == 0) clear_rows(pairs, snp);
  for (; from < to; from += 32) {
    uint64_t calls, left = uncommon_calls(row, from, to, pairs->commonest[snp], &calls);
    for (; left; left &= left - 1) {
      const uint32_t bit = (uint32_t)__builtin_ctzll(left), sample = from + bit / 2;
      const double weight = pairs->weights[sample];
      double *sums = table_row(pairs, snp, calls >> bit & 3);
      for (const uint32_t *other = list_of(pairs, sample); *other < end; other++)
        sums[*other] += weight;
    }
  }
}

static size_t uncommon_call(const CallPairs *pairs, size_t snp, size_t plane) {
  return (pairs->commonest[snp] + 1 + plane) % CALL_CODES;
}

static uint64_t *plane_of(const CallPairs *pairs, size_t snp, size_t plane) {
  return pairs->planes + (snp * UNCOMMON + plane) * PLANE_WORDS;
}

// `counted` is like a row of calls, whose low bits mark the samples with a weight.
static void fill_planes(const CallPairs *pairs, uint32_t snp, uint32_t from, size_t bytes,
                        const uint8_t *counted) {
  const uint8_t *row = genotype_row(&pairs->genotypes, snp) + from / 4;
  for (size_t at = 0; at < bytes; at += PLANE_BYTES) {
    const Planes calls = bytes - at < PLANE_BYTES ? load_planes(row + at, bytes - at)
                                                  : load_planes(row + at, PLANE_BYTES);
    const uint64_t mask = load_planes(counted + at, PLANE_BYTES).low;
    for (size_t plane = 0; plane < UNCOMMON; plane++) {
      const size_t call = uncommon_call(pairs, snp, plane);
      plane_of(pairs, snp, plane)[at / PLANE_BYTES] =
          mask & (call & 1 ? calls.low : ~calls.low) & (call & 2 ? calls.high : ~calls.high);
    }
  }
}

// A few SNPs from the `first`, each with its partners.
INLINE void count_snps(const CallPairs *pairs, size_t first, size_t words) {
  const size_t end = lesser(first + COUNTED_SNPS, pairs->genotypes.snps);
  for (size_t other = 0; other < end; other++) {
    const uint64_t *a = plane_of(pairs, other, 0), *b = a + PLANE_WORDS, *c = b + PLANE_WORDS;
    for (size_t snp = other < first ? first : other; snp < end; snp++) {
      if (other < first_partner(pairs, snp)) continue;
      for (size_t plane = 0; plane < UNCOMMON; plane++) {
        const uint64_t *own = plane_of(pairs, snp, plane);
        int64_t with_a = 0, with_b = 0, with_c = 0;
#pragma omp simd reduction(+ : with_a, with_b, with_c)
        for (size_t i = 0; i < words; i++) {
          with_a += __builtin_popcountll(own[i] & a[i]);
          with_b += __builtin_popcountll(own[i] & b[i]);
          with_c += __builtin_popcountll(own[i] & c[i]);
        }
        double *sums = table_row(pairs, snp, uncommon_call(pairs, snp, plane)) + CALL_CODES * other;
        sums[uncommon_call(pairs, other, 0)] += (double)with_a;
        sums[uncommon_call(pairs, other, 1)] += (double)with_b;
        sums[uncommon_call(pairs, other, 2)] += (double)with_c;
      }
    }
  }
}

#ifdef X86_KERNELS
__attribute__((target("popcnt"))) static void count_by_popcnt(const CallPairs *pairs, size_t first,
                                                              size_t words) {
  count_snps(pairs, first, words);
}

__attribute__((target("avx512f,avx512vpopcntdq,popcnt"))) static void
count_by_avx512(const CallPairs *pairs, size_t first, size_t words) {
  count_snps(pairs, first, words);
}
#endif

static void count_quickly(const CallPairs *pairs, size_t first, size_t words) {
#ifdef X86_KERNELS
  if (__builtin_cpu_supports("avx512vpopcntdq"))
    count_by_avx512(pairs, first, words);
  else if (__builtin_cpu_supports("popcnt"))
    count_by_popcnt(pairs, first, words);
  else
#endif
    count_snps(pairs, first, words);
}

static uint32_t count_call_pairs(CallPairs *pairs, uint32_t from, int32_t threads) {
  const uint32_t size = (uint32_t)lesser(pairs->genotypes.samples - from, COUNTED_SAMPLES);
  const uint32_t snps = pairs->genotypes.snps, tasks = (snps + COUNTED_SNPS - 1) / COUNTED_SNPS;
  uint8_t counted[COUNTED_SAMPLES / 4] = {0};
  uint32_t total = 0;
  (void)threads; // without OpenMP
  for (uint32_t i = 0; i < size; i++) {
    const uint32_t weight = !pairs->weights || pairs->weights[from + i] == 1;
    counted[i / 4] |= (uint8_t)(weight << i % 4 * 2);
    total += weight;
  }
  pairs->total += total;
#pragma omp parallel num_threads(threads) if ((size_t)snps * snps * size > 1 << 24)
  {
#pragma omp for
    for (uint32_t snp = 0; snp < snps; snp++) {
      if (from == 0) clear_rows(pairs, snp);
      fill_planes(pairs, snp, from, row_bytes(size), counted);
    }
#pragma omp for schedule(dynamic)
    for (size_t i = 0; i < tasks; i++)
      count_quickly(pairs, (tasks - 1 - i) * COUNTED_SNPS, (size + 63) / 64);
  }
  return from + size;
}

uint32_t add_call_pairs(CallPairs *pairs, uint32_t from, int32_t threads) {
  if (pairs->are_counted) return count_call_pairs(pairs, from, threads);
  const uint32_t to = (uint32_t)lesser(pairs->genotypes.samples, from + PAIRED_SAMPLES);
  const uint32_t snps = pairs->genotypes.snps;
  (void)threads; // without OpenMP
  for (uint32_t sample = from; sample < to; sample++) pairs->total += pairs->weights[sample];
#pragma omp parallel num_threads(threads) if (snps * (size_t)(to - from) > 1 << 16)
  {
#pragma omp for
    for (uint32_t first = from; first < to; first += LISTED_SAMPLES)
      list_calls(pairs, first, (uint32_t)lesser(to, first + LISTED_SAMPLES));
#pragma omp for schedule(dynamic)
    for (uint32_t i = 0; i < snps; i++) add_snp(pairs, snps - 1 - i, from, to);
  }
  return to;
}

// A code as its value at the commonest call, and what each call adds to that.
typedef struct {
  size_t snp;
  double usual, more[CALL_CODES], total_more;
} Code;

static Code code_at(const CallPairs *pairs, const double *codes, size_t kinds, size_t index) {
  Code code = {.snp = index / kinds};
  codes += CALL_CODES * index;
  code.usual = codes[pairs->commonest[code.snp]];
  for (size_t call = 0; call < CALL_CODES; call++) {
    code.more[call] = codes[call] - code.usual;
    code.total_more +=
        code.more[call] * table_row(pairs, code.snp, call)[CALL_CODES * code.snp + call];
  }
  return code;
}

void multiply_codes(const CallPairs *pairs, const double *codes, size_t kinds, int32_t threads,
                    double *products) {
  const size_t count = kinds * pairs->genotypes.snps, first = kinds * pairs->known,
               rows = count - first;
  (void)threads;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 8) if (count > 64)
  for (size_t i = first; i < count; i++) {
    const Code own = code_at(pairs, codes, kinds, i);
    for (size_t j = 0; j <= i; j++) {
      const Code other = code_at(pairs, codes, kinds, j);
      const Code *later = own.snp < other.snp ? &other : &own,
                 *earlier = later == &own ? &other : &own;
      double sum = own.usual * (other.usual * pairs->total + other.total_more) +
                   own.total_more * other.usual;
      for (size_t call = 0; call < CALL_CODES; call++) {
        const double *weights = table_row(pairs, later->snp, call) + CALL_CODES * earlier->snp;
        sum += later->more[call] * dot(weights, earlier->more, CALL_CODES);
      }
      products[j * rows + i - first] = sum;
      if (j >= first) products[i * rows + j - first] = sum;
    }
  }
}
