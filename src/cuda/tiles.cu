// Lists a pass's tiles, in the order that the blocks take them.
#include "cuda/context.cuh"

namespace {

// Lists a swath's tiles row by row. A tile that only fills a cluster has no rows.
__global__ void list_swaths(Screening screening, const Swath *swaths) {
  const Swath swath = swaths[blockIdx.x];
  const Slot slot = screening.slots[swath.slot];
  const uint32_t end = smaller(swath.first_column + SWATH_COLUMNS, slot.tile_columns());
  const uint32_t cluster = screening.cluster;
  const uint32_t steps = screening.steps(swath.slot);
  for (uint32_t row = threadIdx.x; row < slot.column_tiles(swath.first_column, cluster);
       row += blockDim.x) {
    const uint32_t a = smaller(slot.rows_begin() + row, slot.rows_end() - 1);
    const uint32_t rows =
        a < slot.rows_begin() + row ? 0 : smaller(PANEL_SNPS, slot.scan.a_end - a * PANEL_SNPS);
    Tile *tile = screening.tiles + swath.first_tile + row % cluster;
    for (uint32_t column = swath.first_column; column < end; column++)
      tile += smaller(row - row % cluster, slot.column_tiles(column, cluster));
    for (uint32_t column = swath.first_column;
         column < end && row < slot.column_tiles(column, cluster); column++, tile += cluster) {
      const uint32_t b_end = slot.column_end(column);
      uint32_t b = b_end - smaller(tile_panels(screening.planes), b_end - slot.columns_begin());
      // Columns before the rows have no pair, but twins must load the same ones.
      if (cluster == 1) b = larger(b, a);
      *tile = {uint16_t(swath.slot),
               uint16_t(divide_up(steps, CHUNK_STEPS)),
               slot.copy_of(a),
               slot.copy_of(b),
               uint8_t(rows),
               uint8_t(smaller(b_end * PANEL_SNPS, slot.scan.b_end) - b * PANEL_SNPS),
               int16_t(max(int32_t(a - b), -2) * int32_t(PANEL_SNPS))};
    }
  }
}

} // namespace

void list_tiles(const Gpu &gpu, const Screening &screening, const Swath *swaths, uint32_t count) {
  list_swaths<<<count, 2 * WARP, 0, gpu.stream>>>(screening, swaths);
}
