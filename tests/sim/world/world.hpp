#pragma once

#include <functional>
#include <map>

#include "base/direction.hpp"
#include "base/random.hpp"
#include "link/acceptor.hpp"
#include "link/endpoint.hpp"

namespace snaprelay::sim {

/// What one side has reported, across its restarts.
struct Tally : link::Observer {
  void on_rtt(Duration sample) override { rtt = sample; }
  void on_frame_sent(uint32_t age) override { reference_age_frames = age; }
  void on_frame_lost() override { ++frames_lost; }
  void on_schema_miss() override { ++schema_misses; }
  void on_resend(link::ResendReason reason) override { ++resends[reason]; }
  void on_drop(link::DropReason reason) override { ++drops[reason]; }

  Duration rtt{};
  uint32_t reference_age_frames = 0;
  uint64_t frames_lost = 0;
  uint64_t schema_misses = 0;
  std::map<link::ResendReason, uint64_t> resends;
  std::map<link::DropReason, uint64_t> drops;
};

struct Setup {
  link::Settings client;
  link::Settings server;
  std::vector<link::Key> secret_keys;
  uint64_t seed = 1;

  /// Gives the server a key and the client its public half.
  Setup& encrypt();
};

/// Two link ends and the path between them, on a virtual clock. The server's side does what an
/// encode route does. It throws if an end stays due without sending, or sends without end.
class World {
 public:
  explicit World(Setup setup = {});

  /// Decides each packet's fate by calling arrive() any number of times.
  std::function<void(Direction, Bytes)> path;
  std::function<void(Direction, const link::Frame&)> on_frame;
  /// Makes the path a clean one.
  void set_transit(Duration transit);
  void arrive(Direction direction, Bytes packet, Duration transit);

  /// `waited` is how long ago the game sent it.
  void send(Direction direction, Bytes frame, Duration waited = {});
  void run(Duration duration);
  Instant now() const { return now_; }

  /// The side that sends in that direction forgets everything and stays down.
  void kill(Direction sender);
  void start(Direction sender);
  /// It stops and at once goes on from its saved state.
  void hand_over(Direction sender);
  /// The client gets a new address; what is on its way to the old one is lost.
  void move_client() { ++client_address_; }
  bool server_follows_client() const { return session_address_ == client_address_; }
  void update_server(const link::Settings& settings);

  /// The end that sends in that direction, if it is up and has a session.
  std::optional<link::Endpoint>& end(Direction sender) { return side(sender).end; }
  Tally& tally(Direction sender) { return side(sender).tally; }

 private:
  struct Side {
    link::Workspace workspace;
    Tally tally;
    std::optional<link::Endpoint> end;
    /// The two machines' clocks have nothing in common.
    Duration clock_offset{};
  };
  struct InFlight {
    Direction direction;
    uint8_t client_address;
    Buffer packet;
  };

  Side& side(Direction sender) { return sides_[static_cast<size_t>(sender)]; }
  Instant clock(Direction sender) { return now_ + side(sender).clock_offset; }
  Instant deadline(Direction sender);
  link::Seed draw_seed();
  void open_acceptor();
  void transmit(Direction direction, uint8_t client_address, Bytes packet);
  void flush(Direction sender);
  void deliver(const InFlight& packet);
  void serve(Bytes packet, uint8_t address);
  void admit(Bytes packet, uint8_t address);
  link::Received receive(Direction direction, Bytes packet);

  Setup setup_;
  Random random_;
  Instant now_{std::chrono::hours(1)};
  std::array<Side, 2> sides_;
  std::optional<link::Acceptor> acceptor_;
  std::multimap<Instant, InFlight> in_flight_;
  link::ConnectionId id_ = 0;
  uint8_t client_address_ = 0;
  uint8_t session_address_ = 0;
  uint8_t addressed_ = 0;
};

}  // namespace snaprelay::sim
