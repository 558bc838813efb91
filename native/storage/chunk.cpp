#include "storage/chunk.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>

namespace tensomics {
namespace {

// A run of rows is read whole, gaps included, unless it is this many times the rows or
// the columns wanted.
constexpr size_t kSparsestRun = 4;
// Scattered rows are asked for this long before they are read.
constexpr size_t kBytesAhead = 4096;

// `raw_row(i)` gives row first + i of the block, before its map.
template <typename RawRow>
TENSOMICS_VECTORIZED void map_rows(const Block& block, size_t first, size_t count,
                                   const RawRow& raw_row, const double* effects,
                                   const double* shift, double* out, size_t stride) {
  const size_t columns = block.columns();
  for (size_t i = 0; i < count; ++i, out += stride) {
    const RowMap map = block.map_of(first + i);
    const auto* const raw = raw_row(i);
    const auto mapped = [=](double value, size_t j) __attribute__((always_inline)) {
      return ((std::isnan(value) ? map.fill : value) - map.center) * map.scale -
             map.weight * shift[j];
    };
    if (effects == nullptr) {
#pragma omp simd
      for (size_t j = 0; j < columns; ++j) out[j] = mapped(raw[j], j);
    } else {
      const double* const effect = effects + i * padded(columns);
#pragma omp simd
      for (size_t j = 0; j < columns; ++j) out[j] = mapped(raw[j] - effect[j], j);
    }
  }
}

// Eight consecutive entries of eight columns become eight rows.
template <typename Value>
TENSOMICS_VECTORIZED void turn_tile(const Value* const* columns, size_t row, double* out,
                                    size_t stride) {
  Line tile[kLine];
  for (size_t q = 0; q < kLine; ++q) {
#pragma omp simd
    for (size_t r = 0; r < kLine; ++r) reinterpret_cast<double*>(&tile[q])[r] = columns[q][row + r];
  }
  store_transposed(tile, out, stride);
}

// For reads in an order that the hardware cannot foresee.
void prefetch(const void* start, size_t bytes) {
  for (size_t at = 0; at < bytes; at += kCacheLine)
    __builtin_prefetch(static_cast<const std::byte*>(start) + at);
}

}  // namespace

Chunk::Chunk(const Block& block, size_t capacity, bool keeps_sparse)
    : block_(&block),
      holds_values_(!keeps_sparse || !block.storage.is_sparse()),
      keeps_effects_(keeps_sparse && !block.design.empty() &&
                     (!holds_values_ || block.fill.empty())) {
  if (!holds_values_) return;
  stored_columns_.resize(columns());
  shift_.grow(columns());
  values_.grow(checked_product(capacity, stride()) + kLine);
  std::iota(stored_columns_.begin(), stored_columns_.end(), 0);
  std::ranges::copy(block.column_index, stored_columns_.begin());
  std::ranges::copy(block.shift, shift_.data());
}

void Chunk::load(size_t first, size_t count, const double* effects, Buffer& staging) {
  effects_ = effects;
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
  map_in_place();
}

void Chunk::map_in_place() {
  if (!block_->is_mapped()) return;
  const auto own_row = [this](size_t i) { return row(i); };
  map_rows(*block_, first_, rows_, own_row, effects_, shift_.data(), values_.data(), stride());
}

bool Chunk::is_stored_as_needed() const {
  const Block& block = *block_;
  return !block.storage.single_precision && !block.storage.column_major && stride() == columns() &&
         block.row_index.empty() && block.column_index.empty() && !block.is_mapped();
}

void Chunk::load_as_stored() {
  const Storage& storage = block_->storage;
  const size_t offset = storage.offset + first_ * columns() * sizeof(double);
  const size_t bytes = rows_ * columns() * sizeof(double);
  if (storage.file) {
    storage.file->copy(offset, bytes, values_.data());
  } else if (offset + bytes + sizeof(Line) <= storage.memory.size()) {
    start_ = reinterpret_cast<const double*>(&storage.memory[offset]);
    prefetch(start_, bytes);
  } else {
    std::memcpy(values_.data(), &storage.memory[offset], bytes);
  }
}

template <typename Value>
void Chunk::load_as(Buffer& staging) {
  const Storage& storage = block_->storage;
  const auto take_from = [&](const std::byte* start) {
    const auto* const stored = reinterpret_cast<const Value*>(start + storage.offset);
    if (storage.column_major) return take_columns(stored);
    take_rows(stored, 0, false);
  };
  if (!storage.file) return take_from(storage.memory.data());

  const auto [lowest, highest] = std::ranges::minmax(stored_rows_);
  const size_t run = highest - lowest + 1;
  const size_t row_bytes = storage.columns * sizeof(Value);
  const bool close_together = run <= kSparsestRun * rows();
  if (close_together && !storage.column_major && storage.columns <= kSparsestRun * columns()) {
    staging.grow(divide_up(run * row_bytes, sizeof(double)));
    storage.file->copy(storage.offset + lowest * row_bytes, run * row_bytes, staging.data());
    take_rows(reinterpret_cast<const Value*>(staging.data()), lowest, true);
  } else {
    storage.file->visit(take_from);
    // Shuffled rows return to the same pages throughout a pass, and in the next, so theirs stay
    // mapped.
    if (close_together || std::ranges::is_sorted(stored_rows_))
      storage.file->retire(run * row_bytes);
  }
}

template <typename Value>
void Chunk::take_rows(const Value* stored, size_t first_stored_row, bool are_cached) {
  const size_t length = block_->storage.columns;
  const auto row_at = [&](size_t i) {
    return stored + (stored_rows_[i] - first_stored_row) * length;
  };
  const size_t bytes = std::min(kBytesAhead, length * sizeof(Value));
  const size_t ahead = divide_up(kBytesAhead, bytes);
  const auto stored_row = [&](size_t i) {
    // A row's page is looked up long before its values are asked for.
    if (!are_cached && i + 4 * ahead < rows_) __builtin_prefetch(row_at(i + 4 * ahead));
    if (!are_cached && i + ahead < rows_) prefetch(row_at(i + ahead), bytes);
    return row_at(i);
  };
  if (block_->column_index.empty()) {
    return map_rows(*block_, first_, rows_, stored_row, effects_, shift_.data(), values_.data(),
                    stride());
  }
  const size_t* const wanted = stored_columns_.data();
  const size_t width = columns();
  for (size_t i = 0; i < rows_; ++i) {
    const Value* const raw = stored_row(i);
    double* const out = values_.data() + i * stride();
#pragma GCC unroll 8
    for (size_t j = 0; j < width; ++j) out[j] = raw[wanted[j]];
  }
  map_in_place();
}

template <typename Value>
void Chunk::take_columns(const Value* stored) {
  const size_t width = columns();
  const size_t step = stride();
  const bool is_rising =
      std::ranges::adjacent_find(stored_rows_, std::greater_equal()) == stored_rows_.end();
  const auto column_at = [&](size_t j) {
    return stored + stored_columns_[std::min(j, width - 1)] * block_->storage.rows;
  };
  for (size_t j = 0; j < width; j += kLine) {
    const size_t count = std::min(kLine, width - j);
    const Value* now[kLine];
    const Value* next[kLine];
    for (size_t q = 0; q < kLine; ++q) {
      now[q] = column_at(j + q);
      next[q] = column_at(j + kLine + q);
    }
    for (size_t i = 0; i < rows_;) {
      const size_t row = stored_rows_[i];
      double* const out = values_.data() + i * step + j;
      for (const Value* const column : next) __builtin_prefetch(column + row, 0, 2);
      if (is_rising && count == kLine && i + kLine <= rows_ &&
          stored_rows_[i + kLine - 1] == row + kLine - 1) {
        turn_tile(now, row, out, step);
        i += kLine;
      } else {
        for (size_t q = 0; q < count; ++q) out[q] = now[q][row];
        ++i;
      }
    }
  }
  map_in_place();
}

}  // namespace tensomics
