#pragma once

#include <exception>

#include "client/snaprelay.h"

namespace snaprelay::client {

/// One of the C API's errors, on its way there.
class Failure : public std::exception {
 public:
  explicit Failure(int code) : code_(code) {}

  int code() const { return code_; }
  const char* what() const noexcept override { return snaprelay_error_string(code_); }

 private:
  int code_;
};

inline void require(bool condition, int error = SNAPRELAY_ERROR_ARGUMENT) {
  if (!condition) throw Failure(error);
}

}  // namespace snaprelay::client
