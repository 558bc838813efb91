#include "text/parse_rows.h"

#include <algorithm>
#include <cmath>

#include "runtime/failure.h"
#include "text/parse_number.h"

namespace tensomics {
namespace {

constexpr size_t kLongestQuotedCell = 60;

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// The cells of one line, from left to right.
class Cells {
 public:
  Cells(std::string_view line, char delimiter) : delimiter_(delimiter) {
    if (delimiter == ' ') line = trimmed(line);
    if (line.ends_with('\r')) line.remove_suffix(1);
    at_ = line.data();
    end_ = at_ + line.size();
  }

  [[nodiscard]] bool exhausted() const { return exhausted_; }

  // Takes the next cell only if it is a short number.
  bool take_short_number(char decimal, double& value) {
    const char* const stop = parse_short_number(at_, end_, decimal, value);
    if (stop == nullptr || (stop != end_ && *stop != delimiter_)) return false;
    advance(stop);
    return true;
  }

  // The next cell, trimmed, with any quotes still on it.
  std::string_view take() {
    const char* stop = at_;
    while (stop != end_ && *stop == ' ') ++stop;
    const bool quoted = stop != end_ && *stop == '"';
    for (bool inside = false; stop != end_ && (inside || !separates(*stop)); ++stop) {
      if (quoted && *stop == '"') inside = !inside;
    }
    const std::string_view cell(at_, static_cast<size_t>(stop - at_));
    advance(stop);
    return trimmed(cell);
  }

 private:
  [[nodiscard]] bool separates(char c) const {
    return delimiter_ == ' ' ? is_blank(c) : c == delimiter_;
  }

  void advance(const char* stop) {
    exhausted_ = stop == end_;
    at_ = exhausted_ ? stop : stop + 1;
    while (delimiter_ == ' ' && at_ != end_ && is_blank(*at_)) ++at_;
  }

  const char* at_;
  const char* end_;
  char delimiter_;
  bool exhausted_ = false;
};

bool is_quoted(std::string_view cell) {
  return cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
}

std::string_view content(std::string_view cell) {
  return is_quoted(cell) ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

bool marks_missing(std::string_view text, const Dialect& dialect) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; };
  return std::ranges::any_of(dialect.missing_marks, [&](const std::string& mark) {
    return std::ranges::equal(text, mark, {}, lower);
  });
}

Fault fault_in(const char* kind, size_t column, std::string_view cell) {
  return {kind, column, std::string(cell.substr(0, kLongestQuotedCell))};
}

std::optional<Fault> read_numbers(Cells& cells, const Dialect& dialect, double* row) {
  std::optional<Fault> bad_cell;
  size_t found = 0;
  for (; found < dialect.columns && !cells.exhausted(); ++found) {
    if (cells.take_short_number(dialect.decimal, row[found])) continue;
    const std::string_view text = content(cells.take());
    const auto value = marks_missing(text, dialect) ? NAN : parse_number(text, dialect.decimal);
    if (value && !std::isinf(*value)) {
      row[found] = *value;
    } else if (!bad_cell) {
      bad_cell = fault_in(value ? "infinite" : "text", found, text);
    }
  }
  // Spreadsheets pad rows with empty cells.
  for (size_t position = found + 1; !cells.exhausted(); ++position) {
    if (!content(cells.take()).empty()) found = position;
  }
  return found == dialect.columns ? bad_cell : fault_in("ragged", found, {});
}

// Inside quotes, a quote is doubled or, by R, put after a backslash.
void append_text(std::string& out, std::string_view cell) {
  const bool quoted = is_quoted(cell);
  for (std::string_view text = content(cell); !text.empty(); text.remove_prefix(1)) {
    const bool escapes =
        text.starts_with(R"("")") || (text.starts_with(R"(\")") && !text.starts_with(R"(\"")"));
    if (quoted && escapes) text.remove_prefix(1);
    out.push_back(text.front());
  }
}

bool is_empty_row(Cells cells) {
  while (!cells.exhausted()) {
    if (!content(cells.take()).empty()) return false;
  }
  return true;
}

}  // namespace

std::vector<std::string> split_cells(std::string_view line, char delimiter) {
  std::vector<std::string> texts;
  for (Cells cells(line, delimiter); !cells.exhausted();) {
    append_text(texts.emplace_back(), cells.take());
  }
  return texts;
}

ParsedRows parse_rows(std::string_view text, const Dialect& dialect, std::span<double> values) {
  require(dialect.columns > 0 && values.size() >= text.size() + dialect.columns,
          "room for one number a byte");
  ParsedRows parsed;
  for (; !text.empty(); ++parsed.lines) {
    const std::string_view line = text.substr(0, text.find(dialect.newline));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    Cells cells(line, dialect.delimiter);
    if (is_empty_row(cells)) continue;

    const std::string_view id = dialect.has_ids ? cells.take() : std::string_view();
    const bool commented = id.starts_with('#');
    if (commented && is_empty_row(cells)) continue;
    auto fault = read_numbers(cells, dialect, &values[parsed.row_lines.size() * dialect.columns]);
    if (commented) {
      // With the table's numbers after it, this could as well be a feature.
      const bool is_prose =
          fault && (fault->column == 0 || std::string_view(fault->kind) == "ragged");
      if (is_prose) continue;
      fault = fault_in("comment", 0, id);
    }
    if (!fault && dialect.has_ids &&
        (content(id).empty() || id.find('\n') != std::string_view::npos)) {
      fault = fault_in("id", 0, {});
    }
    if (fault && id.starts_with('"') && std::ranges::count(id, '"') % 2 == 1) {
      fault = fault_in("quote", 0, {});
    }
    if (fault) {
      parsed.fault = std::move(fault);
      break;
    }
    if (dialect.has_ids) {
      append_text(parsed.ids, id);
      parsed.ids.push_back('\n');
    }
    parsed.row_lines.push_back(static_cast<int32_t>(parsed.lines));
  }
  return parsed;
}

}  // namespace tensomics
