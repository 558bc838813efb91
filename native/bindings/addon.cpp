#include <napi.h>

#include "bindings/functions.h"
#include "bindings/job.h"

namespace tensomics {
namespace {

Napi::Value reserve(const Request& request) {
  reserve_threads(request.integer("threads", 1, kMaxThreads));
  return request.env().Undefined();
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  // No C++ exception gets past this wrapper into Node.
  const auto publish = [&](const char* name, Napi::Value (*function)(const Request&)) {
    const auto guarded = [function](const Napi::CallbackInfo& info) -> Napi::Value {
      try {
        return function(Request(info[0]));
      } catch (...) {
        throw to_javascript(info.Env(), std::current_exception());
      }
    };
    exports[name] = Napi::Function::New(env, guarded, name);
  };
  publish("reserveThreads", reserve);
  publish("mapFile", js::map_file);
  publish("exchangePaths", js::exchange_paths);
  publish("descriptorOf", js::descriptor_of);
  publish("closeFile", js::close_file);
  publish("groupByRow", js::group_by_row);
  publish("mergeRepeats", js::merge_repeats);
  publish("adviseLarge", js::advise_large);
  publish("gram", js::gram);
  publish("project", js::project);
  publish("projectTransposed", js::project_transposed);
  publish("crossProduct", js::cross_product);
  publish("shuffledGrams", js::shuffled_grams);
  publish("transposedProduct", js::transposed_product);
  publish("gramProduct", js::gram_product);
  publish("squares", js::squares);
  publish("rowSquares", js::row_squares);
  publish("copy", js::copy);
  publish("rowMoments", js::row_moments);
  publish("regression", js::regression);
  publish("adjustment", js::adjustment);
  publish("modeMoments", js::mode_moments);
  publish("addProduct", js::add_product);
  publish("invertPositive", js::invert_positive);
  publish("dgemm", js::dgemm);
  publish("eigen", js::eigen);
  publish("pairDistances", js::pair_distances);
  publish("jacobiSweep", js::jacobi_sweep);
  publish("columnExtremes", js::column_extremes);
  publish("blasInfo", js::blas_info);
  publish("lineStarts", js::line_starts);
  publish("countLines", js::count_lines);
  publish("hasPlainLines", js::has_plain_lines);
  publish("matchLines", js::match_lines);
  publish("sortLines", js::sort_lines);
  publish("splitCells", js::split_cells);
  publish("parseRows", js::parse_rows);
  publish("formatRows", js::format_rows);
  return exports;
}

}  // namespace
}  // namespace tensomics

using tensomics::initialize;
NODE_API_MODULE(tensomics, initialize)
