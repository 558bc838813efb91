#include <memory>
#include <utility>

#include "kernels/chunk_products.h"
#include "kernels/pass.h"
#include "kernels/passes.h"
#include "kernels/tiles.h"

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

TENSOMICS_VECTORIZED void squared_deviations(const Chunk& chunk, const double* centers,
                                             double* out) {
  const size_t columns = chunk.columns();
  for (size_t i = 0; i < chunk.rows(); ++i) {
    const double* row = chunk.row(i);
    const double center = centers[i];
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (size_t j = 0; j < columns; ++j) squares += (row[j] - center) * (row[j] - center);
    out[i] = squares;
  }
}

void project(const Chunk& chunk, const RightFactor& basis, const Projection& target,
             Buffer& product) {
  const size_t width = target.offset.size();
  const size_t stride = padded(basis.columns());
  // The chunk may be the very memory that the result replaces.
  product.grow(chunk.rows() * stride);
  basis.multiply(chunk, product.data());
  subtract_from_rows({product.data(), chunk.rows(), width, stride}, target.offset.data(),
                     &target.out[chunk.first() * width]);
  if (target.aside.empty()) return;
  for (size_t i = 0; i < chunk.rows(); ++i)
    target.aside[chunk.first() + i] = product.data()[i * stride + width];
  if (!target.squares.empty())
    squared_deviations(chunk, &target.aside[chunk.first()], &target.squares[chunk.first()]);
}

}  // namespace

Work projection_pass(std::vector<Block> blocks, const MatrixView& basis,
                     const std::vector<Projection>& targets, std::span<double> inner_products) {
  const size_t count = blocks.size();
  require(count > 0 && targets.size() == count, "one target for each block");
  const size_t asides = targets.front().aside.empty() ? 0 : 1;
  const size_t width = basis.columns - asides;
  require(width > 0, "a basis");
  const auto factors = std::make_shared<std::vector<RightFactor>>();
  require(inner_products.size() == count * count, "blocks by blocks inner products");
  for (size_t t = 0; t < count; ++t) {
    factors->emplace_back(blocks[t], basis);
    require(targets[t].aside.size() == blocks[t].rows() * asides, "room for the column set aside");
    require(
        targets[t].squares.empty() || (targets[t].squares.size() == targets[t].aside.size() &&
                                       !blocks[t].storage.is_sparse() && blocks[t].design.empty()),
        "room for the squares of a dense block");
    require(targets[t].offset.size() == width, "one offset for each column of the basis");
    require(targets[t].out.size() == blocks[t].rows() * width, "room for the projected rows");
  }

  Pass pass = pass_of_products(std::move(blocks), width);
  pass.sums.push_back({inner_products, count, true});
  pass.make_kernel = [=] {
    return [=, product = std::make_shared<Buffer>()](std::span<const Chunk> chunks,
                                                     std::span<double* const> partials) {
      const auto projected = [&](size_t t) { return &targets[t].out[chunks[t].first() * width]; };
      for (size_t t = 0; t < count; ++t) {
        project(chunks[t], (*factors)[t], targets[t], *product);
        for (size_t u = 0; u <= t; ++u) {
          partials.front()[u * padded(count) + t] +=
              dot(projected(u), projected(t), chunks[t].rows() * width);
        }
      }
    };
  };

  return schedule(std::move(pass));
}

Work transposed_projection_pass(Block block, const MatrixView& basis, std::span<double> out) {
  const size_t height = block.rows();
  const size_t stride = padded(basis.columns);
  require(out.size() == height * basis.columns, "room for the projected rows");
  const auto factor = std::make_shared<const RightFactor>(block, basis);
  Pass pass = pass_by_rows({std::move(block)});
  pass.make_kernel = [=, rows = pass.chunk_rows] {
    const auto product = std::make_shared<Buffer>(rows * stride);
    return [=](std::span<const Chunk> chunks, std::span<double* const>) {
      const Chunk& chunk = chunks.front();
      factor->multiply(chunk, product->data());
      store_columns({product->data(), chunk.rows(), factor->columns(), stride}, &out[chunk.first()],
                    height);
    };
  };
  return schedule(std::move(pass));
}

}  // namespace tensomics
