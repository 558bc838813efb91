#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <new>
#include <span>

#include "runtime/failure.h"

// Compiles a function once for each instruction set; the loader picks one for the CPU at hand.
// Clang cannot do so for templates, and ThreadSanitizer starts after the loader has to choose.
#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12 && !defined(__SANITIZE_THREAD__)
#define TENSOMICS_VECTORIZED \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define TENSOMICS_VECTORIZED
#endif

namespace tensomics {

constexpr size_t kCacheLine = 64;

// The doubles of one cache line, as a vector.
constexpr size_t kLine = kCacheLine / sizeof(double);
using Line = double __attribute__((vector_size(kCacheLine), aligned(sizeof(double)), may_alias));

// Stores the first `count` columns of an 8 by 8 tile as rows. Three rounds of interleaving turn it.
__attribute__((always_inline)) inline void store_transposed(Line* tile, double* rows, size_t stride,
                                                            size_t count = kLine) {
#pragma GCC unroll 3
  for (int round = 0; round < 3; ++round) {
    Line next[kLine];
    for (size_t q = 0; q < kLine / 2; ++q) {
      next[2 * q] = __builtin_shufflevector(tile[q], tile[q + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      next[2 * q + 1] = __builtin_shufflevector(tile[q], tile[q + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
    for (size_t q = 0; q < kLine; ++q) tile[q] = next[q];
  }
  for (size_t i = 0; i < count; ++i) *reinterpret_cast<Line*>(rows + i * stride) = tile[i];
}

constexpr size_t divide_up(size_t count, size_t unit) { return (count + unit - 1) / unit; }

// Rows this far apart compete for the same few sets of the cache.
constexpr bool is_crowding(size_t stride) { return stride % (16 * kLine) == 0; }

// A row length at which rows start on cache lines, and do not crowd.
constexpr size_t padded(size_t length) {
  const size_t rounded = divide_up(length, kLine) * kLine;
  return is_crowding(rounded) ? rounded + kLine : rounded;
}

inline size_t checked_product(size_t a, size_t b) {
  require(b == 0 || a <= (std::numeric_limits<size_t>::max() >> 8) / b, "a size that fits memory");
  return a * b;
}

// They make filling a large array several times faster.
inline void prefer_huge_pages([[maybe_unused]] std::span<std::byte> bytes) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kHugePage = size_t{2} << 20;
  void* start = bytes.data();
  size_t size = bytes.size();
  if (std::align(kHugePage, kHugePage, start, size) != nullptr) {
    madvise(start, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
#endif
}

// Zeroed doubles on a cache line. Fixed alignment also keeps the order of vector sums fixed.
class Buffer {
 public:
  explicit Buffer(size_t size = 0)
      : values_(static_cast<double*>(
            ::operator new (checked_product(size, sizeof(double)), std::align_val_t{kCacheLine}))),
        size_(size) {
    prefer_huge_pages(std::as_writable_bytes(std::span(data(), size)));
    clear();
  }

  [[nodiscard]] double* data() const { return values_.get(); }
  [[nodiscard]] size_t size() const { return size_; }
  void clear() { std::fill_n(data(), size_, 0.0); }

  // Discards the values if it has to.
  void grow(size_t size) {
    if (size > size_) *this = Buffer(size);
  }

 private:
  struct Release {
    void operator()(double* values) const {
      ::operator delete (values, std::align_val_t{kCacheLine});
    }
  };

  std::unique_ptr<double, Release> values_;
  size_t size_;
};

}  // namespace tensomics
