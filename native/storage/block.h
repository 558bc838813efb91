#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/memory.h"
#include "storage/mapped_file.h"

namespace tensomics {

bool all_below(const std::vector<int32_t>& index, size_t limit);

// A matrix where it lies: in a file, or in memory.
struct Storage {
  std::shared_ptr<const MappedFile> file;
  std::span<const std::byte> memory;
  // If it is sparse, `memory` holds only the entries: row after row, from these starts and in these
  // columns. No row has a column twice.
  std::span<const int32_t> pointers;
  std::span<const int32_t> indices;
  size_t offset = 0;
  size_t rows = 0;
  size_t columns = 0;
  bool single_precision = false;
  bool column_major = false;

  [[nodiscard]] bool is_sparse() const { return !pointers.empty(); }
  [[nodiscard]] size_t value_size() const {
    return single_precision ? sizeof(float) : sizeof(double);
  }
};

// What a block does to one of its rows.
struct RowMap {
  double fill;
  double center;
  double scale;
  double weight;
};

// A stored matrix as a pass sees it. Entry (i, j) is
//   (x - center[i]) * scale[i] - weight[i] * shift[j],
// where x is what is stored at (row_index[i], column_index[j]) less entry (i, j) of
// coefficients * design, or is fill[i] where that is NaN.
// An empty list leaves its step out.
struct Block {
  Storage storage;
  std::vector<int32_t> row_index;
  std::vector<int32_t> column_index;
  std::span<const double> fill;
  std::span<const double> center;
  std::span<const double> scale;
  std::span<const double> weight;
  std::span<const double> shift;
  // Rows by terms, and terms by columns.
  std::span<const double> coefficients;
  std::span<const double> design;
  // For sparse storage, the inverse of column_index, with -1 for the columns left out.
  std::vector<int32_t> column_of_stored;

  [[nodiscard]] size_t rows() const { return row_index.empty() ? storage.rows : row_index.size(); }
  [[nodiscard]] size_t columns() const {
    return column_index.empty() ? storage.columns : column_index.size();
  }
  [[nodiscard]] size_t stored_row(size_t i) const { return row_index.empty() ? i : row_index[i]; }
  [[nodiscard]] RowMap map_of(size_t i) const {
    return {fill.empty() ? NAN : fill[i], center.empty() ? 0 : center[i],
            scale.empty() ? 1 : scale[i], weight.empty() ? 1 : weight[i]};
  }

  [[nodiscard]] size_t terms() const { return design.size() / columns(); }
  [[nodiscard]] std::span<const double> coefficients_of(size_t i) const {
    return coefficients.subspan(i * terms(), terms());
  }
  [[nodiscard]] double effect_at(size_t i, size_t j) const;

  [[nodiscard]] bool is_mapped() const {
    return !fill.empty() || !center.empty() || !scale.empty() || !shift.empty() || !design.empty();
  }

  // Throws unless every read stays inside the storage and the lists. Call it before any read.
  void prepare();

  // Calls visit(j, x) for each stored entry of a sparse row: filled, but not yet mapped.
  template <typename Visit>
  __attribute__((always_inline)) void for_each_entry(size_t i, const Visit& visit) const {
    const auto visit_all = [&](const auto* values) __attribute__((always_inline)) {
      const double filler = map_of(i).fill;
      const int32_t* const indices = storage.indices.data();
      const int32_t* const columns = column_of_stored.data();
      const size_t width = column_of_stored.size();
      const size_t row = stored_row(i);
      for (int32_t k = storage.pointers[row], end = storage.pointers[row + 1]; k < end; ++k) {
        // Checking here costs nothing, and checking beforehand would cost a pass.
        if (static_cast<size_t>(indices[k]) >= width) require(false, "indices inside the matrix");
        const int32_t j = columns[indices[k]];
        if (j < 0) continue;
        double x = values[k];
        if (std::isnan(x)) [[unlikely]]
          x = filler + effect_at(i, j);
        visit(j, x);
      }
    };
    if (storage.single_precision) {
      visit_all(reinterpret_cast<const float*>(storage.memory.data()));
    } else {
      visit_all(reinterpret_cast<const double*>(storage.memory.data()));
    }
  }
};

}  // namespace tensomics
