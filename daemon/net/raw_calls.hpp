#pragma once

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

// The calls that every datagram makes. libc's own are thread cancellation points, which costs two
// atomic operations each, and no thread of ours is ever cancelled.
namespace snaprelay::raw {

inline int receive_many(int socket, mmsghdr* messages, size_t count) {
  return static_cast<int>(syscall(SYS_recvmmsg, socket, messages, count, 0, nullptr));
}

/// For a message with one vector and no control data.
inline ssize_t send(int socket, const msghdr& message) {
  return syscall(SYS_sendto, socket, message.msg_iov->iov_base, message.msg_iov->iov_len, 0,
                 message.msg_name, message.msg_namelen);
}

inline int send_many(int socket, mmsghdr* messages, size_t count) {
  return static_cast<int>(syscall(SYS_sendmmsg, socket, messages, count, 0));
}

}  // namespace snaprelay::raw
