#pragma once

#include <span>

#include "kernels/blas.h"
#include "runtime/pool.h"

namespace tensomics {

// The Euclidean distances between all columns i < j, for one i after the other. If `squared`, each
// is squared again after its root was taken.
Work pair_distances(const MatrixView& points, bool squared, std::span<double> out);

}  // namespace tensomics
