#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "runtime/pool.h"

namespace tensomics {

// A row-major matrix in someone else's memory, or its transpose.
struct MatrixView {
  const double* values = nullptr;
  size_t rows = 0;
  size_t columns = 0;
  size_t stride = 0;
  bool transposed = false;

  [[nodiscard]] MatrixView t() const { return {values, columns, rows, stride, !transposed}; }
  // At most `height` by `width` entries, from (row, column) on.
  [[nodiscard]] MatrixView part(size_t row, size_t column, size_t height, size_t width) const;
};

double dot(const double* a, const double* b, size_t count);

// out = a b
void multiply(const MatrixView& a, const MatrixView& b, double* out, size_t out_stride);

// out += factor a b
void add_product(const MatrixView& a, const MatrixView& b, double* out, size_t out_stride,
                 double factor = 1);

// out += x' x, on and above the diagonal
void add_upper_gram(const MatrixView& x, double* out, size_t out_stride);

// In place, on and above the diagonal. False, with the matrix spoilt, unless it is positive
// definite.
bool invert_positive(std::span<double> matrix, size_t size);

// out = a b, in tiles.
Work tiled_product(const MatrixView& a, const MatrixView& b, std::span<double> out);

std::string blas_build();
std::string blas_kernel();

}  // namespace tensomics
