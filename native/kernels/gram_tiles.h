#pragma once

#include <cstddef>

#include "kernels/blas.h"

namespace tensomics {

// out += the first `leading` rows of x' x, on and above the diagonal; mirror_upper fills the rest.
// It reads up to a Line past each row of x, and writes what comes of that into the padding of out,
// which must have padded(leading) rows of padded(x.columns).
void add_gram(const MatrixView& x, size_t leading, double* out);

void mirror_upper(double* matrix, size_t size, size_t stride);

}  // namespace tensomics
