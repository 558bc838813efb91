#include "kernels/tiles.h"

#include <algorithm>

#include "runtime/memory.h"

namespace tensomics {

#ifdef __x86_64__
namespace {

// In Lines. With eight rows, that takes 24 of the 32 registers.
constexpr size_t kWidestTile = 3;

enum class Form { kProduct, kAddCrossProduct };

struct Operands {
  const MatrixView& a;
  const MatrixView& b;
  double* out;
};

// `Height` rows of the result from i on, and `Width` Lines of its columns from j on.
template <Form kForm, size_t kHeight, size_t kWidth>
__attribute__((target("avx512f"))) void tile(const Operands& operands, size_t i, size_t j) {
  constexpr bool kAdds = kForm == Form::kAddCrossProduct;
  const auto& [a, b, out] = operands;
  const size_t down = kAdds ? 1 : a.stride;
  const size_t onward = kAdds ? a.stride : 1;
  const size_t stride = padded(b.columns);
  double* const corner = out + i * stride + j;
  Line sums[kHeight][kWidth] = {};
  for (size_t r = 0; kAdds && r < kHeight; ++r) {
    for (size_t v = 0; v < kWidth; ++v) __builtin_prefetch(corner + r * stride + v * kLine, 1);
  }
  const double* left = a.values + i * down;
  const double* right = b.values + j;
  for (size_t k = b.rows; k > 0; --k, left += onward, right += b.stride) {
#pragma GCC unroll 8
    for (size_t r = 0; r < kHeight; ++r) {
#pragma GCC unroll 3
      for (size_t v = 0; v < kWidth; ++v) {
        sums[r][v] += left[r * down] * reinterpret_cast<const Line*>(right)[v];
      }
    }
  }
#pragma GCC unroll 8
  for (size_t r = 0; r < kHeight; ++r) {
#pragma GCC unroll 3
    for (size_t v = 0; v < kWidth; ++v) {
      Line& entry = reinterpret_cast<Line*>(corner + r * stride)[v];
      entry = kAdds ? entry + sums[r][v] : sums[r][v];
    }
  }
}

template <Form kForm, size_t kHeight>
void tile_up_to(const Operands& operands, size_t i, size_t j, size_t end) {
  const size_t width = (end - j) / kLine;
  (width == 3   ? tile<kForm, kHeight, 3>
   : width == 2 ? tile<kForm, kHeight, 2>
                : tile<kForm, kHeight, 1>)(operands, i, j);
}

// Calls visit(first, end) for strips of columns. Narrow ones are slow, so there is at most one of
// one Line, and only if that is all. They go first, where a triangle has the fewest tiles.
template <typename Visit>
void for_each_strip(size_t columns, const Visit& visit) {
  const size_t lines = divide_up(columns, kLine);
  for (size_t done = 0, width = 0; done < lines; done += width) {
    const size_t left = lines - done;
    width = left / divide_up(left, kWidestTile);
    visit(done * kLine, (done + width) * kLine);
  }
}

template <Form kForm>
void by_tiles(const Operands& operands, size_t rows) {
  for_each_strip(operands.b.columns, [&](size_t first, size_t end) {
    size_t i = 0;
    for (; i + kLine <= rows; i += kLine) tile_up_to<kForm, kLine>(operands, i, first, end);
    for (; i < rows; ++i) tile_up_to<kForm, 1>(operands, i, first, end);
  });
}

void add_gram_by_tiles(const MatrixView& x, size_t leading, double* out) {
  for_each_strip(x.columns, [&](size_t first, size_t end) {
    for (size_t i = 0; i < std::min(leading, end); i += kLine) {
      tile_up_to<Form::kAddCrossProduct, kLine>({x, x, out}, i, std::max(i, first), end);
    }
  });
}

bool is_long(const MatrixView& a) { return a.columns > kLongestTiled && a.rows > kLine; }

bool has_tiles() { return __builtin_cpu_supports("avx512f"); }

}  // namespace
#endif

TENSOMICS_VECTORIZED void store_columns(const MatrixView& x, double* out, size_t out_stride) {
  const size_t tiled = x.rows / kLine * kLine;
  for (size_t k = 0; k < x.columns; k += kLine) {
    const size_t count = std::min(kLine, x.columns - k);
    for (size_t i = 0; i < tiled; i += kLine) {
      Line tile[kLine];
      for (size_t r = 0; r < kLine; ++r)
        tile[r] = *reinterpret_cast<const Line*>(x.values + (i + r) * x.stride + k);
      store_transposed(tile, out + k * out_stride + i, out_stride, count);
    }
  }
  for (size_t i = tiled; i < x.rows; ++i) {
    for (size_t k = 0; k < x.columns; ++k) out[k * out_stride + i] = x.values[i * x.stride + k];
  }
}

void multiply_padded(const MatrixView& a, const MatrixView& b, double* out) {
#ifdef __x86_64__
  if (has_tiles() && !is_long(a)) return by_tiles<Form::kProduct>({a, b, out}, a.rows);
#endif
  multiply(a, b, out, padded(b.columns));
}

void add_cross_product(const MatrixView& a, const MatrixView& b, double* out) {
#ifdef __x86_64__
  if (has_tiles() && !is_long(a)) return by_tiles<Form::kAddCrossProduct>({a, b, out}, a.columns);
#endif
  add_product(a.t(), b, out, padded(b.columns));
}

void add_gram(const MatrixView& x, size_t leading, double* out) {
#ifdef __x86_64__
  if (has_tiles()) return add_gram_by_tiles(x, leading, out);
#endif
  add_upper_gram(x.part(0, 0, x.rows, leading), out, padded(x.columns));
  if (leading == x.columns) return;
  add_product(x.part(0, 0, x.rows, leading).t(), x.part(0, leading, x.rows, x.columns),
              out + leading, padded(x.columns));
}

}  // namespace tensomics
