#include "analyze/link_replay.hpp"

#include <algorithm>
#include <utility>

#include "base/ip_headers.hpp"

namespace snaprelay::analyze {
namespace {

/// Enough for the handshake and the largest profile.
constexpr int kStartRoundTrips = 10;
constexpr Duration kLeastStartTime = std::chrono::seconds(1);
/// The link is at rest after this long, so a longer pause in a recording is cut to it.
constexpr Duration kLongestReplayedPause = std::chrono::seconds(3);

impair::Settings network_of(const LossyPath& path) {
  impair::Conditions each_way{.loss = path.loss};
  if (path.burst_length > 1) {
    each_way = {.burst = impair::Burst::of_mean(path.loss, path.burst_length)};
  }
  return {.steps = {{.to_client = each_way, .to_server = each_way}}};
}

}  // namespace

LinkReplay::LinkReplay(const link::Settings& server, const LossyPath& path, uint64_t seed,
                       bool ipv6, link::Workspace& workspace, std::array<Delivery, 2>& totals)
    : transit_(path.round_trip / 2),
      network_(network_of(path)),
      ipv6_(ipv6),
      totals_(totals),
      sides_{Side{link::Endpoint::server(server, 1, workspace, observer_),
                  {seed, Direction::to_client, {}}},
             Side{link::Endpoint::client({}, link::Seed{2}, workspace, observer_),
                  {seed, Direction::to_server, {}}}} {
  run(kLeastStartTime + kStartRoundTrips * path.round_trip);
  counting_ = true;
}

void LinkReplay::send(Direction direction, Bytes frame, Duration after) {
  run(std::min(after, kLongestReplayedPause));
  ++totals_[static_cast<size_t>(direction)].frames;
  side(direction).end.send_frame(frame, now_);
  flush(direction);
}

void LinkReplay::finish() {
  counting_ = false;
  run(kLongestReplayedPause + 2 * transit_);
}

void LinkReplay::run(Duration duration) {
  for (const Instant until = now_ + duration;;) {
    const Instant arrival = in_flight_.empty() ? kNever : in_flight_.begin()->first;
    const Instant next =
        std::min({arrival, sides_[0].end.next_deadline(), sides_[1].end.next_deadline()});
    now_ = std::clamp(next, now_, until);
    if (next > until) return;
    if (arrival <= now_) deliver(in_flight_.extract(in_flight_.begin()).mapped());
    flush(Direction::to_client);
    flush(Direction::to_server);
  }
}

void LinkReplay::flush(Direction sender) {
  while (const std::optional<Bytes> packet = side(sender).end.poll_packet(now_)) {
    transmit(sender, *packet);
  }
}

void LinkReplay::transmit(Direction direction, Bytes packet) {
  Side& sender = side(direction);
  if (counting_) {
    Delivery& total = totals_[static_cast<size_t>(direction)];
    ++total.packets;
    total.wire_bytes += packet.size();
    total.network_bytes += packet.size() + header_bytes(packet.size(), ipv6_);
    // Each way's first frame is spared, so that it ties the stamps to our clock.
    const bool spared = !sender.stamp_offset && sender.end.stats().frames_sent == 1;
    if (sender.decider.decide(network_, packet.size(), now_).drop && !spared) return;
  }
  in_flight_.emplace(now_ + transit_, InFlight{direction, Buffer(packet.begin(), packet.end())});
}

void LinkReplay::deliver(const InFlight& packet) {
  link::Endpoint& receiver = side(opposite(packet.direction)).end;
  if (packet.direction == Direction::to_server && link::connection_id(packet.packet) == 0) {
    const link::Screened screened = acceptor_.screen(packet.packet, as_bytes("player"), now_);
    if (!screened.reply.empty()) transmit(Direction::to_client, screened.reply);
    if (screened.admit) receiver.accept(acceptor_, packet.packet, now_);
    return;
  }
  for (const link::Frame& frame : receiver.handle_packet(packet.packet, now_).frames) {
    count(packet.direction, frame);
  }
}

void LinkReplay::count(Direction direction, const link::Frame& frame) {
  Side& sender = side(direction);
  const Duration offset = now_.time_since_epoch() - transit_ - frame.sent_at;
  const uint32_t generation = side(opposite(direction)).end.generation();
  if (std::exchange(sender.generation, generation) != generation) sender.stamp_offset.reset();
  const Duration on_time = std::min(sender.stamp_offset.value_or(offset), offset);
  sender.stamp_offset = on_time;
  const auto late = std::chrono::round<std::chrono::milliseconds>(offset - on_time);
  ++totals_[static_cast<size_t>(direction)].frames_by_lateness[late];
}

}  // namespace snaprelay::analyze
