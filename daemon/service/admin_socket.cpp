#include "service/admin_socket.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <filesystem>
#include <set>

namespace snaprelay::service {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxRelaysPerFolder = 1000;

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_unit_folder(const fs::path& folder) {
  return folder.filename().string().starts_with("snaprelay");
}

/// Where this user's relays are when no unit runs them, the preferred folder first.
std::vector<fs::path> personal_folders() {
  std::vector<fs::path> folders;
  const fs::path session = environment_value("XDG_RUNTIME_DIR");
  if (session.is_absolute()) folders.push_back(session / "snaprelay");
  folders.emplace_back(fmt::format("/tmp/snaprelay-{}", geteuid()));
  return folders;
}

/// In /tmp, someone else may have made the folder first.
bool is_private_folder(const fs::path& folder) {
  struct stat found {};
  return lstat(folder.c_str(), &found) == 0 && S_ISDIR(found.st_mode) &&
         found.st_uid == geteuid() && (found.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

fs::path default_admin_folder() {
  fs::path unit = environment_value("RUNTIME_DIRECTORY");
  if (is_unit_folder(unit)) return unit;
  for (const fs::path& folder : personal_folders()) {
    mkdir(folder.c_str(), S_IRWXU);
    if (is_private_folder(folder)) return folder;
  }
  throw std::runtime_error(fmt::format("cannot make {} as a private folder for the admin socket",
                                       personal_folders().back().string()));
}

std::optional<sockaddr_un> unix_address(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) return std::nullopt;
  path.copy(address.sun_path, path.size());
  return address;
}

/// Returns 0 or an errno, which is EADDRINUSE if the path is another's.
int listen_unix(const std::string& path, net::Descriptor& listener) {
  const auto address = unix_address(path);
  if (!address) return ENAMETOOLONG;
  struct stat found {};
  if (lstat(path.c_str(), &found) == 0) {
    if (!S_ISSOCK(found.st_mode)) return EEXIST;
    if (!connect_unix(path) && errno == ECONNREFUSED) unlink(path.c_str());
  }
  listener = net::Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // The file takes the socket's mode, so it is never open to others for a moment.
  const bool listening =
      listener && fchmod(listener.get(), S_IRUSR | S_IWUSR) == 0 &&
      bind(listener.get(), reinterpret_cast<const sockaddr*>(&*address), sizeof *address) == 0 &&
      listen(listener.get(), SOMAXCONN) == 0;
  return listening ? 0 : errno;
}

}  // namespace

AdminSocket::AdminSocket(const config::Admin& settings) : path_(settings.socket) {
  if (!path_.empty()) {
    if (const int error = listen_unix(path_, listener_)) {
      throw config::Error(settings.position,
                          fmt::format("cannot open the admin socket {}: {}", path_,
                                      std::generic_category().message(error)));
    }
    return;
  }
  const fs::path folder = default_admin_folder();
  // Or a relay starting at the same time could take ours, bound but not yet listening, for dead.
  const net::Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(lock.get(), LOCK_EX);
  int error = EADDRINUSE;
  for (int i = 1; i <= kMaxRelaysPerFolder && (error == EADDRINUSE || error == EEXIST); ++i) {
    path_ = folder / (i == 1 ? "admin.sock" : fmt::format("admin-{}.sock", i));
    error = listen_unix(path_, listener_);
  }
  if (error != 0) {
    throw std::system_error(error, std::generic_category(),
                            "cannot open the admin socket " + path_);
  }
}

AdminSocket::~AdminSocket() { unlink(path_.c_str()); }

bool peer_may_administer(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == 0 || peer.uid == geteuid());
}

net::Descriptor connect_unix(const std::string& path) {
  int error = ENAMETOOLONG;
  if (const auto address = unix_address(path)) {
    net::Descriptor client(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (client &&
        connect(client.get(), reinterpret_cast<const sockaddr*>(&*address), sizeof *address) == 0) {
      return client;
    }
    error = errno;
  }
  errno = error;
  return {};
}

std::vector<std::string> default_admin_sockets() {
  std::error_code error;
  std::set<fs::path> folders;
  for (const auto& entry : fs::directory_iterator("/run", error)) {
    if (is_unit_folder(entry.path())) folders.insert(entry.path());
  }
  for (const fs::path& folder : personal_folders()) {
    if (is_private_folder(folder)) folders.insert(folder);
  }
  std::set<std::string> sockets;
  for (const fs::path& folder : folders) {
    const fs::directory_iterator entries(folder, error);
    if (error == std::errc::permission_denied) sockets.insert(folder / "admin.sock");
    for (const auto& entry : entries) {
      if (entry.is_socket(error)) sockets.insert(entry.path());
    }
  }
  return {sockets.begin(), sockets.end()};
}

}  // namespace snaprelay::service
