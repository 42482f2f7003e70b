// Counts one segment of cases and controls. A cell needs two counts, of the first side and of all,
// and has one register. So a segment is held in one of four ways:
//
//   narrow    Both share the register. Multiplying by 0x10001 between the sides copies the first
//             side's count to the upper half, where the second side doesn't reach.
//   spilled   The segment is too large for that. The first side's count waits in memory.
//   derived   It is the totals less all other samples, which are counted in its place, narrow or
//             spilled; see totals.cu.
//   kept      Both counts go to memory, for another kernel to read.
//
// `Count` is Narrow for a kernel that needs only the first, which is the quickest.
#pragma once

#include "cuda/half_bound.cuh"
#include "cuda/tile_walk.cuh"

template <typename Counter, typename Count, bool MAY_DERIVE> class ClassCounts {
  using Counts = typename Counter::Counts;
  static constexpr bool WIDE = std::is_same_v<Count, Wide>;

  const Patch<Counter> &patch;
  const Screening &screening = patch.screening;
  Counts counts = {};
  bool spills = false;
  Layers<Counts> whole = {nullptr}; // the totals, if the segment is derived

  __device__ Layers<Counts> totals() const {
    const Slot &slot = screening.slots[patch.tile.slot];
    const uint32_t panels = screening.totals.panels, a = slot.source_of(patch.tile.a_panel);
    const uint32_t b =
        smaller(slot.source_of(patch.tile.b_panel) + patch.column_panel(), panels - 1);
    return patch.layers_at(screening.totals.tables, screening.totals.places[a * panels + b],
                           KEPT_LAYERS);
  }

  __device__ void count(Segment segment, uint32_t start, Layers<Counts> own) {
    patch.counter.add(counts, segment.first.end - start);
    if (spills) {
      own.store(OWN_FIRST, counts);
    } else {
      counts.for_each([&](uint32_t(&pair)[2], uint32_t, uint32_t) {
        // A shift and a multiplication, which run side by side in different pipelines.
        pair[0] *= Narrow::FIRST_SIDE;
        pair[1] *= screening.first_side_weight;
      });
    }
    patch.counter.add(counts, segment.second.end - segment.first.end);
  }

public:
  __device__ explicit ClassCounts(const Patch<Counter> &patch) : patch(patch) {}

  __device__ static bool keeps(const Screening &screening) {
    return WIDE && screening.keeps_tables;
  }

  // The segment is the slot's `index`-th, and starts at step `start`.
  __device__ void take(uint32_t index, Segment segment, uint32_t start, uint32_t tile_index) {
    static_assert(KEPT_FIRST == OWN_FIRST, "count() stores the first side for either use");
    const bool kept = keeps(screening);
    const auto layers =
        kept ? patch.spilled(tile_index, KEPT_LAYERS) : patch.spilled(blockIdx.x, OWN_LAYERS);
    uint32_t counted = segment.size();
    if (MAY_DERIVE && index == screening.derived[patch.tile.slot]) {
      counted = screening.totals.samples.all - counted;
      whole = totals();
      whole.prefetch(KEPT_LAYERS);
    }
    spills = kept || (WIDE && counted > screening.most_narrow);
    count(segment, start, layers);
    if (kept) layers.store(KEPT_ALL, counts);
  }

  // The cell of two slabs, in the first or the second of the lane's columns.
  __device__ Wide at(uint32_t a, uint32_t b, uint32_t which) const {
    const auto own = [&](uint2 both) { return which == 0 ? both.x : both.y; };
    Wide cell = Narrow{counts.counts[a][b][which]}.wide();
    if (spills)
      cell = {own(*patch.spilled(blockIdx.x, OWN_LAYERS).at(OWN_FIRST, a, b)),
              counts.counts[a][b][which]};
    if (!MAY_DERIVE || !whole.own) return cell;
    return Wide{own(__ldg(whole.at(KEPT_FIRST, a, b))), own(__ldg(whole.at(KEPT_ALL, a, b)))} -
           cell;
  }

  // That cell of a narrow segment in both columns.
  __device__ Wide both_at(uint32_t a, uint32_t b) const {
    return side_by_side(counts.counts[a][b][0], counts.counts[a][b][1]);
  }
};
