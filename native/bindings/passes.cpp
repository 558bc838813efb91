#include "kernels/passes.h"

#include <map>
#include <string>
#include <utility>

#include "bindings/functions.h"
#include "bindings/job.h"

namespace tensomics {
namespace {

std::vector<Block> read_blocks(const Request& request) {
  std::vector<Block> blocks;
  for (const Request& block : request.children("blocks")) blocks.push_back(read_block(block));
  return blocks;
}

Moment read_moment(const Request& request) {
  const std::map<std::string, Moment> moments = {{"second", Moment::kSecond},
                                                 {"squared", Moment::kSquared},
                                                 {"normWeighted", Moment::kNormWeighted},
                                                 {"pairProducts", Moment::kPairProducts},
                                                 {"fourthPowers", Moment::kFourthPowers}};
  const auto named = moments.find(request.text("moment"));
  require(named != moments.end(), "the name of a moment");
  return named->second;
}

RowMoments read_moments(const Request& request) {
  return {request.doubles("missing"),         request.doubles("means"),
          request.doubles("squares"),         request.doubles("lowest"),
          request.doubles("missingBySample"), request.doubles("sampleSums")};
}

Regression read_regression(const Request& request) {
  return {request.optional_doubles("products"),
          request.doubles("missing"),
          request.doubles("squares"),
          request.doubles("freedom"),
          request.indices("pairs"),
          request.optional_doubles("losses")};
}

}  // namespace

Napi::Value js::gram(const Request& request) {
  GramSums sums{{}, {}, request.doubles("innerProducts")};
  for (const Request& sum : request.children("sums")) {
    sums.grams.push_back(sum.optional_doubles("gram"));
    sums.column_sums.push_back(sum.doubles("columnSums"));
  }
  return start_job(request, gram_pass(read_blocks(request), sums));
}

Napi::Value js::project(const Request& request) {
  std::vector<Projection> targets;
  for (const Request& target : request.children("targets")) {
    targets.push_back({target.doubles("offset"), target.doubles("out"),
                       target.optional_doubles("aside"), target.optional_doubles("squares")});
  }
  return start_job(request, projection_pass(read_blocks(request), request.matrix("basis"), targets,
                                            request.doubles("innerProducts")));
}

Napi::Value js::project_transposed(const Request& request) {
  return start_job(request,
                   transposed_projection_pass(read_block(request.child("block")),
                                              request.matrix("basis"), request.doubles("out")));
}

Napi::Value js::cross_product(const Request& request) {
  return start_job(
      request, cross_product_pass(read_block(request.child("x")), read_block(request.child("y")),
                                  request.doubles("sum")));
}

Napi::Value js::shuffled_grams(const Request& request) {
  std::vector<std::span<double>> sums;
  for (const Request& sum : request.children("sums")) sums.push_back(sum.doubles("data"));
  return start_job(request,
                   shuffled_grams_pass(read_block(request.child("block")), request.matrix("factor"),
                                       request.integer("seed"), sums));
}

Napi::Value js::transposed_product(const Request& request) {
  return start_job(
      request, transposed_product_pass(read_block(request.child("block")), request.matrix("factor"),
                                       request.doubles("sum")));
}

Napi::Value js::gram_product(const Request& request) {
  return start_job(request, gram_product_pass(read_block(request.child("block")),
                                              request.matrix("factor"), request.doubles("sum")));
}

Napi::Value js::squares(const Request& request) {
  return start_job(request,
                   squares_pass(read_block(request.child("block")), request.doubles("sum")));
}

Napi::Value js::row_squares(const Request& request) {
  return start_job(request, row_squares_pass(read_block(request.child("block")),
                                             request.doubles("weights"), request.doubles("out")));
}

Napi::Value js::copy(const Request& request) {
  return start_job(request, copy_pass(read_block(request.child("block")), request.doubles("out")));
}

Napi::Value js::row_moments(const Request& request) {
  return start_job(request,
                   row_moments_pass(read_block(request.child("block")), read_moments(request)));
}

Napi::Value js::regression(const Request& request) {
  return start_job(request,
                   regression_pass(read_block(request.child("block")), request.matrix("basis"),
                                   request.matrix("factor"), read_regression(request)));
}

Napi::Value js::adjustment(const Request& request) {
  const Adjustment adjustment{request.matrix("toCoefficients"), request.doubles("design"),
                              request.doubles("coefficients")};
  return start_job(request,
                   adjustment_pass(read_block(request.child("block")), request.matrix("basis"),
                                   adjustment, read_regression(request.child("fit")),
                                   read_moments(request.child("moments"))));
}

Napi::Value js::mode_moments(const Request& request) {
  std::vector<Mode> modes;
  for (const Request& mode : request.children("modes")) {
    modes.push_back({mode.integer("size", 1), mode.indices("pairs"), mode.doubles("sum")});
  }
  return start_job(
      request, mode_moments_pass(read_blocks(request), request.matrix("left"),
                                 request.matrix("right"), read_moment(request), std::move(modes)));
}

}  // namespace tensomics
