#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/time.hpp"
#include "link/types.hpp"
#include "net/address.hpp"

namespace snaprelay::relay {

/// For a port with `plain_clients`: which workers have its links, and a way to reach them. Any
/// worker may call it.
///
/// The kernel cannot tell a game's bytes from a connection id, so on such a port it steers by the
/// sender, to that address's *home* worker. A link's session starts at home, but stays where it is
/// when its client's address changes.
class LinkDirectory {
 public:
  /// A datagram on its way from one worker to another.
  struct Handoff {
    enum class Purpose : uint8_t {
      /// It is from the address of one of the receiver's links.
      deliver,
      /// It names one of the receiver's links. If it is not authentic, it goes back as `plain`.
      check,
      /// As `check`, but the home worker has forwarded it already.
      check_copy,
      plain,
    };

    Purpose purpose;
    Buffer datagram;
    net::Path path;
    std::optional<net::Address> destination;
    Instant arrived_at;
  };

  explicit LinkDirectory(size_t workers) : inboxes_(workers) {}

  /// It takes no lock, since every plain datagram asks.
  bool has_id(link::ConnectionId id) const;
  void set_id(link::ConnectionId id, bool in_use);

  /// The worker whose link is at this address, if that is not the address's home worker.
  std::optional<size_t> worker_at(const net::Path& path) const;
  void add_path(const net::Path& path, size_t worker);
  void remove_path(const net::Path& path, size_t worker);

  enum class Posted : uint8_t { first, behind_others, no_room };
  /// After `first`, wake the worker.
  Posted post(size_t worker, Handoff handoff);
  std::vector<Handoff> take(size_t worker);

 private:
  struct Inbox {
    std::vector<Handoff> waiting;
    size_t bytes = 0;
  };

  std::array<std::atomic<uint64_t>, (UINT16_MAX + 1) / 64> ids_{};
  mutable std::mutex mutex_;
  std::unordered_map<net::Path, size_t, net::SecretHash> away_from_home_;
  std::vector<Inbox> inboxes_;
};

/// A route's directories, each of which lives for as long as a worker uses it.
class LinkDirectories {
 public:
  std::shared_ptr<LinkDirectory> of_port(uint32_t port, size_t workers);

 private:
  std::mutex mutex_;
  std::map<uint32_t, std::weak_ptr<LinkDirectory>> by_port_;
};

}  // namespace snaprelay::relay
