#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "kernels/blas.h"
#include "runtime/pool.h"
#include "storage/block.h"

namespace tensomics {

// Takes the same rows of every block, and adds to the partial sums, one for each of Pass::sums.
using Kernel = std::function<void(std::span<const Chunk>, std::span<double* const> sums)>;

// A sum or a map over the rows of blocks that have equally many.
struct Pass {
  std::vector<Block> blocks;
  // Where the totals go. They are added to.
  std::vector<std::span<double>> sums;
  size_t chunk_rows = 0;
  // Called once for each worker, so that a kernel can own scratch memory.
  std::function<Kernel()> make_kernel;
  std::function<void()> finish;
};

Work schedule(Pass pass);

// Rows in a chunk that stays in the second-level cache, or, for wide blocks, that keeps BLAS busy.
size_t chunk_rows_for(const std::vector<Block>& blocks);

inline MatrixView view_of(const Chunk& chunk) {
  return {chunk.row(0), chunk.rows(), chunk.columns(), chunk.stride()};
}

}  // namespace tensomics
