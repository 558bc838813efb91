#include "kernels/pass.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "kernels/effects.h"
#include "runtime/memory.h"

namespace tensomics {
namespace {

// From the shape alone: ranges fix the order of summation, so the threads must have no say.
size_t range_rows_for(const Pass& pass) {
  constexpr size_t kRangesWanted = 128;
  const size_t unit = 8 * pass.chunk_rows;
  return unit * std::clamp<size_t>(pass.blocks.front().rows() / kRangesWanted / unit, 1, 4);
}

TENSOMICS_VECTORIZED void move_into(const Sum& sum, double* partial) {
  const size_t columns = sum.columns;
  for (size_t i = 0; i < sum.rows(); ++i, partial += padded(columns)) {
    double* const total = &sum.total[i * columns];
    const size_t first = sum.is_symmetric ? i / kLine * kLine : 0;
#pragma omp simd
    for (size_t j = first; j < columns; ++j) {
      total[j] += partial[j];
      partial[j] = 0;
    }
  }
}

void mirror_upper(double* matrix, size_t size, size_t stride) {
  // A band of rows at a time, so that each line of the cache is fetched once.
  constexpr size_t kBand = 4 * kLine;
  for (size_t first = 0; first < size; first += kBand) {
    const size_t end = std::min(first + kBand, size);
    for (size_t j = 0; j < end; ++j) {
      for (size_t i = std::max(first, j + 1); i < end; ++i)
        matrix[i * stride + j] = matrix[j * stride + i];
    }
  }
}

class RangeWorker final : public Worker {
 public:
  explicit RangeWorker(std::shared_ptr<const Pass> pass)
      : pass_(std::move(pass)), kernel_(pass_->make_kernel()) {
    for (const Block& block : pass_->blocks) {
      chunks_.emplace_back(block, std::min(pass_->chunk_rows, block.rows()), pass_->keeps_sparse);
      effects_.emplace_back(block.design, block.columns());
    }
    for (const Sum& sum : pass_->sums) {
      partials_.push_back(buffers_.emplace_back(padded(sum.rows()) * padded(sum.columns)).data());
    }
  }

  void run(size_t task, const Cancellation& cancellation) override {
    const size_t range = range_rows_for(*pass_);
    const size_t end = std::min((task + 1) * range, pass_->blocks.front().rows());
    for (size_t first = task * range; first < end; first += pass_->chunk_rows) {
      cancellation.check();
      const size_t count = std::min(pass_->chunk_rows, end - first);
      for (size_t t = 0; t < chunks_.size(); ++t) {
        const Block& block = chunks_[t].block();
        const bool has_effects = !block.design.empty() && !chunks_[t].keeps_effects();
        const double* const effects =
            has_effects ? effects_[t].of(block.coefficients_of(first).data(), count) : nullptr;
        chunks_[t].load(first, count, effects, staging_);
      }
      kernel_(chunks_, partials_);
    }
  }

  void commit() override {
    for (size_t s = 0; s < partials_.size(); ++s) {
      const Sum& sum = pass_->sums[s];
      move_into(sum, partials_[s]);
    }
  }

 private:
  std::shared_ptr<const Pass> pass_;
  Kernel kernel_;
  std::vector<Chunk> chunks_;
  std::vector<Effects> effects_;
  Buffer staging_;
  std::vector<Buffer> buffers_;
  std::vector<double*> partials_;
};

}  // namespace

Pass pass_by_rows(std::vector<Block> blocks, bool keeps_sparse) {
  constexpr size_t kValuesInCache = size_t{1} << 16;
  Pass pass;
  for (const Block& block : blocks) {
    if (keeps_sparse && block.storage.is_sparse()) continue;
    pass.chunk_rows =
        std::clamp(kValuesInCache / block.columns() / kLine * kLine, kLine, pass.chunk_rows);
  }
  pass.keeps_sparse = keeps_sparse;
  pass.blocks = std::move(blocks);
  return pass;
}

Pass pass_of_products(std::vector<Block> blocks, size_t width) {
  constexpr size_t kLeastWorthPacking = 16;
  constexpr size_t kMostValues = size_t{1} << 22;
  Pass pass = pass_by_rows(std::move(blocks));
  const size_t columns = pass.blocks.front().columns();
  if (columns > kLongestTiled && width >= kLeastWorthPacking)
    pass.chunk_rows = std::clamp(kMostValues / columns, kLine, 8 * kLine);
  return pass;
}

Work schedule(Pass pass) {
  require(!pass.blocks.empty(), "at least one block");
  const size_t rows = pass.blocks.front().rows();
  for (const Block& block : pass.blocks) require(block.rows() == rows, "blocks of equal height");

  const auto shared = std::make_shared<const Pass>(std::move(pass));
  const auto finish = [shared] {
    for (const Block& block : shared->blocks) {
      if (!block.storage.file) continue;
      block.storage.file->release_retired();
      block.storage.file->check_unchanged();
    }
    for (const Sum& sum : shared->sums) {
      if (sum.is_symmetric) mirror_upper(sum.total.data(), sum.rows(), sum.columns);
    }
    if (shared->finish) shared->finish();
  };
  return {divide_up(rows, range_rows_for(*shared)),
          [shared] { return std::make_unique<RangeWorker>(shared); }, finish};
}

}  // namespace tensomics
