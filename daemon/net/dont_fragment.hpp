#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>

namespace snaprelay::net {

/// While it lives, a socket's datagrams go whole or not at all. IPv4 has no such choice for one
/// datagram, and a game's own large datagrams on the same socket must still be fragmented.
class DontFragment {
 public:
  explicit DontFragment(int socket) : socket_(socket) {
    for (Option& option : options_) {
      socklen_t size = sizeof option.before;
      option.set = getsockopt(socket, option.level, option.name, &option.before, &size) == 0 &&
                   put(option, option.probe);
    }
  }
  DontFragment(const DontFragment&) = delete;
  DontFragment& operator=(const DontFragment&) = delete;
  ~DontFragment() {
    for (const Option& option : options_) {
      if (option.set) put(option, option.before);
    }
  }

  /// An IPv6 socket takes both options, since it may carry IPv4 too; an IPv4 socket takes the
  /// first.
  bool holds() const { return options_[0].set; }

 private:
  struct Option {
    int level;
    int name;
    /// Unlike the `DO` mode, this ignores the kernel's own guess of the path, which may be stale.
    int probe;
    int before = 0;
    bool set = false;
  };

  bool put(const Option& option, int value) const {
    return setsockopt(socket_, option.level, option.name, &value, sizeof value) == 0;
  }

  int socket_;
  std::array<Option, 2> options_{Option{IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE},
                                 Option{IPPROTO_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_PROBE}};
};

}  // namespace snaprelay::net
