#include <algorithm>
#include <memory>

#include "bindings/functions.h"
#include "bindings/job.h"
#include "text/format_rows.h"
#include "text/parse_rows.h"

namespace tensomics {
namespace {

Napi::Value bytes_of(Napi::Env env, const std::string& text) {
  return Napi::Buffer<char>::Copy(env, text.data(), text.size());
}

Napi::Value describe(Napi::Env env, const ParsedRows& parsed) {
  Napi::Object result = Napi::Object::New(env);
  auto row_lines = Napi::Int32Array::New(env, parsed.row_lines.size());
  std::ranges::copy(parsed.row_lines, row_lines.Data());
  result["ids"] = bytes_of(env, parsed.ids);
  result["rowLines"] = row_lines;
  result["lines"] = static_cast<double>(parsed.lines);
  if (parsed.fault) {
    Napi::Object fault = Napi::Object::New(env);
    fault["kind"] = parsed.fault->kind;
    fault["column"] = static_cast<double>(parsed.fault->column);
    fault["cell"] = parsed.fault->cell;
    result["fault"] = fault;
  }
  return result;
}

// One task on the pool, whose return value `convert` turns into the job's result.
template <typename Compute, typename Convert>
Napi::Value start_single_task(const Request& request, Compute compute, Convert convert) {
  const auto value = std::make_shared<decltype(compute())>();
  return start_job(request,
                   independent_tasks(1, [=](size_t, const Cancellation&) { *value = compute(); }),
                   [=](Napi::Env env) { return convert(env, *value); });
}

}  // namespace

Napi::Value js::split_cells(const Request& request) {
  const auto cells = tensomics::split_cells(request.text("line"), request.character("delimiter"));
  Napi::Array list = Napi::Array::New(request.env(), cells.size());
  for (uint32_t i = 0; i < cells.size(); ++i) list[i] = cells[i];
  return list;
}

Napi::Value js::parse_rows(const Request& request) {
  const std::span<std::byte> bytes = request.bytes("text", napi_uint8_array);
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const Dialect dialect{request.character("delimiter"), request.character("decimal"),
                        request.character("newline"), request.integer("columns", 1),
                        request.texts("missingMarks")};
  const std::span<double> values = request.doubles("values");
  return start_single_task(
      request, [=] { return tensomics::parse_rows(text, dialect, values); }, describe);
}

Napi::Value js::format_rows(const Request& request) {
  const std::vector<std::string> labels = request.texts("labels");
  const std::span<double> values = request.doubles("values");
  const char delimiter = request.character("delimiter");
  return start_single_task(
      request, [=] { return tensomics::format_rows(labels, values, delimiter); }, bytes_of);
}

}  // namespace tensomics
