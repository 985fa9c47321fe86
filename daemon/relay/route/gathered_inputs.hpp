#pragma once

#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

#include "base/time.hpp"
#include "link/transport/ids.hpp"
#include "net/address.hpp"

namespace snaprelay::relay {

/// Sorts the inputs that have piled up in a listener by client. Sending is most of what an input
/// costs, and one client's can share a system call, so a worker that is behind gains on them.
class GatheredInputs {
 public:
  struct Input {
    net::Path path;
    link::ConnectionId id;
    Instant arrived_at;
    uint32_t offset_bytes;
    uint32_t size_bytes;
  };

  /// Copies the datagram.
  void add(const net::Path& path, link::ConnectionId id, Bytes datagram, Instant arrived_at) {
    inputs_.push_back({path, id, arrived_at, static_cast<uint32_t>(bytes_.size()),
                       static_cast<uint32_t>(datagram.size())});
    Writer(bytes_).raw(datagram);
  }
  bool full() const { return inputs_.size() >= kMostInputs || bytes_.size() >= kMostBytes; }
  Bytes datagram(const Input& input) const {
    return Bytes(bytes_).subspan(input.offset_bytes, input.size_bytes);
  }

  /// Calls `handle` with spans of inputs that have one path and id, and forgets them. Each client's
  /// stay in their order.
  void take(auto handle) {
    std::ranges::stable_sort(inputs_, {}, [](const Input& input) {
      return std::tie(input.path.client.port, input.path.client.ip);
    });
    for (auto first = inputs_.begin(); first != inputs_.end();) {
      const auto last = std::find_if(first, inputs_.end(), [&](const Input& input) {
        return input.path != first->path || input.id != first->id;
      });
      handle(std::span<const Input>(first, last));
      first = last;
    }
    inputs_.clear();
    bytes_.clear();
  }

 private:
  /// Several ticks of all the players that a worker can carry.
  static constexpr size_t kMostInputs = 4096;
  static constexpr size_t kMostBytes = 512 << 10;

  std::vector<Input> inputs_;
  Buffer bytes_;
};

}  // namespace snaprelay::relay
