#include <utility>

#include "kernels/pass.h"
#include "kernels/passes.h"
#include "kernels/tiles.h"

namespace tensomics {

Work cross_product_pass(Block x, Block y, std::span<double> sum) {
  const size_t width = y.columns();
  require(sum.size() == x.columns() * width, "a sum for each pair of columns");
  Pass pass;
  pass.blocks = {std::move(x), std::move(y)};
  pass.sums.push_back({sum, width});
  pass.make_kernel = [=] {
    return [=](std::span<const Chunk> chunks, std::span<double* const> partials) {
      add_cross_product(view_of(chunks[0]), view_of(chunks[1]), partials[0]);
    };
  };
  return schedule(std::move(pass));
}

}  // namespace tensomics
