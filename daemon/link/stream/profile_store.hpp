#pragma once

#include <algorithm>
#include <bitset>
#include <memory>
#include <vector>

#include "codec/format/profile.hpp"
#include "link/stream/frame_wire.hpp"

namespace snaprelay::link {

using ProfilePointer = std::shared_ptr<const codec::Profile>;

inline uint64_t hash_of(const ProfilePointer& profile) { return profile ? profile->hash() : 0; }

/// A profile travels in chunks of one size, which the sender picks.
inline constexpr size_t kSmallestChunkBytes = 128;
using ChunkSet = std::bitset<codec::kMaxProfileBytes / kSmallestChunkBytes>;

/// The profiles of a session by epoch. An empty profile withdraws the one before it.
class ProfileStore {
 public:
  explicit ProfileStore(Epoch newest) : newest_(newest) {}

  /// The epoch that this end codes new frames under.
  Epoch active_epoch() const { return active_; }
  Epoch newest_epoch() const { return newest_; }
  bool knows(Epoch epoch) const { return epoch == 0 || find(epoch) != nullptr; }
  /// Null for no profile.
  const ProfilePointer& profile(Epoch epoch) const {
    const Known* known = find(epoch);
    return known ? known->profile : none_;
  }

  void begin_epoch(Epoch epoch) { newest_ = epoch; }
  /// The profile of the newest epoch.
  void add(ProfilePointer profile) {
    if (known_.size() == kKnownProfiles) {
      // The oldest goes, unless frames are still coded under it.
      known_.erase(known_.begin() + (known_.front().epoch == active_ ? 1 : 0));
    }
    known_.push_back({newest_, std::move(profile)});
  }
  void remove(Epoch epoch) {
    std::erase_if(known_, [&](const Known& known) { return known.epoch == epoch; });
  }
  void activate(Epoch epoch) { active_ = epoch; }

 private:
  /// The one in use, the one before it for frames still in flight, and the one on its way.
  static constexpr size_t kKnownProfiles = 3;

  struct Known {
    Epoch epoch;
    ProfilePointer profile;
  };

  const Known* find(Epoch epoch) const {
    for (const Known& known : known_) {
      if (known.epoch == epoch) return &known;
    }
    return nullptr;
  }

  std::vector<Known> known_;
  ProfilePointer none_;
  Epoch active_ = 0;
  Epoch newest_;
};

}  // namespace snaprelay::link
