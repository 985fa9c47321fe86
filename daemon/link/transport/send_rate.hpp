#pragma once

#include "link/transport/delivery_history.hpp"
#include "link/transport/flight_log.hpp"
#include "link/transport/headroom.hpp"

namespace snaprelay::link {

/// Keeps an end from sending more than the line carries.
///
/// There is no limit until the deliveries show overload; missing ACKs alone never set one. Under a
/// limit, a model of the line's queue says when the next packet may go, and each ACK corrects the
/// model. The limit ends once the frames have fitted for a while, or the line proves much faster.
class SendRate {
 public:
  explicit SendRate(const FlightLog& flight) : flight_(flight) {}

  bool limited() const { return limit_.has_value(); }
  bool queue_grows() const { return history_.queue_grows(); }
  /// With network headers; 0 without a limit.
  double bytes_per_second() const { return limit_ ? limit_->rate : 0; }
  /// When the line has room for the next packet.
  Instant open_at() const;

  /// Call it before the flight log records the packet.
  FlightLog::Expected on_sent(size_t bytes, Instant now);
  void on_frame_shed(Instant now);
  /// Returns how much of the delay has proved to be no queue of ours.
  Duration on_delivery(const Delivery& delivery, Instant now);
  void on_acks_lost() { history_.clear(); }

 private:
  /// After a cut the queue is left to drain. Whatever delay the next packets still meet is the
  /// path's own.
  struct Drain {
    Duration wait_before{};
    /// The first packet after the cut. Once a later one arrives, the queue is empty.
    PacketNumber cut_at;
    /// The first packet that went into the empty queue; none until it has.
    PacketNumber first;
    int deliveries = 0;
    Duration least_wait = Duration::max();
  };
  struct Limit {
    double rate = 0;
    double rate_at_cut = 0;
    /// How long a packet may wait in the line's queue.
    Duration target{};
    /// When the line will have carried all that was sent.
    Instant free_at;
    /// When a packet last went with the line open, and when a frame was last left out.
    Instant used_at;
    Instant needed_at;
    /// When deliveries last bore the limit out.
    Instant checked_at;
    /// The first packet since the rate last changed.
    PacketNumber rate_from;
    /// What the rate gains if the line turns out to have room.
    double growth = 0;
    std::optional<Drain> drain;
    /// When packets last stopped waiting for the queue to empty.
    Instant emptied_at;
    Headroom headroom;
    /// Deliveries have shown a queue since the drain.
    bool was_busy = false;
  };
  /// The last limit that ended because the line seemed fast.
  struct Lifted {
    Instant at{};
    double rate = 0;
  };

  static bool empties_queue(const Limit& limit);
  double line_rate(const DeliveryHistory::Span& span) const;
  bool still_sends_more(double rate, const Delivery& delivery, Instant now) const;
  static bool has_lapsed(const Limit& limit, const Delivery& delivery, Instant now);
  Duration check_for_overload(const Delivery& delivery, Instant now);
  Limit& cut(const DeliveryHistory::Span& span, Instant now);
  void adjust(Limit& limit, Instant now);
  void correct_model(Limit& limit, const Delivery& delivery) const;
  Duration watch_drain(Limit& limit, Drain& drain, const Delivery& delivery);

  const FlightLog& flight_;
  DeliveryHistory history_;
  std::optional<Limit> limit_;
  Lifted lifted_;
  Instant shaped_until_{};
};

}  // namespace snaprelay::link
