#include <algorithm>
#include <memory>

#include "bindings/functions.h"
#include "bindings/job.h"
#include "text/format_rows.h"
#include "text/lines.h"
#include "text/parse_rows.h"

namespace tensomics {
namespace {

std::string_view text_in(const Request& request, const char* name) {
  const std::span<std::byte> bytes = request.bytes(name, napi_uint8_array);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Napi::Value bytes_of(Napi::Env env, const std::string& text) {
  return Napi::Buffer<char>::Copy(env, text.data(), text.size());
}

Napi::Value describe(Napi::Env env, const ParsedRows& parsed) {
  Napi::Object result = Napi::Object::New(env);
  auto row_lines = Napi::Int32Array::New(env, parsed.row_lines.size());
  std::ranges::copy(parsed.row_lines, row_lines.Data());
  Napi::Array texts = Napi::Array::New(env, parsed.texts.size());
  for (uint32_t t = 0; t < parsed.texts.size(); ++t) texts[t] = bytes_of(env, parsed.texts[t]);
  result["texts"] = texts;
  result["hasEnded"] = parsed.has_ended;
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

Napi::Value js::count_lines(const Request& request) {
  const size_t lines = tensomics::count_lines(text_in(request, "text"));
  return Napi::Number::New(request.env(), static_cast<double>(lines));
}

Napi::Value js::line_starts(const Request& request) {
  tensomics::line_starts(text_in(request, "text"), request.integers("starts"));
  return request.env().Undefined();
}

Napi::Value js::has_plain_lines(const Request& request) {
  return Napi::Boolean::New(request.env(), tensomics::has_plain_lines(text_in(request, "text")));
}

Napi::Value js::match_lines(const Request& request) {
  const std::string_view wanted = text_in(request, "wanted");
  const std::string_view among = text_in(request, "among");
  const std::span<int32_t> positions = request.integers("positions");
  return start_job(request, independent_tasks(1, [=](size_t, const Cancellation& cancellation) {
                     tensomics::match_lines(wanted, among, positions, cancellation);
                   }));
}

Napi::Value js::sort_lines(const Request& request) {
  const std::string_view text = text_in(request, "text");
  const std::span<int32_t> order = request.integers("order");
  return start_job(request, independent_tasks(1, [=](size_t, const Cancellation& cancellation) {
                     tensomics::sort_lines(text, order, cancellation);
                   }));
}

Napi::Value js::split_cells(const Request& request) {
  return Napi::String::New(
      request.env(), tensomics::split_cells(request.text("line"), request.character("delimiter")));
}

Napi::Value js::parse_rows(const Request& request) {
  const std::string_view text = text_in(request, "text");
  const Dialect dialect{request.character("delimiter"), request.character("decimal"),
                        request.character("newline"),   request.text("columns"),
                        request.texts("missingMarks"),  request.text("endMark")};
  const std::span<double> values = request.doubles("values");
  return start_single_task(
      request, [=] { return tensomics::parse_rows(text, dialect, values); }, describe);
}

Napi::Value js::format_rows(const Request& request) {
  const std::vector<std::string> labels = request.texts("labels");
  const std::span<double> values = request.doubles("values");
  const std::vector<std::string> endings = request.texts("endings");
  const char delimiter = request.character("delimiter");
  return start_single_task(
      request, [=] { return tensomics::format_rows(labels, values, endings, delimiter); },
      bytes_of);
}

}  // namespace tensomics
