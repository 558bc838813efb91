#include "kernels/blas.h"

#include <cblas.h>
#include <lapacke.h>

#include <algorithm>
#include <limits>

#include "runtime/memory.h"

static_assert(sizeof(blasint) == 4, "Use an OpenBLAS built with 32-bit integers.");

namespace tensomics {
namespace {

blasint narrow(size_t size) {
  require(size <= std::numeric_limits<blasint>::max(), "a dimension below 2^31");
  return static_cast<blasint>(size);
}

// For a column x.
void gemv(const MatrixView& a, const MatrixView& x, double keep, double* out, size_t out_stride,
          double factor) {
  const MatrixView stored = a.transposed ? a.t() : a;
  cblas_dgemv(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans, narrow(stored.rows),
              narrow(stored.columns), factor, a.values, narrow(a.stride), x.values,
              narrow(x.transposed ? 1 : x.stride), keep, out, narrow(out_stride));
}

void gemm(const MatrixView& a, const MatrixView& b, double keep, double* out, size_t out_stride,
          double factor = 1) {
  // dgemm would first pack the matrix, which takes longer than multiplying it by a vector.
  if (a.rows == 1) return gemv(b.t(), a.t(), keep, out, 1, factor);
  if (b.columns == 1) return gemv(a, b, keep, out, out_stride, factor);
  cblas_dgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans,
              b.transposed ? CblasTrans : CblasNoTrans, narrow(a.rows), narrow(b.columns),
              narrow(a.columns), factor, a.values, narrow(a.stride), b.values, narrow(b.stride),
              keep, out, narrow(out_stride));
}

}  // namespace

MatrixView MatrixView::part(size_t row, size_t column, size_t height, size_t width) const {
  const size_t start = transposed ? column * stride + row : row * stride + column;
  return {values + start, std::min(height, rows - row), std::min(width, columns - column), stride,
          transposed};
}

double dot(const double* a, const double* b, size_t count) {
  return cblas_ddot(narrow(count), a, 1, b, 1);
}

void multiply(const MatrixView& a, const MatrixView& b, double* out, size_t out_stride) {
  gemm(a, b, 0.0, out, out_stride);
}

void add_product(const MatrixView& a, const MatrixView& b, double* out, size_t out_stride,
                 double factor) {
  gemm(a, b, 1.0, out, out_stride, factor);
}

void add_upper_gram(const MatrixView& x, double* out, size_t out_stride) {
  cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, narrow(x.columns), narrow(x.rows), 1.0,
              x.values, narrow(x.stride), 1.0, out, narrow(out_stride));
}

bool invert_positive(std::span<double> matrix, size_t size) {
  require(matrix.size() == size * size, "a square matrix");
  const blasint n = narrow(size);
  return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, matrix.data(), n) == 0 &&
         LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', n, matrix.data(), n) == 0;
}

Work tiled_product(const MatrixView& a, const MatrixView& b, std::span<double> out) {
  static constexpr size_t kTile = 512;
  static constexpr size_t kDepth = 2048;
  const size_t across = divide_up(b.columns, kTile);
  return independent_tasks(divide_up(a.rows, kTile) * across,
                           [=](size_t task, const Cancellation& cancellation) {
                             const size_t i = task / across * kTile;
                             const size_t j = task % across * kTile;
                             for (size_t k = 0; k < a.columns; k += kDepth) {
                               cancellation.check();
                               gemm(a.part(i, k, kTile, kDepth), b.part(k, j, kDepth, kTile),
                                    k == 0 ? 0.0 : 1.0, &out[i * b.columns + j], b.columns);
                             }
                           });
}

std::string blas_build() {
  // OpenBLAS builds this text in one shared buffer.
  static const std::string build = openblas_get_config();
  return build;
}

std::string blas_kernel() { return openblas_get_corename(); }

}  // namespace tensomics
