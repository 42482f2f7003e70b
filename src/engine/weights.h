// A trait as the samples' weights in one 8-bit product. See score/linear_bound.h.
#ifndef EPITUPLE_WEIGHTS_H
#define EPITUPLE_WEIGHTS_H

#include "score/linear_bound.h"
#include "score/task.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { WEIGHT_BITS = 8, HEAVIEST = 127, HALF_STEP = 256 };

// The samples above the mean are listed first, and then the rest. Each half is padded with weights
// of 0 to a whole number of steps.
typedef struct {
  WeightScale scale;
  uint32_t sizes[2], begins[3];
} WeightedHalves;

SHARED size_t weighted_room(uint32_t samples) { return (size_t)samples + 2 * (size_t)HALF_STEP; }

// An item of the `list` is a sample's index, and then the bits of its weight. The trait must vary.
WeightedHalves weigh_samples(const Task *task, const uint64_t *entries, uint32_t *list);

#ifdef __cplusplus
}
#endif

#endif
