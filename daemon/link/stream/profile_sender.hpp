#pragma once

#include <optional>

#include "link/stream/profile_store.hpp"

namespace snaprelay::link {

/// The server's half of a profile's transfer: it repeats chunks until the client has them all.
class ProfileSender {
 public:
  explicit ProfileSender(ProfileStore& store) : store_(store) {}

  void offer(const ProfilePointer& profile);
  /// The client has lost its profiles.
  void start_over();

  Instant next_chunk_at() const { return offered_ == 0 ? kNever : send_at_; }
  /// Comes before each chunk. If the chunks no longer fit, the offer starts again with smaller
  /// ones.
  void fit_chunks(size_t room_bytes);
  /// Writes a message's body, and returns the chunk's index.
  uint16_t write_chunk(Instant now, Duration timeout, Writer& out);
  void on_chunk_acked(Epoch epoch, uint16_t index);
  void handle_result(Reader& in);

 private:
  void start_offer();
  Bytes offered_bytes() const;

  ProfileStore& store_;
  ProfilePointer wanted_;
  std::optional<uint64_t> refused_hash_;
  /// The epoch on its way, or 0. There is one at a time, so that the client's is always known here.
  Epoch offered_ = 0;
  ChunkSet acked_;
  size_t chunk_bytes_ = 0;
  Instant send_at_{};
  size_t cursor_ = 0;
  int rounds_ = 0;
};

}  // namespace snaprelay::link
