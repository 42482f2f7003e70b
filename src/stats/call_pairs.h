// The weight of the samples that have each two calls of some SNPs, and from that the cross-products
// of any codes of the calls. Only the calls that aren't a SNP's commonest are visited.
#ifndef EPITUPLE_CALL_PAIRS_H
#define EPITUPLE_CALL_PAIRS_H

#include "stats/call_sums.h"
#include "stats/workspace.h"

typedef struct {
  Genotypes genotypes;
  const double *weights; // or NULL
  uint32_t known;        // SNPs, whose products with each other aren't wanted
  bool are_counted;      // as every weight is 0 or 1
  double total;          // of the weights so far
  uint32_t *commonest;   // each SNP's
  uint32_t *lists;       // each sample's uncommon calls, as 4 x SNP + call, and then an end
  uint64_t *planes;      // if counted, in place of those: a bit for each sample, by uncommon call
  double *table;         // by two such numbers, the second being of the same SNP or an earlier one
} CallPairs;

// `pairs` has its genotypes and weights. With a block, this starts it too.
void reserve_call_pairs(CallPairs *pairs, Workspace *space);

// Adds some samples, and returns where the next begin.
uint32_t add_call_pairs(CallPairs *pairs, uint32_t from, int32_t threads);

// A code has a value for each call. Each SNP in turn has `kinds` of them. The products have a
// column for each, and a row for each that isn't known.
void multiply_codes(const CallPairs *pairs, const double *codes, size_t kinds, int32_t threads,
                    double *products);

#endif
