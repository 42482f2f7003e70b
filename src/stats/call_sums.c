#include "stats/call_sums.h"

#include <math.h>
#include <stdatomic.h>

#include "base/wide_vectors.h"
#include "stats/planes.h"

// A tile has several quartets of SNPs, so that an addition needn't wait for the last.
enum { QUARTETS = 4, TILE_SNPS = 4 * QUARTETS, TILE_SAMPLES = 64 };
// A table has an entry for each byte, and a gap, so that the busiest don't share a set of the
// cache.
enum { BYTES = 256, TABLE = BYTES + 14 };
// A task is a strip of the columns, at some SNPs, in a part of the samples.
enum { NARROW = 2, WIDE = 8, TASK_SNPS = 256, PART = 8192 };
// Values are summed as integers of this many bits, so no SNP's rounding depends on the others.
enum { VALUE_BITS = 49 };
enum { ROUND_BYTES = 1 << 24, MOST_IN_ROUND = 1 << 13 };

typedef uint64_t Bytes __attribute__((vector_size(TILE_SAMPLES / 4)));

// Sample 4 j + k of a tile is at [quartet][k][j].
typedef uint8_t Tile[QUARTETS][4][sizeof(Bytes)];

static size_t rounded_up(size_t count, size_t unit) { return (count + unit - 1) / unit * unit; }

INLINE void exchange(Bytes *upper, Bytes *lower, uint32_t shift, uint64_t mask) {
  const Bytes changes = (*upper >> shift ^ *lower) & mask;
  *upper ^= changes << shift;
  *lower ^= changes;
}

INLINE void load_tile(const uint8_t *const rows[TILE_SNPS], size_t from, size_t to, Tile tile) {
  for (size_t quartet = 0; quartet < QUARTETS; quartet++) {
    Bytes calls[4] = {{0}};
    UNROLLED for (size_t k = 0; k < 4; k++) {
      const uint8_t *bytes = rows[4 * quartet + k] + from / 4;
      uint8_t last[sizeof(Bytes)] = {0};
      if (to - from < TILE_SAMPLES) bytes = memcpy(last, bytes, row_bytes((uint32_t)(to - from)));
      memcpy(&calls[k], bytes, sizeof(Bytes));
    }
    exchange(&calls[0], &calls[1], 2, 0x3333333333333333U);
    exchange(&calls[2], &calls[3], 2, 0x3333333333333333U);
    exchange(&calls[0], &calls[2], 4, 0x0f0f0f0f0f0f0f0fU);
    exchange(&calls[1], &calls[3], 4, 0x0f0f0f0f0f0f0f0fU);
    UNROLLED for (size_t k = 0; k < 4; k++) memcpy(tile[quartet][k], &calls[k], sizeof(Bytes));
  }
}

INLINE void add_lanes(int64_t *restrict to, const int64_t *restrict from, size_t lanes) {
#pragma omp simd
  for (size_t i = 0; i < lanes; i++) to[i] += from[i];
}

// A sample has `lanes` of `values`, and zeros follow the last. Writes lanes x calls x SNPs.
INLINE void sum_tiles(const uint8_t *const rows[TILE_SNPS], size_t from, size_t to,
                      const int64_t *restrict values, size_t lanes, int64_t *restrict tables,
                      int64_t *restrict sums) {
  memset(tables, 0, lanes * QUARTETS * TABLE * sizeof *tables);
  memset(sums, 0, lanes * CALL_CODES * TILE_SNPS * sizeof *sums);
  for (; from < to; from += TILE_SAMPLES) {
    Tile tile;
    load_tile(rows, from, to, tile);
    for (size_t j = 0; j < sizeof(Bytes); j++) {
      UNROLLED for (size_t k = 0; k < 4; k++, values += lanes) {
        UNROLLED for (size_t quartet = 0; quartet < QUARTETS; quartet++)
            add_lanes(tables + (quartet * TABLE + tile[quartet][k][j]) * lanes, values, lanes);
      }
    }
  }
  // The last SNP of a quartet has a table's quarters, which then fold into the table of the rest.
  for (size_t snp = TILE_SNPS; snp-- > 0;) {
    int64_t *table = tables + snp / 4 * TABLE * lanes;
    const size_t quarter = lanes << 2 * (snp % 4);
    for (size_t call = 0; call < CALL_CODES; call++) {
      for (size_t at = 0; at < quarter; at += lanes) {
        add_lanes(sums + (snp * CALL_CODES + call) * lanes, table + call * quarter + at, lanes);
        if (call > 0) add_lanes(table + at, table + call * quarter + at, lanes);
      }
    }
  }
}

#ifdef X86_KERNELS
__attribute__((target("avx2"))) static void sum_by_avx2(const uint8_t *const rows[TILE_SNPS],
                                                        size_t from, size_t to,
                                                        const int64_t *values, int64_t *tables,
                                                        int64_t *sums) {
  sum_tiles(rows, from, to, values, WIDE, tables, sums);
}

__attribute__((target("avx512f"))) static void sum_by_avx512(const uint8_t *const rows[TILE_SNPS],
                                                             size_t from, size_t to,
                                                             const int64_t *values, int64_t *tables,
                                                             int64_t *sums) {
  sum_tiles(rows, from, to, values, WIDE, tables, sums);
}
#endif

static void sum_strip(const uint8_t *const rows[TILE_SNPS], size_t from, size_t to,
                      const int64_t *values, size_t lanes, int64_t *tables, int64_t *sums) {
  if (lanes == NARROW) sum_tiles(rows, from, to, values, NARROW, tables, sums);
#ifdef X86_KERNELS
  else if (__builtin_cpu_supports("avx512f"))
    sum_by_avx512(rows, from, to, values, tables, sums);
  else if (__builtin_cpu_supports("avx2"))
    sum_by_avx2(rows, from, to, values, tables, sums);
#endif
  else
    sum_tiles(rows, from, to, values, WIDE, tables, sums);
}

static size_t width_of(const CallSums *work) { return work->columns.count + 1; }
static size_t part_count(const CallSums *work) {
  return rounded_up(work->source.samples, PART) / PART;
}

static size_t scratch_size(const CallSums *work) {
  const size_t samples = rounded_up(lesser(work->source.samples, PART), TILE_SAMPLES);
  return ((size_t)QUARTETS * TABLE + samples) * WIDE;
}

void reserve_call_sums(CallSums *work, Workspace *space) {
  const size_t bytes = row_bytes(work->source.samples), snps = work->source.snps;
  const size_t most = lesser(MOST_IN_ROUND, rounded_up(ROUND_BYTES / (bytes + 1) + 1, TILE_SNPS));
  work->round = (uint32_t)lesser(snps, most);
  work->rows = reserve(space, work->source.stored_samples ? work->round : 0, bytes);
  work->parts =
      reserve(space, part_count(work) * work->round * width_of(work), sizeof(double[CALL_CODES]));
  work->scratch = reserve(space, work->threads * scratch_size(work), sizeof(int64_t));
}

// Writes the weights times a `column`, of which the first is all 1, at `lanes` apart. Returns the
// unit that they are in.
static double list_column(const CallSums *work, size_t column, size_t from, size_t size,
                          size_t lanes, int64_t *values) {
  const double *own = column > 0 ? work->columns.values[column - 1] + from : NULL;
  const double *weights = work->weights ? work->weights + from : NULL;
  uint64_t bits = 0; // of the largest; they order as sizes do, with NaN last
  for (size_t i = 0; i < size; i++) {
    const double value = fabs((own ? own[i] : 1) * (weights ? weights[i] : 1));
    uint64_t its;
    memcpy(&its, &value, sizeof its);
    if (its > bits) bits = its;
  }
  double largest;
  memcpy(&largest, &bits, sizeof largest);
  if (!isfinite(largest)) return NAN;
  const double scale = ldexp(1, VALUE_BITS - 1 - ilogb(fmax(largest, 1e-290)));
  for (size_t i = 0; i < size; i++)
    values[i * lanes] = (int64_t)((own ? own[i] : 1) * (weights ? weights[i] : 1) * scale);
  return 1 / scale;
}

static const uint8_t *row_of(const CallSums *work, size_t first, size_t snp) {
  return work->source.stored_samples ? work->rows + snp * row_bytes(work->source.samples)
                                     : stored_row(&work->source, (uint32_t)(first + snp));
}

// The round has `count` SNPs from the `first`, of which this takes those from `start`.
static void sum_task(const CallSums *work, size_t first, size_t count, size_t start, size_t part,
                     size_t column, int64_t *tables) {
  const size_t width = width_of(work), lanes = width - column <= NARROW ? NARROW : WIDE;
  const size_t from = part * PART, to = lesser(work->source.samples, from + PART);
  const size_t columns = lesser(lanes, width - column);
  int64_t *values = tables + (size_t)QUARTETS * TABLE * WIDE;
  double units[WIDE];
  memset(values, 0, rounded_up(to - from, TILE_SAMPLES) * lanes * sizeof *values);
  for (size_t k = 0; k < columns; k++)
    units[k] = list_column(work, column + k, from, to - from, lanes, values + k);
  for (size_t snp = start; snp < lesser(count, start + TASK_SNPS); snp += TILE_SNPS) {
    const uint8_t *rows[TILE_SNPS];
    int64_t sums[TILE_SNPS * CALL_CODES * WIDE];
    for (size_t i = 0; i < TILE_SNPS; i++)
      rows[i] = row_of(work, first, lesser(snp + i, count - 1));
    sum_strip(rows, from, to, values, lanes, tables, sums);
    double *own = work->parts + (part * count + snp) * CALL_CODES * width + column;
    for (size_t i = 0; i < lesser(TILE_SNPS, count - snp) * CALL_CODES; i++)
      for (size_t k = 0; k < columns; k++)
        own[i * width + k] = (double)sums[i * lanes + k] * units[k];
  }
}

void sum_by_call(const CallSums *work, uint32_t first, double *sums) {
  const size_t count = lesser(work->round, work->source.snps - first), width = width_of(work);
  const size_t strips = rounded_up(width, WIDE) / WIDE, parts = part_count(work);
  const size_t tasks = strips * parts * (rounded_up(count, TASK_SNPS) / TASK_SNPS);
  const size_t size = count * CALL_CODES * width, bytes = row_bytes(work->source.samples);
  atomic_size_t next = 0;
  sums += (size_t)first * CALL_CODES * width;
#pragma omp parallel num_threads(work->threads) if (size * bytes > 1 << 20)
  {
    if (work->source.stored_samples) {
#pragma omp for
      for (size_t i = 0; i < count; i++)
        gather_row(&work->source, (uint32_t)(first + i), work->rows + i * bytes);
    }
#pragma omp for
    for (size_t worker = 0; worker < work->threads; worker++) {
      for (size_t task; (task = atomic_fetch_add(&next, 1)) < tasks;)
        sum_task(work, first, count, task / strips / parts * TASK_SNPS, task / strips % parts,
                 task % strips * WIDE, work->scratch + worker * scratch_size(work));
    }
#pragma omp for nowait
    for (size_t i = 0; i < size; i++) {
      double sum = 0;
      for (size_t part = 0; part < parts; part++) sum += work->parts[part * size + i];
      sums[i] = sum;
    }
  }
}

size_t effect_table_size(uint32_t snps) { return rounded_up(snps, TILE_SNPS) / 4 * TABLE; }

static void total_part(const Genotypes *genotypes, const double *tables, size_t from, size_t to,
                       double *totals) {
  double sums[COLUMN_PART] = {0};
  for (size_t snp = 0; snp < genotypes->snps;
       snp += TILE_SNPS, tables += (size_t)QUARTETS * TABLE) {
    const uint8_t *rows[TILE_SNPS];
    for (size_t i = 0; i < TILE_SNPS; i++)
      rows[i] = genotype_row(genotypes, (uint32_t)lesser(snp + i, genotypes->snps - 1));
    for (size_t first = from; first < to; first += TILE_SAMPLES) {
      Tile tile;
      load_tile(rows, first, to, tile);
      for (size_t j = 0; j < sizeof(Bytes); j++) {
        UNROLLED for (size_t k = 0; k < 4; k++) {
          UNROLLED for (size_t quartet = 0; quartet < QUARTETS; quartet++)
              sums[first - from + 4 * j + k] += tables[quartet * TABLE + tile[quartet][k][j]];
        }
      }
    }
  }
  memcpy(totals + from, sums, (to - from) * sizeof *sums);
}

void total_by_call(const Genotypes *genotypes, const double *effects, double *tables,
                   int32_t threads, double *totals) {
  const size_t snps = genotypes->snps, samples = genotypes->samples;
  (void)threads; // without OpenMP
  memset(tables, 0, effect_table_size(genotypes->snps) * sizeof *tables);
  for (size_t snp = 0; snp < snps; snp++)
    for (size_t byte = 0; byte < BYTES; byte++)
      tables[snp / 4 * TABLE + byte] += effects[snp * CALL_CODES + (byte >> 2 * (snp % 4) & 3)];
#pragma omp parallel for num_threads(threads) if (snps * samples > 1 << 20)
  for (size_t from = 0; from < samples; from += COLUMN_PART)
    total_part(genotypes, tables, from, lesser(samples, from + COLUMN_PART), totals);
}
