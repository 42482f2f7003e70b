#include "stats/error_law.h"

#include <string.h>

#include "base/portable_math.h"
#include "base/wide_vectors.h"

static const double bins_a_unit = 20;

static double largest_size(const double *errors, uint32_t count) {
  double largest = 0;
  for (uint32_t i = 0; i < count; i++)
    if (fabs(errors[i]) > largest) largest = fabs(errors[i]);
  return largest;
}

size_t law_scratch(const double *errors, uint32_t count) {
  return 2 * ((size_t)(2 * largest_size(errors, count) * bins_a_unit) + 2);
}

// Gives how many bins aren't empty, and leaves the share and the mean of each, in rising order.
static size_t bin_errors(const double *errors, uint32_t count, double *bins) {
  const double largest = largest_size(errors, count);
  const size_t size = law_scratch(errors, count);
  memset(bins, 0, size * sizeof *bins);
  for (uint32_t i = 0; i < count; i++) {
    double *bin = bins + 2 * (size_t)((errors[i] + largest) * bins_a_unit);
    bin[0]++;
    bin[1] += errors[i];
  }
  size_t kept = 0;
  for (size_t i = 0; i < size; i += 2) {
    const double members = bins[i], sum = bins[i + 1];
    if (members == 0) continue;
    bins[2 * kept] = members / count;
    bins[2 * kept++ + 1] = sum / members;
  }
  return kept;
}

static void join_nodes(LawNode *left, const LawNode *right) {
  left->inverse_width = 1 / (right->tilt - left->tilt);
  const double slope = (right->cgf - left->cgf) * left->inverse_width;
  left->square = 3 * slope - 2 * left->mean - right->mean;
  left->cube = left->mean + right->mean - 2 * slope;
  left->rise = right->variance - left->variance;
}

static void tabulate(const double *errors, uint32_t count, double *scratch, ErrorLaw *law) {
  const size_t bins = bin_errors(errors, count, scratch);
  double tilts[LAW_NODES], peaks[LAW_NODES];
  double total[LAW_NODES] = {0}, first[LAW_NODES] = {0}, second[LAW_NODES] = {0};
  for (size_t node = 0; node < LAW_NODES; node++) {
    const double place = (double)(node + 1) / LAW_SIDE - 1;
    tilts[node] = LAW_MIDDLE * place / (1 - fabs(place));
    peaks[node] = scratch[place > 0 ? 2 * bins - 1 : 1];
  }
  for (size_t bin = 0; bin < bins; bin++) {
    const double size = scratch[2 * bin], mean = scratch[2 * bin + 1];
    // The branch has a loop of its own, so that the next is vectorised.
    double powers[LAW_NODES];
#pragma omp simd
    for (size_t node = 0; node < LAW_NODES; node++) {
      const double power = tilts[node] * (mean - peaks[node]);
      powers[node] = power > -600 ? power : -600;
    }
#pragma omp simd
    for (size_t node = 0; node < LAW_NODES; node++) {
      const double gap = mean - peaks[node], share = size * exp_within_range(powers[node]);
      total[node] += share;
      first[node] += share * gap;
      second[node] += share * gap * gap;
    }
  }
  for (size_t node = 0; node < LAW_NODES; node++) {
    const double gap = first[node] / total[node];
    law->nodes[node] = (LawNode){.tilt = tilts[node],
                                 .cgf = tilts[node] * peaks[node] + portable_log(total[node]),
                                 .mean = peaks[node] + gap,
                                 .variance = fmax(0, second[node] / total[node] - gap * gap)};
    if (node > 0) join_nodes(law->nodes + node - 1, law->nodes + node);
  }
  law->variance_of_squares = 0;
  for (uint32_t i = 0; i < count; i++) {
    const double excess = errors[i] * errors[i] - 1;
    law->variance_of_squares += excess * excess / count;
  }
}

#ifdef X86_KERNELS
__attribute__((target("avx2"), flatten)) static void
tabulate_by_avx2(const double *errors, uint32_t count, double *scratch, ErrorLaw *law) {
  tabulate(errors, count, scratch, law);
}
#endif

void tabulate_law(const double *errors, uint32_t count, double *scratch, ErrorLaw *law) {
  WIDEST(tabulate)(errors, count, scratch, law);
}
