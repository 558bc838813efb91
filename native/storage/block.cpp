#include "storage/block.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

namespace tensomics {
namespace {

// A run of rows is read whole, gaps included, unless it is this many times the rows wanted.
constexpr size_t kSparsestRun = 4;

// `raw_row(i)` gives row first + i of the block, before its adjustments.
template <typename RawRow>
TENSOMICS_VECTORIZED void adjust_rows(const Block& block, size_t first, size_t count,
                                      const RawRow& raw_row, const double* shift, double* out,
                                      size_t stride) {
  const size_t columns = block.columns();
  for (size_t i = 0; i < count; ++i, out += stride) {
    const RowMap map = block.map_of(first + i);
    const auto* const raw = raw_row(i);
#pragma omp simd
    for (size_t j = 0; j < columns; ++j) {
      const double value = raw[j];
      out[j] =
          ((std::isnan(value) ? map.fill : value) - map.center) * map.scale - map.weight * shift[j];
    }
  }
}

void validate(const Storage& storage) {
  require(storage.rows > 0 && storage.columns > 0, "a matrix with rows and columns");
  const size_t available = storage.file ? storage.file->size() : storage.memory.size();
  const size_t entries =
      storage.is_sparse() ? storage.indices.size() : checked_product(storage.rows, storage.columns);
  const size_t bytes = checked_product(entries, storage.value_size());
  require(storage.offset <= available && bytes <= available - storage.offset,
          "a shape that fits its storage");
  require(storage.offset % storage.value_size() == 0, "an aligned offset");
  if (!storage.is_sparse()) return;
  require(storage.pointers.size() == storage.rows + 1 && storage.pointers.front() >= 0 &&
              std::ranges::is_sorted(storage.pointers) &&
              static_cast<size_t>(storage.pointers.back()) <= entries,
          "pointers that rise through the entries");
}

}  // namespace

bool all_below(const std::vector<int32_t>& index, size_t limit) {
  return std::ranges::all_of(index,
                             [=](int32_t i) { return i >= 0 && static_cast<size_t>(i) < limit; });
}

void Block::prepare() {
  validate(storage);
  require(all_below(row_index, storage.rows), "row indices inside the matrix");
  require(all_below(column_index, storage.columns), "column indices inside the matrix");
  for (const auto& list : {fill, center, scale, weight}) {
    require(list.empty() || list.size() == rows(), "one fill, center and scale for each row");
  }
  require(shift.empty() || shift.size() == columns(), "one shift for each column");
  if (!storage.is_sparse()) return;
  column_of_stored.assign(storage.columns, -1);
  for (size_t j = 0; j < columns(); ++j) {
    column_of_stored[column_index.empty() ? j : column_index[j]] = static_cast<int32_t>(j);
  }
}

Chunk::Chunk(const Block& block, size_t capacity, bool keeps_sparse)
    : block_(&block), holds_values_(!keeps_sparse || !block.storage.is_sparse()) {
  if (!holds_values_) return;
  stored_columns_.resize(columns());
  shift_.grow(columns());
  values_.grow(checked_product(capacity, stride()) + kLine);
  std::iota(stored_columns_.begin(), stored_columns_.end(), 0);
  std::ranges::copy(block.column_index, stored_columns_.begin());
  std::ranges::copy(block.shift, shift_.data());
}

void Chunk::load(size_t first, size_t count, Buffer& staging) {
  first_ = first;
  rows_ = count;
  start_ = values_.data();
  if (!holds_values_) return;
  if (block_->storage.is_sparse()) return spread_sparse();
  if (is_stored_as_needed()) return load_as_stored();

  stored_rows_.resize(count);
  for (size_t i = 0; i < count; ++i) {
    stored_rows_[i] = block_->stored_row(first + i);
  }
  if (block_->storage.single_precision) {
    load_as<float>(staging);
  } else {
    load_as<double>(staging);
  }
}

void Chunk::spread_sparse() {
  values_.clear();
  for (size_t i = 0; i < rows_; ++i) {
    double* const out = values_.data() + i * stride();
    block_->for_each_entry(first_ + i, [=](size_t j, double x) { out[j] = x; });
  }
  adjust_in_place();
}

void Chunk::adjust_in_place() {
  const auto own_row = [this](size_t i) { return row(i); };
  adjust_rows(*block_, first_, rows_, own_row, shift_.data(), values_.data(), stride());
}

bool Chunk::is_stored_as_needed() const {
  const Block& block = *block_;
  return !block.storage.single_precision && !block.storage.column_major && stride() == columns() &&
         block.row_index.empty() && block.column_index.empty() && block.fill.empty() &&
         block.center.empty() && block.scale.empty() && block.shift.empty();
}

void Chunk::load_as_stored() {
  const Storage& storage = block_->storage;
  const size_t offset = storage.offset + first_ * columns() * sizeof(double);
  const size_t bytes = rows_ * columns() * sizeof(double);
  if (storage.file) {
    storage.file->copy(offset, bytes, values_.data());
  } else if (offset + bytes + sizeof(Line) <= storage.memory.size()) {
    start_ = reinterpret_cast<const double*>(&storage.memory[offset]);
    // Kernels read in an order that the hardware cannot foresee.
    for (size_t at = 0; at < bytes; at += kCacheLine)
      __builtin_prefetch(&storage.memory[offset + at], 0, 2);
  } else {
    std::memcpy(values_.data(), &storage.memory[offset], bytes);
  }
}

template <typename Value>
void Chunk::load_as(Buffer& staging) {
  const Storage& storage = block_->storage;
  const auto convert_in_place = [&](const std::byte* start) {
    convert(reinterpret_cast<const Value*>(start + storage.offset), 0);
  };
  if (!storage.file) return convert_in_place(storage.memory.data());

  const auto [lowest, highest] = std::ranges::minmax(stored_rows_);
  const size_t run = highest - lowest + 1;
  const size_t row_bytes = storage.columns * sizeof(Value);
  const bool close_together = run <= kSparsestRun * rows();
  if (close_together && !storage.column_major) {
    staging.grow(divide_up(run * row_bytes, sizeof(double)));
    storage.file->copy(storage.offset + lowest * row_bytes, run * row_bytes, staging.data());
    convert(reinterpret_cast<const Value*>(staging.data()), lowest);
  } else {
    storage.file->visit(convert_in_place);
    // Shuffled rows return to the same pages throughout a pass, so theirs stay mapped.
    if (close_together || std::ranges::is_sorted(stored_rows_))
      storage.file->retire(run * row_bytes);
  }
}

template <typename Value>
void Chunk::convert(const Value* stored, size_t first_stored_row) {
  const Storage& storage = block_->storage;
  const size_t width = columns();
  const size_t step = stride();
  double* const out = values_.data();

  const auto stored_row = [&](size_t i) {
    return stored + (stored_rows_[i] - first_stored_row) * storage.columns;
  };

  if (storage.column_major) {
    for (size_t j = 0; j < width; ++j) {
      const Value* column = stored + stored_columns_[j] * storage.rows;
      for (size_t i = 0; i < rows(); ++i) out[i * step + j] = column[stored_rows_[i]];
    }
  } else if (!block_->column_index.empty()) {
    for (size_t i = 0; i < rows(); ++i) {
      const Value* raw = stored_row(i);
      for (size_t j = 0; j < width; ++j) out[i * step + j] = raw[stored_columns_[j]];
    }
  } else {
    return adjust_rows(*block_, first_, rows(), stored_row, shift_.data(), out, step);
  }
  adjust_in_place();
}

}  // namespace tensomics
