#pragma once

#include "base/token_bucket.hpp"
#include "link/stream/profile_store.hpp"

namespace snaprelay::link {

/// The client's half of a profile's transfer: it joins the chunks, checks them and answers.
class ProfileReceiver {
 public:
  explicit ProfileReceiver(ProfileStore& store) : store_(store) {}

  /// False if the chunk was not taken.
  bool handle_chunk(Reader& in, PacketNumber number, Instant now);
  bool owes_result() const { return owes_result_; }
  void write_result(Writer& out);

  /// The packet that completed the active profile.
  PacketNumber completed_by() const { return completed_by_; }
  size_t memory_bytes() const { return incoming_.size(); }

 private:
  /// Parsing a profile is the dearest thing that a server can ask of a client.
  static constexpr double kProfilesPerSecond = 2;
  static constexpr double kProfilesAtOnce = 8;

  void finish(PacketNumber number);

  ProfileStore& store_;
  Buffer incoming_;
  uint64_t incoming_hash_ = 0;
  ChunkSet received_;
  size_t chunk_bytes_ = 0;
  bool receiving_ = false;
  bool owes_result_ = false;
  PacketNumber completed_by_;
  TokenBucket new_profiles_{kProfilesPerSecond, kProfilesAtOnce};
};

}  // namespace snaprelay::link
