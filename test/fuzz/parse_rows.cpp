// libFuzzer's entry to the table parser. The first bytes choose the dialect, and the rest is the
// text.

#include "text/parse_rows.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <string>
#include <vector>

#include "text/parse_number.h"

namespace {

using namespace tensomics;

void check(bool holds) {
  if (!holds) std::abort();
}

// Whatever the quick way takes, the C library must read to the same bits.
void check_short_number(std::string_view text, char decimal) {
  double value = 0;
  const char* const stop =
      parse_short_number(text.data(), text.data() + text.size(), decimal, value);
  if (stop == nullptr) return;
  std::string taken(text.data(), stop);
  std::ranges::replace(taken, decimal, '.');
  check(std::bit_cast<uint64_t>(value) ==
        std::bit_cast<uint64_t>(std::strtod(taken.c_str(), nullptr)));
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < 3) return 0;
  Dialect dialect{"\t,; |"[data[0] % 5],
                  ".,"[data[0] / 5 % 2],
                  "\n\r"[data[0] / 10 % 2],
                  "",
                  {"", "na"},
                  data[0] / 20 % 2 == 0 ? "" : "!"};
  for (size_t roles = data[1] + 256 * data[2]; dialect.columns.empty() || roles > 3; roles /= 4) {
    dialect.columns.push_back("nnt-"[roles % 4]);
  }
  // Of exactly the sizes promised, so that one byte too far is caught.
  const std::vector<char> bytes(data + 3, data + size);
  const std::string_view text(bytes.data(), bytes.size());
  std::vector<double> values(text.size() + dialect.columns.size());

  const ParsedRows parsed = parse_rows(text, dialect, values);
  for (const std::string& cells : parsed.texts) {
    check(static_cast<size_t>(std::ranges::count(cells, '\n')) == parsed.row_lines.size());
  }
  check(parsed.row_lines.size() <= parsed.lines);
  check(split_cells(text, dialect.delimiter).ends_with('\n'));
  check_short_number(text, dialect.decimal);
  return 0;
}
