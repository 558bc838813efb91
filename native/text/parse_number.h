#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tensomics {

// Any decimal number, correctly rounded; infinity for its names and on overflow.
std::optional<double> parse_number(std::string_view text, char decimal);

// The common case, inline: a sign and up to 15 digits around a decimal mark. Both the digits and
// the power of ten are then exact doubles, so one division rounds correctly. Returns where the
// number ends, or null if it has another form.
inline const char* parse_short_number(const char* at, const char* end, char decimal,
                                      double& value) {
  static constexpr std::array<double, 16> kPowers = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  uint64_t digits = 0;
  const auto read_digits = [&] {
    const char* const start = at;
    for (; at != end && *at >= '0' && *at <= '9'; ++at) digits = digits * 10 + (*at - '0');
    return static_cast<size_t>(at - start);
  };
  const bool negative = at != end && *at == '-';
  if (negative) ++at;
  const size_t whole = read_digits();
  size_t fraction = 0;
  if (at != end && *at == decimal) {
    ++at;
    fraction = read_digits();
  }
  if (whole + fraction == 0 || whole + fraction >= kPowers.size()) return nullptr;
  const double magnitude = static_cast<double>(static_cast<int64_t>(digits)) / kPowers[fraction];
  value = negative ? -magnitude : magnitude;
  return at;
}

}  // namespace tensomics
