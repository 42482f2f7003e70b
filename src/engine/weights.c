#include "engine/weights.h"

#include "base/random.h"

WeightedHalves weigh_samples(const Task *task, const uint64_t *entries, uint32_t *list) {
  const uint32_t samples = task->source.samples;
  double largest = 0;
  for (uint32_t i = 0; i < samples; i++)
    largest = fmax(largest, fabs(entry_sum(&task->scale, entries[i])));

  WeightedHalves halves = {0};
  double sums[2] = {0}, squares = 0, errors = 0, lean = 0;
  uint32_t at = 0;
  uint64_t random = 0;
  for (uint32_t half = 0; half < 2; half++) {
    for (uint32_t i = 0; i < samples; i++) {
      const double value = entry_sum(&task->scale, entries[i]) * HEAVIEST / largest;
      if (entries[i] == 0 || (value > 0) != (half == 0)) continue;
      // At random, or a trait of few values would be shifted, and take on the SNPs' correlation.
      const double size = fabs(value), draw = (double)(next_random(&random) >> 11) * 0x1p-53;
      const double weight = floor(size) + (draw < size - floor(size));
      list[at++] = i << WEIGHT_BITS | (uint32_t)weight;
      sums[half] += weight;
      squares += size * size;
      lean += size * value;
      errors += (weight - size) * (weight - size);
    }
    halves.sizes[half] = at - halves.begins[half];
    while (at % HALF_STEP != 0) list[at++] = 0;
    halves.begins[half + 1] = at;
  }
  halves.scale = (WeightScale){.sums = {sums[0] - sums[1], sums[0] + sums[1]},
                               .samples = (float)(halves.sizes[0] + halves.sizes[1]),
                               .length = (float)sqrt(squares),
                               .rounding = (float)(ROUNDING_DEVIATIONS * sqrt(errors / squares)),
                               .lean = (float)(lean / squares),
                               .chance = (float)(sqrt(squares + errors) / (sums[0] + sums[1]))};
  return halves;
}
