#include "relay/shared/link_directory.hpp"

#include <utility>

namespace snaprelay::relay {
namespace {

/// Several thousand inputs: more than wait for a worker that is not overloaded.
constexpr size_t kMaxInboxBytes = 1 << 20;

}  // namespace

bool LinkDirectory::has_id(link::ConnectionId id) const {
  return (ids_[id / 64].load(std::memory_order_relaxed) >> (id % 64) & 1) != 0;
}

void LinkDirectory::set_id(link::ConnectionId id, bool in_use) {
  const uint64_t bit = uint64_t{1} << (id % 64);
  if (in_use) {
    ids_[id / 64] |= bit;
  } else {
    ids_[id / 64] &= ~bit;
  }
}

std::optional<size_t> LinkDirectory::worker_at(const net::Path& path) const {
  const std::lock_guard lock(mutex_);
  const auto found = away_from_home_.find(path);
  return found != away_from_home_.end() ? std::optional(found->second) : std::nullopt;
}

void LinkDirectory::add_path(const net::Path& path, size_t worker) {
  const std::lock_guard lock(mutex_);
  away_from_home_[path] = worker;
}

void LinkDirectory::remove_path(const net::Path& path, size_t worker) {
  const std::lock_guard lock(mutex_);
  const auto found = away_from_home_.find(path);
  // Another worker's link may have moved to the address since.
  if (found != away_from_home_.end() && found->second == worker) away_from_home_.erase(found);
}

LinkDirectory::Posted LinkDirectory::post(size_t worker, Handoff handoff) {
  const size_t bytes = sizeof handoff + handoff.datagram.size();
  const std::lock_guard lock(mutex_);
  Inbox& inbox = inboxes_.at(worker);
  if (inbox.bytes + bytes > kMaxInboxBytes) return Posted::no_room;
  inbox.bytes += bytes;
  inbox.waiting.push_back(std::move(handoff));
  return inbox.waiting.size() == 1 ? Posted::first : Posted::behind_others;
}

std::vector<LinkDirectory::Handoff> LinkDirectory::take(size_t worker) {
  const std::lock_guard lock(mutex_);
  return std::exchange(inboxes_.at(worker), {}).waiting;
}

std::shared_ptr<LinkDirectory> LinkDirectories::of_port(uint32_t port, size_t workers) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<LinkDirectory> directory = by_port_[port].lock();
  if (!directory) by_port_[port] = directory = std::make_shared<LinkDirectory>(workers);
  return directory;
}

}  // namespace snaprelay::relay
