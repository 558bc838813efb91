#include "text/parse_number.h"

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cstdlib>
#include <string>

#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace tensomics {
namespace {

// Slower than from_chars, but everywhere, and it tells overflow from underflow.
std::optional<double> parse_with_libc(const std::string& text) {
  static auto* const locale = newlocale(LC_ALL_MASK, "C", nullptr);
  const bool decimal_form = text.find_first_of("xX( \t\v\f\r\n") == std::string::npos;
  char* end = nullptr;
  const double value = strtod_l(text.c_str(), &end, locale);
  if (text.empty() || !decimal_form || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<double> parse_with_point(std::string_view text) {
#ifdef __cpp_lib_to_chars
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec == std::errc() && parsed.ptr == end) return value;
#endif
  return parse_with_libc(std::string(text));
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char decimal) {
  if (decimal == '.') return parse_with_point(text);
  if (text.find('.') != std::string_view::npos) return std::nullopt;
  std::string pointed(text);
  std::ranges::replace(pointed, decimal, '.');
  return parse_with_point(pointed);
}

}  // namespace tensomics
