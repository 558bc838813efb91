#pragma once

#include <cstddef>
#include <vector>

#include "runtime/memory.h"
#include "storage/block.h"

namespace tensomics {

// A few consecutive rows of a block, as doubles. A Line may be read past the end of any row.
class Chunk {
 public:
  // With `keeps_sparse`, a sparse block's rows are only named, and row() has nothing to give.
  Chunk(const Block& block, size_t capacity, bool keeps_sparse);

  // `staging` is scratch memory, which chunks share so that it stays in the cache.
  // `effects` has these rows of coefficients * design, padded, unless there are none to subtract.
  void load(size_t first, size_t count, const double* effects, Buffer& staging);

  [[nodiscard]] const Block& block() const { return *block_; }
  [[nodiscard]] bool is_sparse() const { return !holds_values_; }
  // Whether its rows still hold the design's effects, which cost less to take from a product.
  [[nodiscard]] bool keeps_effects() const { return keeps_effects_; }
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
  void spread_sparse();
  void map_in_place();
  template <typename Value>
  void load_as(Buffer& staging);
  template <typename Value>
  void take_rows(const Value* stored, size_t first_stored_row, bool are_cached);
  template <typename Value>
  void take_columns(const Value* stored);

  const Block* block_;
  bool holds_values_;
  bool keeps_effects_;
  const double* start_ = nullptr;
  const double* effects_ = nullptr;
  size_t first_ = 0;
  size_t rows_ = 0;
  std::vector<size_t> stored_rows_;
  std::vector<size_t> stored_columns_;
  Buffer shift_;
  Buffer values_;
};

}  // namespace tensomics
