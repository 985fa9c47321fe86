#include "base/assert.hpp"

#include <cstdio>
#include <cstdlib>

namespace snaprelay {

void assertion_failed(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "snaprelay: %s:%d: assertion failed: %s\n", file, line, condition);
  std::abort();
}

}  // namespace snaprelay
