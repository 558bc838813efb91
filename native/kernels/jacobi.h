#pragma once

#include <span>

#include "runtime/pool.h"

namespace tensomics {

// One sweep of the plane rotations that diagonalise several symmetric matrices together.
// `stack` has one row for each entry (a, b) with a <= b, diagonal after diagonal, and one column
// for each matrix. The rows of the square `axes` turn along. Rotations whose sine is at most
// `threshold` are skipped; largest_sine[0] receives the largest of all.
Work jacobi_sweep(std::span<double> stack, std::span<double> axes, size_t size, double threshold,
                  std::span<double> largest_sine);

}  // namespace tensomics
