// The passes that look at each row of one block by itself.

#include "kernels/row_maps.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "kernels/pass.h"
#include "kernels/passes.h"

namespace tensomics {
namespace {

// Of the values that are not NaN, measured from `origin`.
struct Moments {
  double origin = 0;
  double missing = 0;
  double sum = 0;
  double squares = 0;
  double least = 0;
};

TENSOMICS_VECTORIZED Moments dense_moments(const double* row, size_t count,
                                           double* missing_by_column, double* column_sums) {
  // Measured from one of its own values, a constant row has exactly no spread.
  const double* present = std::find_if(row, row + count, [](double x) { return !std::isnan(x); });
  const double origin = present == row + count ? 0 : *present;
  double missing = 0;
  double sum = 0;
  double squares = 0;
  double least = 0;
#pragma omp simd reduction(+ : missing, sum, squares) reduction(min : least)
  for (size_t j = 0; j < count; ++j) {
    const double absent = std::isnan(row[j]) ? 1 : 0;
    const double value = std::isnan(row[j]) ? origin : row[j];
    missing_by_column[j] += absent;
    column_sums[j] += std::isnan(row[j]) ? 0 : value;
    missing += absent;
    sum += value - origin;
    squares += (value - origin) * (value - origin);
    least = value < least ? value : least;
  }
  return {origin, missing, sum, squares, least};
}

Moments sparse_moments(const Block& block, size_t row, double* missing_by_column,
                       double* column_sums) {
  Moments moments;

  size_t zeros = block.columns();
  bool has_origin = false;
  block.for_each_entry(row, [&](size_t j, double x) {
    --zeros;
    if (std::isnan(x)) {
      ++missing_by_column[j];
      ++moments.missing;
      return;
    }
    if (!has_origin) moments.origin = x;
    has_origin = true;
    column_sums[j] += x;
    moments.sum += x - moments.origin;
    moments.squares += (x - moments.origin) * (x - moments.origin);
    moments.least = std::min(moments.least, x);
  });
  moments.sum -= static_cast<double>(zeros) * moments.origin;
  moments.squares += static_cast<double>(zeros) * moments.origin * moments.origin;
  return moments;
}

// The squares that the row would have were it all zeros, corrected at its entries.
double sparse_squares(const Block& block, size_t row, double shift_sum, double shift_squares) {
  const RowMap map = block.map_of(row);
  const double level = map.center * map.scale;
  double squares = static_cast<double>(block.columns()) * level * level +
                   map.weight * (2 * level * shift_sum + map.weight * shift_squares);
  block.for_each_entry(row, [&](size_t j, double x) {
    const double at_zero = level + (block.shift.empty() ? 0 : map.weight * block.shift[j]);
    squares += x * map.scale * (x * map.scale - 2 * at_zero);
  });
  return squares;
}

TENSOMICS_VECTORIZED double weighted_squares(const double* row, std::span<const double> weights) {
  const size_t count = weights.size();
  double squares = 0;
#pragma omp simd reduction(+ : squares)
  for (size_t j = 0; j < count; ++j) squares += weights[j] * row[j] * row[j];
  return squares;
}

// A design's effects reach every cell, so they spread a sparse row out.
Pass pass_by_entries(Block block) {
  const bool keeps_sparse = block.design.empty();
  return pass_by_rows({std::move(block)}, keeps_sparse);
}

Work for_each_row(
    Pass pass, const std::function<void(const Chunk&, size_t, std::span<double* const>)>& visit) {
  pass.make_kernel = [=] {
    return [=](std::span<const Chunk> chunks, std::span<double* const> sums) {
      for (size_t i = 0; i < chunks.front().rows(); ++i) visit(chunks.front(), i, sums);
    };
  };
  return schedule(std::move(pass));
}

void store(const Moments& moments, size_t columns, size_t row, const RowMoments& out) {
  const double offset = moments.sum / (static_cast<double>(columns) - moments.missing);
  out.missing[row] = moments.missing;
  out.means[row] = moments.origin + offset;
  out.squares[row] = moments.squares - moments.sum * offset;
  out.lowest[row] = moments.least;
}

}  // namespace

std::vector<Sum> sums_of_moments(const Block& block, const RowMoments& out) {
  for (const auto& list : {out.missing, out.means, out.squares, out.lowest}) {
    require(list.size() == block.rows(), "one moment for each row");
  }
  const size_t columns = block.columns();
  require(out.missing_by_column.size() == columns && out.column_sums.size() == columns,
          "one count and one sum for each column");
  return {{out.missing_by_column, columns}, {out.column_sums, columns}};
}

void enter_moments(std::span<const double> values, size_t row, std::span<double* const> sums,
                   const RowMoments& out) {
  store(dense_moments(values.data(), values.size(), sums[0], sums[1]), values.size(), row, out);
}

Work copy_pass(Block block, std::span<double> out) {
  require(out.size() == block.rows() * block.columns(), "room for the block");
  Pass pass;
  pass.blocks.push_back(std::move(block));
  return for_each_row(std::move(pass), [=](const Chunk& chunk, size_t i, auto) {
    std::copy_n(chunk.row(i), chunk.columns(), &out[(chunk.first() + i) * chunk.columns()]);
  });
}

Work row_moments_pass(Block block, const RowMoments& out) {
  const size_t columns = block.columns();
  require(block.center.empty() && block.scale.empty() && block.shift.empty(),
          "a block that is not normalised");
  Pass pass = pass_by_entries(std::move(block));
  pass.sums = sums_of_moments(pass.blocks.front(), out);
  return for_each_row(
      std::move(pass), [=](const Chunk& chunk, size_t i, std::span<double* const> sums) {
        const size_t row = chunk.first() + i;
        if (!chunk.is_sparse()) return enter_moments({chunk.row(i), columns}, row, sums, out);
        store(sparse_moments(chunk.block(), row, sums[0], sums[1]), columns, row, out);
      });
}

Work row_squares_pass(Block block, std::span<const double> weights, std::span<double> out) {
  require(weights.size() == block.columns(), "one weight for each column");
  require(out.size() == block.rows(), "one sum for each row");
  Pass pass;
  pass.blocks.push_back(std::move(block));
  return for_each_row(std::move(pass), [=](const Chunk& chunk, size_t i, auto) {
    out[chunk.first() + i] = weighted_squares(chunk.row(i), weights);
  });
}

Work squares_pass(Block block, std::span<double> sum) {
  require(sum.size() == 1, "room for one sum");
  const double shift_sum = std::reduce(block.shift.begin(), block.shift.end());
  const double shift_squares = dot(block.shift.data(), block.shift.data(), block.shift.size());
  Pass pass = pass_by_entries(std::move(block));
  pass.sums.push_back({sum, 1});
  return for_each_row(
      std::move(pass), [=](const Chunk& chunk, size_t i, std::span<double* const> sums) {
        *sums[0] += chunk.is_sparse()
                        ? sparse_squares(chunk.block(), chunk.first() + i, shift_sum, shift_squares)
                        : dot(chunk.row(i), chunk.row(i), chunk.columns());
      });
}

}  // namespace tensomics
