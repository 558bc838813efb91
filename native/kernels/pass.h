#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "kernels/blas.h"
#include "runtime/pool.h"
#include "storage/chunk.h"

namespace tensomics {

// A matrix that a pass adds to. A kernel's partial sum of it is padded both ways, for add_gram.
struct Sum {
  std::span<double> total;
  size_t columns;
  // Only its upper triangle is summed, which halves the adding that threads cannot share.
  bool is_symmetric = false;

  [[nodiscard]] size_t rows() const { return total.size() / columns; }
};

// Takes the same rows of every block, and adds to the partial sums, one for each of Pass::sums.
using Kernel = std::function<void(std::span<const Chunk>, std::span<double* const> sums)>;

// A sum or a map over the rows of blocks that have equally many.
struct Pass {
  std::vector<Block> blocks;
  std::vector<Sum> sums;

  // Enough to keep the multipliers busy, and few enough to stay in the cache for a typical study.
  size_t chunk_rows = 128;
  // Whether the kernel takes sparse rows, and a design's effects, as they are. If not, each chunk
  // is spread out and adjusted for it.
  bool keeps_sparse = false;
  // Called once for each worker, so that a kernel can own scratch memory.
  std::function<Kernel()> make_kernel;
  std::function<void()> finish;
};

// For a kernel that does little with each row: wide rows come a few at a time.
Pass pass_by_rows(std::vector<Block> blocks, bool keeps_sparse = true);

// The same, for products with a factor of this width. A long, wide factor stays in no cache, and is
// then worth more rows at a time.
Pass pass_of_products(std::vector<Block> blocks, size_t width);

Work schedule(Pass pass);

inline MatrixView view_of(const Chunk& chunk) {
  return {chunk.row(0), chunk.rows(), chunk.columns(), chunk.stride()};
}

}  // namespace tensomics
