#pragma once

#include <deque>
#include <functional>

#include "link/endpoint.hpp"
#include "playout/playout.hpp"

namespace snaprelay::client {

struct Arrival {
  Buffer frame;
  playout::Delivery delivery;
  Instant at;
  bool late = false;
};

/// A link's client end, joined to a playout and to a queue of frames. Owns no socket and reads no
/// clock.
class Client {
 public:
  /// A game that stops reading loses its oldest frames: 1,024 are 17 s at 60 Hz.
  static constexpr size_t kMaxUnreadFrames = 1024;
  static constexpr size_t kMaxUnreadBytes = 4 << 20;

  Client(const link::Settings& settings, const link::Seed& seed,
         std::function<void(Bytes)> send_packet);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  void send_frame(Bytes frame, Instant now);
  /// Call flush() after a batch of these.
  void handle_packet(Bytes packet, Instant now);
  /// Sends what is due.
  void flush(Instant now);
  void close(Instant now);

  /// Valid until the next call; null if none waits.
  const Arrival* receive();
  /// Valid until the next call.
  std::optional<playout::Sample> sample(Instant now);
  /// Frames have come for long enough, and no schema that describes the snapshot.
  bool lacks_schema() const;

  const link::Endpoint& endpoint() const { return endpoint_; }
  playout::Playout& playout() { return playout_; }
  const playout::Playout& playout() const { return playout_; }
  uint64_t frames_unread() const { return frames_unread_; }

 private:
  void track_generation_and_profile();
  void enqueue(const link::Frame& frame, Instant now);
  void push_pending_to_playout();

  std::function<void(Bytes)> send_packet_;
  link::Workspace workspace_;
  link::Observer observer_;
  link::Endpoint endpoint_;
  uint32_t generation_ = 0;
  std::shared_ptr<const codec::Profile> profile_;

  std::deque<Arrival> unread_;
  size_t unread_bytes_ = 0;
  uint64_t frames_unread_ = 0;
  Arrival received_;

  playout::Playout playout_;
  /// A game that never samples does not pay for playout.
  bool playout_in_use_ = false;
  /// By lane, the newest frame that the playout has not taken: the schema may be on its way.
  std::array<std::optional<Arrival>, codec::kLanes> pending_by_lane_;
  std::optional<Instant> first_frame_at_;
  Instant last_frame_at_;
};

}  // namespace snaprelay::client
