#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/pass.h"
#include "kernels/passes.h"
#include "kernels/tiles.h"

namespace tensomics {
namespace {

// Whole Lines, as in add_gram: what lies past a row goes into the padding of the sums.
TENSOMICS_VECTORIZED void add_column_sums(const MatrixView& x, double* sums) {
  for (size_t j = 0; j < x.columns; j += kLine) {
    // Two sums take turns, so that neither waits for its last addition.
    Line even{};
    Line odd{};
    const auto line_of = [&](size_t i) {
      return reinterpret_cast<const Line*>(x.values + i * x.stride + j);
    };
    for (size_t i = 0; i + 1 < x.rows; i += 2) {
      even += *line_of(i);
      odd += *line_of(i + 1);
    }
    if (x.rows % 2 == 1) even += *line_of(x.rows - 1);
    *reinterpret_cast<Line*>(sums + j) += even + odd;
  }
}

}  // namespace

Work gram_pass(std::vector<Block> blocks, const GramSums& sums) {
  const size_t count = blocks.size();
  require(count > 0 && sums.grams.size() == count && sums.column_sums.size() == count,
          "one Gram matrix and one list of sums for each block");
  require(sums.inner_products.size() == count * count, "blocks by blocks inner products");
  const size_t size = blocks.front().columns();
  const bool has_grams = !sums.grams.front().empty();

  Pass pass = has_grams ? Pass() : pass_by_rows(blocks, false);
  for (size_t t = 0; t < count; ++t) {
    require(blocks[t].columns() == size, "blocks of equal width");
    require(sums.grams[t].size() == (has_grams ? size * size : 0),
            "a columns by columns Gram matrix");
    require(sums.column_sums[t].size() == size, "one sum for each column");
    pass.sums.insert(pass.sums.end(), {{sums.grams[t], size, true}, {sums.column_sums[t], size}});
  }
  pass.sums.push_back({sums.inner_products, count, true});

  pass.blocks = std::move(blocks);

  pass.make_kernel = [=] {
    return [=](std::span<const Chunk> chunks, std::span<double* const> partials) {
      for (size_t t = 0; t < count; ++t) {
        const MatrixView x = view_of(chunks[t]);
        double* const column_sums = partials[2 * t + 1];
        add_column_sums(x, column_sums);
        if (!std::all_of(column_sums, column_sums + size,
                         [](double s) { return std::isfinite(s); })) {
          throw Failure("NOT_FINITE", "A block holds missing or infinite values.");
        }
        if (has_grams) add_gram(x, size, partials[2 * t]);
        for (size_t u = 0; u < (has_grams ? t : t + 1); ++u) {
          partials.back()[u * padded(count) + t] +=
              dot(chunks[u].row(0), x.values, x.rows * x.stride);
        }
      }
    };
  };
  pass.finish = [=] {
    for (size_t t = 0; has_grams && t < count; ++t) {
      double& trace = sums.inner_products[t * count + t];
      for (size_t j = 0; j < size; ++j) trace += sums.grams[t][j * size + j];
    }
  };
  return schedule(std::move(pass));
}

}  // namespace tensomics
