// A chunk's tensors are held entry by entry: each entry is a "lane" of its values in all of the
// chunk's rows. Every step on one tensor then vectorises across rows, whatever the modes' sizes.

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "kernels/pass.h"
#include "kernels/passes.h"
#include "kernels/tiles.h"

namespace tensomics {
namespace {

// A typical study's tensors then fit the first-level cache.
constexpr size_t kLane = 64;
static_assert(padded(kLane) == kLane);
// Values of a lane that are summed in registers at once.
constexpr size_t kStrip = 32;

// Where the lanes of a matrix start: entry (r, c) at rows[r] + columns[c].
struct Unfolding {
  std::vector<size_t> rows;
  std::vector<size_t> columns;
};

// For a mode of `size`, with `after` entries in the modes that follow and `entries` in all.
Unfolding unfold(size_t size, size_t after, size_t entries) {
  Unfolding y;
  for (size_t a = 0; a < size; ++a) y.rows.push_back(a * after * kLane);
  for (size_t o = 0; o < entries / size; ++o) {
    y.columns.push_back((o / after * size * after + o % after) * kLane);
  }
  return y;
}

// out[i] = sum over k of a[a_at[k] + i] * b[b_at[k] + i], for i across one lane.
TENSOMICS_VECTORIZED void lane_dot(const double* a, std::span<const size_t> a_at, const double* b,
                                   std::span<const size_t> b_at, double* out) {
  for (size_t start = 0; start < kLane; start += kStrip) {
    std::array<double, kStrip> sum{};
    for (size_t k = 0; k < a_at.size(); ++k) {
      const double* x = a + a_at[k] + start;
      const double* y = b + b_at[k] + start;
#pragma GCC unroll 32
      for (size_t i = 0; i < kStrip; ++i) sum[i] += x[i] * y[i];
    }
    std::ranges::copy(sum, out + start);
  }
}

TENSOMICS_VECTORIZED double sum_of_fourth_powers(const double* lane) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < kLane; ++i) sum += (lane[i] * lane[i]) * (lane[i] * lane[i]);
  return sum;
}

size_t sum_columns(const Mode& mode, Moment moment) {
  return moment == Moment::kPairProducts ? 1 + mode.pairs.size() / 2 : mode.size;
}

struct Plan {
  MatrixView left;
  MatrixView right;
  Moment moment;
  std::vector<Mode> modes;

  [[nodiscard]] size_t entries() const { return left.rows * right.rows; }
};

class MomentKernel {
 public:
  explicit MomentKernel(std::shared_ptr<const Plan> plan)
      : plan_(std::move(plan)),
        stacked_(plan_->left.columns * plan_->right.rows * kLane),
        lanes_(plan_->right.columns * kLane),
        tensor_(plan_->entries() * kLane),
        weighted_(tensor_.size()),
        products_(tensor_.size()),
        all_lanes_(unfold(plan_->entries(), 1, plan_->entries()).rows) {
    size_t after = plan_->entries();
    size_t widest = 0;
    for (const Mode& mode : plan_->modes) {
      after /= mode.size;
      afters_.push_back(after);
      unfoldings_.push_back(unfold(mode.size, after, plan_->entries()));
      widest = std::max(widest, sum_columns(mode, plan_->moment));
    }
    pair_rows_ = Buffer(padded(widest) * kLane);
  }

  void add(std::span<const Chunk> chunks, std::span<double* const> sums) {
    rows_ = chunks.front().rows();
    transform(chunks);
    if (plan_->moment == Moment::kNormWeighted) weight_by_norm();
    for (size_t m = 0; m < sums.size(); ++m) {
      switch (plan_->moment) {
        case Moment::kSecond:
          add_times_tensor(m, tensor_, sums[m]);
          break;
        case Moment::kSquared:
          // Two modes unfold to each other's transpose, and share Y Y' Y.
          if (m == 0 || sums.size() > 2) weight_by_gram(unfoldings_[m]);
          [[fallthrough]];
        case Moment::kNormWeighted:
          add_times_tensor(m, weighted_, sums[m]);
          break;
        case Moment::kPairProducts:
          add_pair_products(m, sums[m]);
          break;
        case Moment::kFourthPowers:
          add_fourth_powers(unfoldings_[m], sums[m]);
          break;
      }
    }
  }

 private:
  // tensor = left X right'
  void transform(std::span<const Chunk> chunks) {
    const size_t slab = plan_->right.rows * kLane;
    // Zero tensors fill a short chunk, and add nothing to any sum.
    if (rows_ < kLane) lanes_.clear();
    for (size_t t = 0; t < chunks.size(); ++t) {
      store_columns(view_of(chunks[t]), lanes_.data(), kLane);
      multiply_padded(plan_->right, {lanes_.data(), plan_->right.columns, kLane, kLane},
                      stacked_.data() + t * slab);
    }
    multiply(plan_->left, {stacked_.data(), chunks.size(), slab, slab}, tensor_.data(), slab);
  }

  // weighted = trace(M) Y
  void weight_by_norm() {
    const std::array<size_t, 1> one_lane{};
    lane_dot(tensor_.data(), all_lanes_, tensor_.data(), all_lanes_, products_.data());
    for (const size_t at : all_lanes_) {
      lane_dot(tensor_.data() + at, one_lane, products_.data(), one_lane, weighted_.data() + at);
    }
  }

  // weighted = Y Y' Y, through the smaller of Y Y' and Y' Y.
  void weight_by_gram(const Unfolding& y) {
    const bool wide = y.rows.size() <= y.columns.size();
    const std::vector<size_t>& few = wide ? y.rows : y.columns;
    const std::vector<size_t>& many = wide ? y.columns : y.rows;
    const std::span<const size_t> gram_row(all_lanes_.data(), few.size());
    const double* tensor = tensor_.data();
    for (const size_t a : few) {
      for (size_t b = 0; b < few.size(); ++b) {
        lane_dot(tensor + a, many, tensor + few[b], many, products_.data() + gram_row[b]);
      }
      for (const size_t o : many) {
        lane_dot(products_.data(), gram_row, tensor + o, few, weighted_.data() + a + o);
      }
    }
  }

  // sum += N Y', for N of the tensor's shape.
  void add_times_tensor(size_t m, const Buffer& n, double* sum) const {
    const size_t size = plan_->modes[m].size;
    const size_t width = afters_[m] * kLane;
    for (size_t at = 0; at < tensor_.size(); at += size * width) {
      add_product({n.data() + at, size, width, width},
                  MatrixView{tensor_.data() + at, size, width, width}.t(), sum, padded(size));
    }
  }

  void add_pair_products(size_t m, double* sum) {
    const Mode& mode = plan_->modes[m];
    const Unfolding& y = unfoldings_[m];
    const size_t width = sum_columns(mode, Moment::kPairProducts);
    const size_t leading = mode.sum.size() / width;
    // add_gram wants each row's products side by side, so lanes are turned a tile at a time.
    for (size_t first = 0; first < width; first += kLine) {
      for (size_t q = first; q < std::min(first + kLine, width); ++q) {
        double* const lane = tile_.data() + (q - first) * kLane;
        if (q == 0) {
          std::fill_n(lane, kLane, 1.0);
        } else {
          lane_dot(tensor_.data() + y.rows[mode.pairs[2 * q - 2]], y.columns,
                   tensor_.data() + y.rows[mode.pairs[2 * q - 1]], y.columns, lane);
        }
      }
      store_columns({tile_.data(), kLine, kLane, kLane}, pair_rows_.data() + first, padded(width));
    }
    add_gram({pair_rows_.data(), rows_, width, padded(width)}, leading, sum);
  }

  void add_fourth_powers(const Unfolding& y, double* sum) const {
    for (size_t a = 0; a < y.rows.size(); ++a) {
      for (const size_t o : y.columns)
        sum[a] += sum_of_fourth_powers(tensor_.data() + y.rows[a] + o);
    }
  }

  std::shared_ptr<const Plan> plan_;
  Buffer stacked_;
  Buffer lanes_;
  Buffer tensor_;
  Buffer weighted_;
  Buffer products_;
  Buffer tile_{kLine * kLane};
  Buffer pair_rows_;

  size_t rows_ = 0;
  std::vector<size_t> all_lanes_;
  std::vector<size_t> afters_;
  std::vector<Unfolding> unfoldings_;
};

void validate(const Mode& mode, Moment moment) {
  const size_t columns = sum_columns(mode, moment);
  require(columns > 0, "modes that are not empty");
  const size_t rows = mode.sum.size() / columns;
  const bool has_its_rows = moment == Moment::kPairProducts
                                ? rows > 0 && rows <= columns
                                : rows == (moment == Moment::kFourthPowers ? 1 : columns);
  require(has_its_rows && mode.sum.size() == rows * columns, "a sum of the moment's shape");
  require(mode.pairs.size() % 2 == 0 && all_below(mode.pairs, mode.size),
          "pairs of indices inside the mode");
}

}  // namespace

Work mode_moments_pass(std::vector<Block> blocks, const MatrixView& left, const MatrixView& right,
                       Moment moment, std::vector<Mode> modes) {
  require(left.columns == blocks.size(), "one column of the left factor for each block");
  for (const Block& block : blocks) {
    require(block.columns() == right.columns, "a right factor as wide as the blocks");
  }
  const auto plan = std::make_shared<const Plan>(Plan{left, right, moment, std::move(modes)});

  Pass pass;
  size_t entries = 1;
  for (const Mode& mode : plan->modes) {
    entries = checked_product(entries, mode.size);
    validate(mode, moment);
    pass.sums.push_back({mode.sum, sum_columns(mode, moment), moment == Moment::kPairProducts});
  }
  require(entries == plan->entries(), "modes whose sizes multiply to the tensor's");
  pass.blocks = std::move(blocks);

  pass.chunk_rows = kLane;
  pass.make_kernel = [plan] {
    return [kernel = std::make_shared<MomentKernel>(plan)](auto chunks, auto sums) {
      kernel->add(chunks, sums);
    };
  };
  return schedule(std::move(pass));
}

}  // namespace tensomics
