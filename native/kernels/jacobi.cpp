#include "kernels/jacobi.h"

#include <algorithm>
#include <cmath>

#include "runtime/memory.h"

namespace tensomics {
namespace {

// The angle that leaves the least in entry (p, q), over all matrices (Cardoso and Souloumiac 1996).
TENSOMICS_VECTORIZED double best_angle(const double* pp, const double* qq, const double* pq,
                                       size_t count) {
  double cross = 0;
  double excess = 0;
#pragma omp simd reduction(+ : cross, excess)
  for (size_t k = 0; k < count; ++k) {
    const double on = pp[k] - qq[k];
    const double off = 2 * pq[k];
    cross += on * off;
    excess += on * on - off * off;
  }
  return std::atan2(2 * cross, excess) / 4;
}

TENSOMICS_VECTORIZED void rotate(double* x, double* y, size_t count, double cos, double sin) {
#pragma omp simd
  for (size_t k = 0; k < count; ++k) {
    const double a = x[k];
    const double b = y[k];
    x[k] = cos * a + sin * b;
    y[k] = cos * b - sin * a;
  }
}

// The entries that lie in both turned rows and both turned columns turn by twice the angle.
TENSOMICS_VECTORIZED void rotate_plane(double* pp, double* qq, double* pq, size_t count,
                                       double angle) {
  const double cos = std::cos(2 * angle);
  const double sin = std::sin(2 * angle);
#pragma omp simd
  for (size_t k = 0; k < count; ++k) {
    const double middle = (pp[k] + qq[k]) / 2;
    const double gap = (pp[k] - qq[k]) / 2;
    const double turned_gap = cos * gap + sin * pq[k];
    pq[k] = cos * pq[k] - sin * gap;
    pp[k] = middle + turned_gap;
    qq[k] = middle - turned_gap;
  }
}

}  // namespace

Work jacobi_sweep(std::span<double> stack, std::span<double> axes, size_t size, double threshold,
                  std::span<double> largest_sine) {
  require(size > 0 && axes.size() == size * size, "size by size axes");
  const size_t entries = size * (size + 1) / 2;
  require(!stack.empty() && stack.size() % entries == 0, "a stack with one row for each entry");
  require(largest_sine.size() == 1, "room for one sine");
  const size_t count = stack.size() / entries;
  const auto entry = [=](size_t a, size_t b) {
    const size_t gap = std::max(a, b) - std::min(a, b);
    return &stack[(gap * (2 * size + 1 - gap) / 2 + std::min(a, b)) * count];
  };

  return independent_tasks(1, [=](size_t, const Cancellation& cancellation) {
    largest_sine[0] = 0;
    for (size_t p = 0; p < size; ++p) {
      for (size_t q = p + 1; q < size; ++q) {
        cancellation.check();
        const double angle = best_angle(entry(p, p), entry(q, q), entry(p, q), count);
        const double cos = std::cos(angle);
        const double sin = std::sin(angle);
        largest_sine[0] = std::max(largest_sine[0], std::abs(sin));
        if (std::abs(sin) <= threshold) continue;
        rotate_plane(entry(p, p), entry(q, q), entry(p, q), count, angle);
        for (size_t r = 0; r < size; ++r) {
          if (r != p && r != q) rotate(entry(p, r), entry(q, r), count, cos, sin);
        }
        rotate(&axes[p * size], &axes[q * size], size, cos, sin);
      }
    }
  });
}

}  // namespace tensomics
