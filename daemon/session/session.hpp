#pragma once

#include <memory>

#include "base/token_bucket.hpp"
#include "link/endpoint.hpp"
#include "session/delay_queue.hpp"
#include "session/history/recorder.hpp"
#include "session/impairer.hpp"
#include "session/overload/shed.hpp"
#include "session/settings.hpp"

namespace snaprelay::session {

/// What the sessions of one route and thread share. It and its parts must outlive them.
struct Context {
  const Settings& settings;
  Workspace& workspace;
  link::Observer& observer;
};

/// A session as `top` shows it.
struct Report {
  Duration age{};
  Duration idle{};
  /// Nothing for a forward session.
  std::optional<link::Status> link_status;
  bool encrypted = false;
  bool impaired = false;
  /// "Sent" is towards the network. A forward session fills in only `jitter`, `drops` and the
  /// counts of frames sent and received and of their bytes.
  link::Stats stats;
  /// References, fragments and queues.
  size_t memory_bytes = 0;
  Duration dejitter_delay{};
};

/// What a session needs to go on in another process.
struct State {
  uint64_t frames = 0;
  Duration age{};
  Duration idle{};
  /// From link::Endpoint::save(); empty for a forward session.
  Buffer link;
};

/// Whether a link that closes tells its peer.
enum class Goodbye : uint8_t { send, skip };

/// One player's way through the relay: its impairment, its limits and its deadlines. A subclass
/// says what happens to a datagram between the two sides. Owns no socket and reads no clock.
///
/// One of the sides is the *network*, where impairment applies: the coded link's, or for a forward
/// session the client's.
///
/// An Outcome is valid until the next call to any session of the workspace, and may point into the
/// datagram that was passed in.
class Session {
 public:
  /// Until it has carried this many frames, it may be just a server browser's query.
  static constexpr uint64_t kSettlingFrames = 8;
  static constexpr Duration kUnsettledIdleTimeout = std::chrono::seconds(5);

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  /// `arrived_at` is when it reached this machine, which is not after `now`.
  const Outcome& handle_datagram(Direction direction, Bytes bytes, Instant arrived_at, Instant now);
  /// A call before next_deadline() does no harm.
  const Outcome& handle_deadline(Instant now);
  Instant next_deadline() const;
  /// Counts datagrams that the owner discarded before the session saw them.
  const Outcome& count_drop(DropReason reason, size_t count = 1);
  /// The same for the server's frames that overload left out. The server has still sent them.
  const Outcome& count_shed(std::span<const Shed> frames, Instant now);
  /// The last call, unless the session was exported.
  const Outcome& close(Goodbye goodbye, Instant now);

  /// Starts the settings' impairment afresh, or without a seed ends it.
  void set_impairment(std::optional<uint64_t> seed, Instant now);
  /// Impairment or de-jitter has some that flush() would release.
  bool holds_datagrams() const { return !delayed_.empty(); }
  bool impaired() const { return impairer_ != nullptr; }
  /// The family of the link's peer, on which the largest packet depends.
  virtual void set_ipv6(bool /*ipv6*/) {}
  /// The context's settings have changed; `before` are the former ones.
  virtual void reconfigure(const Settings& before);

  /// Ends impairment and releases all that waits, ahead of export_state().
  const Outcome& flush(Instant now);
  /// Nothing may be sent after it.
  virtual State export_state(Instant now) const;
  /// All but the link, which a subclass takes when it is made.
  void import_state(const State& state, Instant now);

  /// Tells the recorder of every datagram from now on; null ends that.
  void record_to(history::Recorder* recorder) { recorder_ = recorder; }

  virtual Report report(Instant now) const;
  /// Whether a link runs on its network side, which makes its datagrams costly.
  virtual bool coded() const { return false; }
  /// The way that datagrams from the network travel.
  Direction inbound() const { return inbound_; }
  /// The game's datagrams, both ways.
  uint64_t frames() const { return frames_; }
  bool settled() const { return frames_ >= kSettlingFrames; }
  /// For a client that comes back, having carried these in an earlier session.
  void credit_frames(uint64_t frames) { frames_ += frames; }

 protected:
  Session(const Context& context, Direction inbound, Instant now);

  /// After impairment. Its bytes live as long as the outcome.
  virtual void handle(const Datagram& datagram, Instant now) = 0;
  /// For a subclass with deadlines of its own.
  virtual Instant own_deadline() const { return kNever; }
  virtual void advance(Instant /*now*/) {}
  virtual bool peer_has_left() const { return false; }
  virtual void say_goodbye(Instant /*now*/) {}

  /// Through impairment, if that way is the network. For both of these, the bytes must live as long
  /// as the outcome.
  void send(const Datagram& datagram, Instant now);
  /// Straight into the outcome.
  void transmit(const Datagram& datagram) { outcome().datagrams.push_back(datagram); }
  /// Copies it into the delay queue. False if that is full.
  bool hold(Datagram datagram, Instant release, DelayQueue::Next next, Instant now);

  /// Counts a game's datagram, which also keeps the session alive.
  void count_frame(const Datagram& frame, Instant now);
  void drop(DropReason reason);
  /// Whether `max_packets_per_second` allows the client one more; if not, that is counted.
  bool within_packet_rate(Instant now);
  void charge_packet(Instant now) { packets_.take(now); }

  const Settings& settings() const { return context_.settings; }
  Workspace& workspace() const { return context_.workspace; }
  link::Observer& observer() const { return context_.observer; }
  Outcome& outcome() const { return context_.workspace.outcome; }
  Duration age(Instant now) const { return now - opened_at_; }

 private:
  void receive(const Datagram& datagram, Instant now);
  void impair(const Datagram& datagram, DelayQueue::Next next, Instant now);
  void pass_on(const Datagram& datagram, DelayQueue::Next next, Instant now);
  void release_next(Instant now);
  void record_frame(Direction direction, size_t size_bytes, Instant arrived_at);
  void keep_alive(Instant now);
  std::optional<End> check_end(Instant now);
  Instant idle_deadline() const;

  const Context& context_;
  TokenBucket packets_;
  std::unique_ptr<Impairer> impairer_;
  history::Recorder* recorder_ = nullptr;
  DelayQueue delayed_;
  Instant opened_at_;
  Instant active_at_;
  /// Set once it is over but for what its delay queue holds.
  Instant closing_at_ = kNever;
  uint64_t frames_ = 0;
  uint64_t drops_ = 0;
  Direction inbound_;
};

}  // namespace snaprelay::session
