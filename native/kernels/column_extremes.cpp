#include "kernels/column_extremes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "runtime/memory.h"

namespace tensomics {
namespace {

constexpr size_t kPowers = 4;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Entry {
  double value;
  int32_t row;
};

constexpr auto leads = [](const Entry& a, const Entry& b) {
  return std::abs(a.value) == std::abs(b.value) ? a.row < b.row
                                                : std::abs(a.value) > std::abs(b.value);
};

// Adds the entries within their bounds to the sums. Tells whether any lies outside.
TENSOMICS_VECTORIZED bool add_within(const double* row, size_t columns, const double* origins,
                                     const double* lower, const double* upper, double* sums) {
  double outside = 0;
#pragma omp simd reduction(+ : outside)
  for (size_t k = 0; k < columns; ++k) {
    const double excess = std::max(row[k] - upper[k], lower[k] - row[k]);
    const double deviation = row[k] - origins[k];
    const double x = excess > 0 ? 0 : deviation;
    outside += excess > 0 ? 1 : 0;
    sums[k] += x;
    sums[columns + k] += x * x;
    sums[2 * columns + k] += x * x * x;
    sums[3 * columns + k] += x * x * (x * x);
  }
  return outside > 0;
}

class Standings {
 public:
  explicit Standings(const ColumnExtremes& extremes)
      : extremes_(extremes),
        columns_(extremes.origins.size()),
        places_(extremes.leaders.size() / columns_),
        leaders_(columns_),
        // NOLINTBEGIN(bugprone-narrowing-conversions): it takes infinity for a loss
        lower_(columns_, extremes.sign > 0 ? -kInfinity : 0.0),
        upper_(columns_, extremes.sign < 0 ? kInfinity : 0.0) {}
  // NOLINTEND(bugprone-narrowing-conversions)

  void resume(const MatrixView& matrix) {
    for (size_t k = 0; k < columns_; ++k) {
      for (const int32_t row : places_of(k)) {
        if (row < 0) continue;
        require(static_cast<size_t>(row) < matrix.rows, "leaders within the matrix");
        const double value = matrix.values[row * columns_ + k];
        if (!std::isnan(value)) leaders_[k].push_back({value, row});
      }
      prune(k);
    }
  }

  void enter(const double* row, int32_t index) {
    if (!add_within(row, columns_, extremes_.origins.data(), lower_.data(), upper_.data(),
                    extremes_.powers.data()))
      return;
    for (size_t k = 0; k < columns_; ++k) {
      if (!(row[k] > upper_[k] || row[k] < lower_[k])) continue;
      leaders_[k].push_back({row[k], index});
      if (leaders_[k].size() == 2 * places_) prune(k);
    }
  }

  void record(bool in_order) {
    std::ranges::fill(extremes_.leaders, -1);
    for (size_t k = 0; k < columns_; ++k) {
      prune(k);
      if (in_order) std::ranges::sort(leaders_[k], leads);
      std::ranges::transform(leaders_[k], places_of(k).begin(), &Entry::row);
    }
  }

 private:
  [[nodiscard]] std::span<int32_t> places_of(size_t k) const {
    return extremes_.leaders.subspan(k * places_, places_);
  }

  void prune(size_t k) {
    std::vector<Entry>& own = leaders_[k];
    if (own.size() < places_) return;
    const auto last = own.begin() + static_cast<ptrdiff_t>(places_) - 1;
    std::ranges::nth_element(own, last, leads);
    for (auto entry = last + 1; entry != own.end(); ++entry) {
      double power = 1;
      for (size_t m = 0; m < kPowers; ++m) {
        power *= entry->value - extremes_.origins[k];
        extremes_.powers[m * columns_ + k] += power;
      }
    }
    lower_[k] = std::min(lower_[k], -std::abs(last->value));
    upper_[k] = std::max(upper_[k], std::abs(last->value));
    own.resize(places_);
  }

  ColumnExtremes extremes_;
  size_t columns_;
  size_t places_;
  std::vector<std::vector<Entry>> leaders_;
  // An entry between these cannot lead.
  std::vector<double> lower_;
  std::vector<double> upper_;
};

}  // namespace

void enter_rows(const MatrixView& matrix, size_t first, size_t end,
                const ColumnExtremes& extremes) {
  const size_t columns = matrix.columns;
  require(first <= end && end <= matrix.rows, "rows within the matrix");
  require(columns > 0 && extremes.origins.size() == columns, "an origin for each column");
  require(!extremes.leaders.empty() && extremes.leaders.size() % columns == 0,
          "equally many places for each column");
  require(extremes.powers.size() == kPowers * columns, "room for four sums of each column");
  Standings standings(extremes);
  standings.resume(matrix);
  for (size_t i = first; i < end; ++i)
    standings.enter(matrix.values + i * columns, static_cast<int32_t>(i));
  standings.record(end == matrix.rows);
}

}  // namespace tensomics
