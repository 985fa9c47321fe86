#pragma once

#include <exception>
#include <new>
#include <system_error>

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

/// No exception may reach C.
template <typename Body>
int guarded(Body body) {
  try {
    return body();
  } catch (const Failure& failure) {
    return failure.code();
  } catch (const std::bad_alloc&) {
    return SNAPRELAY_ERROR_MEMORY;
  } catch (const std::system_error&) {
    return SNAPRELAY_ERROR_SOCKET;
  } catch (...) {
    return SNAPRELAY_ERROR_SYSTEM;
  }
}

}  // namespace snaprelay::client
