#include "net/error_queue.hpp"

#include <linux/errqueue.h>

#include <array>
#include <cerrno>

#include "net/control_data.hpp"
#include "net/socket.hpp"

namespace snaprelay::net {
namespace {

/// At one time. The loop comes back for the rest, so a flood of ICMP cannot hold it.
constexpr size_t kMostReports = 64;
/// A report may come with a stamp and with the addresses of both families.
constexpr size_t kReportControlBytes = 256;

}  // namespace

void report_errors(int socket, const Ip& bound, bool on) {
  // An IPv6 wildcard takes both families.
  if (bound.is_v4() || bound.is_wildcard()) set_option(socket, IPPROTO_IP, IP_RECVERR, on ? 1 : 0);
  if (!bound.is_v4()) set_option(socket, IPPROTO_IPV6, IPV6_RECVERR, on ? 1 : 0);
}

size_t take_refusals(int socket) {
  size_t refusals = 0;
  for (size_t i = 0; i < kMostReports; ++i) {
    alignas(cmsghdr) std::array<uint8_t, kReportControlBytes> control;
    msghdr message{};
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    if (recvmsg(socket, &message, MSG_ERRQUEUE | MSG_DONTWAIT) < 0) break;
    auto report = find_control<sock_extended_err>(message, IPPROTO_IP, IP_RECVERR);
    if (!report) report = find_control<sock_extended_err>(message, IPPROTO_IPV6, IPV6_RECVERR);
    if (report && is_refusal(static_cast<int>(report->ee_errno))) ++refusals;
  }
  return refusals;
}

// IPv6 reports a firewall's rejection as EACCES.
bool is_refusal(int error) {
  return error == ECONNREFUSED || error == EHOSTUNREACH || error == ENETUNREACH ||
         error == EHOSTDOWN || error == EACCES;
}

}  // namespace snaprelay::net
