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

// The most digits that always fit 64 bits.
constexpr size_t kMostDigits = 19;

// digits / 10^places, where neither is 0. The product with a 64-bit
// reciprocal is at most two units too small, which decides the rounding unless that is all but a
// tie (Lemire 2021).
inline std::optional<double> long_quotient(uint64_t digits, size_t places) {
  struct Reciprocal {
    uint64_t mantissa;
    int exponent;
  };
  static constexpr auto kReciprocals = [] {
    std::array<Reciprocal, kMostDigits + 1> table{};
    uint64_t power = 1;
    for (size_t k = 1; k < table.size(); ++k) {
      power *= 10;
      const int shift = 127 - std::countl_zero(power);
      table[k] = {static_cast<uint64_t>((__uint128_t{1} << shift) / power), -shift};
    }
    return table;
  }();
  const auto [mantissa, exponent] = kReciprocals[places];
  const int zeros = std::countl_zero(digits);
  const auto product = static_cast<uint64_t>(__uint128_t{digits << zeros} * mantissa >> 64);
  const int dropped = 10 + static_cast<int>(product >> 63);
  const uint64_t half = uint64_t{1} << (dropped - 1);
  if ((product & (2 * half - 1)) - (half - 2) <= 2) return std::nullopt;
  const uint64_t rounded = ((product >> (dropped - 1)) + 1) >> 1;
  const uint64_t biased = 1023 + 64 + exponent - zeros + dropped;
  return static_cast<double>(static_cast<int64_t>(rounded)) * std::bit_cast<double>(biased << 52);
}

// The common case, inline: a sign, and up to 19 digits around a decimal mark. Up to 14, both the
// digits and the power of ten are exact doubles, so one division rounds correctly. Returns where
// the number ends, or null if it has another form.
inline const char* parse_short_number(const char* at, const char* end, char decimal,
                                      double& value) {
  static constexpr std::array<double, kMostDigits + 1> kPowers = {
      1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
      1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
  uint64_t digits = 0;
  const auto append_digits = [&] {
    for (; at != end && *at >= '0' && *at <= '9'; ++at) digits = digits * 10 + (*at - '0');
  };
  const bool negative = at != end && *at == '-';
  at += negative ? 1 : 0;
  const char* const start = at;
  append_digits();
  const auto whole = static_cast<size_t>(at - start);
  const size_t leading = digits == 0 && whole == 1 ? 0 : whole;
  size_t fraction = 0;
  if (at != end && *at == decimal) {
    const char* const first = ++at;
    size_t count = 8;
    for (; count == 8 && end - at >= 8; at += count) count = append_up_to_eight_digits(at, digits);
    if (count == 8) append_digits();
    fraction = static_cast<size_t>(at - first);
  }
  if (whole + fraction == 0 || leading + fraction > kMostDigits) return nullptr;
  // By length first: in a file of long numbers, a test of their size could not be foreseen.
  const bool is_long = leading + fraction > 14 && digits != 0;
  double magnitude = 0;
  if (is_long) {
    const auto quotient = fraction > 0 ? long_quotient(digits, fraction) : std::nullopt;
    if (!quotient) return nullptr;
    magnitude = *quotient;
  } else {
    magnitude = static_cast<double>(static_cast<int64_t>(digits)) / kPowers[fraction];
  }
  value = std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) | uint64_t{negative} << 63);
  return at;
}

}  // namespace tensomics
