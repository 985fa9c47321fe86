#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/settings.hpp"
#include "net/descriptor.hpp"

// Where the admin socket is, for the relay and for the commands that look for it.
namespace snaprelay::service {

/// A socket file that only this user and root can open. It is removed with its owner.
class AdminSocket {
 public:
  /// At the configured path, or else under the first free name in the default folder, so that
  /// relays can run side by side. Takes the place of one that a killed relay left. Throws.
  explicit AdminSocket(const config::Admin& settings);
  AdminSocket(const AdminSocket&) = delete;
  AdminSocket& operator=(const AdminSocket&) = delete;
  ~AdminSocket();

  const std::string& path() const { return path_; }
  /// Once.
  net::Descriptor take_listener() { return std::move(listener_); }

 private:
  std::string path_;
  net::Descriptor listener_;
};

/// Whether the other end of a Unix socket is this user or root.
bool peer_may_administer(int socket);

/// Connects without waiting. An empty descriptor, with errno set, on failure.
net::Descriptor connect_unix(const std::string& path);

/// The sockets in the default folders: those of the systemd units, and this user's own. A folder
/// that may not be listed is given as its usual socket, so that connecting says why.
std::vector<std::string> default_admin_sockets();

}  // namespace snaprelay::service
