// Products of a chunk with a narrow matrix, for dense and sparse storage alike. A sparse chunk's
// zeros are never visited: its view's centre, shift and design enter as terms of rank one.

#pragma once

#include <span>

#include "kernels/blas.h"
#include "runtime/memory.h"
#include "storage/chunk.h"

namespace tensomics {

// A matrix B with one row for each column of a block, laid out for multiplying its chunks.
class RightFactor {
 public:
  RightFactor(const Block& block, const MatrixView& b);

  [[nodiscard]] size_t columns() const { return columns_; }
  // out = chunk B, in padded rows.
  void multiply(const Chunk& chunk, double* out) const;

 private:
  size_t rows_;
  size_t columns_;
  // Padded rows: those of B, then 1' B, shift' B and design B.
  Buffer values_;
};

// The centre's and the shift's.
constexpr size_t kMapRows = 2;

// A sum of chunk' A has this many rows below the block's columns, until finish_transposed_product.
inline size_t correction_rows(const Block& block) { return kMapRows + block.terms(); }

// sum += chunk' A. Both A and the sum have padded rows.
void add_transposed_product(const Chunk& chunk, const MatrixView& a, double* sum);

// Takes the total, whose rows are not padded.
void finish_transposed_product(const Block& block, std::span<double> total, size_t columns);

}  // namespace tensomics
