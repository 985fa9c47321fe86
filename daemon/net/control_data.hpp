#pragma once

#include <sys/socket.h>

#include <cstring>
#include <optional>

namespace snaprelay::net {

/// The first item of this level and type in a received message's control data.
template <typename Value>
std::optional<Value> find_control(msghdr message, int level, int type) {
  for (cmsghdr* item = CMSG_FIRSTHDR(&message); item != nullptr;
       item = CMSG_NXTHDR(&message, item)) {
    if (item->cmsg_level != level || item->cmsg_type != type) continue;
    if (item->cmsg_len < CMSG_LEN(sizeof(Value))) break;
    Value value;
    std::memcpy(&value, CMSG_DATA(item), sizeof value);
    return value;
  }
  return std::nullopt;
}

}  // namespace snaprelay::net
