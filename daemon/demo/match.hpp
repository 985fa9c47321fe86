#pragma once

#include <functional>

#include "demo/bot.hpp"
#include "link/types.hpp"
#include "net/address.hpp"

namespace snaprelay::demo {

struct Standing {
  std::string name;
  Score score;
  std::deque<Picture> pictures;
};

/// How things stand. All of it counts from the end of the warm-up.
struct Results {
  Duration played{};
  /// The four strategies, the low-latency preset, and the player behind the decode route.
  std::vector<Standing> courts;
  /// The left player's link, from the server.
  uint64_t frames = 0;
  uint64_t payload_bytes = 0;
  uint64_t wire_bytes = 0;
  double loss_percent = 0;
  bool repair = false;
  double loss_after_repair_percent = 0;
  /// Part of the wire bytes.
  uint64_t repair_bytes = 0;
  Duration rtt{};
  /// On both links, in both directions, since the start.
  uint64_t resends = 0;
};

/// A Pong server and two bots on loopback sockets, on a thread of their own. The left bot speaks
/// the link as libsnaprelay does; the right one is an unmodified game, which draws the latest
/// snapshot.
class Match {
 public:
  /// It ends by itself after `length`.
  Match(double frames_per_second, std::optional<Duration> length, Duration replay_length);
  ~Match();

  const Address& server_address() const;
  void start(const Address& encode_route, const Address& decode_route);
  bool over() const;
  Results results(bool with_pictures) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace snaprelay::demo
