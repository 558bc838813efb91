#pragma once

#include <cstdint>
#include <span>

#include "kernels/blas.h"

namespace tensomics {

// Of the rows that have been entered so far.
struct ColumnExtremes {
  // For each column, equally many places: the rows of its entries of largest magnitude, of equals
  // the earliest. Zeros never qualify, and -1 fills what is left. After the last row they are in
  // order.
  std::span<int32_t> leaders;
  // A row for each power from 1 to 4: the columns' sums of (x - origin) to that power, over all
  // other entries. Leaders stay out of them, since taking an outlier out again would cancel the
  // rest.
  std::span<double> powers;
  std::span<const double> origins;
  // If 1 or -1, only entries of that sign qualify.
  int sign = 0;
};

// Enters the rows from `first` up to `end`.
void enter_rows(const MatrixView& matrix, size_t first, size_t end, const ColumnExtremes& extremes);

}  // namespace tensomics
