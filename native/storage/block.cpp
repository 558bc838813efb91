#include "storage/block.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tensomics {
namespace {

// A run of rows is read whole, gaps included, unless it is this many times the rows wanted.
constexpr size_t kSparsestRun = 4;

template <typename Value>
TENSOMICS_VECTORIZED void adjust_row(const Value* raw, size_t count, double fill, double center,
                                     double scale, const double* shift, double* out) {
#pragma omp simd
  for (size_t j = 0; j < count; ++j) {
    const double value = raw[j];
    out[j] = ((std::isnan(value) ? fill : value) - center) * scale - shift[j];
  }
}

}  // namespace

bool all_below(const std::vector<int32_t>& index, size_t limit) {
  return std::ranges::all_of(index,
                             [=](int32_t i) { return i >= 0 && static_cast<size_t>(i) < limit; });
}

void Block::validate() const {
  require(storage.rows > 0 && storage.columns > 0, "a matrix with rows and columns");
  const size_t available = storage.file ? storage.file->size() : storage.memory.size();
  const size_t bytes =
      checked_product(checked_product(storage.rows, storage.columns), storage.value_size());
  require(storage.offset <= available && bytes <= available - storage.offset,
          "a shape that fits its storage");
  require(storage.offset % storage.value_size() == 0, "an aligned offset");
  require(all_below(row_index, storage.rows), "row indices inside the matrix");
  require(all_below(column_index, storage.columns), "column indices inside the matrix");
  for (const auto& list : {fill, center, scale}) {
    require(list.empty() || list.size() == rows(), "one fill, center and scale for each row");
  }
  require(shift.empty() || shift.size() == columns(), "one shift for each column");
}

Chunk::Chunk(const Block& block, size_t capacity)
    : block_(&block),
      stored_columns_(block.columns()),
      shift_(block.columns()),
      values_(checked_product(capacity, stride())) {
  std::iota(stored_columns_.begin(), stored_columns_.end(), 0);
  std::ranges::copy(block.column_index, stored_columns_.begin());
  std::ranges::copy(block.shift, shift_.data());
}

void Chunk::load(size_t first, size_t count) {
  first_ = first;
  stored_rows_.resize(count);
  for (size_t i = 0; i < count; ++i) {
    stored_rows_[i] = block_->row_index.empty() ? first + i : block_->row_index[first + i];
  }
  if (block_->storage.single_precision) {
    load_as<float>();
  } else {
    load_as<double>();
  }
}

template <typename Value>
void Chunk::load_as() {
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
    const size_t doubles = divide_up(run * row_bytes, sizeof(double));
    if (staging_.size() < doubles) staging_ = Buffer(doubles);
    storage.file->copy(storage.offset + lowest * row_bytes, run * row_bytes, staging_.data());
    convert(reinterpret_cast<const Value*>(staging_.data()), lowest);
  } else {
    storage.file->visit(convert_in_place);
    // Shuffled rows return to the same pages throughout a pass, so theirs stay mapped.
    if (close_together) storage.file->retire(run * row_bytes);
  }
}

template <typename Value>
void Chunk::convert(const Value* stored, size_t first_stored_row) {
  const Storage& storage = block_->storage;
  const size_t width = columns();
  const size_t step = stride();
  double* const out = values_.data();

  if (storage.column_major) {
    for (size_t j = 0; j < width; ++j) {
      const Value* column = stored + stored_columns_[j] * storage.rows;
      for (size_t i = 0; i < rows(); ++i) out[i * step + j] = column[stored_rows_[i]];
    }
    for (size_t i = 0; i < rows(); ++i) adjust(i, row(i));
    return;
  }
  for (size_t i = 0; i < rows(); ++i) {
    const Value* raw = stored + (stored_rows_[i] - first_stored_row) * storage.columns;
    if (block_->column_index.empty()) {
      adjust(i, raw);
    } else {
      for (size_t j = 0; j < width; ++j) out[i * step + j] = raw[stored_columns_[j]];
      adjust(i, row(i));
    }
  }
}

template <typename Value>
void Chunk::adjust(size_t i, const Value* raw) {
  const auto at = [&](std::span<const double> list, double neutral) {
    return list.empty() ? neutral : list[first_ + i];
  };
  adjust_row(raw, columns(), at(block_->fill, NAN), at(block_->center, 0), at(block_->scale, 1),
             shift_.data(), values_.data() + i * stride());
}

}  // namespace tensomics
