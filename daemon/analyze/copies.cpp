#include "analyze/copies.hpp"

namespace snaprelay::analyze {
namespace {

/// A packet crosses a bridge, a veth pair or a filter stack well within this, and it is less than
/// a tick at 128 Hz.
constexpr Duration kForwardingTime = std::chrono::milliseconds(5);
/// Wireshark writes each interface's packets in batches, so a copy may stand far from the first.
constexpr size_t kRememberedPackets = 16384;
constexpr uint64_t kFewestRepeats = 16;
constexpr double kSystematicShare = 0.9;

}  // namespace

bool CopyFilter::is_copy(const Sighting& sighting) {
  const auto found = firsts_.find(sighting.content);
  if (found != firsts_.end() &&
      std::chrono::abs(sighting.time - found->second.sighting.time) < kForwardingTime) {
    First& first = found->second;
    if (all_repeats_ || sighting.has_id || sighting.interface != first.sighting.interface) {
      return true;
    }
    repeated_ += !first.repeated;
    first.repeated = true;
    return false;
  }
  distinct_ += !sighting.has_id;
  firsts_[sighting.content] = {sighting, serial_++};
  order_.push_back(sighting.content);
  if (order_.size() > kRememberedPackets) {
    const auto oldest = firsts_.find(order_.front());
    if (oldest->second.serial + order_.size() == serial_) firsts_.erase(oldest);
    order_.pop_front();
  }
  return false;
}

bool CopyFilter::needs_all_repeats() const {
  return !all_repeats_ && repeated_ >= kFewestRepeats &&
         static_cast<double>(repeated_) >= kSystematicShare * static_cast<double>(distinct_);
}

}  // namespace snaprelay::analyze
