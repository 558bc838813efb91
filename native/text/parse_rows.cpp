#include "text/parse_rows.h"

#include <algorithm>
#include <cmath>

#include "runtime/failure.h"
#include "text/cells.h"

namespace tensomics {
namespace {

constexpr size_t kLongestQuotedCell = 60;

bool marks_missing(std::string_view text, const Dialect& dialect) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; };
  return std::ranges::any_of(dialect.missing_marks, [&](const std::string& mark) {
    return std::ranges::equal(text, mark, {}, lower);
  });
}

Fault fault_in(const char* kind, size_t column, std::string_view cell) {
  return {kind, column, std::string(cell.substr(0, kLongestQuotedCell))};
}

// How many cells there are up to the last that is not empty.
size_t filled_width(Cells cells) {
  size_t width = 0;
  for (size_t position = 1; !cells.exhausted(); ++position) {
    if (!content(cells.take()).empty()) width = position;
  }
  return width;
}

class RowReader {
 public:
  explicit RowReader(const Dialect& dialect) : dialect_(dialect) {
    for (const char role : dialect.columns) {
      if (runs_.empty() || runs_.back().role != role) runs_.push_back({role, 0});
      ++runs_.back().count;
    }
    texts_.resize(std::ranges::count(dialect.columns, kTextColumn));
  }

  // Of the last row read.
  [[nodiscard]] const std::vector<std::string_view>& texts() const { return texts_; }

  std::optional<Fault> read(Cells cells, double* numbers) {
    std::optional<Fault> bad_cell;
    auto text = texts_.begin();
    size_t column = 0;
    for (const auto [role, count] : runs_) {
      for (const size_t end = column + count; column < end; ++column) {
        if (role == kNumberColumn) {
          const size_t taken = cells.take_short_numbers(dialect_.decimal, numbers, end - column);
          numbers += taken;
          column += taken;
          if (column == end) break;
        }
        if (cells.exhausted()) return fault_in("ragged", column, {});
        const std::string_view cell = cells.take();
        if (role == kTextColumn) *text++ = cell;
        if (role != kNumberColumn) continue;
        const char* const flaw = read_number(content(cell), *numbers++);
        if (flaw != nullptr && !bad_cell) bad_cell = fault_in(flaw, column, content(cell));
      }
    }
    // Spreadsheets pad rows with empty cells.
    const size_t extra = filled_width(cells);
    return extra > 0 ? fault_in("ragged", column + extra, {}) : bad_cell;
  }

 private:
  struct Run {
    char role;
    size_t count;
  };

  // Returns the kind of fault, if any.
  const char* read_number(std::string_view text, double& value) const {
    const auto number = marks_missing(text, dialect_) ? NAN : parse_number(text, dialect_.decimal);
    if (!number) return "text";
    value = *number;
    return std::isinf(value) ? "infinite" : nullptr;
  }

  const Dialect& dialect_;
  std::vector<Run> runs_;
  std::vector<std::string_view> texts_;
};

enum class LineKind { kRow, kSkipped, kEnd };

// For the few lines that do not plainly start a row. It may find a fault, or explain one better.
LineKind classify(const Cells& whole, const Dialect& dialect, std::optional<Fault>& fault) {
  const std::string_view first = Cells(whole).take();
  const size_t width = filled_width(whole);
  if (width == 0) return LineKind::kSkipped;
  if (!dialect.end_mark.empty() && width == 1 && content(first).starts_with(dialect.end_mark))
    return LineKind::kEnd;
  if (first.starts_with('#')) {
    // With the table's numbers after it, this could as well be a feature.
    const bool is_prose =
        width == 1 || (fault && (fault->column == dialect.columns.find(kNumberColumn) ||
                                 std::string_view(fault->kind) == "ragged"));
    if (is_prose) return LineKind::kSkipped;
    fault = fault_in("comment", 0, first);
  }
  if (fault && first.starts_with('"') && std::ranges::count(first, '"') % 2 == 1)
    fault = fault_in("quote", 0, {});
  return LineKind::kRow;
}

bool starts_plainly(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  const char c = line.empty() ? ' ' : line.front();
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

}  // namespace

std::string split_cells(std::string_view line, char delimiter) {
  std::string texts;
  texts.reserve(line.size() + 1);
  for (Cells cells(line, delimiter); !cells.exhausted();) append_line(texts, cells.take());
  return texts;
}

ParsedRows parse_rows(std::string_view text, const Dialect& dialect, std::span<double> values) {
  require(!dialect.columns.empty() && values.size() >= text.size() + dialect.columns.size(),
          "room for one number a byte");
  const auto numbers = static_cast<size_t>(std::ranges::count(dialect.columns, kNumberColumn));
  RowReader reader(dialect);
  ParsedRows parsed;
  parsed.texts.resize(reader.texts().size());
  for (; !text.empty(); ++parsed.lines) {
    const std::string_view line = text.substr(0, text.find(dialect.newline));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const Cells cells(line, dialect.delimiter);
    auto fault = reader.read(cells, values.data() + parsed.row_lines.size() * numbers);
    const bool is_plain = !fault && starts_plainly(line);
    const LineKind kind = is_plain ? LineKind::kRow : classify(cells, dialect, fault);
    if (kind == LineKind::kSkipped) continue;
    parsed.has_ended = kind == LineKind::kEnd;
    if (parsed.has_ended) break;
    if (fault) {
      parsed.fault = std::move(fault);
      break;
    }
    for (size_t t = 0; t < parsed.texts.size(); ++t)
      append_line(parsed.texts[t], reader.texts()[t]);
    parsed.row_lines.push_back(static_cast<int32_t>(parsed.lines));
  }
  return parsed;
}

}  // namespace tensomics
