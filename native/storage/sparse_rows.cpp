#include "storage/sparse_rows.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace tensomics {
namespace {

constexpr size_t kEntriesBetweenChecks = size_t{1} << 20;

template <typename Value>
std::span<Value> values_of(const SparseArrays& matrix) {
  require(matrix.values.size() == matrix.indices.size() * sizeof(Value),
          "one value for each index");
  require(matrix.indices.size() <= INT32_MAX, "fewer than 2^31 entries");
  return {reinterpret_cast<Value*>(matrix.values.data()), matrix.indices.size()};
}

template <typename Value>
void group(std::span<const int32_t> row_of_entry, const SparseArrays& entries,
           const SparseArrays& out, const Cancellation& cancellation) {
  const std::span<Value> from = values_of<Value>(entries);
  const std::span<Value> to = values_of<Value>(out);
  require(from.size() == row_of_entry.size() && to.size() == from.size(), "room for every entry");
  require(!out.pointers.empty(), "pointers");
  std::vector<int32_t> next(out.pointers.size());
  for (const int32_t row : row_of_entry) {
    require(static_cast<size_t>(row) < next.size() - 1, "row indices inside the matrix");
    ++next[row + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::ranges::copy(next, out.pointers.begin());
  for (size_t k = 0; k < from.size(); ++k) {
    if (k % kEntriesBetweenChecks == 0) cancellation.check();
    const int32_t at = next[row_of_entry[k]]++;
    out.indices[at] = entries.indices[k];
    to[at] = from[k];
  }
}

template <typename Value>
void merge(const SparseArrays& matrix, size_t columns, const Cancellation& cancellation) {
  const std::span<Value> values = values_of<Value>(matrix);
  const std::span<int32_t> pointers = matrix.pointers;
  require(!pointers.empty() && pointers.front() == 0 && std::ranges::is_sorted(pointers) &&
              static_cast<size_t>(pointers.back()) == values.size(),
          "pointers that rise from 0 to the number of entries");
  std::vector<int32_t> last_seen(columns, -1);
  int32_t kept = 0;
  for (size_t row = 0, k = 0; row + 1 < pointers.size(); ++row) {
    cancellation.check();
    const int32_t row_start = kept;
    for (const auto end = static_cast<size_t>(pointers[row + 1]); k < end; ++k) {
      const int32_t column = matrix.indices[k];
      require(static_cast<size_t>(column) < columns, "column indices inside the matrix");
      if (last_seen[column] >= row_start) {
        values[last_seen[column]] += values[k];
        continue;
      }
      // Until the first repeat, nothing has to move.
      if (static_cast<size_t>(kept) != k) {
        matrix.indices[kept] = column;
        values[kept] = values[k];
      }
      last_seen[column] = kept++;
    }
    pointers[row + 1] = kept;
  }
}

}  // namespace

Work group_by_row(std::span<const int32_t> row_of_entry, const SparseArrays& entries,
                  const SparseArrays& out) {
  return independent_tasks(1, [=](size_t, const Cancellation& cancellation) {
    (entries.single_precision ? group<float> : group<double>)(row_of_entry, entries, out,
                                                              cancellation);
  });
}

Work merge_repeats(const SparseArrays& matrix, size_t columns) {
  return independent_tasks(1, [=](size_t, const Cancellation& cancellation) {
    (matrix.single_precision ? merge<float> : merge<double>)(matrix, columns, cancellation);
  });
}

}  // namespace tensomics
