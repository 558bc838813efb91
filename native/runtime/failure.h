#pragma once

#include <stdexcept>
#include <string>

namespace tensomics {

// Reaches JavaScript as an Error with this code.
class Failure : public std::runtime_error {
 public:
  Failure(const char* code, const std::string& message)
      : std::runtime_error(message), code_(code) {}

  [[nodiscard]] const char* code() const { return code_; }

 private:
  const char* code_;
};

inline void require(bool condition, const char* expectation) {
  if (!condition) throw Failure("INVALID_ARGUMENT", std::string("Expected ") + expectation + ".");
}

}  // namespace tensomics
