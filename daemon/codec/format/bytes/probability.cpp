#include "codec/format/bytes/probability.hpp"

namespace snaprelay::codec::bytewise {

ErrorCurve::ErrorCurve(int spread) {
  const uint32_t width = 1U << (2 * spread);
  // Running sums over the error modulo 256, twice round.
  std::array<uint32_t, 513> sums{};
  for (uint32_t i = 0; i < 512; ++i) {
    const uint32_t error = std::min(i & 255, 256 - (i & 255));
    sums[i + 1] = sums[i] + 16 + 65536 * width / (width + 2 * error * error);
  }
  for (size_t place = 0; place < 8; ++place) {
    const size_t half = size_t{1} << place;
    for (size_t low = 0; low < 256; ++low) {
      const uint32_t* sum = &sums[low];
      eighths_[place][low] =
          static_cast<int8_t>(logit_of(sum[2 * half] - sum[half], sum[half] - sum[0]) / 16);
    }
  }
}

const std::array<ErrorCurve, kSpreads>& error_curves() {
  static const std::array all = {ErrorCurve(0), ErrorCurve(1), ErrorCurve(2), ErrorCurve(3),
                                 ErrorCurve(4), ErrorCurve(5), ErrorCurve(6), ErrorCurve(7)};
  return all;
}

}  // namespace snaprelay::codec::bytewise
