#pragma once

#include <algorithm>

#include "base/time.hpp"

namespace snaprelay {

/// Allows `per_second` on average and `burst` at once. It starts full.
class TokenBucket {
 public:
  TokenBucket(double per_second, double burst)
      : per_second_(per_second), burst_(burst), tokens_(burst) {}

  double available(Instant now) {
    if (now > filled_at_) {
      tokens_ = std::min(burst_, tokens_ + per_second_ * to_seconds(now - filled_at_));
      filled_at_ = now;
    }
    return tokens_;
  }

  bool take(Instant now, double tokens = 1) {
    if (available(now) < tokens) return false;
    tokens_ -= tokens;
    return true;
  }

 private:
  double per_second_;
  double burst_;
  double tokens_;
  Instant filled_at_{};
};

}  // namespace snaprelay
