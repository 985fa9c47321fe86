#pragma once

#include <bitset>

#include "base/token_bucket.hpp"
#include "link/transport/wire.hpp"

namespace snaprelay::link {

using ProfilePointer = std::shared_ptr<const codec::Profile>;

/// The profiles of a session by epoch, and their reliable way from the server to the client. An
/// empty profile withdraws the one before it.
class ProfileExchange {
 public:
  explicit ProfileExchange(Epoch newest_epoch) : newest_epoch_(newest_epoch) {}

  /// The epoch that this end codes new frames under.
  Epoch active_epoch() const { return active_; }
  Epoch newest_epoch() const { return newest_epoch_; }
  bool knows(Epoch epoch) const { return epoch == 0 || find(epoch) != nullptr; }
  /// Null for no profile.
  const ProfilePointer& profile(Epoch epoch) const;
  /// The peer has lost its profiles.
  void forget();
  size_t memory_bytes() const { return incoming_.size(); }

  // The server's side.
  void offer(const ProfilePointer& profile);
  Instant next_chunk_at() const { return offered_ == 0 ? kNever : send_at_; }
  /// Writes a message's body, and returns the chunk's index.
  uint16_t write_chunk(size_t room_bytes, Instant now, Duration timeout, Writer& out);
  void on_chunk_acked(Epoch epoch, uint16_t index, Instant now);
  void handle_result(Reader& in);

  // The client's side.
  /// False if the chunk was not taken.
  bool handle_chunk(Reader& in, Instant now);
  bool owes_result() const { return owes_result_; }
  void write_result(Writer& out);

 private:
  static constexpr size_t kMaxChunks = 512;
  struct Known {
    Epoch epoch;
    ProfilePointer profile;
  };

  const Known* find(Epoch epoch) const;
  void remember(Epoch epoch, ProfilePointer profile);
  void start_offer();
  void finish_incoming();

  std::vector<Known> known_;
  ProfilePointer none_;
  Epoch active_ = 0;
  Epoch newest_epoch_;
  /// Server: those ACKed. Client: those received.
  std::bitset<kMaxChunks> chunks_done_;
  size_t chunk_bytes_ = 0;

  ProfilePointer wanted_;
  std::optional<uint64_t> refused_hash_;
  /// The epoch on its way, or 0. There is one at a time, so that the client's is always known here.
  Epoch offered_ = 0;
  Instant send_at_{};
  size_t cursor_ = 0;
  size_t sent_in_round_ = 0;
  size_t awaited_ = 0;
  int rounds_ = 0;

  Buffer incoming_;
  uint64_t incoming_hash_ = 0;
  bool receiving_ = false;
  bool owes_result_ = false;
  /// Parsing a profile is the dearest thing that a server can ask of a client.
  TokenBucket new_profiles_{2, 8};
};

}  // namespace snaprelay::link
