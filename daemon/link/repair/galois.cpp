#include "link/repair/galois.hpp"

#include <algorithm>
#include <array>

#include "base/assert.hpp"

namespace snaprelay::link::galois {
namespace {

constexpr unsigned kPolynomial = 0x11d;

struct Tables {
  Tables() {
    for (unsigned a = 1; a < 256; ++a) {
      for (unsigned b = 1; b < 256; ++b) {
        const unsigned doubled = products[a][b / 2] << 1U;
        products[a][b] = (doubled < 256 ? doubled : doubled ^ kPolynomial) ^ (b % 2 * a);
        if (products[a][b] == 1) inverses[a] = b;
      }
    }
  }

  std::array<std::array<uint8_t, 256>, 256> products{};
  std::array<uint8_t, 256> inverses{};
};

const Tables& tables() {
  static const Tables kTables;
  return kTables;
}

}  // namespace

uint8_t inverse(uint8_t value) {
  SNAPRELAY_ASSERT(value != 0);
  return tables().inverses[value];
}

void scale(std::span<uint8_t> bytes, uint8_t factor) {
  const uint8_t* times = tables().products[factor].data();
  for (uint8_t& byte : bytes) byte = times[byte];
}

void add_scaled(std::span<uint8_t> sum, Bytes term, uint8_t factor) {
  const uint8_t* times = tables().products[factor].data();
  uint8_t* to = sum.data();
  for (const uint8_t byte : term.first(std::min(sum.size(), term.size()))) *to++ ^= times[byte];
}

}  // namespace snaprelay::link::galois
