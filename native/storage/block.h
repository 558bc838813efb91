#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/memory.h"
#include "storage/mapped_file.h"

namespace tensomics {

bool all_below(const std::vector<int32_t>& index, size_t limit);

// A dense matrix where it lies: in a file, or in memory.
struct Storage {
  std::shared_ptr<const MappedFile> file;
  std::span<const std::byte> memory;
  size_t offset = 0;
  size_t rows = 0;
  size_t columns = 0;
  bool single_precision = false;
  bool column_major = false;

  [[nodiscard]] size_t value_size() const {
    return single_precision ? sizeof(float) : sizeof(double);
  }
};

// A stored matrix as a pass sees it. Entry (i, j) is
//   (x - center[i]) * scale[i] - shift[j],
// where x is stored at (row_index[i], column_index[j]), or is fill[i] where that is NaN.
// An empty list leaves its step out.
struct Block {
  Storage storage;
  std::vector<int32_t> row_index;
  std::vector<int32_t> column_index;
  std::span<const double> fill;
  std::span<const double> center;
  std::span<const double> scale;
  std::span<const double> shift;

  [[nodiscard]] size_t rows() const { return row_index.empty() ? storage.rows : row_index.size(); }
  [[nodiscard]] size_t columns() const {
    return column_index.empty() ? storage.columns : column_index.size();
  }
  // Throws unless every read stays inside the storage and the lists.
  void validate() const;
};

// A few consecutive rows of a block, as doubles. A Line may be read past the end of any row.
class Chunk {
 public:
  Chunk(const Block& block, size_t capacity);

  // `staging` is scratch memory, which chunks share so that it stays in the cache.
  void load(size_t first, size_t count, Buffer& staging);

  [[nodiscard]] size_t first() const { return first_; }
  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] size_t columns() const { return block_->columns(); }
  // Whatever lies between two rows is zero.
  [[nodiscard]] size_t stride() const {
    return is_crowding(columns()) ? padded(columns()) : columns();
  }
  [[nodiscard]] const double* row(size_t i) const { return start_ + i * stride(); }

 private:
  [[nodiscard]] bool is_stored_as_needed() const;
  void load_as_stored();
  template <typename Value>
  void load_as(Buffer& staging);
  template <typename Value>
  void convert(const Value* stored, size_t first_stored_row);

  const Block* block_;
  const double* start_ = nullptr;
  size_t first_ = 0;
  size_t rows_ = 0;
  std::vector<size_t> stored_rows_;
  std::vector<size_t> stored_columns_;
  Buffer shift_;
  Buffer values_;
};

}  // namespace tensomics
