
#include <memory>
#include <utility>

#include "kernels/gram_tiles.h"
#include "kernels/pass.h"
#include "kernels/passes.h"

namespace tensomics {
namespace {

TENSOMICS_VECTORIZED void subtract_from_rows(const MatrixView& x, const double* offset,
                                             double* out) {
  const size_t columns = x.columns;
  for (size_t i = 0; i < x.rows; ++i) {
    const double* row = x.values + i * x.stride;
#pragma omp simd
    for (size_t j = 0; j < columns; ++j) out[i * columns + j] = row[j] - offset[j];
  }
}

void project(const Chunk& chunk, const MatrixView& basis, const Projection& target,
             Buffer& product) {
  const size_t width = basis.columns;
  // The chunk may be the very memory that the result replaces.
  product.grow(chunk.rows() * padded(width));
  multiply(view_of(chunk), basis, product.data(), padded(width));
  subtract_from_rows({product.data(), chunk.rows(), width, padded(width)}, target.offset.data(),
                     &target.out[chunk.first() * width]);
}

}  // namespace

Work projection_pass(std::vector<Block> blocks, const MatrixView& basis,
                     const std::vector<Projection>& targets, std::span<double> inner_products) {
  const size_t count = blocks.size();
  const size_t width = basis.columns;
  require(targets.size() == count, "one target for each block");
  require(inner_products.size() == count * count, "blocks by blocks inner products");
  for (size_t t = 0; t < count; ++t) {
    require(basis.rows == blocks[t].columns(), "one row of the basis for each column of a block");
    require(targets[t].offset.size() == width, "one offset for each column of the basis");
    require(targets[t].out.size() == blocks[t].rows() * width, "room for the projected rows");
  }

  Pass pass;
  pass.blocks = std::move(blocks);
  pass.sums.push_back({inner_products, count});
  pass.make_kernel = [=] {
    return [=, product = std::make_shared<Buffer>()](std::span<const Chunk> chunks,
                                                     std::span<double* const> partials) {
      const auto projected = [&](size_t t) { return &targets[t].out[chunks[t].first() * width]; };
      for (size_t t = 0; t < count; ++t) {
        project(chunks[t], basis, targets[t], *product);
        for (size_t u = 0; u <= t; ++u) {
          partials.front()[u * padded(count) + t] +=
              dot(projected(u), projected(t), chunks[t].rows() * width);
        }
      }
    };
  };
  pass.finish = [=] { mirror_upper(inner_products.data(), count, count); };
  return schedule(std::move(pass));
}

}  // namespace tensomics
