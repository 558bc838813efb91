// With AVX-512, OpenBLAS's dsyrk reaches a third to three quarters of its dgemm rate on a chunk.
// Tiles held in registers, read straight from the chunk, reach all of it.

#include "kernels/gram_tiles.h"

#include <algorithm>

#include "runtime/memory.h"

namespace tensomics {

#ifdef __x86_64__
namespace {

constexpr size_t kWidestTile = 3;

// Rows i to i + 8 of x' x, and `Width` vectors of its columns from j on.
template <size_t Width>
__attribute__((target("avx512f"))) void add_tile(const MatrixView& x, size_t i, size_t j,
                                                 double* out) {
  const size_t stride = padded(x.columns);
  double* const corner = out + i * stride + j;
  Line sums[kLine][Width] = {};
  for (size_t r = 0; r < kLine; ++r) {
    for (size_t v = 0; v < Width; ++v) __builtin_prefetch(corner + r * stride + v * kLine, 1);
  }
  for (const double* row = x.values; row != x.values + x.rows * x.stride; row += x.stride) {
#pragma GCC unroll 8
    for (size_t r = 0; r < kLine; ++r) {
#pragma GCC unroll 3
      for (size_t v = 0; v < Width; ++v) {
        sums[r][v] += row[i + r] * reinterpret_cast<const Line*>(row + j)[v];
      }
    }
  }
#pragma GCC unroll 8
  for (size_t r = 0; r < kLine; ++r) {
#pragma GCC unroll 3
    for (size_t v = 0; v < Width; ++v)
      reinterpret_cast<Line*>(corner + r * stride)[v] += sums[r][v];
  }
}

void add_gram_by_tiles(const MatrixView& x, size_t leading, double* out) {
  // Narrow tiles are slow, so the strip that is left over goes first, where it has the fewest.
  constexpr size_t kStrip = kWidestTile * kLine;
  const size_t columns = divide_up(x.columns, kLine) * kLine;
  for (size_t strip = 0, end = columns % kStrip; end <= columns; strip = end, end += kStrip) {
    for (size_t i = 0; i < std::min(leading, end); i += kLine) {
      const size_t j = std::max(i, strip);
      const size_t width = (end - j) / kLine;
      (width == 3 ? add_tile<3> : width == 2 ? add_tile<2> : add_tile<1>)(x, i, j, out);
    }
  }
}

}  // namespace
#endif

void add_gram(const MatrixView& x, size_t leading, double* out) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return add_gram_by_tiles(x, leading, out);
#endif
  add_upper_gram(x.part(0, 0, x.rows, leading), out, padded(x.columns));
  if (leading == x.columns) return;
  add_product(x.part(0, 0, x.rows, leading).t(), x.part(0, leading, x.rows, x.columns),
              out + leading, padded(x.columns));
}

void mirror_upper(double* matrix, size_t size, size_t stride) {
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j < i; ++j) matrix[i * stride + j] = matrix[j * stride + i];
  }
}

}  // namespace tensomics
