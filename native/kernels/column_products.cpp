// The passes whose result has a row for each column of the block.

#include <algorithm>
#include <memory>
#include <utility>

#include "kernels/chunk_products.h"
#include "kernels/pass.h"
#include "kernels/passes.h"

namespace tensomics {
namespace {

// Sums chunk' A, where `fill` writes the padded rows of A that belong to a chunk.
Work sum_transposed_products(Block block, size_t width, std::span<double> sum,
                             const std::function<void(const Chunk&, double*)>& fill) {
  require(sum.size() == (block.columns() + correction_rows(block)) * width,
          "a sum with a row for each column of the block, and its scratch");
  Pass pass = pass_of_products({block}, width);
  pass.sums.push_back({sum, width});
  pass.make_kernel = [=, rows = pass.chunk_rows] {
    const auto a = std::make_shared<Buffer>(rows * padded(width));
    return [=](std::span<const Chunk> chunks, std::span<double* const> partials) {
      const Chunk& chunk = chunks.front();
      fill(chunk, a->data());
      add_transposed_product(chunk, {a->data(), chunk.rows(), width, padded(width)}, partials[0]);
    };
  };
  pass.finish = [=, block = std::move(block)] { finish_transposed_product(block, sum, width); };
  return schedule(std::move(pass));
}

}  // namespace

Work transposed_product_pass(Block block, const MatrixView& a, std::span<double> sum) {
  require(a.rows == block.rows(), "a factor with one row for each row of the block");
  return sum_transposed_products(std::move(block), a.columns, sum,
                                 [a](const Chunk& chunk, double* out) {
                                   for (size_t i = 0; i < chunk.rows(); ++i) {
                                     std::copy_n(a.values + (chunk.first() + i) * a.stride,
                                                 a.columns, out + i * padded(a.columns));
                                   }
                                 });
}

Work gram_product_pass(Block block, const MatrixView& b, std::span<double> sum) {
  const auto factor = std::make_shared<const RightFactor>(block, b);
  return sum_transposed_products(
      std::move(block), b.columns, sum,
      [factor](const Chunk& chunk, double* out) { factor->multiply(chunk, out); });
}

}  // namespace tensomics
