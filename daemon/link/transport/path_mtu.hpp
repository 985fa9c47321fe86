#pragma once

#include <optional>
#include <vector>

#include "base/time.hpp"
#include "link/transport/ids.hpp"
#include "link/transport/mtu.hpp"

namespace snaprelay::link {

/// Finds the largest packet that the path carries, by probing (RFC 8899 is the model).
///
/// A search goes in rounds of a few probes, between the largest size that has passed and the
/// smallest that has failed. One starts when large packets keep being lost, and when frames are cut
/// up below the ceiling. Probes take time on a slow line, so otherwise there is only a single one
/// now and then.
class PathMtu {
 public:
  size_t mtu() const { return mtu_; }
  /// What a finished search found the path to carry, if that is below the ceiling; else 0.
  size_t limit() const { return limit_; }
  /// How large a packet may grow by what could go apart. One at a time may try a size that has
  /// never passed, since all such might vanish, and take their frames along.
  size_t safe_size(Duration timeout, Instant now) const;
  void set_ceiling(size_t ceiling);

  /// A frame was cut up that a larger MTU would have carried in fewer packets.
  void on_frame_split() { wants_more_ = true; }
  /// For any packet but a probe.
  void on_sent(size_t bytes, Instant now) {
    sends_large_ |= 2 * bytes > mtu_;
    last_sent_at_ = now;
    if (bytes > proved_) unproved_sent_at_ = now;
  }
  void on_arrived(PacketNumber number, size_t bytes, bool probe, Instant now);
  /// A packet took this much longer than the quickest do.
  void on_delay(size_t bytes, Duration delay);
  void on_probe_lost(PacketNumber number, size_t bytes);
  /// It fell between two ACKs.
  void on_probe_unreported(PacketNumber number);
  /// No packet as large has arrived since.
  void on_large_packet_lost(size_t bytes);

  Instant deadline() const;
  /// The size of the probe to send now, as packet `number`, if one is due.
  std::optional<size_t> next_probe(PacketNumber number, Duration timeout, Instant now);
  /// The probe just given was its round's last.
  bool round_is_out() const { return search_ && search_->unsent.empty(); }

 private:
  struct Search {
    /// It ends when this size passes.
    size_t goal = 0;
    /// Earlier packets may have taken another path.
    PacketNumber first;
    size_t passed = kMinMtu;
    /// Each probe above `passed` that was lost.
    std::vector<size_t> failed;
    /// A size that had failed has passed, so the path may have grown all the way.
    bool retries_goal = false;
    /// The size that a round has tried as the first beyond the limit.
    size_t deciding = 0;

    PacketNumber round_first;
    std::vector<size_t> unsent;
    size_t unanswered = 0;
    Instant next_probe_at{};
    Instant give_up_at{};
  };

  Instant start_deadline() const;
  void start(PacketNumber first);
  /// False if the search has found its answer.
  bool plan_round(Search& search);
  /// Between two rounds: plans the next, or ends the search.
  bool goes_on(Search& search, Instant now);
  void finish(Instant now);

  size_t mtu_ = kBaseMtu;
  size_t ceiling_ = kBaseMtu;
  std::optional<Search> search_;
  /// The sizes of lost packets that no later arrival has cleared.
  std::vector<size_t> suspects_;
  bool wants_more_ = false;
  bool sends_large_ = false;
  Instant last_sent_at_{};
  /// The largest size that has arrived.
  size_t proved_ = kMinMtu;
  Instant unproved_sent_at_{};
  Duration large_delay_{};
  size_t limit_ = 0;
  Instant first_arrival_at_ = kNever;
  Instant last_search_at_{};
  /// Until the next probe, unless frames are cut up.
  Duration raise_gap_{};
};

}  // namespace snaprelay::link
