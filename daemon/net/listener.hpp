#pragma once

#include <vector>

#include "net/address.hpp"
#include "net/descriptor.hpp"

namespace snaprelay::net {

/// A route's port: one socket for each worker, in the order of their SO_REUSEPORT group.
class Listener {
 public:
  /// `inherited` are the sockets of an earlier process on this address, if any. Throws
  /// std::system_error.
  Listener(const Address& address, size_t workers, std::vector<Descriptor> inherited = {});
  ~Listener();

  /// With the port that the system chose, if 0 was asked for.
  const Address& address() const { return address_; }
  int socket(size_t worker) const { return sockets_[worker].get(); }

  /// See steer_group().
  bool steer(bool by_connection_id) const;
  /// Returns the receive buffer that each socket was granted.
  size_t request_buffers(size_t size_bytes) const;

  /// Empties the sockets, and returns how many datagrams they held.
  size_t discard_queued() const;

  /// For another process, which may be an earlier release.
  std::vector<Descriptor> release();

 private:
  Descriptor open(bool shared) const;
  /// Receive stamps and the error queue.
  void ask_for_reports(bool on) const;

  Address address_;
  std::vector<Descriptor> sockets_;
  bool grouped_ = false;
};

}  // namespace snaprelay::net
