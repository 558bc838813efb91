#include "bindings/request.h"

#include <cmath>
#include <utility>

#include "runtime/failure.h"

namespace tensomics {
namespace {

void expect(bool condition, const char* name, const char* kind) {
  if (!condition) require(false, (std::string(name) + " to be " + kind).c_str());
}

}  // namespace

Request::Request(const Napi::Value& value, std::shared_ptr<Arrays> arrays)
    : arrays_(std::move(arrays)) {
  require(value.IsObject(), "an object");
  object_ = value.As<Napi::Object>();
}

Pins Request::pin() const {
  Pins pins;
  for (const Napi::Object& array : *arrays_) pins.push_back(Napi::Persistent(array));
  return pins;
}

bool Request::has(const char* name) const { return !value(name).IsUndefined(); }

Napi::Value Request::value(const char* name) const { return object_.Get(name); }

bool Request::flag(const char* name) const {
  const Napi::Value field = value(name);
  expect(field.IsBoolean(), name, "true or false");
  return field.As<Napi::Boolean>();
}

double Request::number(const char* name) const {
  const Napi::Value field = value(name);
  expect(field.IsNumber(), name, "a number");
  return field.As<Napi::Number>().DoubleValue();
}

size_t Request::integer(const char* name, size_t least, size_t most) const {
  const double field = number(name);
  expect(field == std::floor(field) && field >= static_cast<double>(least) &&
             field <= static_cast<double>(most),
         name, "a whole number in range");
  return static_cast<size_t>(field);
}

char Request::character(const char* name) const {
  const std::string field = text(name);
  expect(field.size() == 1, name, "one ASCII character");
  return field.front();
}

std::string Request::text(const char* name) const {
  const Napi::Value field = value(name);
  expect(field.IsString(), name, "a string");
  return field.As<Napi::String>();
}

std::vector<std::string> Request::texts(const char* name) const {
  std::vector<std::string> texts;
  for (const Napi::Value& item : list(name)) {
    expect(item.IsString(), name, "a list of strings");
    texts.push_back(item.As<Napi::String>());
  }
  return texts;
}

Request Request::child(const char* name) const { return Request(value(name), arrays_); }

std::vector<Request> Request::children(const char* name) const {
  std::vector<Request> children;
  for (const Napi::Value& item : list(name)) children.emplace_back(item, arrays_);
  return children;
}

std::span<std::byte> Request::bytes(const char* name, napi_typedarray_type type) const {
  const Napi::Value field = value(name);
  expect(field.IsTypedArray() && field.As<Napi::TypedArray>().TypedArrayType() == type, name,
         "a typed array of the right kind");
  const auto array = field.As<Napi::TypedArray>();
  void* start = nullptr;
  const napi_status status =
      napi_get_typedarray_info(env(), array, nullptr, nullptr, &start, nullptr, nullptr);
  expect(status == napi_ok, name, "readable");
  arrays_->push_back(array);
  return {static_cast<std::byte*>(start), array.ByteLength()};
}

std::span<double> Request::doubles(const char* name) const {
  const std::span<std::byte> raw = bytes(name, napi_float64_array);
  return {reinterpret_cast<double*>(raw.data()), raw.size() / sizeof(double)};
}

std::span<double> Request::optional_doubles(const char* name) const {
  return has(name) ? doubles(name) : std::span<double>();
}

std::span<int32_t> Request::integers(const char* name) const {
  const std::span<std::byte> raw = bytes(name, napi_int32_array);
  return {reinterpret_cast<int32_t*>(raw.data()), raw.size() / sizeof(int32_t)};
}

std::vector<int32_t> Request::indices(const char* name) const {
  if (!has(name)) return {};
  const std::span<int32_t> index = integers(name);
  expect(!index.empty(), name, "a list with at least one index");
  return {index.begin(), index.end()};
}

MatrixView Request::matrix(const char* name) const {
  const Request matrix = child(name);
  const size_t rows = matrix.integer("rows", 1);
  const size_t columns = matrix.integer("columns", 1);
  const std::span<double> values = matrix.doubles("data");
  expect(values.size() == rows * columns, name, "a matrix of rows by columns values");
  return {values.data(), rows, columns, columns};
}

std::vector<Napi::Value> Request::list(const char* name) const {
  constexpr uint32_t kLongest = 1U << 24;
  const Napi::Value field = value(name);
  expect(field.IsArray() && field.As<Napi::Array>().Length() <= kLongest, name, "a list");
  const auto array = field.As<Napi::Array>();
  std::vector<Napi::Value> items(array.Length());
  for (uint32_t i = 0; i < items.size(); ++i) items[i] = array.Get(i);
  return items;
}

}  // namespace tensomics
