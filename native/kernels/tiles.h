// Products of a chunk. With AVX-512 they are summed in registers, straight from the chunk, since
// OpenBLAS spends up to two thirds of such a product on packing it. Elsewhere they are OpenBLAS's.
//
// Each reads its right factor in whole Lines, so up to a Line past each row, and writes what comes
// of that into the padding of `out`, whose rows are padded(columns) long.

#pragma once

#include <cstddef>

#include "kernels/blas.h"

namespace tensomics {

// Beyond this length of its rows, OpenBLAS is faster with a tall chunk, as it cuts the rows into
// parts.
constexpr size_t kLongestTiled = 8192;

// Column k of x becomes row k of out, which needs no padding.
void store_columns(const MatrixView& x, double* out, size_t out_stride);

// out = a b
void multiply_padded(const MatrixView& a, const MatrixView& b, double* out);

// out += a' b
void add_cross_product(const MatrixView& a, const MatrixView& b, double* out);

// out += the first `leading` rows of x' x, on and above the diagonal.
// `out` must have padded(leading) rows.
void add_gram(const MatrixView& x, size_t leading, double* out);

}  // namespace tensomics
