// How a batch lies in device memory for the screening kernels.
//
// For each scan the samples are sorted by segment and side, and each side is padded to whole steps.
// The scan's SNPs are then written as panels of bit planes, in chunks that are stored as shared
// memory wants them: [strip of 128 samples][group of 8 SNPs][plane][SNP][16 bytes].
#pragma once

#include "base/transpose.h"
#include "engine/grouping.h"

#include <cuda_runtime.h>

constexpr uint32_t WARP = 32;
constexpr uint32_t GROUP_SNPS = 8, PANEL_GROUPS = 8, PANEL_SNPS = GROUP_SNPS * PANEL_GROUPS;
constexpr uint32_t STEP_SAMPLES = 256; // what one matrix instruction sums over
constexpr uint32_t CHUNK_STEPS = 4, CHUNK_SAMPLES = CHUNK_STEPS * STEP_SAMPLES;
constexpr uint32_t STRIP_SAMPLES = 128, STEP_STRIPS = STEP_SAMPLES / STRIP_SAMPLES;
constexpr uint32_t SNP_BYTES = STRIP_SAMPLES / 8;
constexpr uint32_t SLAB_BYTES = GROUP_SNPS * SNP_BYTES; // a strip of one plane of a group
constexpr uint32_t SHEET_PANELS = 4, SHEET_SNPS = SHEET_PANELS * PANEL_SNPS; // regrouped together
constexpr uint32_t SWATH_COLUMNS = 8; // tiles that run together share their panels in the L2 cache

__host__ __device__ constexpr uint32_t strip_bytes(uint32_t planes) {
  return PANEL_GROUPS * planes * SLAB_BYTES;
}
__host__ __device__ constexpr uint32_t step_bytes(uint32_t planes) {
  return STEP_STRIPS * strip_bytes(planes);
}
__host__ __device__ constexpr uint32_t chunk_bytes(uint32_t planes) {
  return CHUNK_STEPS * step_bytes(planes);
}

// A tile is one panel of rows by as many panels of columns as the registers hold.
__host__ __device__ constexpr uint32_t tile_panels(uint32_t planes) { return planes == 2 ? 2 : 1; }
__host__ __device__ constexpr uint32_t tile_pairs(uint32_t planes) {
  return PANEL_SNPS * PANEL_SNPS * tile_panels(planes);
}

constexpr uint32_t STAGE_BYTES = (1 + tile_panels(2)) * chunk_bytes(2); // a chunk of a tile
static_assert(STAGE_BYTES == (1 + tile_panels(3)) * chunk_bytes(3),
              "tiles of either shape fill a stage");

// Where a SNP's 16 bytes lie, from its slab in the first strip.
template <uint32_t PLANES> __device__ inline uint32_t in_strips(uint32_t snp, uint32_t strip) {
  return strip * strip_bytes(PLANES) + snp * SNP_BYTES;
}

// Where a group of a tile's columns starts, if the tile's panels lie `apart`, with the rows' first.
template <uint32_t PLANES>
__device__ inline uint32_t columns_in_chunks(uint32_t group, uint32_t apart) {
  return (1 + group / PANEL_GROUPS) * apart + group % PANEL_GROUPS * PLANES * SLAB_BYTES;
}

// A scan with its panels: those of its rows, and then those of its other columns.
struct Slot {
  Scan scan;
  uint32_t first_panel;

  __host__ __device__ uint32_t rows_begin() const { return scan.a_begin / PANEL_SNPS; }
  __host__ __device__ uint32_t rows_end() const { return divide_up(scan.a_end, PANEL_SNPS); }
  __host__ __device__ uint32_t columns_begin() const { return scan.b_begin / PANEL_SNPS; }
  __host__ __device__ uint32_t columns_end() const { return divide_up(scan.b_end, PANEL_SNPS); }
  __host__ __device__ uint32_t gap() const {
    return larger(columns_begin(), rows_end()) - rows_end();
  }
  __host__ __device__ uint32_t panels() const { return columns_end() - rows_begin() - gap(); }

  // Between a panel of the arrangement, its source, and its copy for this scan.
  __device__ uint32_t copy_of(uint32_t source) const {
    return first_panel + source - rows_begin() - (source < rows_end() ? 0 : gap());
  }
  __device__ uint32_t source_of(uint32_t panel) const {
    const uint32_t source = panel - first_panel + rows_begin();
    return source < rows_end() ? source : source + gap();
  }

  // Columns of tiles count from the right, so that a narrow one is also the shortest.
  __host__ __device__ uint32_t tile_columns() const {
    return divide_up(columns_end() - columns_begin(), tile_panels(scan.planes));
  }
  __host__ __device__ uint32_t column_end(uint32_t column) const {
    return columns_end() - column * tile_panels(scan.planes);
  }
  __host__ __device__ uint32_t column_tiles(uint32_t column, uint32_t cluster) const {
    const uint32_t rows = smaller(rows_end(), column_end(column)) - rows_begin();
    return cluster == 1 ? rows : rows + rows % 2;
  }
};

// Up to SWATH_COLUMNS columns of a slot's tiles.
struct Swath {
  uint32_t slot, first_column, first_tile;
};

struct alignas(16) Tile {
  uint16_t slot, chunks;
  uint32_t a_panel, b_panel;
  uint8_t rows, columns; // SNPs, up to the scan's ends
  int16_t diagonal;      // the first row's position less the first column's, clamped
};

struct alignas(8) Side {
  uint32_t end, size; // in steps; in samples
};

// The two sides of a segment of cases and controls, which load together.
struct alignas(16) Segment {
  Side first, second;

  __device__ uint32_t size() const { return first.size + second.size; }
};
