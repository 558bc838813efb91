#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "text/parse_number.h"

namespace tensomics {

inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

inline bool is_quoted(std::string_view cell) {
  return cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
}

inline std::string_view content(std::string_view cell) {
  return is_quoted(cell) ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

// The cells of one line, from left to right. A space as the delimiter stands for any run of blanks.
class Cells {
 public:
  Cells(std::string_view line, char delimiter) : delimiter_(delimiter) {
    if (delimiter == ' ') line = trimmed(line);
    if (line.ends_with('\r')) line.remove_suffix(1);
    at_ = line.data();
    end_ = at_ + line.size();
  }

  [[nodiscard]] bool exhausted() const { return exhausted_; }

  // Takes up to `count` cells, as long as each is a short number. Returns how many.
  size_t take_short_numbers(char decimal, double* values, size_t count) {
    if (exhausted_) return 0;
    // In locals, or each stored value would make the compiler load them again.
    const char* at = at_;
    const char* const end = end_;
    const char delimiter = delimiter_;
    // Between commas, a number with a decimal comma is in quotes, and any other is whole.
    const bool is_whole = decimal == delimiter;
    size_t taken = 0;
    while (taken < count) {
      const char* const stop = parse_short_number(
          at, is_whole ? std::find(at, end, delimiter) : end, decimal, values[taken]);
      if (stop == nullptr || (stop != end && *stop != delimiter)) break;
      ++taken;
      if (stop == end) {
        exhausted_ = true;
        break;
      }
      at = stop + 1;
    }
    at_ = at;
    skip_blanks();
    return taken;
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
    exhausted_ = stop == end_;
    at_ = exhausted_ ? stop : stop + 1;
    skip_blanks();
    return trimmed(cell);
  }

 private:
  [[nodiscard]] bool separates(char c) const {
    return delimiter_ == ' ' ? is_blank(c) : c == delimiter_;
  }

  void skip_blanks() {
    while (delimiter_ == ' ' && at_ != end_ && is_blank(*at_)) ++at_;
  }

  const char* at_;
  const char* end_;
  char delimiter_;
  bool exhausted_ = false;
};

// Adds the cell's text and a line feed, which it therefore cannot hold: one inside becomes a NUL.
inline void append_line(std::string& out, std::string_view cell) {
  const bool quoted = is_quoted(cell);
  for (std::string_view text = content(cell); !text.empty(); text.remove_prefix(1)) {
    // Inside quotes, a quote is doubled or, by R, put after a backslash.
    const bool escapes = quoted && (text.starts_with(R"("")") ||
                                    (text.starts_with(R"(\")") && !text.starts_with(R"(\"")")));
    if (escapes) text.remove_prefix(1);
    out.push_back(text.front() == '\n' ? '\0' : text.front());
  }
  out.push_back('\n');
}

}  // namespace tensomics
