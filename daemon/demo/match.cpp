#include "demo/match.hpp"

#include <poll.h>

#include <atomic>
#include <map>
#include <mutex>
#include <numeric>
#include <system_error>
#include <thread>

#include "client/system.hpp"
#include "link/endpoint.hpp"
#include "net/event_loop.hpp"
#include "net/socket.hpp"

namespace snaprelay::demo {
namespace {

constexpr size_t kMaxWatchers = 16;
constexpr Duration kWatcherPatience = std::chrono::seconds(3);

net::Descriptor bind_loopback() {
  net::Descriptor socket = net::udp_socket(AF_INET);
  if (!socket || !net::bind_to(socket.get(), {Ip::loopback_v4()})) {
    throw std::system_error(errno, std::generic_category(), "cannot open a socket on 127.0.0.1");
  }
  return socket;
}

/// Sends its plain state every tick to whoever has lately sent an input.
class PongServer {
 public:
  const Address& address() const { return address_; }
  Duration next_tick() const { return tick_time(world_.tick + 1); }

  void tick(Duration game_time) {
    if (game_time < next_tick()) return;
    read_inputs(game_time);
    while (next_tick() <= game_time) advance(world_);
    std::erase_if(watchers_,
                  [&](const auto& each) { return game_time - each.second > kWatcherPatience; });
    for (const auto& [watcher, heard_at] : watchers_) {
      const SocketAddress to = watcher.to_socket();
      sendto(socket_.get(), &world_, sizeof world_, 0, &to.any, to.size());
    }
  }

 private:
  void read_inputs(Duration game_time) {
    for (size_t i = 0; i < 8 * kMaxWatchers; ++i) {
      Input input;
      SocketAddress from{};
      socklen_t from_size = sizeof from;
      const ssize_t size =
          recvfrom(socket_.get(), &input, sizeof input, MSG_TRUNC, &from.any, &from_size);
      if (size < 0) return;
      if (size != sizeof input) continue;
      const Address sender = Address::of(from);
      if (watchers_.size() < kMaxWatchers || watchers_.contains(sender))
        watchers_[sender] = game_time;
      apply_input(world_, input);
    }
  }

  net::Descriptor socket_ = bind_loopback();
  Address address_ = net::local_address(socket_.get());
  World world_;
  std::map<Address, Duration> watchers_;
};

std::vector<Style> linked_styles() {
  std::vector<Style> styles = strategy_styles();
  styles.push_back(low_latency_style());
  return styles;
}

}  // namespace

struct Match::Parts {
  Parts(double frames_per_second, std::optional<Duration> match_length, Duration replay_length)
      : frame_interval(from_seconds(1 / frames_per_second)),
        length(match_length),
        left(0, linked_styles(), replay_length),
        right(1, {{"dejitter", {.strategy = playout::Strategy::latest}}}, replay_length) {
    right.set_schema(pong_schema());
  }

  void run(client::ServerSocket& coded, client::ServerSocket& plain) {
    started_at = net::read_clock();
    // A display knows nothing of the server's ticks.
    next_frame = frame_interval / 3;
    while (!over) {
      const Instant due = turn(coded, plain);
      const Duration wait = std::max(due - net::read_clock(), Duration{});
      const timespec timeout{0, wait.count()};
      pollfd readable{static_cast<int>(coded.handle()), POLLIN, 0};
      ppoll(&readable, 1, &timeout, nullptr);
    }
  }

  Instant turn(client::ServerSocket& coded, client::ServerSocket& plain) {
    const std::lock_guard lock(mutex);
    server.tick(net::read_clock() - started_at);
    const Instant now = net::read_clock();
    while (const std::optional<Bytes> packet = coded.receive()) take_packet(*packet, now);
    const Duration game_time = now - started_at;
    if (game_time >= next_frame) {
      next_frame += ((game_time - next_frame) / frame_interval + 1) * frame_interval;
      while (const std::optional<Bytes> frame = plain.receive()) {
        if (const auto world = unpack<World>(*frame))
          right.receive(*frame, {tick_time(world->tick), world->tick}, now);
      }
      if (game_time >= next_input) {
        next_input = tick_time(game_time / tick_time(1) + 1);
        endpoint.send_frame(pack(left.play()), now);
        plain.send(pack(right.play()));
      }
      draw(now, game_time);
    }
    while (const std::optional<Bytes> packet = endpoint.poll_packet(now)) coded.send(*packet);
    return std::min(started_at + std::min(server.next_tick(), next_frame),
                    endpoint.next_deadline());
  }

  void take_packet(Bytes packet, Instant now) {
    const link::Received received = endpoint.handle_packet(packet, now);
    if (profile != endpoint.profile()) {
      profile = endpoint.profile();
      left.set_schema({profile, profile->schema()});
    }
    for (const link::Frame& frame : received.frames)
      left.receive(frame.bytes, {frame.sent_at, frame.number, frame.rebuilt || frame.waited}, now);
  }

  void draw(Instant now, Duration game_time) {
    left.draw(now, game_time);
    right.draw(now, game_time);
    if (left.judging()) {
      played = game_time - warmed_up_at;
      if (length && played >= *length) over = true;
    } else {
      warmed_up_at = game_time;
      warm_up_stats = endpoint.stats();
    }
  }

  const Duration frame_interval;
  const std::optional<Duration> length;
  std::atomic<bool> over = false;
  std::thread thread;

  /// Guards all that follows.
  std::mutex mutex;
  PongServer server;
  link::Workspace workspace;
  link::Observer observer;
  link::Endpoint endpoint = link::Endpoint::client({}, client::system_seed(), workspace, observer);
  std::shared_ptr<const codec::Profile> profile;
  Bot left;
  Bot right;
  Instant started_at;
  Duration next_frame{};
  Duration next_input{};
  Duration warmed_up_at{};
  Duration played{};
  link::Stats warm_up_stats;
};

Match::Match(double frames_per_second, std::optional<Duration> length, Duration replay_length)
    : parts_(std::make_unique<Parts>(frames_per_second, length, replay_length)) {}

Match::~Match() {
  parts_->over = true;
  if (parts_->thread.joinable()) parts_->thread.join();
}

const Address& Match::server_address() const { return parts_->server.address(); }

void Match::start(const Address& encode_route, const Address& decode_route) {
  parts_->thread = std::thread(
      [parts = parts_.get(), coded = std::make_unique<client::ServerSocket>(encode_route.text()),
       plain = std::make_unique<client::ServerSocket>(decode_route.text())] {
        parts->run(*coded, *plain);
      });
}

bool Match::over() const { return parts_->over; }

Results Match::results(bool with_pictures) const {
  const std::lock_guard lock(parts_->mutex);
  const link::Stats& stats = parts_->endpoint.stats();
  // The count of missing packets falls when one comes late.
  const auto since = [&](uint64_t link::Stats::*count) {
    return stats.*count - std::min(stats.*count, parts_->warm_up_stats.*count);
  };
  const uint64_t missing = since(&link::Stats::packets_missing);
  const uint64_t packets = missing + since(&link::Stats::packets_received);
  const uint64_t still_missing = missing - std::min(missing, since(&link::Stats::frames_rebuilt));
  Results results{
      .played = parts_->played,
      .frames = since(&link::Stats::frames_received),
      .payload_bytes = since(&link::Stats::payload_bytes_received),
      .wire_bytes = since(&link::Stats::wire_bytes_received),
      .loss_percent = 100.0 * missing / std::max<uint64_t>(packets, 1),
      .repair = stats.repairing,
      .loss_after_repair_percent = 100.0 * still_missing / std::max<uint64_t>(packets, 1),
      .repair_bytes = since(&link::Stats::repair_bytes_received),
      .rtt = stats.rtt,
      .resends = std::accumulate(stats.resends.begin(), stats.resends.end(), uint64_t{0})};
  for (const Bot* bot : {&parts_->left, &parts_->right}) {
    for (const Court& court : bot->courts()) {
      results.courts.push_back({court.name, court.meter.score()});
      if (with_pictures) results.courts.back().pictures = court.pictures;
    }
  }
  return results;
}

}  // namespace snaprelay::demo
