#include "relay/shared/server_watch.hpp"

#include <utility>

namespace snaprelay::relay {

void ServerWatch::report_failure(const Address& server, Failure failure, Instant now) {
  const std::lock_guard lock(mutex_);
  if (troubles_.size() == kMaxFailures && !troubles_.contains(server)) return;
  Trouble& trouble = troubles_.try_emplace(server, Trouble{failure, now}).first->second;
  trouble.reported_at = now;
  // A server that refuses is silent too, and the refusal says more.
  if (failure == Failure::down && trouble.failure != failure) {
    trouble.failure = failure;
    trouble.announced = false;
  }
}

bool ServerWatch::report_answer(const Address& server) {
  const std::lock_guard lock(mutex_);
  const auto ended = troubles_.extract(server);
  return ended && ended.mapped().announced;
}

ServerWatch::State ServerWatch::poll(Instant now) {
  const std::lock_guard lock(mutex_);
  std::erase_if(troubles_, [now](const auto& entry) {
    return now >= entry.second.reported_at + kRememberFor;
  });
  State state;
  for (auto& [server, trouble] : troubles_) {
    if (now < trouble.since + kConfirmAfter && !trouble.announced) continue;
    state.failed.push_back({server.text(), trouble.failure});
    if (!std::exchange(trouble.announced, true)) state.newly_failed.push_back(state.failed.back());
  }
  return state;
}

}  // namespace snaprelay::relay
