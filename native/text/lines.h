// Lists of IDs, held as lines that each end in a line feed.

#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/pool.h"

namespace tensomics {

size_t count_lines(std::string_view text);

// Where each line starts, and then where the last one ends.
void line_starts(std::string_view text, std::span<int32_t> starts);

// Whether no line is empty, and all hold only visible ASCII characters.
bool has_plain_lines(std::string_view text);

// For each line of `wanted`, the index of the first equal line of `among`, or -1.
void match_lines(std::string_view wanted, std::string_view among, std::span<int32_t> positions,
                 const Cancellation& cancellation);

// The lines' indices, in the order of their bytes.
void sort_lines(std::string_view text, std::span<int32_t> order, const Cancellation& cancellation);

}  // namespace tensomics
