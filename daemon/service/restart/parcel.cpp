#include "service/restart/parcel.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <system_error>

#include "base/assert.hpp"

namespace snaprelay::service {
namespace {

constexpr uint8_t kParcelLayout = 1;
/// The kernel's SCM_MAX_FD.
constexpr size_t kDescriptorsPerMessage = 253;

struct ParcelMessage {
  uint8_t layout = kParcelLayout;
  iovec body{&layout, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(kDescriptorsPerMessage * sizeof(int))] = {};
  msghdr header{
      .msg_iov = &body, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

void require_call(bool succeeded, const char* what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

net::Descriptor memory_file(Bytes bytes) {
  net::Descriptor file(memfd_create("snaprelay-state", MFD_CLOEXEC));
  require_call(static_cast<bool>(file), "cannot make a memory file");
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    require_call(written > 0, "cannot write a memory file");
    bytes = bytes.subspan(static_cast<size_t>(written));
  }
  return file;
}

Buffer memory_file_bytes(const net::Descriptor& file) {
  struct stat status {};
  require_call(fstat(file.get(), &status) == 0, "cannot read the saved state");
  Buffer bytes(static_cast<size_t>(status.st_size));
  require_call(pread(file.get(), bytes.data(), bytes.size(), 0) == status.st_size,
               "cannot read the saved state");
  return bytes;
}

void send_descriptors(int socket, std::span<const int> descriptors) {
  SNAPRELAY_ASSERT(descriptors.size() <= kDescriptorsPerMessage);
  ParcelMessage message;
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(descriptors.size_bytes());
  std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());
  message.header.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
  require_call(sendmsg(socket, &message.header, MSG_DONTWAIT) == 1, "cannot pass on the sockets");
}

}  // namespace

net::Descriptor pack_parcel(Bytes state, std::span<const int> descriptors) {
  int ends[2];
  require_call(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0,
               "cannot make a socket pair");
  const net::Descriptor sender(ends[0]);
  net::Descriptor parcel(ends[1]);
  const int as_much_as_allowed = INT_MAX / 2;
  setsockopt(sender.get(), SOL_SOCKET, SO_SNDBUF, &as_much_as_allowed, sizeof(int));

  const net::Descriptor file = memory_file(state);
  const int file_fd = file.get();
  send_descriptors(sender.get(), {&file_fd, 1});
  while (!descriptors.empty()) {
    const size_t count = std::min(descriptors.size(), kDescriptorsPerMessage);
    send_descriptors(sender.get(), descriptors.first(count));
    descriptors = descriptors.subspan(count);
  }
  return parcel;
}

ParcelContents unpack_parcel(int parcel) {
  std::vector<net::Descriptor> descriptors;
  bool known_layout = true;
  bool cut_short = false;
  while (true) {
    ParcelMessage message;
    if (recvmsg(parcel, &message.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) <= 0) break;
    known_layout = known_layout && message.layout == kParcelLayout;
    const cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
    const bool has_rights = rights != nullptr && rights->cmsg_type == SCM_RIGHTS;
    const size_t count = has_rights ? (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
    for (size_t i = 0; i < count; ++i) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(rights) + i * sizeof fd, sizeof fd);
      descriptors.emplace_back(fd);
    }
    cut_short = cut_short || (message.header.msg_flags & MSG_CTRUNC) != 0;
  }
  if (!known_layout) throw std::runtime_error("a newer version saved them");
  if (cut_short) throw std::runtime_error("they have more sockets than LimitNOFILE allows");
  if (descriptors.empty()) throw std::runtime_error("an earlier start already took them");
  Buffer state = memory_file_bytes(descriptors.front());
  descriptors.erase(descriptors.begin());
  return {std::move(state), std::move(descriptors)};
}

}  // namespace snaprelay::service
