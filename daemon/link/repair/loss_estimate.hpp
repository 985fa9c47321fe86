#pragma once

#include <cstddef>

namespace snaprelay::link {

/// How many of this end's packets the path loses, and whether it loses them in bursts.
class LossEstimate {
 public:
  /// Each packet's fate, in the order of sending.
  void add(bool lost);

  /// From 0 to 1. It rises at once and falls over some hundred packets.
  double rate() const;
  /// Over the last few dozen packets alone.
  double recent_rate() const { return fast_rate_; }
  bool has_seen_loss() const { return has_seen_loss_; }
  bool bursty() const { return bursty_; }

 private:
  /// A new link is taken to lose 2%, so that its first second is protected too.
  double slow_rate_ = 0.02;
  /// How many packets `slow_rate_` stands for.
  double slow_packets_ = 25;
  double fast_rate_ = 0;
  size_t run_ = 0;
  /// Decaying counts of the losses that began a run, and of those that followed another.
  double first_losses_ = 0;
  double repeated_losses_ = 0;
  bool bursty_ = false;
  bool has_seen_loss_ = false;
};

}  // namespace snaprelay::link
