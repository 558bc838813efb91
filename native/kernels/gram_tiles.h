#pragma once

#include <cstddef>

#include "kernels/blas.h"

namespace tensomics {

// out += the first `leading` rows of x' x, on and above the diagonal; mirror_upper fills the rest.
// Both x and out start on a cache line and have padded rows, and out has a padded count of rows.
void add_gram(const MatrixView& x, size_t leading, double* out);

void mirror_upper(double* matrix, size_t size, size_t stride);

}  // namespace tensomics
