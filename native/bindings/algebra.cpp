#include "bindings/functions.h"
#include "bindings/job.h"
#include "kernels/blas.h"
#include "kernels/column_extremes.h"
#include "kernels/distances.h"
#include "kernels/eigen.h"
#include "kernels/jacobi.h"

namespace tensomics {
namespace {

struct Product {
  MatrixView a;
  MatrixView b;
  std::span<double> out;
};

Product read_product(const Request& request) {
  const MatrixView a = request.matrix("a");
  const MatrixView b = request.matrix("b");
  const Product product{request.flag("transposeA") ? a.t() : a,
                        request.flag("transposeB") ? b.t() : b, request.doubles("out")};
  require(product.a.columns == product.b.rows, "as many columns in a as rows in b");
  require(product.out.size() == product.a.rows * product.b.columns, "room for the product");
  return product;
}

}  // namespace

Napi::Value js::add_product(const Request& request) {
  const auto [a, b, out] = read_product(request);
  tensomics::add_product(a, b, out.data(), b.columns, request.number("factor"));
  return request.env().Undefined();
}

Napi::Value js::invert_positive(const Request& request) {
  return Napi::Boolean::New(request.env(), tensomics::invert_positive(request.doubles("matrix"),
                                                                      request.integer("size", 1)));
}

Napi::Value js::dgemm(const Request& request) {
  const auto [a, b, out] = read_product(request);
  return start_job(request, tiled_product(a, b, out));
}

Napi::Value js::eigen(const Request& request) {
  return start_job(request, symmetric_eigen(request.doubles("matrix"), request.doubles("values"),
                                            request.doubles("vectors")));
}

Napi::Value js::pair_distances(const Request& request) {
  return start_job(request,
                   tensomics::pair_distances(request.matrix("points"), request.flag("squared"),
                                             request.doubles("out")));
}

Napi::Value js::jacobi_sweep(const Request& request) {
  return start_job(request,
                   tensomics::jacobi_sweep(request.doubles("stack"), request.doubles("axes"),
                                           request.integer("size"), request.number("threshold"),
                                           request.doubles("largestSine")));
}

Napi::Value js::column_extremes(const Request& request) {
  const int sign =
      static_cast<int>(request.flag("positive")) - static_cast<int>(request.flag("negative"));
  enter_rows(
      request.matrix("matrix"), request.integer("first"), request.integer("end"),
      {request.integers("leaders"), request.doubles("powers"), request.doubles("origins"), sign});
  return request.env().Undefined();
}

Napi::Value js::blas_info(const Request& request) {
  Napi::Object info = Napi::Object::New(request.env());
  info["build"] = blas_build();
  info["kernel"] = blas_kernel();
  return info;
}

}  // namespace tensomics
