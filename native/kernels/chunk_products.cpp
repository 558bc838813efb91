#include "kernels/chunk_products.h"

#include <algorithm>

#include "kernels/pass.h"
#include "kernels/tiles.h"

namespace tensomics {
namespace {

TENSOMICS_VECTORIZED void multiply_sparse(const Chunk& chunk, const Line* b, size_t lines,
                                          Line* out) {
  const Block& block = chunk.block();
  const Line* const totals = b + block.columns() * lines;
  for (size_t i = 0; i < chunk.rows(); ++i) {
    const RowMap map = block.map_of(chunk.first() + i);
    for (size_t v = 0; v < lines; ++v) {
      // Three sums take turns, so that none waits for its last addition.
      Line first{};
      Line second{};
      Line third{};
      block.for_each_entry(
          chunk.first() + i, [&](size_t j, double x) __attribute__((always_inline)) {
            const Line next = third + x * b[j * lines + v];
            third = second;
            second = first;
            first = next;
          });
      out[i * lines + v] = (first + second + third - map.center * totals[v]) * map.scale -
                           map.weight * totals[lines + v];
    }
  }
}

TENSOMICS_VECTORIZED void add_transposed_sparse(const Chunk& chunk, const Line* a, size_t lines,
                                                Line* sum) {
  const Block& block = chunk.block();
  Line* const corrections = sum + block.columns() * lines;
  for (size_t i = 0; i < chunk.rows(); ++i) {
    const RowMap map = block.map_of(chunk.first() + i);
    for (size_t v = 0; v < lines; ++v) {
      const Line scaled = map.scale * a[i * lines + v];
      block.for_each_entry(
          chunk.first() + i, [=](size_t j, double x) __attribute__((always_inline)) {
            sum[j * lines + v] += x * scaled;
          });
      corrections[v] += map.center * scaled;
      corrections[lines + v] += map.weight * a[i * lines + v];
    }
  }
}

// out -= scale coefficients totals, in padded rows.
TENSOMICS_VECTORIZED void subtract_effects(const Chunk& chunk, const MatrixView& totals,
                                           double* out) {
  const Block& block = chunk.block();
  const Buffer effects(chunk.rows() * totals.stride);
  multiply_padded(
      {block.coefficients_of(chunk.first()).data(), chunk.rows(), totals.rows, totals.rows}, totals,
      effects.data());
  for (size_t i = 0; i < chunk.rows(); ++i) {
    const double scale = block.map_of(chunk.first() + i).scale;
    const size_t first = i * totals.stride;
#pragma omp simd
    for (size_t at = first; at < first + totals.columns; ++at)
      out[at] -= scale * effects.data()[at];
  }
}

// corrections += (scale coefficients)' A, in padded rows.
TENSOMICS_VECTORIZED void add_transposed_effects(const Chunk& chunk, const MatrixView& a,
                                                 double* corrections) {
  for (size_t i = 0; i < chunk.rows(); ++i) {
    const double scale = chunk.block().map_of(chunk.first() + i).scale;
    double* out = corrections;
    for (const double coefficient : chunk.block().coefficients_of(chunk.first() + i)) {
#pragma omp simd
      for (size_t v = 0; v < a.stride; ++v)
        out[v] += scale * coefficient * a.values[i * a.stride + v];
      out += a.stride;
    }
  }
}

bool has_corrections(const Block& block) {
  return block.storage.is_sparse() || !block.design.empty();
}

// Entry j of the vector over the columns that correction r goes with.
double correction_at(const Block& block, size_t r, size_t j) {
  if (r >= kMapRows) return block.design[(r - kMapRows) * block.columns() + j];
  return r == 0 ? 1 : block.shift.empty() ? 0 : block.shift[j];
}

}  // namespace

RightFactor::RightFactor(const Block& block, const MatrixView& b)
    : rows_(b.rows),
      columns_(b.columns),
      values_((rows_ + correction_rows(block)) * padded(columns_)) {
  require(b.rows == block.columns(), "a factor with one row for each column of the block");
  const size_t stride = padded(columns_);
  double* const totals = values_.data() + rows_ * stride;
  for (size_t j = 0; j < rows_; ++j) {
    double* const row = values_.data() + j * stride;
    for (size_t k = 0; k < columns_; ++k)
      row[k] = b.transposed ? b.values[k * b.stride + j] : b.values[j * b.stride + k];
    for (size_t r = 0; has_corrections(block) && r < correction_rows(block); ++r) {
      const double factor = correction_at(block, r, j);
      for (size_t k = 0; k < columns_; ++k) totals[r * stride + k] += factor * row[k];
    }
  }
}

void RightFactor::multiply(const Chunk& chunk, double* out) const {
  const size_t stride = padded(columns_);
  if (chunk.is_sparse()) {
    multiply_sparse(chunk, reinterpret_cast<const Line*>(values_.data()), stride / kLine,
                    reinterpret_cast<Line*>(out));
  } else {
    multiply_padded(view_of(chunk), {values_.data(), rows_, columns_, stride}, out);
  }
  if (chunk.keeps_effects())
    subtract_effects(
        chunk,
        {values_.data() + (rows_ + kMapRows) * stride, chunk.block().terms(), columns_, stride},
        out);
}

void add_transposed_product(const Chunk& chunk, const MatrixView& a, double* sum) {
  if (chunk.keeps_effects())
    add_transposed_effects(chunk, a, sum + (chunk.columns() + kMapRows) * a.stride);
  if (!chunk.is_sparse()) return add_cross_product(view_of(chunk), a, sum);
  add_transposed_sparse(chunk, reinterpret_cast<const Line*>(a.values), a.stride / kLine,
                        reinterpret_cast<Line*>(sum));
}

void finish_transposed_product(const Block& block, std::span<double> total, size_t columns) {
  if (!has_corrections(block)) return;
  const std::span<double> corrections = total.last(correction_rows(block) * columns);
  for (size_t j = 0; j < block.columns(); ++j) {
    for (size_t r = 0; r < correction_rows(block); ++r) {
      const double factor = correction_at(block, r, j);
      for (size_t k = 0; k < columns; ++k)
        total[j * columns + k] -= factor * corrections[r * columns + k];
    }
  }
}

}  // namespace tensomics
