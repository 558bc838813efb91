// dsyevd in its steps, so that it can stop between them, and need not find every vector.

#include "kernels/eigen.h"

#include <cblas.h>
#include <lapacke.h>

#include <algorithm>
#include <cmath>
#include <new>
#include <vector>

// LAPACKE has no wrapper for it. The last argument is the length of the first.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void dlatrd_(const char* triangle, const int* n, const int* panel, double* a,
                        const int* lda, double* off_diagonal, double* tau, double* w,
                        const int* ldw, size_t);

namespace tensomics {
namespace {

// Above this size, dstedc's workspace overflows 32 bits.
constexpr size_t kMaxSize = 32766;
// Each is a few hundredths of a second's work, up to several thousand rows.
constexpr int kPanel = 24;
constexpr int kVectorsAtOnce = 128;

void check(lapack_int status) {
  if (status == LAPACK_WORK_MEMORY_ERROR) throw std::bad_alloc();
  if (status != 0) throw Failure("NUMERICAL_FAILURE", "The eigensolver did not converge.");
}

// Q' A Q. The reflectors that make up Q stay in A, with their factors in `tau`.
struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> off_diagonal;
  std::vector<double> tau;
};

// Brings the entries near 1, by a power of two, and returns its exponent.
int normalize(std::span<double> matrix) {
  double largest = 0;
  for (const double x : matrix) {
    // LAPACK reports success on infinite input.
    if (!std::isfinite(x)) require(false, "a matrix of finite numbers");
    largest = std::max(largest, std::abs(x));
  }
  const int exponent = largest == 0 ? 0 : std::clamp(std::ilogb(largest), -1000, 1000);
  const double factor = std::ldexp(1.0, -exponent);
  for (double& x : matrix) x *= factor;
  return exponent;
}

Tridiagonal tridiagonalize(double* a, int n, const Cancellation& cancellation) {
  Tridiagonal t{std::vector<double>(n), std::vector<double>(n), std::vector<double>(n)};
  const auto corner = [=](int i) { return a + static_cast<size_t>(i) * (n + 1); };
  std::vector<double> w(static_cast<size_t>(n) * kPanel);
  int i = 0;
  for (; n - i > 2 * kPanel; i += kPanel) {
    cancellation.check();
    const int rest = n - i;
    dlatrd_("L", &rest, &kPanel, corner(i), &n, &t.off_diagonal[i], &t.tau[i], w.data(), &n, 1);
    cblas_dsyr2k(CblasColMajor, CblasLower, CblasNoTrans, rest - kPanel, kPanel, -1.0,
                 corner(i) + kPanel, n, &w[kPanel], n, 1.0, corner(i + kPanel), n);
    for (int j = i; j < i + kPanel; ++j) t.diagonal[j] = *corner(j);
  }
  check(LAPACKE_dsytrd_work(LAPACK_COL_MAJOR, 'L', n - i, corner(i), n, &t.diagonal[i],
                            &t.off_diagonal[i], &t.tau[i], w.data(), static_cast<int>(w.size())));
  return t;
}

// By MRRR, which can fail where eigenvalues crowd.
bool find_few_vectors(Tridiagonal t, int n, int count, double* vectors) {
  std::vector<double> values(n);
  std::vector<lapack_int> supports(2 * static_cast<size_t>(n));
  lapack_int found = 0;
  lapack_logical relative = 0;
  const lapack_int status = LAPACKE_dstemr(
      LAPACK_COL_MAJOR, 'V', 'I', n, t.diagonal.data(), t.off_diagonal.data(), 0, 0, n - count + 1,
      n, &found, values.data(), vectors, n, count, supports.data(), &relative);
  return status == 0 && found == count;
}

// Leaves the eigenvalues on the diagonal.
void solve(Tridiagonal& t, int n, std::span<double> vectors, const Cancellation& cancellation) {
  const int count = static_cast<int>(vectors.size() / n);
  if (count == 0 || (8 * count <= n && find_few_vectors(t, n, count, vectors.data()))) {
    cancellation.check();
    check(LAPACKE_dsterf_work(n, t.diagonal.data(), t.off_diagonal.data()));
    return;
  }
  std::vector<double> all(count < n ? static_cast<size_t>(n) * n : 0);
  check(LAPACKE_dstedc(LAPACK_COL_MAJOR, 'I', n, t.diagonal.data(), t.off_diagonal.data(),
                       count < n ? all.data() : vectors.data(), n));
  if (count < n) std::ranges::copy(std::span(all).last(vectors.size()), vectors.begin());
}

void turn_back(const double* a, const Tridiagonal& t, int n, std::span<double> vectors,
               const Cancellation& cancellation) {
  const int count = static_cast<int>(vectors.size() / n);
  // What dormqr needs for its widest blocks.
  std::vector<double> work(count > 0 ? 64 * (kVectorsAtOnce + 65) : 0);
  for (int first = 0; first < count; first += kVectorsAtOnce) {
    cancellation.check();
    check(LAPACKE_dormtr_work(LAPACK_COL_MAJOR, 'L', 'L', 'N', n,
                              std::min(kVectorsAtOnce, count - first), a, n, t.tau.data(),
                              &vectors[static_cast<size_t>(first) * n], n, work.data(),
                              static_cast<int>(work.size())));
  }
}

}  // namespace

Work symmetric_eigen(std::span<double> matrix, std::span<double> values,
                     std::span<double> vectors) {
  const size_t size = values.size();
  require(size > 0 && size <= kMaxSize, "between 1 and 32766 eigenvalues");
  require(matrix.size() == size * size, "a square matrix with one row for each eigenvalue");
  require(vectors.size() % size == 0 && vectors.size() <= matrix.size(),
          "room for whole eigenvectors");
  return independent_tasks(1, [=](size_t, const Cancellation& cancellation) {
    const int n = static_cast<int>(size);
    const int exponent = normalize(matrix);
    Tridiagonal t = tridiagonalize(matrix.data(), n, cancellation);
    solve(t, n, vectors, cancellation);
    turn_back(matrix.data(), t, n, vectors, cancellation);
    std::ranges::transform(t.diagonal, values.begin(),
                           [=](double x) { return std::ldexp(x, exponent); });
  });
}

}  // namespace tensomics
