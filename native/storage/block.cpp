#include "storage/block.h"

#include <algorithm>

namespace tensomics {
namespace {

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

double Block::effect_at(size_t i, size_t j) const {
  double effect = 0;
  for (size_t k = 0; k < terms(); ++k) effect += coefficients_of(i)[k] * design[k * columns() + j];
  return effect;
}

void Block::prepare() {
  validate(storage);
  require(all_below(row_index, storage.rows), "row indices inside the matrix");
  require(all_below(column_index, storage.columns), "column indices inside the matrix");
  for (const auto& list : {fill, center, scale, weight}) {
    require(list.empty() || list.size() == rows(), "one fill, center and scale for each row");
  }
  require(shift.empty() || shift.size() == columns(), "one shift for each column");
  require(design.size() == terms() * columns() && coefficients.size() == rows() * terms(),
          "a coefficient for each row and term of the design");
  if (!storage.is_sparse()) return;
  column_of_stored.assign(storage.columns, -1);
  for (size_t j = 0; j < columns(); ++j) {
    column_of_stored[column_index.empty() ? j : column_index[j]] = static_cast<int32_t>(j);
  }
}

}  // namespace tensomics
