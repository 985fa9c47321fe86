#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/per_direction.hpp"
#include "link/types.hpp"
#include "metrics/drop_reason.hpp"
#include "metrics/instruments.hpp"
#include "session/history/cause.hpp"

namespace snaprelay::metrics {

template <size_t Size>
constexpr Buckets<Size> microsecond_buckets(const uint64_t (&bounds)[Size]) {
  return {std::to_array(bounds), 1000, 1e9};
}

// 10% apart where players feel the difference, so that a percentile is good to 10% there.
inline constexpr auto kRttBuckets = microsecond_buckets(
    {250,    500,    1000,   2000,   3000,   4000,   5000,   6500,    8000,    10000,  11000,
     12000,  13200,  14500,  16000,  17500,  19000,  21000,  23000,   25000,   27500,  30000,
     33000,  36000,  39000,  42500,  46500,  51000,  56000,  62000,   68000,   75000,  82000,
     91000,  100000, 110000, 120000, 132000, 145000, 160000, 175000,  190000,  210000, 230000,
     250000, 275000, 300000, 400000, 500000, 650000, 800000, 1000000, 2000000, 5000000});
inline constexpr auto kJitterBuckets =
    microsecond_buckets({100, 250, 500, 1000, 1500, 2000, 3000, 4000, 5000, 7000, 10000, 14000,
                         20000, 30000, 50000, 100000, 250000, 1000000});
inline constexpr auto kProcessingBuckets = microsecond_buckets(
    {5, 10, 20, 35, 50, 75, 100, 150, 250, 500, 1000, 2500, 5000, 10000, 25000, 100000});
inline constexpr auto kDejitterBuckets = microsecond_buckets(
    {1000, 2000, 5000, 10000, 15000, 20000, 25000, 30000, 40000, 50000, 75000, 100000, 250000});
// A bound lies just above the interval of each usual tick rate.
inline constexpr auto kServerGapBuckets =
    microsecond_buckets({5000, 10000, 20000, 25000, 40000, 60000, 80000, 110000, 150000, 200000,
                         300000, 400000, 600000, 1000000, 2000000, 5000000, 15000000, 60000000});
inline constexpr Buckets<16> kReferenceAgeBuckets{
    {1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64, 128, 256}, 1, 1};

struct UpstreamHealth {
  /// As the configuration spells it.
  std::string name;
  bool up = true;
};

/// How a game server has failed under its players: it refuses them, or it sends nothing.
enum class ServerFailure : uint8_t { down, silent };
struct FailedUpstream {
  std::string address;
  ServerFailure failure;
};

/// What was wrong with a handshake.
enum class RefusedFor : uint8_t { version, key, token };
inline constexpr auto kRefusedForNames =
    std::to_array<std::string_view>({"version", "key", "token"});

/// What a route's workers share, so that a scrape reads it from any one of them.
struct RouteFacts {
  bool draining = false;
  std::map<std::string, size_t> sessions_by_key;
};

/// What one worker measures on one route. Only that worker writes it. It is also the observer of
/// all the worker's links on the route.
class alignas(64) RouteMetrics final : public link::Observer {
 public:
  /// `link_direction` is the way in which this end sends over the coded link.
  explicit RouteMetrics(Direction link_direction) : link_direction_(link_direction) {}

  /// By the way that they travel, plain datagrams and link packets alike.
  PerDirection<Counter> datagrams_received;
  PerDirection<Counter> datagrams_sent;
  PerDirection<Counter> payload_bytes;
  /// A forward route leaves these two alone: they are exported as its payload bytes and its
  /// datagrams sent.
  PerDirection<Counter> wire_bytes;
  PerDirection<Counter> frames_sent;
  PerDirection<Counter> frames_lost;
  PerDirection<Counter> frames_repaired;
  PerDirection<Counter> repair_bytes;
  /// IP and UDP: what the frames would have had in front of them, and what the packets had.
  PerDirection<Counter> payload_header_bytes;
  PerDirection<Counter> wire_header_bytes;
  PerDirection<Counter> packets_expected;
  PerDirection<Counter> packets_lost;
  Counter player_seconds;
  std::array<Counter, history::kCauses> lagging_seconds;
  std::array<Counter, kRefusedForNames.size()> handshakes_refused;
  Histogram<kServerGapBuckets> server_gap;
  Histogram<kProcessingBuckets> processing;
  Histogram<kJitterBuckets> jitter;
  Histogram<kRttBuckets> rtt;
  Histogram<kReferenceAgeBuckets> reference_age;
  /// How long each frame was held.
  Histogram<kDejitterBuckets> dejitter_delay;
  Counter dejitter_underruns;
  Counter schema_misses;
  /// Clients that kept their session at a new address.
  Counter address_changes;
  std::array<Counter, link::kResendReasonNames.size()> resends;
  std::array<Counter, link::kDropReasonNames.size()> link_drops;
  std::array<Counter, kDropReasonNames.size()> relay_drops;
  /// 1 while this worker leaves out datagrams for want of time.
  Gauge overloaded;
  Gauge sessions;
  Counter sessions_opened;
  /// The part of the sessions and of the bytes that is an encode route's plain clients'.
  Gauge plain_sessions;
  Counter plain_sessions_opened;
  PerDirection<Counter> plain_bytes;
  std::array<Counter, kCloseReasonNames.size()> sessions_closed;
  /// These describe the route, so the workers' values are not added up.
  Gauge max_sessions;
  Gauge refused_addresses;
  PerDirection<Gauge> impairment_active;

  void drop(DropReason reason, uint64_t count = 1) {
    relay_drops[static_cast<size_t>(reason)].add(count);
  }
  void drop(link::DropReason reason, uint64_t count = 1) {
    link_drops[static_cast<size_t>(reason)].add(count);
  }
  void session_opened() {
    sessions.add(1);
    sessions_opened.add();
  }
  void session_closed(CloseReason reason) {
    sessions.add(-1);
    sessions_closed[static_cast<size_t>(reason)].add();
  }

  /// Takes a lock: call it when something has changed, not for each packet.
  void set_upstreams(std::vector<UpstreamHealth> upstreams) {
    const std::lock_guard lock(upstreams_mutex_);
    upstreams_.swap(upstreams);
  }
  std::vector<UpstreamHealth> upstreams() const {
    const std::lock_guard lock(upstreams_mutex_);
    return upstreams_;
  }

  void set_failed_upstreams(std::vector<FailedUpstream> failed) {
    const std::lock_guard lock(upstreams_mutex_);
    failed_upstreams_.swap(failed);
  }
  std::vector<FailedUpstream> failed_upstreams() const {
    const std::lock_guard lock(upstreams_mutex_);
    return failed_upstreams_;
  }

  /// Scrapes call it, on their own thread.
  void set_facts_source(std::function<RouteFacts()> source) {
    const std::lock_guard lock(upstreams_mutex_);
    facts_source_ = std::move(source);
  }
  RouteFacts facts() const {
    const std::lock_guard lock(upstreams_mutex_);
    return facts_source_ ? facts_source_() : RouteFacts{};
  }

  void on_rtt(Duration sample) override { rtt.observe(sample); }
  void on_jitter(Duration change) override { jitter.observe(std::chrono::abs(change)); }
  void on_frame_sent(uint32_t reference_age_frames) override {
    frames_sent[link_direction_].add();
    if (reference_age_frames != 0) reference_age.observe(reference_age_frames);
  }
  void on_frame_lost() override { frames_lost[link_direction_].add(); }
  void on_frame_repaired() override { frames_repaired[link_direction_].add(); }
  void on_frame_rebuilt() override { frames_repaired[opposite(link_direction_)].add(); }
  void on_repair_sent(size_t bytes) override { repair_bytes[link_direction_].add(bytes); }
  void on_repair_received(size_t bytes) override {
    repair_bytes[opposite(link_direction_)].add(bytes);
  }
  void on_schema_miss() override { schema_misses.add(); }
  void on_resend(link::ResendReason reason) override { resends[static_cast<size_t>(reason)].add(); }
  void on_drop(link::DropReason reason) override { drop(reason); }

 private:
  Direction link_direction_;
  mutable std::mutex upstreams_mutex_;
  std::vector<UpstreamHealth> upstreams_;
  std::vector<FailedUpstream> failed_upstreams_;
  std::function<RouteFacts()> facts_source_;
};

}  // namespace snaprelay::metrics
