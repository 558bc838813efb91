#include "text/format_rows.h"

#include <array>
#include <charconv>
#include <cmath>

#include "runtime/failure.h"

namespace tensomics {

std::string format_rows(const std::vector<std::string>& labels, std::span<const double> values,
                        const std::vector<std::string>& endings, char delimiter) {
  require(!labels.empty() && values.size() % labels.size() == 0, "equally many values a label");
  require(endings.empty() || endings.size() == labels.size(), "an ending for each label");
  const size_t columns = values.size() / labels.size();
  std::array<char, 32> digits{};
  std::string text;
  for (size_t i = 0; i < labels.size(); ++i) {
    text += labels[i];
    for (const double value : values.subspan(i * columns, columns)) {
      text += delimiter;
      if (std::isnan(value)) {
        text += "NA";
      } else {
        char* const start = digits.data();
        text.append(start, std::to_chars(start, start + digits.size(), value).ptr);
      }
    }
    if (!endings.empty()) text += delimiter + endings[i];
    text += '\n';
  }
  return text;
}

}  // namespace tensomics
