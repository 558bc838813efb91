#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace tensomics {

// Any decimal number, correctly rounded; infinity for its names and on overflow.
std::optional<double> parse_number(std::string_view text, char decimal);

// Appends the digits among the next eight bytes, up to the first that is none. Returns how many.
// Without a branch on each, as fractions end at lengths that cannot be foreseen.
inline size_t append_up_to_eight_digits(const char* at, uint64_t& digits) {
  static_assert(std::endian::native == std::endian::little);
  static constexpr std::array<uint64_t, 9> kShifts = {1,      10,      100,      1000,     10000,
                                                      100000, 1000000, 10000000, 100000000};
  constexpr uint64_t kEach = 0x0101010101010101;
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof(word));
  word ^= '0' * kEach;
  const uint64_t above_nine = (((word & 0x7f * kEach) + 0x76 * kEach) | word) & 0x80 * kEach;
  const auto count = static_cast<size_t>(std::countr_zero(above_nine)) / 8;
  if (count == 0) return 0;
  // Neighbours merge into numbers of two digits, then four, then eight.
  word <<= 64 - 8 * count;
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
  word = (word * 10000 + (word >> 32)) & 0x00000000ffffffff;
  digits = digits * kShifts[count] + word;
  return count;
}

// The common case, inline: a sign, and digits around a decimal mark that make a number below 2^53.
// Both that and the power of ten are then exact doubles, so one division rounds correctly. Returns
// where the number ends, or null if it has another form.
inline const char* parse_short_number(const char* at, const char* end, char decimal,
                                      double& value) {
  static constexpr std::array<double, 20> kPowers = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
                                                     1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
                                                     1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
  uint64_t digits = 0;
  const auto append_digits = [&] {
    for (; at != end && *at >= '0' && *at <= '9'; ++at) digits = digits * 10 + (*at - '0');
  };
  const bool negative = at != end && *at == '-';
  at += negative ? 1 : 0;
  const char* const start = at;
  append_digits();
  const auto whole = static_cast<size_t>(at - start);
  size_t fraction = 0;
  if (at != end && *at == decimal) {
    const char* const first = ++at;
    size_t count = 8;
    for (; count == 8 && end - at >= 8; at += count) count = append_up_to_eight_digits(at, digits);
    if (count == 8) append_digits();
    fraction = static_cast<size_t>(at - first);
  }
  if (whole + fraction == 0 || whole + fraction >= kPowers.size() || digits >> 53 != 0)
    return nullptr;
  const double magnitude = static_cast<double>(static_cast<int64_t>(digits)) / kPowers[fraction];
  value = std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) | uint64_t{negative} << 63);
  return at;
}

}  // namespace tensomics
