// For any pass that takes the moments of rows.

#pragma once

#include <span>
#include <vector>

#include "kernels/pass.h"
#include "kernels/passes.h"

namespace tensomics {

// Checks that `out` suits the block, and gives the pass its sums.
std::vector<Sum> sums_of_moments(const Block& block, const RowMoments& out);

void enter_moments(std::span<const double> values, size_t row, std::span<double* const> sums,
                   const RowMoments& out);

}  // namespace tensomics
