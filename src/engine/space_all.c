// Every tuple. They go by prefix, in colexicographic order, so the SNPs in the first positions meet
// each other first. Within a prefix, pairs go by blocks of columns, so that a stretch of them needs
// few SNPs at a time. A block is a rectangle, cut between rows, and then a triangle, cut between
// columns.
#include "engine/space.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_COLUMNS = 1 << 14, CUT = 128 };

typedef struct {
  Space space;
  uint32_t order, snps;
  uint32_t prefix[MAX_PREFIX];
  uint64_t pair; // the rank of the next pair within the prefix
} AllTuples;

uint64_t count_tuples(uint32_t snps, uint32_t order) {
  if (order > snps) return 0;
  uint64_t count = 1;
  for (uint64_t i = 1; i <= order; i++) {
    const uint64_t factor = snps - order + i;
    if (count / i > INT64_MAX / factor) return UINT64_MAX;
    count = count / i * factor + count % i * factor / i;
  }
  return count > INT64_MAX ? UINT64_MAX : count;
}

uint32_t snps_within(uint64_t rank, uint32_t order, uint32_t most) {
  uint32_t least = 0;
  while (least < most) {
    const uint32_t middle = most - (most - least) / 2;
    if (count_tuples(middle, order) <= rank)
      least = middle;
    else
      most = middle - 1;
  }
  return least;
}

// The last cut at or before a pair. In the triangle, row is the block's first column.
typedef struct {
  uint32_t block_begin, block_end, row, column;
  uint64_t rank;
} Cut;

static Cut cut_at(uint64_t pair, uint32_t snps) {
  const uint32_t begin = snps_within(pair, 2, snps - 1) / BLOCK_COLUMNS * BLOCK_COLUMNS;
  const uint32_t width = smaller(BLOCK_COLUMNS, snps - begin);
  const uint64_t within = pair - pairs_among(begin), rectangle = (uint64_t)begin * width;
  const uint32_t row = within < rectangle ? (uint32_t)(within / width) / CUT * CUT : begin;
  const uint32_t column =
      within < rectangle ? 0 : snps_within(within - rectangle, 2, width - 1) / CUT * CUT;
  return (Cut){begin, begin + width, row, begin + column,
               pairs_among(begin) + (uint64_t)row * width + pairs_among(column)};
}

static uint32_t snps_under_prefix(const AllTuples *all) {
  return all->order > 2 ? all->prefix[0] : all->snps;
}

static uint64_t seek(Space *space, uint64_t rank) {
  AllTuples *all = (AllTuples *)space;
  uint64_t pair = rank;
  for (uint32_t size = all->order; size > 2; size--) {
    all->prefix[size - 3] = snps_within(pair, size, all->snps - 1);
    pair -= count_tuples(all->prefix[size - 3], size);
  }
  all->pair = cut_at(pair, snps_under_prefix(all)).rank;
  return rank - pair + all->pair;
}

static void next_prefix(AllTuples *all) {
  uint32_t i = 0;
  for (; i + 3 < all->order && all->prefix[i] + 1 == all->prefix[i + 1]; i++)
    all->prefix[i] = i + 2;
  all->prefix[i]++;
  all->pair = 0;
}

static void cut_scan(const AllTuples *all, uint32_t snps, uint64_t most, Scan *scan) {
  const Cut from = cut_at(all->pair, snps);
  const uint64_t end = all->pair + most;
  const Cut to = end < pairs_among(from.block_end)
                     ? cut_at(end, snps)
                     : (Cut){.row = from.block_begin, .column = from.block_end};
  const bool in_rectangle = from.row < from.block_begin;
  scan->a_begin = from.row;
  scan->a_end = in_rectangle ? to.row : to.column;
  scan->b_begin = from.column;
  scan->b_end = in_rectangle ? from.block_end : to.column;
}

static Scan next(Space *space, uint64_t most) {
  AllTuples *all = (AllTuples *)space;
  if (all->pair == pairs_among(snps_under_prefix(all))) next_prefix(all);
  const uint32_t snps = snps_under_prefix(all);
  Scan scan = {.a_end = snps, .b_end = snps};
  memcpy(scan.prefix, all->prefix, sizeof scan.prefix);
  if (all->pair == 0 && snps <= BLOCK_COLUMNS && most >= pairs_among(snps)) {
    all->pair = pairs_among(snps);
    return scan;
  }
  cut_scan(all, snps, most, &scan);
  all->pair += scan_tuples(&scan);
  return scan;
}

Status open_all_tuples(Space **space, uint32_t positions, uint32_t order, Fault *fault) {
  const uint64_t tuples = count_tuples(positions, order);
  if (tuples == UINT64_MAX) return fail_as(FAULT_LIMIT, fault, "A search takes under 2^63 tuples.");
  AllTuples *all = malloc(sizeof *all);
  if (!all) return no_memory(fault);
  *all = (AllTuples){{tuples, NULL, seek, next}, .order = order, .snps = positions};
  *space = &all->space;
  return STATUS_OK;
}
