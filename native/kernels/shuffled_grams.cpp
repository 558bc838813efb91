#include <memory>
#include <utility>

#include "kernels/chunk_products.h"
#include "kernels/pass.h"
#include "kernels/passes.h"
#include "kernels/tiles.h"

namespace tensomics {
namespace {

// SplitMix64 (Steele, Lea and Flood 2014). It can start anywhere, so each chunk has its own stream.
uint64_t next_random(uint64_t& state) {
  state += 0x9e3779b97f4a7c15;
  uint64_t bits = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

void shuffle(double* row, size_t length, uint64_t& state) {
  uint64_t bits = 0;
  for (size_t j = 1; j < length; ++j) {
    bits = j % 2 == 1 ? next_random(state) : bits >> 32;
    std::swap(row[j], row[((bits & UINT32_MAX) * (j + 1)) >> 32]);
  }
}

}  // namespace

Work shuffled_grams_pass(Block block, const MatrixView& b, uint64_t seed,
                         const std::vector<std::span<double>>& sums) {
  const size_t size = b.columns;
  const auto factor = std::make_shared<const RightFactor>(block, b);
  Pass pass = pass_by_rows({std::move(block)});
  for (const std::span<double> sum : sums) {
    require(sum.size() == size * size, "square sums, as wide as the factor");
    pass.sums.push_back({sum, size, true});
  }
  pass.make_kernel = [=, rows = pass.chunk_rows] {
    const auto product = std::make_shared<Buffer>(rows * padded(size) + kLine);
    return [=](std::span<const Chunk> chunks, std::span<double* const> partials) {
      const Chunk& chunk = chunks.front();
      factor->multiply(chunk, product->data());
      uint64_t place = seed << 32 | chunk.first();
      uint64_t state = next_random(place);
      for (double* const partial : partials) {
        for (size_t i = 0; i < chunk.rows(); ++i)
          shuffle(product->data() + i * padded(size), size, state);
        add_gram({product->data(), chunk.rows(), size, padded(size)}, size, partial);
      }
    };
  };
  return schedule(std::move(pass));
}

}  // namespace tensomics
