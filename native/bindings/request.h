#pragma once

#include <napi.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/blas.h"

namespace tensomics {

// Keeps arrays alive while a job reads or writes them.
using Pins = std::vector<Napi::ObjectReference>;

// The one object that every function of the addon takes. Each getter checks its field's type and
// range, and throws INVALID_ARGUMENT with the field's name.
class Request {
 public:
  using Arrays = std::vector<Napi::Object>;

  explicit Request(const Napi::Value& value,
                   std::shared_ptr<Arrays> arrays = std::make_shared<Arrays>());

  [[nodiscard]] Napi::Env env() const { return object_.Env(); }
  // Of every array that has been read from it or its children.
  [[nodiscard]] Pins pin() const;

  [[nodiscard]] bool has(const char* name) const;
  [[nodiscard]] Napi::Value value(const char* name) const;
  [[nodiscard]] bool flag(const char* name) const;
  [[nodiscard]] double number(const char* name) const;
  [[nodiscard]] size_t integer(const char* name, size_t least = 0, size_t most = INT32_MAX) const;
  [[nodiscard]] char character(const char* name) const;
  [[nodiscard]] std::string text(const char* name) const;
  [[nodiscard]] std::vector<std::string> texts(const char* name) const;
  [[nodiscard]] Request child(const char* name) const;
  [[nodiscard]] std::vector<Request> children(const char* name) const;

  [[nodiscard]] std::span<std::byte> bytes(const char* name, napi_typedarray_type type) const;
  [[nodiscard]] std::span<double> doubles(const char* name) const;
  // Empty if the field is absent.
  [[nodiscard]] std::span<double> optional_doubles(const char* name) const;
  [[nodiscard]] std::span<int32_t> integers(const char* name) const;
  // A copy, so that it cannot change once checked. Empty if the field is absent.
  [[nodiscard]] std::vector<int32_t> indices(const char* name) const;
  // From { rows, columns, data }.
  [[nodiscard]] MatrixView matrix(const char* name) const;

 private:
  [[nodiscard]] std::vector<Napi::Value> list(const char* name) const;

  Napi::Object object_;
  std::shared_ptr<Arrays> arrays_;
};

}  // namespace tensomics
