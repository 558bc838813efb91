#include "storage/sparse_rows.h"

#include <algorithm>
#include <numeric>
#include <type_traits>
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

// Moves each entry to the next place of its row. Returns where each row ends.
template <typename Value>
std::vector<int32_t> scatter(std::span<const int32_t> row_of_entry, size_t rows,
                             std::span<Value> from, std::span<Value> to,
                             const Cancellation& cancellation) {
  require(from.size() == row_of_entry.size() && to.size() == from.size(), "room for every entry");
  std::vector<int32_t> next(rows + 1);
  for (const int32_t row : row_of_entry) {
    require(static_cast<size_t>(row) < rows, "row indices inside the matrix");
    ++next[row + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (size_t k = 0; k < from.size(); ++k) {
    if (k % kEntriesBetweenChecks == 0) cancellation.check();
    to[next[row_of_entry[k]]++] = from[k];
  }
  next.pop_back();
  return next;
}

template <typename Value>
void merge(const SparseArrays& matrix, size_t columns, int32_t& unmerged,
           const Cancellation& cancellation) {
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
        Value& earlier = values[last_seen[column]];
        const double sum = static_cast<double>(earlier) + values[k];
        if (std::is_same_v<Value, double> || static_cast<Value>(sum) == sum) {
          earlier = static_cast<Value>(sum);
          continue;
        }
        ++unmerged;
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
  require(!out.pointers.empty() && row_of_entry.size() <= INT32_MAX,
          "pointers, and fewer than 2^31 entries");
  const size_t rows = out.pointers.size() - 1;
  // The indices and the values move side by side.
  return independent_tasks(2, [=](size_t task, const Cancellation& cancellation) {
    if (task == 0) {
      out.pointers[0] = 0;
      std::ranges::copy(scatter(row_of_entry, rows, entries.indices, out.indices, cancellation),
                        out.pointers.begin() + 1);
    } else if (entries.single_precision) {
      scatter(row_of_entry, rows, values_of<float>(entries), values_of<float>(out), cancellation);
    } else {
      scatter(row_of_entry, rows, values_of<double>(entries), values_of<double>(out), cancellation);
    }
  });
}

Work merge_repeats(const SparseArrays& matrix, size_t columns, std::span<int32_t> unmerged) {
  require(unmerged.size() == 1, "room for one count");
  return independent_tasks(1, [=](size_t, const Cancellation& cancellation) {
    (matrix.single_precision ? merge<float> : merge<double>)(matrix, columns, unmerged[0],
                                                             cancellation);
  });
}

}  // namespace tensomics
