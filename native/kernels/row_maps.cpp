// The passes that turn each row of one block into a row of the result.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <memory>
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

// Mapping a range's fresh pages in one call is cheaper than a fault for each. Huge pages would be
// cheaper still at best, but stall the pass whenever the system has none at hand.
void prefault_ahead([[maybe_unused]] std::span<double> out, [[maybe_unused]] size_t row,
                    [[maybe_unused]] size_t columns) {
#ifdef __linux__
  constexpr int kPopulateWrite =
      23;  // Newer than the headers we build with. Old kernels refuse it.
  static const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  if (row % kRangeUnit != 0) return;
  void* start = &out[row * columns];
  size_t bytes = std::min(kRangeUnit * columns, out.size() - row * columns) * sizeof(double);
  if (std::align(page, page, start, bytes) != nullptr) madvise(start, bytes, kPopulateWrite);
#endif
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

Work projection_pass(Block block, const MatrixView& basis, std::span<double> out) {
  require(basis.rows == block.columns(), "one row of the basis for each column of the block");
  require(out.size() == block.rows() * basis.columns, "room for the projected rows");
  return map_rows(std::move(block), {}, [=](std::span<const Chunk> chunks, auto) {
    const Chunk& chunk = chunks.front();
    prefault_ahead(out, chunk.first(), basis.columns);
    multiply(view_of(chunk), basis, &out[chunk.first() * basis.columns], basis.columns);
  });
}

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
