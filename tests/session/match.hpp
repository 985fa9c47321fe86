#pragma once

#include <functional>
#include <queue>

#include "base/random.hpp"
#include "session/decode_session.hpp"
#include "session/encode_session.hpp"
#include "session/history/archive.hpp"

namespace snaprelay::history {

using namespace std::chrono_literals;

/// One player's match on a virtual clock: a game's two sides, a network, and the real sessions and
/// history between them. It plays, and a test changes its public members between calls to run().
class Match {
 public:
  struct Sender {
    int rate_hz = 60;
    int datagrams_per_tick = 1;
    size_t frame_bytes = 4;
    /// Asked at each tick, with the time since the match began.
    std::function<bool(Duration)> sends = [](Duration) { return true; };
  };
  struct Line {
    double loss = 0;
    Duration transit = 10ms;
    /// Each packet takes up to this much longer.
    Duration spread{};
    /// Larger packets vanish.
    size_t mtu = 1472;
    /// 0 for no limit. What would wait for over 100 ms is lost.
    double bytes_per_second = 0;
  };

  /// Where the history is kept.
  enum class Watched : uint8_t { encode, decode, forward };

  explicit Match(uint64_t seed, Watched watched = Watched::encode);

  void run(Duration length);
  Duration elapsed() const { return now_ - kBegin; }
  /// The episodes so far, with their starts counted from Instant{}.
  std::vector<Episode> episodes() const;
  void impair(const impair::Settings& settings);
  void end_impairment();

  Sender server;
  Sender client;
  PerDirection<Line> lines{};
  /// How long each datagram waits in the relay, and the share of the server's that it leaves out.
  Duration relay_wait{};
  double relay_sheds = 0;
  Findings findings;

 private:
  static constexpr Instant kBegin{1h};

  struct Side {
    session::Settings settings;
    session::Workspace workspace;
    link::Observer observer;
    session::Context context{settings, workspace, observer};
    std::unique_ptr<session::Session> session;
  };
  struct Flight {
    Instant due;
    uint64_t order;
    Instant arrived_at;
    Direction direction;
    bool to_relay;
    Buffer bytes;

    bool operator<(const Flight& other) const {
      return std::tie(due, order) > std::tie(other.due, other.order);
    }
  };

  void tick(Direction direction);
  void reach_relay(Direction direction, Bytes bytes, Instant at);
  void cross(Direction direction, Bytes bytes);
  void land(const Flight& flight);
  void greet(Bytes packet);
  void carry_out(const session::Outcome& outcome, Direction outbound);
  void close_second();
  session::Session* watched() const;

  Random dice_;
  Watched watched_;
  Instant now_ = kBegin;
  link::Acceptor acceptor_{link::Seed{2}};
  std::optional<Recorder> recorder_;
  Side relay_;
  Side player_;
  std::priority_queue<Flight> flights_;
  uint64_t flights_begun_ = 0;
  PerDirection<Instant> next_tick_{};
  PerDirection<Instant> line_free_at_{};
  Instant second_ends_at_ = kNever;
  Archive archive_;
  TrackId track_ = 0;
};

}  // namespace snaprelay::history
