#include "service/restart/descriptor_store.hpp"

#include <systemd/sd-daemon.h>

#include <cstdlib>
#include <string>
#include <system_error>

namespace snaprelay::service::descriptor_store {
namespace {

// Every later release must look for this name.
const std::string kParcelName = "sessions";

/// Takes the parcel out of the descriptors that systemd passed to this process.
net::Descriptor inherited_parcel() {
  char** names = nullptr;
  const int count = sd_listen_fds_with_names(0, &names);
  net::Descriptor parcel;
  for (int i = 0; i < count; ++i) {
    if (names[i] == kParcelName) parcel = net::Descriptor(SD_LISTEN_FDS_START + i);
    std::free(names[i]);
  }
  std::free(names);
  return parcel;
}

}  // namespace

void deposit(const net::Descriptor& parcel) {
  const int fd = parcel.get();
  // The parcel's other end is closed, and systemd drops a descriptor that it sees hang up.
  const std::string message = "FDSTORE=1\nFDPOLL=0\nFDNAME=" + kParcelName;
  if (const int status = sd_pid_notify_with_fds(0, 0, message.c_str(), &fd, 1); status < 0) {
    throw std::system_error(-status, std::generic_category(), "cannot reach systemd");
  }
  // systemd must read the message while it can still tell whose it is.
  constexpr uint64_t kBarrierTimeoutUs = 2'000'000;
  sd_notify_barrier(0, kBarrierTimeoutUs);
}

net::Descriptor withdraw() {
  net::Descriptor parcel = inherited_parcel();
  // No need to wait for this: unpacking empties the store's copy too.
  if (parcel) sd_notify(0, ("FDSTOREREMOVE=1\nFDNAME=" + kParcelName).c_str());
  return parcel;
}

}  // namespace snaprelay::service::descriptor_store
