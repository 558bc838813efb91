#pragma once

#include <algorithm>
#include <span>

#include "kernels/tiles.h"
#include "runtime/memory.h"

namespace tensomics {

// Multiplies a few rows of coefficients at a time by one design, of terms by columns.
class Effects {
 public:
  Effects(std::span<const double> design, size_t columns)
      : terms_(design.size() / columns), columns_(columns), design_(terms_ * padded(columns)) {
    for (size_t k = 0; k < terms_; ++k)
      std::copy_n(&design[k * columns], columns, design_.data() + k * padded(columns));
  }

  // In padded rows, until the next call.
  double* of(const double* coefficients, size_t rows) {
    product_.grow(rows * padded(columns_));
    multiply_padded({coefficients, rows, terms_, terms_},
                    {design_.data(), terms_, columns_, padded(columns_)}, product_.data());
    return product_.data();
  }

 private:
  size_t terms_;
  size_t columns_;
  Buffer design_;
  Buffer product_;
};

}  // namespace tensomics
