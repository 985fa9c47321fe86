#pragma once

#include <span>
#include <vector>

#include "base/bytes.hpp"
#include "net/descriptor.hpp"

// A parcel is a Unix socket with a restart's state and descriptors waiting unread in its queue.
//
// systemd compares each descriptor that enters its store with all those already there, which for
// thousands of sockets takes seconds; a parcel is one descriptor however many it holds. And reading
// it empties it, so its keys and counters cannot be used twice even if the store keeps it.
//
// Each message is the byte 1, for this layout, and up to 253 descriptors. The very first descriptor
// is a memory file with the state.
namespace snaprelay::service {

struct ParcelContents {
  Buffer state;
  std::vector<net::Descriptor> descriptors;
};

/// Throws std::system_error.
net::Descriptor pack_parcel(Bytes state, std::span<const int> descriptors);

/// Leaves the parcel empty, even when it throws.
ParcelContents unpack_parcel(int parcel);

}  // namespace snaprelay::service
