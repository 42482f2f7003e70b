// Products of the calls' indicators with samples' values, for fitting SNPs' main effects. A SNP has
// four indicators, in the order of the calls' codes. A sample's calls at four SNPs make a byte,
// which indexes a table, so one addition serves all four.
#ifndef EPITUPLE_CALL_SUMS_H
#define EPITUPLE_CALL_SUMS_H

#include "base/source.h"
#include "stats/columns.h"
#include "stats/workspace.h"

enum { CALL_CODES = 4 };

typedef struct {
  Source source;
  Columns columns;
  const double *weights; // or NULL
  uint32_t threads;
  uint32_t round;   // the SNPs that are summed at a time
  uint8_t *rows;    // their calls, if the source has only some samples
  double *parts;    // the sums of each part of the samples
  int64_t *scratch; // for each thread
} CallSums;

// Sets the `round` and what follows it.
void reserve_call_sums(CallSums *work, Workspace *space);

// For the round that starts at the SNP `first`, writes the weighted sums of 1 and of each column x
// calls x SNPs. `sums` has room for all the SNPs.
void sum_by_call(const CallSums *work, uint32_t first, double *sums);

// The numbers in the `tables` of total_by_call().
size_t effect_table_size(uint32_t snps);

// Writes each sample's total of the `effects`, which are of calls x SNPs.
void total_by_call(const Genotypes *genotypes, const double *effects, double *tables,
                   int32_t threads, double *totals);

#endif
