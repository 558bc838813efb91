#pragma once

#include <span>
#include <string>
#include <vector>

namespace tensomics {

// A line for each label: the label, then its share of the values, each in the fewest digits that
// read back exactly, and then its ending if there are any. NaN is written as NA.
std::string format_rows(const std::vector<std::string>& labels, std::span<const double> values,
                        const std::vector<std::string>& endings, char delimiter);

}  // namespace tensomics
