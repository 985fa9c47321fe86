#pragma once

#include "relay/route/session_records.hpp"
#include "relay/route/upstream_socket.hpp"
#include "session/history/recorder.hpp"

namespace snaprelay::relay {

class Player;

/// Ends each second of a settled session, and passes it on: to the archive, the metrics, the log
/// and the watch on the game server.
class PlayerHistory final : private net::Timer {
 public:
  /// Seconds end on a grid of this step, with the worker's heartbeat, and so need no wake-up of
  /// their own.
  static constexpr Duration kGrid = std::chrono::milliseconds(250);

  /// The route, the player and its socket must outlive it.
  PlayerHistory(RouteContext& route, const Player& player, const UpstreamSocket& upstream,
                Instant now);
  PlayerHistory(const PlayerHistory&) = delete;
  PlayerHistory& operator=(const PlayerHistory&) = delete;
  ~PlayerHistory();

  const history::Recorder& recorder() const { return recorder_; }
  /// The last call: the session ends, or goes on in another process. Records the open episodes.
  const LagTotals& finish(Instant now);

 private:
  void on_deadline(Instant now) override;
  void follow_addresses(Instant now);
  void count_second(const history::Second& second);
  void publish(const history::Findings& findings, Instant now);
  void watch_server(const history::Second& second, Instant now);

  RouteContext& route_;
  const Player& player_;
  const UpstreamSocket& upstream_;
  history::Recorder recorder_;
  history::Identity identity_;
  LagTotals totals_;
  Instant second_ends_at_;
  history::TrackId track_;
  /// The server's latest datagram that the watch was told of.
  Instant server_heard_at_ = kNever;
  /// The client has sent at a game's pace to a server that answered, as no browser does.
  bool has_played_ = false;
};

}  // namespace snaprelay::relay
