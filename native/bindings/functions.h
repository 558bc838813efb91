// The addon's functions. lib/native/addon.ts describes what each takes and returns.

#pragma once

#include <napi.h>

#include "bindings/request.h"
#include "storage/block.h"

namespace tensomics {

Block read_block(const Request& block);

namespace js {

Napi::Value map_file(const Request& request);
Napi::Value exchange_paths(const Request& request);
Napi::Value descriptor_of(const Request& request);
Napi::Value close_file(const Request& request);
Napi::Value group_by_row(const Request& request);
Napi::Value merge_repeats(const Request& request);
Napi::Value advise_large(const Request& request);

Napi::Value gram(const Request& request);
Napi::Value project(const Request& request);
Napi::Value project_transposed(const Request& request);
Napi::Value cross_product(const Request& request);
Napi::Value shuffled_grams(const Request& request);
Napi::Value transposed_product(const Request& request);
Napi::Value gram_product(const Request& request);
Napi::Value squares(const Request& request);
Napi::Value row_squares(const Request& request);
Napi::Value copy(const Request& request);
Napi::Value row_moments(const Request& request);
Napi::Value regression(const Request& request);
Napi::Value adjustment(const Request& request);
Napi::Value mode_moments(const Request& request);

Napi::Value add_product(const Request& request);
Napi::Value invert_positive(const Request& request);
Napi::Value dgemm(const Request& request);
Napi::Value eigen(const Request& request);
Napi::Value pair_distances(const Request& request);
Napi::Value jacobi_sweep(const Request& request);
Napi::Value column_extremes(const Request& request);
Napi::Value blas_info(const Request& request);

Napi::Value line_starts(const Request& request);
Napi::Value count_lines(const Request& request);
Napi::Value has_plain_lines(const Request& request);
Napi::Value match_lines(const Request& request);
Napi::Value sort_lines(const Request& request);
Napi::Value split_cells(const Request& request);
Napi::Value parse_rows(const Request& request);
Napi::Value format_rows(const Request& request);

}  // namespace js
}  // namespace tensomics
