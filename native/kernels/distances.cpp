// Compiled without fused multiply-adds, and summed in order: equal distances must round alike here
// and in R.

#include "kernels/distances.h"

#include <algorithm>
#include <cmath>

#include "runtime/memory.h"

namespace tensomics {
namespace {

// out[j] for j below `count`, from column i to column i + 1 + j.
TENSOMICS_VECTORIZED void distances_from(const MatrixView& points, size_t i, size_t count,
                                         bool squared, double* out) {
  std::fill_n(out, count, 0.0);
  for (size_t d = 0; d < points.rows; ++d) {
    const double* const own = points.values + d * points.stride + i;
    const double origin = *own;
#pragma omp simd
    for (size_t j = 0; j < count; ++j) out[j] += (origin - own[1 + j]) * (origin - own[1 + j]);
  }
#pragma omp simd
  for (size_t j = 0; j < count; ++j) {
    const double distance = std::sqrt(out[j]);
    out[j] = squared ? distance * distance : distance;
  }
}

}  // namespace

Work pair_distances(const MatrixView& points, bool squared, std::span<double> out) {
  static constexpr size_t kPointsAtOnce = 64;
  const size_t n = points.columns;
  require(out.size() == checked_product(n, n - 1) / 2, "room for every pair");
  return independent_tasks(divide_up(n, kPointsAtOnce), [=](size_t task,
                                                            const Cancellation& cancellation) {
    for (size_t i = task * kPointsAtOnce; i < std::min(n - 1, (task + 1) * kPointsAtOnce); ++i) {
      cancellation.check();
      distances_from(points, i, n - 1 - i, squared, &out[i * n - i * (i + 1) / 2]);
    }
  });
}

}  // namespace tensomics
