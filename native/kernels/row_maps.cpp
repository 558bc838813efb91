// The passes that turn each row of one block into a row of the result.

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/pass.h"
#include "kernels/passes.h"

namespace tensomics {
namespace {

Work map_rows(Block block, std::vector<Sum> sums, const Kernel& kernel) {
  Pass pass;
  pass.blocks.push_back(std::move(block));
  pass.sums = std::move(sums);

  pass.make_kernel = [=] { return kernel; };
  return schedule(std::move(pass));
}

struct Moments {
  double missing;
  double mean;
  double squares;
};

TENSOMICS_VECTORIZED Moments moments_of(const double* row, size_t count,
                                        double* missing_by_column) {
  // Measured from one of its own values, a constant row has exactly no spread.
  const double* present = std::find_if(row, row + count, [](double x) { return !std::isnan(x); });
  const double origin = present == row + count ? 0 : *present;
  double missing = 0;
  double sum = 0;
  double squares = 0;
#pragma omp simd reduction(+ : missing, sum, squares)
  for (size_t j = 0; j < count; ++j) {
    const double absent = std::isnan(row[j]) ? 1 : 0;
    const double distance = std::isnan(row[j]) ? 0 : row[j] - origin;
    missing_by_column[j] += absent;
    missing += absent;
    sum += distance;
    squares += distance * distance;
  }
  const double offset = sum / (static_cast<double>(count) - missing);
  return {missing, origin + offset, squares - sum * offset};
}

}  // namespace

Work copy_pass(Block block, std::span<double> out) {
  require(out.size() == block.rows() * block.columns(), "room for the block");
  return map_rows(std::move(block), {}, [=](std::span<const Chunk> chunks, auto) {
    const Chunk& chunk = chunks.front();
    for (size_t i = 0; i < chunk.rows(); ++i) {
      std::copy_n(chunk.row(i), chunk.columns(), &out[(chunk.first() + i) * chunk.columns()]);
    }
  });
}

Work row_moments_pass(Block block, const RowMoments& moments) {
  for (const auto& list : {moments.missing, moments.means, moments.squares}) {
    require(list.size() == block.rows(), "one moment for each row");
  }
  require(moments.missing_by_column.size() == block.columns(), "one count for each column");
  const Sum counts{moments.missing_by_column, block.columns()};
  return map_rows(std::move(block), {counts},
                  [=](std::span<const Chunk> chunks, std::span<double* const> sums) {
                    const Chunk& chunk = chunks.front();
                    for (size_t i = 0; i < chunk.rows(); ++i) {
                      const Moments row = moments_of(chunk.row(i), chunk.columns(), sums.front());
                      moments.missing[chunk.first() + i] = row.missing;
                      moments.means[chunk.first() + i] = row.mean;
                      moments.squares[chunk.first() + i] = row.squares;
                    }
                  });
}

}  // namespace tensomics
