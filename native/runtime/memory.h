#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <new>
#include <span>

#include "runtime/failure.h"

// Compiles a function once for each instruction set; the loader picks one for the CPU at hand.
// Sanitizer runtimes start after the loader has to choose.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define TENSOMICS_VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define TENSOMICS_VECTORIZED
#endif

namespace tensomics {

constexpr size_t kCacheLine = 64;

constexpr size_t divide_up(size_t count, size_t unit) { return (count + unit - 1) / unit; }

// The row length, in doubles, at which every row starts on a cache line.
constexpr size_t padded(size_t length) {
  constexpr size_t kUnit = kCacheLine / sizeof(double);
  return divide_up(length, kUnit) * kUnit;
}

inline size_t checked_product(size_t a, size_t b) {
  require(b == 0 || a <= (std::numeric_limits<size_t>::max() >> 8) / b, "a size that fits memory");
  return a * b;
}

// Zeroed doubles on a cache line. Fixed alignment also keeps the order of vector sums fixed.
class Buffer {
 public:
  explicit Buffer(size_t size = 0)
      : values_(static_cast<double*>(
            ::operator new(checked_product(size, sizeof(double)), std::align_val_t{kCacheLine}))),
        size_(size) {
    clear();
  }

  [[nodiscard]] double* data() const { return values_.get(); }
  [[nodiscard]] size_t size() const { return size_; }
  void clear() { std::fill_n(data(), size_, 0.0); }

 private:
  struct Release {
    void operator()(double* values) const {
      ::operator delete(values, std::align_val_t{kCacheLine});
    }
  };

  std::unique_ptr<double, Release> values_;
  size_t size_;
};

}  // namespace tensomics
