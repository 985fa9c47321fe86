#pragma once

#include "link/transport/background_pace.hpp"
#include "link/transport/loss_count.hpp"
#include "link/transport/path_mtu.hpp"
#include "link/transport/reporter.hpp"
#include "link/transport/rtt_estimator.hpp"
#include "link/transport/send_rate.hpp"
#include "link/transport/wire.hpp"

namespace snaprelay::link {

/// What this end learns from ACKs about the way to its peer: which packets were lost, how large a
/// packet may be, and how fast it may send.
class Path {
 public:
  Path(PacketNumber first, const RttEstimator& rtt, Reporter& reporter)
      : rtt_(rtt), reporter_(reporter), flight_(first), rate_(flight_) {}
  Path(const Path&) = delete;
  Path& operator=(const Path&) = delete;

  size_t mtu() const { return mtu_.mtu(); }
  size_t safe_size(Instant now) const { return mtu_.safe_size(rtt_.timeout(), now); }
  void set_mtu_ceiling(size_t ceiling);
  void on_frame_split() { mtu_.on_frame_split(); }
  const SendRate& rate() const { return rate_; }
  void on_frame_shed(Instant now);

  void on_sent(size_t bytes, bool probe, Instant now);
  /// The bitmap must tell which packets arrived. `ack_sent_at` is on the peer's clock.
  void on_ack(PacketNumber newest, const Ack& ack, Duration ack_sent_at, Instant arrived_at);
  void detect_losses(Instant now);
  Instant loss_deadline() const { return flight_.loss_deadline(rtt_.timeout()); }

  Instant probe_deadline() const { return std::max(mtu_.deadline(), rate_.open_at()); }
  /// The size of the MTU probe to send now, if one is due.
  std::optional<size_t> next_probe(Instant now);
  uint64_t probes_lost() const { return probes_lost_; }
  /// If only large packets go and all are lost, no ACK comes to say so. A small ping brings one.
  Instant ping_deadline() const;
  void on_ping_sent(Instant now);

  Instant background_deadline() const { return background_.next_at(); }
  void on_background_sent(size_t bytes, Instant now) {
    background_.on_sent(bytes + kNetworkHeaderBytes, rate_.bytes_per_second(), now);
  }

  size_t memory_bytes() const { return flight_.memory_bytes(); }

 private:
  void measure(PacketNumber number, Duration rtt, Duration arrived_at, Instant now);
  void publish();

  const RttEstimator& rtt_;
  Reporter& reporter_;
  FlightLog flight_;
  LossCount losses_{flight_.next_number()};
  PathMtu mtu_;
  QueueDelay queue_delay_;
  SendRate rate_;
  BackgroundPace background_;
  uint64_t probes_lost_ = 0;
  PacketNumber last_large_;
  /// A large packet has had no answer since then.
  Instant unanswered_since_ = kNever;
  /// A ping has asked about it, and no ACK has come since.
  bool pinged_ = false;
  bool round_needs_ping_ = false;
};

}  // namespace snaprelay::link
