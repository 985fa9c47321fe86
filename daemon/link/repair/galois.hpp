#pragma once

#include <cstdint>
#include <span>

#include "base/bytes.hpp"

// Arithmetic in GF(256), modulo x^8 + x^4 + x^3 + x^2 + 1. Adding and subtracting are both XOR.
namespace snaprelay::link::galois {

/// `value` must not be 0.
uint8_t inverse(uint8_t value);
void scale(std::span<uint8_t> bytes, uint8_t factor);
/// Adds `factor` times `term` to `sum`, as far as both reach.
void add_scaled(std::span<uint8_t> sum, Bytes term, uint8_t factor);

}  // namespace snaprelay::link::galois
