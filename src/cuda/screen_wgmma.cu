// The screen on Hopper: one thread streams chunks into a ring in shared memory, and warpgroups
// multiply and bound them. The L2 cache can't feed the tensor cores, so the two blocks of a cluster
// each load half of their common columns for both.
#include "cuda/hopper.cuh"
#include "cuda/launch.cuh"

namespace {

constexpr uint32_t STAGES = 4, WARPGROUP = 4 * WARP;

// With two planes, four warpgroups each take a quarter of a tile: the bounds need that many warps
// to keep the schedulers busy.
template <uint32_t PLANES>
using WarpCounts = std::conditional_t<PLANES == 2, Fragment<2, 1, 8>, Fragment<3, 2, 4>>;

template <typename Counts> constexpr uint32_t THREADS = Counts::WARPS *WARP + WARPGROUP;

// A block has 65,536 registers. The loading warpgroup hands most of its share to the counting ones.
constexpr uint32_t LOADING_REGISTERS = 24;
template <typename Counts> constexpr uint32_t COUNTING_REGISTERS = Counts::WARPS == 8 ? 240 : 112;

// A tile and its index, which is past the last once there is none.
struct Turn {
  Tile tile;
  uint32_t index;
};

// Addresses in shared memory. Each of a tile's panels has a ring of chunks, and a stage is one
// chunk of each. A stage has two barriers. `full` opens when its bytes have arrived, and keeps the
// counting warps from reading too early. `empty` opens when they are all done with it, and keeps
// the loader from overwriting it. A barrier's parity flips with each lap.
struct Ring {
  uint32_t panels, barriers;
  uint32_t cluster; // a stage is empty once every warp of this many blocks is done with it
  Turn *turns;      // [stage]: of the tile that starts there, under the same barriers

  __device__ Barrier full(uint32_t chunk) const { return {barriers + 16 * (chunk % STAGES)}; }
  __device__ Barrier empty(uint32_t chunk) const { return {full(chunk).address + 8}; }
  __device__ void await_full(uint32_t chunk) const { full(chunk).wait(chunk / STAGES % 2); }
  __device__ void await_empty(uint32_t chunk) const { empty(chunk).wait(chunk / STAGES % 2 ^ 1); }
};

// Tells the compiler that a warp's lanes agree, and has it keep the value rather than work it out
// again. Check for spills after any change here: one more __syncwarp() in the loop over tiles has
// made it give up the warp's shared registers.
__device__ inline uint32_t uniform(uint32_t value) { return __shfl_sync(~0U, value, 0); }

__device__ inline Tile uniform(Tile tile) {
  uint4 words;
  memcpy(&words, &tile, sizeof tile);
  words = {uniform(words.x), uniform(words.y), uniform(words.z), uniform(words.w)};
  memcpy(&tile, &words, sizeof tile);
  return tile;
}

// Tiles differ in cost, so a block takes whichever is next. That also keeps a scan's tiles together
// in time, and their panels in the L2 cache. Twins must keep to tiles that are neighbours.
__device__ uint32_t tile_after(uint32_t index, const Screening &screening) {
  if (screening.cluster > 1) return index + gridDim.x;
  return gridDim.x + atomicInc(screening.tiles_dealt, screening.tile_count - 1);
}

template <uint32_t PLANES> __device__ void load_tiles(const Screening &screening, Ring ring) {
  constexpr uint32_t BYTES = chunk_bytes(PLANES);
  const uint32_t half = blockIdx.x % 2 * BYTES / 2;
  uint32_t loaded = 0, index = blockIdx.x;
  for (; index < screening.tile_count; index = tile_after(index, screening)) {
    const Tile tile = screening.tiles[index];
    const bool has_two = tile.columns > PANEL_SNPS;
    prefetch(screening.sides + tile.slot * screening.side_count);
    prefetch(screening.sides + (tile.slot + 1) * screening.side_count - 1);
    ring.await_empty(loaded);
    ring.turns[loaded % STAGES] = {tile, index};
    const uint8_t *rows = screening.chunk(tile.a_panel, 0);
    const uint8_t *columns = screening.chunk(tile.b_panel, 0);
#pragma unroll 1
    for (uint32_t left = tile.chunks; left > 0; left--, loaded++, rows += BYTES, columns += BYTES) {
      const Barrier full = ring.full(loaded);
      const uint32_t to = ring.panels + loaded % STAGES * BYTES;
      const auto share = [&](uint32_t place, const uint8_t *from) {
        if (ring.cluster == 1) return bulk_copy(place, from, BYTES, full);
        bulk_copy_to_both(place + half, from + half, BYTES / 2, full);
      };
      ring.await_empty(loaded);
      full.expect((2 + has_two) * BYTES);
      bulk_copy(to, rows, BYTES, full);
      share(to + STAGES * BYTES, columns);
      if (has_two) share(to + 2 * STAGES * BYTES, columns + size_t{screening.chunks} * BYTES);
    }
  }
  // The block must outlast the last arrivals from its twin.
  for (uint32_t i = 0; i < STAGES; i++) ring.await_empty(loaded + i);
  ring.turns[loaded % STAGES].index = index;
  ring.full(loaded).expect(0); // which tells the counting warps to stop
}

// A warpgroup's instruction takes 64 rows of planes. With two planes those are 32 SNPs, whose
// planes are each warp's top and bottom rows. With three they are 64 SNPs, and each plane is an
// instruction.
template <typename Shape> class WarpgroupCounter {
  static constexpr uint32_t PLANES = Shape::PLANES;
  static constexpr uint32_t WARP_ROWS = PANEL_GROUPS / Shape::A_GROUPS;
  bool idle = false; // the warpgroup has no pair in this tile
  const Ring ring;
  const uint32_t warp, tile_count;
  uint32_t step = 0, released = 0; // both run on from tile to tile

  // Hands back the stage that the finished steps have used up, if there is one.
  __device__ void release(uint32_t finished_steps) {
    if (released == finished_steps / CHUNK_STEPS) return;
    if (threadIdx.x % WARP < ring.cluster) ring.empty(released).arrive_in(threadIdx.x % WARP);
    released++;
  }

public:
  static constexpr bool HAS_SPARE_MEMORY = true, HAS_QUICK_HALVES = true;
  static constexpr uint32_t WORD_BITS = 32;
  using Counts = Shape;

  __device__ WarpgroupCounter(Ring ring, uint32_t warp, uint32_t tile_count)
      : ring(ring), warp(warp), tile_count(tile_count) {}
  __device__ uint32_t a_group() const { return warp % WARP_ROWS * Counts::A_GROUPS; }
  __device__ uint32_t b_group() const { return warp / WARP_ROWS * Counts::B_GROUPS; }

  __device__ bool begin_tile(Tile &tile, uint32_t &index) {
    ring.await_full(step / CHUNK_STEPS);
    // All take the first lane's copy, so none is still to read it when the stage is handed back.
    const Turn &turn = ring.turns[step / CHUNK_STEPS % STAGES];
    tile = uniform(turn.tile), index = uniform(turn.index);
    idle = b_group() * GROUP_SNPS >= tile.columns ||
           warp % WARP_ROWS / 4 * PANEL_SNPS / 2 >= tile.rows;
    return index < tile_count;
  }

  // Lets steps go by, if the warpgroup is idle.
  __device__ bool skips(uint32_t steps) {
    if (!idle) return false;
    for (const uint32_t end = step + steps; step < end; release(step)) {
      ring.await_full(step / CHUNK_STEPS);
      step = smaller(end, (step / CHUNK_STEPS + 1) * CHUNK_STEPS);
    }
    return true;
  }

  __device__ void end_tile() {
    step = divide_up(step, CHUNK_STEPS) * CHUNK_STEPS;
    release(step);
  }

  // Finishes the chunk in hand, takes whole ones at once, on which the tensor cores run fastest,
  // and then starts another.
  __device__ void add(Counts &counts, uint32_t steps) {
    const auto pin_all = [](uint32_t(&pair)[2], uint32_t, uint32_t) { pin(pair[0]), pin(pair[1]); };
    const uint32_t end = step + steps;
    counts.for_each(pin_all);
#pragma unroll 1
    for (; step < end && step % CHUNK_STEPS != 0; step++) issue<1>(counts);
#pragma unroll 1
    for (; step + CHUNK_STEPS <= end; step += CHUNK_STEPS) {
      ring.await_full(step / CHUNK_STEPS);
      issue<CHUNK_STEPS>(counts);
      wgmma_wait<1>(); // all but the group just issued are done with their stage
      release(step);
    }
    if (step < end) {
      ring.await_full(step / CHUNK_STEPS);
#pragma unroll 1
      do issue<1>(counts);
      while (++step < end);
    }
    wgmma_wait<0>(); // the accumulators are about to be read
    counts.for_each(pin_all);
    release(step);
  }

private:
  // Starts the products of the next STEPS steps, which lie in one chunk.
  template <uint32_t STEPS> __device__ void issue(Counts &counts) {
    constexpr uint32_t ACROSS = strip_bytes(PLANES), RING_BYTES = STAGES * chunk_bytes(PLANES);
    const uint64_t rows = matrix_descriptor(ring.panels + warp % WARP_ROWS / 4 * ACROSS / 2, ACROSS,
                                            PLANES == 2 ? SLAB_BYTES : 3 * SLAB_BYTES);
    const uint64_t columns = matrix_descriptor(
        ring.panels + columns_in_chunks<PLANES>(b_group(), RING_BYTES), ACROSS, SLAB_BYTES);
    const uint32_t first = step % (STAGES * CHUNK_STEPS) * step_bytes(PLANES);
    wgmma_fence(); // orders our own writes to the accumulators before the tensor cores'
#pragma unroll
    for (uint32_t i = 0; i < STEPS; i++)
#pragma unroll
      for (uint32_t plane = 0; plane < Counts::A_SLABS / 2; plane++)
        wgmma(counts.counts[plane], counts.counts[Counts::A_SLABS / 2 + plane],
              moved(moved(rows, first), i * step_bytes(PLANES) + plane * SLAB_BYTES),
              moved(moved(columns, first), i * step_bytes(PLANES)));
    wgmma_commit();
  }
};

template <uint32_t PLANES, typename Variant>
__global__ void __launch_bounds__(THREADS<WarpCounts<PLANES>>, 1)
    screen(const __grid_constant__ Screening screening) {
  using Counts = WarpCounts<PLANES>;
  static_assert(Counts::WARPS * WARP * COUNTING_REGISTERS<Counts> + WARPGROUP * LOADING_REGISTERS <=
                    65536,
                "the warpgroups' registers fit a multiprocessor");
  extern __shared__ __align__(1024) uint8_t stages[];
  __shared__ uint64_t barriers[2 * STAGES];
  __shared__ Turn turns[STAGES];
  const Ring ring = {uniform(shared_address(stages)), uniform(shared_address(barriers)),
                     screening.cluster, turns};
  const uint32_t warp = uniform(threadIdx.x / WARP);
  if (threadIdx.x < STAGES) {
    ring.full(threadIdx.x).initialise(1);
    ring.empty(threadIdx.x).initialise(Counts::WARPS * ring.cluster);
  }
  sync_cluster(); // both blocks' barriers exist before either arrives at one

  if (warp >= Counts::WARPS) {
    give_up_registers<LOADING_REGISTERS>();
    if (warp == Counts::WARPS && is_elected()) load_tiles<PLANES>(screening, ring);
  } else {
    claim_registers<COUNTING_REGISTERS<Counts>>();
    WarpgroupCounter<Counts> counter(ring, warp, screening.tile_count);
    walk_tiles<Variant>(screening, counter);
  }
}

} // namespace

template <>
cudaError_t launch_screen<Instruction::WGMMA>(const Screening &screening, uint32_t blocks,
                                              cudaStream_t stream) {
  return choose_instance<true>(screening, [&](auto planes, auto variant) {
    return launch_kernel(screen<planes.value, decltype(variant)>, screening, blocks,
                         THREADS<WarpCounts<planes.value>>, STAGES, stream);
  });
}
