// Each row is fitted as if it were complete. Its NaN are then deleted from the fit, one at a time,
// which is exact and costs a rank-one update each.

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "kernels/effects.h"
#include "kernels/row_maps.h"
#include "kernels/tiles.h"

namespace tensomics {
namespace {

// A column whose leverage is this near 1 holds up a direction alone, and is fitted exactly anyway.
constexpr double kAlone = 1e-9;

// Less than this share of a row's squares is rounding.
constexpr double kExhausted = 1e-13;

constexpr size_t kRun = 16;

struct Centred {
  double missing;
  double squares;
};

// With 0 for each NaN. Measured from one of its own values, a constant row becomes exactly 0.
TENSOMICS_VECTORIZED Centred center_row(const double* row, size_t count, double* out) {
  const double* present = std::find_if(row, row + count, [](double x) { return !std::isnan(x); });
  const double origin = present == row + count ? 0 : *present;
  double missing = 0;
  double sum = 0;
#pragma omp simd reduction(+ : missing, sum)
  for (size_t j = 0; j < count; ++j) {
    const double value = std::isnan(row[j]) ? origin : row[j];
    missing += std::isnan(row[j]) ? 1 : 0;
    sum += value - origin;
  }
  const double mean = sum / std::max(1.0, static_cast<double>(count) - missing);
  double squares = 0;
#pragma omp simd reduction(+ : squares)
  for (size_t j = 0; j < count; ++j) {
    const double value = row[j] - origin - mean;
    out[j] = std::isnan(row[j]) ? 0 : value;
    squares += out[j] * out[j];
  }
  return {missing, squares};
}

inline double inner(const double* a, const double* b, size_t count) {
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (size_t k = 0; k < count; ++k) total += a[k] * b[k];
  return total;
}

inline void add_scaled(double* to, const double* from, double factor, size_t count) {
#pragma omp simd
  for (size_t k = 0; k < count; ++k) to[k] += factor * from[k];
}

// The basis and the factor side by side, in padded rows.
struct Model {
  size_t columns;
  size_t rank;
  size_t width;
  Buffer values;
  Regression out;

  [[nodiscard]] size_t stride() const { return padded(rank + width); }
  [[nodiscard]] const double* row(size_t j) const { return values.data() + j * stride(); }
};

class Regressor {
 public:
  Regressor(std::shared_ptr<const Model> model, size_t rows)
      : model_(std::move(model)),
        tracked_(model_->rank + (model_->out.pairs.empty() ? 0 : model_->width)),
        centred_(rows * model_->columns),
        products_(rows * model_->stride()),
        stride_(padded(tracked_)),
        state_(model_->rank * stride_),
        step_(stride_),
        gaps_(model_->columns + 1) {}

  // Gives the rows' coordinates on the basis.
  MatrixView operator()(const Chunk& chunk) {
    const auto& [columns, rank, width, values, out] = *model_;
    for (size_t i = 0; i < chunk.rows(); ++i) {
      const Centred row = center_row(chunk.row(i), columns, centred_.data() + i * columns);
      out.missing[chunk.first() + i] = row.missing;
      out.squares[chunk.first() + i] = row.squares;
    }
    multiply_padded({centred_.data(), chunk.rows(), columns, columns},
                    {values.data(), columns, rank + width, model_->stride()}, products_.data());
    for (size_t i = 0; i < chunk.rows(); ++i) finish(chunk, i);
    return {products_.data(), chunk.rows(), rank, model_->stride()};
  }

 private:
  TENSOMICS_VECTORIZED void finish(const Chunk& chunk, size_t i) {
    const auto& [columns, rank, width, values, out] = *model_;
    const size_t row = chunk.first() + i;
    double* const coordinates = products_.data() + i * model_->stride();
    const double whole = out.squares[row];
    out.squares[row] -= inner(coordinates, coordinates, rank);
    out.freedom[row] = static_cast<double>(columns - rank);
    if (out.missing[row] > 0) {
      const std::span<const size_t> gaps = gaps_in(chunk.row(i));
      if (gaps.size() > 1) {
        state_.clear();
        for (size_t a = 0; a < rank; ++a) state_.data()[a * stride_ + a] = 1;
      }
      for (const size_t j : gaps)
        remove(model_->row(j), row, coordinates, j == gaps.front(), j == gaps.back());
      for (const size_t j : gaps) {
        const double* const q = model_->row(j);
        add_scaled(coordinates + rank, q + rank, inner(q, coordinates, rank), width);
      }
    }
    if (std::isfinite(whole) && out.squares[row] <= kExhausted * whole) out.squares[row] = 0;
    std::copy_n(coordinates + rank, width, out.products.data() + row * width);
  }

  // Gaps are rare, so a run of columns is searched only if it has one.
  __attribute__((always_inline)) std::span<const size_t> gaps_in(const double* row) {
    size_t count = 0;
    for (size_t first = 0; first < model_->columns; first += kRun) {
      const size_t end = std::min(first + kRun, model_->columns);
      if (end == first + kRun && !std::isnan(inner(row + first, row + first, kRun))) continue;
      for (size_t j = first; j < end; ++j) {
        gaps_[count] = j;
        count += std::isnan(row[j]) ? 1 : 0;
      }
    }
    return {gaps_.data(), count};
  }

  // The state is the inverse of the basis's Gram matrix over the columns that are left, and beside
  // it minus the factor's coordinates on them. The first gap meets the identity, and the last need
  // not update it.
  __attribute__((always_inline)) void remove(const double* q, size_t row, double* coordinates,
                                             bool is_first, bool is_last) {
    const auto& [columns, rank, width, values, out] = *model_;
    double* const h = step_.data();
    std::copy_n(q, tracked_, h);
    if (!is_first) {
      std::fill_n(h, rank, 0.0);
      for (size_t a = 0; a < rank; ++a) add_scaled(h, state_.data() + a * stride_, q[a], stride_);
    }
    const double free = 1 - inner(q, h, rank);
    if (free < kAlone) return;

    const double weight = 1 / free;
    const double fitted = inner(q, coordinates, rank);
    out.squares[row] -= weight * fitted * fitted;
    --out.freedom[row];
    add_scaled(coordinates, h, weight * fitted, rank);
    for (size_t a = 0; a < (is_last ? 0 : rank); ++a)
      add_scaled(state_.data() + a * stride_, h, weight * h[a], stride_);
    const size_t count = out.pairs.size() / 2;
    for (size_t k = 0; k < count; ++k) {
      out.losses[row * count + k] +=
          weight * h[rank + out.pairs[2 * k]] * h[rank + out.pairs[2 * k + 1]];
    }
  }

  std::shared_ptr<const Model> model_;
  size_t tracked_;
  Buffer centred_;
  Buffer products_;
  size_t stride_;
  Buffer state_;
  Buffer step_;
  std::vector<size_t> gaps_;
};

std::shared_ptr<const Model> model_of(const Block& block, const MatrixView& basis,
                                      const MatrixView& factor, Regression out) {
  const size_t columns = block.columns();
  require(basis.rows == columns && factor.rows == columns && basis.columns <= columns,
          "a basis and a factor with one row for each column of the block");
  for (const auto& list : {out.missing, out.squares, out.freedom})
    require(list.size() == block.rows(), "one count and one sum for each row");
  const size_t stride = padded(basis.columns + factor.columns);
  Buffer values(checked_product(columns, stride));
  for (size_t j = 0; j < columns; ++j) {
    double* const row = values.data() + j * stride;
    std::copy_n(basis.values + j * basis.stride, basis.columns, row);
    std::copy_n(factor.values + j * factor.stride, factor.columns, row + basis.columns);
  }
  return std::make_shared<const Model>(
      Model{columns, basis.columns, factor.columns, std::move(values), std::move(out)});
}

TENSOMICS_VECTORIZED void subtract_from(const double* row, size_t count, double* effects) {
#pragma omp simd
  for (size_t j = 0; j < count; ++j) effects[j] = row[j] - effects[j];
}

}  // namespace

Work regression_pass(Block block, const MatrixView& basis, const MatrixView& factor,
                     Regression out) {
  require(out.products.size() == block.rows() * factor.columns, "room for the products");
  require(all_below(out.pairs, factor.columns) && out.pairs.size() % 2 == 0 &&
              2 * out.losses.size() == block.rows() * out.pairs.size(),
          "pairs of the factor's columns, and room for their losses");
  const auto model = model_of(block, basis, factor, std::move(out));
  Pass pass = pass_by_rows({std::move(block)}, false);
  pass.make_kernel = [=, rows = pass.chunk_rows] {
    return [regress = std::make_shared<Regressor>(model, rows)](std::span<const Chunk> chunks,
                                                                std::span<double* const>) {
      (*regress)(chunks.front());
    };
  };
  return schedule(std::move(pass));
}

Work adjustment_pass(Block block, const MatrixView& basis, const Adjustment& adjustment,
                     Regression fit, const RowMoments& moments) {
  const auto& [to_coefficients, design, coefficients] = adjustment;
  const size_t columns = block.columns();
  const size_t terms = to_coefficients.columns;
  require(fit.pairs.empty(), "no pairs");
  require(to_coefficients.rows == basis.columns && design.size() == terms * columns &&
              coefficients.size() == block.rows() * terms,
          "a map from the basis to the design's terms, and room for their coefficients");
  const auto model = model_of(block, basis, {basis.values, columns, 0, 0}, std::move(fit));
  Pass pass = pass_by_rows({std::move(block)}, false);
  pass.sums = sums_of_moments(pass.blocks.front(), moments);
  pass.make_kernel = [=, rows = pass.chunk_rows] {
    const auto regress = std::make_shared<Regressor>(model, rows);
    const auto effects = std::make_shared<Effects>(adjustment.design, columns);
    return [=](std::span<const Chunk> chunks, std::span<double* const> sums) {
      const Chunk& chunk = chunks.front();
      double* const own = &adjustment.coefficients[chunk.first() * terms];
      multiply((*regress)(chunk), adjustment.to_coefficients, own, terms);
      double* row = effects->of(own, chunk.rows());
      for (size_t i = 0; i < chunk.rows(); ++i, row += padded(columns)) {
        subtract_from(chunk.row(i), columns, row);
        enter_moments({row, columns}, chunk.first() + i, sums, moments);
      }
    };
  };
  return schedule(std::move(pass));
}

}  // namespace tensomics
