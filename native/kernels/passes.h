#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/blas.h"
#include "runtime/pool.h"
#include "storage/block.h"

namespace tensomics {

struct GramSums {
  // For each block X: X'X unless that is empty, and the sums of its columns.
  std::vector<std::span<double>> grams;
  std::vector<std::span<double>> column_sums;
  // Blocks by blocks: the sum of all products of matching entries.
  std::span<double> inner_products;
};

// Stops with NOT_FINITE at the first chunk that holds NaN or infinity.
Work gram_pass(std::vector<Block> blocks, const GramSums& sums);

struct Projection {
  std::span<const double> offset;
  // May be the block's own memory, if the basis is square.
  std::span<double> out;
  // If not empty, takes the last column of the product, which `offset` and `out` then lack.
  std::span<double> aside;
  // If not empty, takes each row's squared deviations from what was set aside. Dense blocks only.
  std::span<double> squares;
};

// For each block X, out = X basis, less the offset in every row. Also the outs' inner products.
Work projection_pass(std::vector<Block> blocks, const MatrixView& basis,
                     const std::vector<Projection>& targets, std::span<double> inner_products);

// out = (X basis)'
Work transposed_projection_pass(Block block, const MatrixView& basis, std::span<double> out);

// sum += X' Y
Work cross_product_pass(Block x, Block y, std::span<double> sum);

// Each sum += Y' Y, where Y is X B with every row shuffled anew.
Work shuffled_grams_pass(Block block, const MatrixView& b, uint64_t seed,
                         const std::vector<std::span<double>>& sums);

// sum += X' A, and sum += X' X B. Each sum has `correction_rows` below, as scratch.
Work transposed_product_pass(Block block, const MatrixView& a, std::span<double> sum);
Work gram_product_pass(Block block, const MatrixView& b, std::span<double> sum);

// sum += the squares of all entries
Work squares_pass(Block block, std::span<double> sum);

// out = each row's squares, summed with these weights of the columns
Work row_squares_pass(Block block, std::span<const double> weights, std::span<double> out);

// out = X
Work copy_pass(Block block, std::span<double> out);

struct RowMoments {
  // For each row: its count of NaN, the mean of the rest, and their squared deviations summed.
  std::span<double> missing;
  std::span<double> means;
  std::span<double> squares;
  // Its least value, or 0 if that is less.
  std::span<double> lowest;
  std::span<double> missing_by_column;
  std::span<double> column_sums;
};

Work row_moments_pass(Block block, const RowMoments& out);

struct Regression {
  // Rows by the factor's columns.
  std::span<double> products;
  // For each row: its count of NaN, and its residual squares and their degrees of freedom.
  std::span<double> missing;
  std::span<double> squares;
  std::span<double> freedom;
  // Pairs of the factor's columns, one after the other.
  std::vector<int32_t> pairs;
  // Rows by pairs: what a row's NaN take from the inner product of the pair's residuals on the
  // basis, to which the factor must then be orthogonal. It is added to, and a complete row's is not
  // touched.
  std::span<double> losses;
};

// Least squares of each row's values that are not NaN, on an orthonormal basis that spans 1. The
// products are of the centred row, with each NaN at its fitted value, and the factor.
Work regression_pass(Block block, const MatrixView& basis, const MatrixView& factor,
                     Regression out);

struct Adjustment {
  // The basis's columns by the design's terms.
  MatrixView to_coefficients;
  // Terms by columns, and rows by terms.
  std::span<const double> design;
  std::span<double> coefficients;
};

// The same fit, without products. It gives each row's coefficients, and the moments of the row less
// coefficients * design.
Work adjustment_pass(Block block, const MatrixView& basis, const Adjustment& adjustment,
                     Regression fit, const RowMoments& moments);

// Row i of the blocks, stacked, is a matrix X. The tensor left X right' has the modes given;
// Y is that tensor unfolded along one mode, and M = Y Y'. The sum over all rows is of:
enum class Moment {
  kSecond,        // M
  kSquared,       // M M
  kNormWeighted,  // trace(M) M
  kPairProducts,  // the leading rows of m m', where m lists 1, then M's entries at `pairs`
  kFourthPowers,  // the row sums of Y's entries to the fourth power
};

struct Mode {
  size_t size = 0;
  // Row and column of each entry, in turn.
  std::vector<int32_t> pairs;
  std::span<double> sum;
};

Work mode_moments_pass(std::vector<Block> blocks, const MatrixView& left, const MatrixView& right,
                       Moment moment, std::vector<Mode> modes);

}  // namespace tensomics
