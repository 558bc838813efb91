#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tensomics {

constexpr char kNumberColumn = 'n';
constexpr char kTextColumn = 't';

struct Dialect {
  // A space stands for any run of spaces and tabs.
  char delimiter = '\t';
  char decimal = '.';
  char newline = '\n';
  // A letter for each column: one of the two above, or any other to pass over it.
  std::string columns;
  // In lower case.
  std::vector<std::string> missing_marks;
  // If not empty: a line that starts with this, and is no row, ends the table.
  std::string end_mark;
};

struct Fault {
  // "ragged", "text", "infinite", "quote" or "comment".
  const char* kind;
  // The index of the cell at fault; for a ragged row, how many it has.
  size_t column;
  std::string cell;
};

struct ParsedRows {
  // For each text column: its cells, each followed by a line feed.
  std::vector<std::string> texts;
  // The line of each row, from 0.
  std::vector<int32_t> row_lines;
  // Lines read. With a fault or the end mark, the line that has it.
  size_t lines = 0;
  bool has_ended = false;
  std::optional<Fault> fault;
};

// The cells of one line, unquoted and trimmed, each followed by a line feed.
std::string split_cells(std::string_view line, char delimiter);

// Reads whole lines, up to the first fault, and puts their numbers into `values`. Empty rows and
// comments are passed over. A row takes at least one byte a column, so `values` never needs more
// than text.size() + columns.size() entries.
ParsedRows parse_rows(std::string_view text, const Dialect& dialect, std::span<double> values);

}  // namespace tensomics
