#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tensomics {

struct Dialect {
  // A space stands for any run of spaces and tabs.
  char delimiter = '\t';
  char decimal = '.';
  char newline = '\n';
  // Whether each row starts with an ID.
  bool has_ids = true;
  // Numbers in a row.
  size_t columns = 0;
  // In lower case.
  std::vector<std::string> missing_marks;
};

struct Fault {
  // "ragged", "text", "infinite", "id", "quote" or "comment".
  const char* kind;
  // The index of the number at fault; for a ragged row, how many it has.
  size_t column;
  std::string cell;
};

struct ParsedRows {
  // Each row's ID, followed by a line feed.
  std::string ids;
  // The line of each row, from 0.
  std::vector<int32_t> row_lines;
  // Lines read. With a fault, the line that has it.
  size_t lines = 0;
  std::optional<Fault> fault;
};

// The cells of one line, unquoted and trimmed.
std::vector<std::string> split_cells(std::string_view line, char delimiter);

// Reads whole lines of an ID and numbers into `values`, up to the first fault. Empty rows and
// comments are passed over. A row takes at least one byte a column, so `values` never needs more
// than text.size() + columns entries.
ParsedRows parse_rows(std::string_view text, const Dialect& dialect, std::span<double> values);

}  // namespace tensomics
