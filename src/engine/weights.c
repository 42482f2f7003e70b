#include "engine/weights.h"

WeightedHalves weigh_samples(const Task *task, const uint64_t *entries, uint32_t *list) {
  const uint32_t samples = task->source.samples;
  double largest = 0;
  for (uint32_t i = 0; i < samples; i++)
    largest = fmax(largest, fabs(entry_sum(&task->scale, entries[i])));

  WeightedHalves halves = {0};
  double sums[2] = {0}, squares = 0, errors = 0;
  uint32_t at = 0;
  for (uint32_t half = 0; half < 2; half++) {
    for (uint32_t i = 0; i < samples; i++) {
      const double value = entry_sum(&task->scale, entries[i]) * HEAVIEST / largest;
      if (entries[i] == 0 || (value > 0) != (half == 0)) continue;
      const double size = fabs(value), weight = nearbyint(size);
      list[at++] = i << WEIGHT_BITS | (uint32_t)weight;
      sums[half] += weight;
      squares += size * size;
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
                               .chance = (float)(sqrt(squares) / (sums[0] + sums[1]))};
  return halves;
}
