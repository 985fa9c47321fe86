#include "sim/world/scenario.hpp"

#include <stdexcept>
#include <unordered_map>

#include "sim/world/game.hpp"
#include "sim/world/line.hpp"
#include "sim/world/world.hpp"

namespace snaprelay::sim {
namespace {

using namespace std::chrono_literals;

constexpr std::array kDirections = {Direction::to_client, Direction::to_server};
constexpr int kFaultsPerMatch = 6;
/// Beside references and fragments: the session itself, its logs and the frames it may resend.
constexpr size_t kBookkeepingBytes = 2 << 20;

struct Weather {
  Duration transit{};
  Duration jitter{};
  double loss = 0;
  double burst_start = 0;
  double duplicates = 0;
  double corruption = 0;
  std::array<bool, 2> blackout{};
  double bits_per_second = 0;
  size_t mtu = SIZE_MAX;
};

class Match {
 public:
  Match(uint64_t seed, double repair_chance, Totals& totals);
  void play();

 private:
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_.below(choices.size())];
  }
  Duration up_to(Duration limit) { return Duration(random_.below(limit.count() + 1)); }
  void require(bool holds, const char* claim) const {
    if (!holds) throw std::logic_error(claim + (" after:" + history_));
  }

  Setup draw_setup(uint64_t seed);
  void carry(Direction direction, Bytes packet);
  void receive(Direction direction, const link::Frame& frame);
  void send(Direction direction, const Buffer& frame);
  void play_for(Duration duration);
  Weather draw_weather();
  void cause_fault();
  void expect_recovery();

  Totals& totals_;
  double repair_chance_;
  Random random_;
  Setup setup_;
  World world_;
  Duration tick_;
  double odd_frame_chance_;
  std::array<Game, 2> games_;
  Weather weather_;
  std::array<Line, 2> lines_;
  bool in_burst_ = false;
  std::string history_;
  /// Per direction, how often each frame has been sent and not delivered.
  std::array<std::unordered_map<std::string, uint32_t>, 2> owed_;
};

Match::Match(uint64_t seed, double repair_chance, Totals& totals)
    : totals_(totals),
      repair_chance_(repair_chance),
      random_(seed),
      setup_(draw_setup(seed)),
      world_(setup_),
      tick_(pick<Duration>({4ms, 16ms, 16ms, 50ms})),
      odd_frame_chance_(pick({0.0, 0.02, 0.3})),
      games_{Game(pick<size_t>({1, 4, 4, 12, 12, 40, 300}), seed), Game(1, ~seed)} {
  world_.path = [this](Direction direction, Bytes packet) { carry(direction, packet); };
  world_.on_frame = [this](Direction direction, const link::Frame& frame) {
    receive(direction, frame);
  };
}

Setup Match::draw_setup(uint64_t seed) {
  Setup setup{.seed = seed};
  if (random_.chance(0.3)) setup.encrypt();
  if (random_.chance(0.5)) setup.server.profile = Game::profile("first", random_.below(20));
  setup.server.mtu = pick<size_t>({link::kMinMtu, 576, 1200, link::kAutoMtu});
  setup.client.mtu = link::kAutoMtu;
  setup.server.late = pick({link::Late::deliver, link::Late::drop});
  setup.server.reference_limit_bytes = pick<size_t>({64 << 10, 256 << 10, 2 << 20});
  setup.server.tail_resend = random_.chance(0.8);
  if (random_.chance(repair_chance_)) setup.server.repair = link::Repair::automatic;
  return setup;
}

void Match::carry(Direction direction, Bytes packet) {
  const size_t mtu =
      setup_.server.mtu == link::kAutoMtu ? link::kEthernetMtuIpv4 : setup_.server.mtu;
  require(packet.size() <= mtu, "a packet exceeds the MTU");
  Line& line = lines_[static_cast<size_t>(direction)];
  line.transit = weather_.transit;
  line.bits_per_second = weather_.bits_per_second;
  line.mtu = weather_.mtu;
  const std::optional<Duration> transit = line.carry(packet.size(), world_.now(), 0);
  if (!transit) return;
  in_burst_ = random_.chance(in_burst_ ? 0.9 : weather_.burst_start) && weather_.burst_start > 0;
  if (in_burst_ || weather_.blackout[static_cast<size_t>(direction)]) return;
  do {
    if (random_.chance(weather_.loss)) continue;
    Buffer copy(packet.begin(), packet.end());
    if (random_.chance(weather_.corruption)) {
      copy[random_.below(copy.size())] ^= 1U << random_.below(8);
      if (random_.chance(0.2)) copy.resize(random_.below(copy.size()));
    }
    world_.arrive(direction, copy, *transit + up_to(weather_.jitter));
  } while (random_.chance(weather_.duplicates));
}

void Match::receive(Direction direction, const link::Frame& frame) {
  auto& owed = owed_[static_cast<size_t>(direction)];
  const auto found = owed.find(std::string(as_text(frame.bytes)));
  require(found != owed.end(), "a frame arrived wrong, or twice,");
  if (--found->second == 0) owed.erase(found);
  ++totals_.frames_delivered;
  totals_.frames_rebuilt += frame.rebuilt ? 1 : 0;
  totals_.frames_waited += frame.waited ? 1 : 0;
}

void Match::send(Direction direction, const Buffer& frame) {
  ++owed_[static_cast<size_t>(direction)][std::string(as_text(frame))];
  ++totals_.frames_sent;
  world_.send(direction, frame);
  const size_t limit_bytes = 2 * setup_.server.reference_limit_bytes +
                             setup_.server.fragment_limit_bytes + kBookkeepingBytes;
  if (const auto& end = world_.end(direction)) {
    require(end->memory_bytes() <= limit_bytes, "memory passed its limit");
  }
}

void Match::play_for(Duration duration) {
  for (const Instant until = world_.now() + duration; world_.now() < until; world_.run(tick_)) {
    for (const Direction direction : kDirections) {
      send(direction, games_[static_cast<size_t>(direction)].next_snapshot());
      if (!random_.chance(odd_frame_chance_)) continue;
      const size_t largest = random_.chance(0.002) ? kMaxFrameBytes : pick<size_t>({3, 60, 600});
      send(direction, noise(random_.below(largest + 1), random_));
    }
  }
}

Weather Match::draw_weather() {
  // Frames are chained only while loss is light and scattered, and faults must meet chains too.
  if (random_.chance(0.25)) {
    return {.transit = weather_.transit, .jitter = up_to(20ms), .loss = 0.1 * random_.unit()};
  }
  const auto maybe = [&](double most) { return random_.chance(0.5) ? random_.unit() * most : 0; };
  return {.transit = weather_.transit,
          .jitter = up_to(pick<Duration>({0ms, 30ms, 400ms})),
          .loss = maybe(pick({0.1, 0.5})),
          .burst_start = maybe(0.05),
          .duplicates = maybe(0.3),
          .corruption = maybe(0.2),
          .bits_per_second = pick({0.0, 0.0, 0.0, 200e3, 2e6}),
          .mtu = pick<size_t>({SIZE_MAX, SIZE_MAX, SIZE_MAX, 400, 1072})};
}

void Match::cause_fault() {
  ++totals_.faults;
  const Direction side = pick({Direction::to_client, Direction::to_server});
  const auto note = [&](const char* fault) {
    history_ += std::string(" ") + fault + "(" + std::string(name(side)) + ")";
  };
  weather_.transit = up_to(pick<Duration>({0ms, 50ms, 50ms, 200ms, 1000ms}));
  if (random_.chance(0.7)) weather_ = draw_weather();
  play_for(up_to(2s));
  switch (random_.below(7)) {
    case 0:
      note("blackout");
      weather_.blackout[static_cast<size_t>(side)] = true;
      weather_.blackout[static_cast<size_t>(opposite(side))] = random_.chance(0.3);
      play_for(up_to(pick<Duration>({2s, 20s})));
      break;
    case 1:
      note("kill");
      world_.kill(side);
      play_for(up_to(5s));
      world_.start(side);
      break;
    case 2:
      note("handover");
      world_.hand_over(side);
      break;
    case 3:
      note("move");
      world_.move_client();
      break;
    case 4:
      note("reload");
      setup_.server.profile =
          random_.chance(0.2) ? nullptr : Game::profile(history_.substr(history_.size() / 2, 60));
      setup_.server.repair =
          random_.chance(repair_chance_) ? link::Repair::automatic : link::Repair::off;
      world_.update_server(setup_.server);
      break;
    default:
      note("weather");
      weather_ = draw_weather();
  }
  play_for(up_to(3s));
}

void Match::expect_recovery() {
  const Duration stragglers = weather_.jitter;
  weather_ = {.transit = weather_.transit};
  const Duration rtt = 2 * weather_.transit;
  // The path may have been slower before this fault, and its packets are still on their way.
  play_for(stragglers + 2s + 4 * rtt);

  // From here on nothing may be missing.
  std::array<std::vector<std::string>, 2> watched;
  for (int tick = 0; tick < 10; ++tick) {
    for (size_t i = 0; i < 2; ++i) {
      const Buffer frame = games_[i].next_snapshot();
      watched[i].emplace_back(as_text(frame));
      send(kDirections[i], frame);
    }
    world_.run(tick_);
  }
  play_for(rtt + tick_);
  for (size_t i = 0; i < 2; ++i) {
    for (const std::string& frame : watched[i]) {
      require(!owed_[i].contains(frame), i == 0 ? "frames to the client did not resume"
                                                : "frames to the server did not resume");
    }
  }
}

void Match::play() {
  for (int fault = 0; fault < kFaultsPerMatch; ++fault) {
    cause_fault();
    // Faults also pile up, with no time to recover in between.
    if (fault + 1 == kFaultsPerMatch || random_.chance(0.7)) expect_recovery();
  }
  for (const Direction side : kDirections) {
    require(world_.tally(side).drops[link::DropReason::bad_frame] == 0, "the codecs disagreed");
  }
}

}  // namespace

void play_scenario(uint64_t seed, double repair_chance, Totals& totals) {
  Match(seed, repair_chance, totals).play();
}

}  // namespace snaprelay::sim
