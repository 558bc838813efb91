#pragma once

#include <span>

#include "runtime/pool.h"

namespace tensomics {

// All eigenvalues of a symmetric matrix, in ascending order, from its upper triangle. The rows of
// `vectors`, however many it has, become the eigenvectors of the last ones. The matrix is spoilt.
Work symmetric_eigen(std::span<double> matrix, std::span<double> values, std::span<double> vectors);

}  // namespace tensomics
