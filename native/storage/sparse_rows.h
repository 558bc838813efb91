// Builds the compressed rows that a sparse Storage holds. Values are moved as they are: as floats
// if `single_precision`, else as doubles.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/pool.h"

namespace tensomics {

struct SparseArrays {
  // Where each row starts, and where the last one ends.
  std::span<int32_t> pointers;
  std::span<int32_t> indices;
  std::span<std::byte> values;
  bool single_precision = false;
};

// Sorts entries in any order into `out`. `entries.pointers` is not used.
Work group_by_row(std::span<const int32_t> row_of_entry, const SparseArrays& entries,
                  const SparseArrays& out);

// Adds up, in place, the entries of a row that share a column. Those whose sum a float cannot hold
// stay apart, and are counted in unmerged[0].
Work merge_repeats(const SparseArrays& matrix, size_t columns, std::span<int32_t> unmerged);

}  // namespace tensomics
