#pragma once

#include <map>

#include "relay/worker.hpp"

namespace snaprelay::relay {

/// Takes a relay apart for the next process. Its workers must have stopped.
Handover bequeath(const std::vector<Plan>& plans, std::span<const std::unique_ptr<Worker>> workers);

/// Puts a handover to use. Whatever of it is damaged or no longer wanted is logged and closed.
class Inheritance {
 public:
  Inheritance(Handover handover, const config::Settings& settings, size_t workers);

  std::span<const HeldListener> listeners() const { return listeners_; }
  /// Gives each session to the worker that its datagrams will reach, and returns how many go on.
  size_t restore(const std::vector<Plan>& plans, std::span<const std::unique_ptr<Worker>> workers);

 private:
  /// Empty if there is no such socket.
  net::Descriptor take(uint64_t inode);
  std::shared_ptr<net::Listener> take_listener(const SavedRoute& route, size_t workers);

  std::map<uint64_t, net::Descriptor> sockets_;
  /// These two run in parallel.
  std::vector<HeldListener> listeners_;
  std::vector<SavedRoute> routes_;
  size_t saved_sessions_ = 0;
};

}  // namespace snaprelay::relay
