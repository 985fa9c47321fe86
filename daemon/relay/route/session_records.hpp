#pragma once

#include "metrics/drop_reason.hpp"
#include "relay/route/session_info.hpp"
#include "session/history/archive.hpp"

// The log's records of a session. docs/why.md lists their fields.
namespace snaprelay::relay {

/// What a session's seconds came to.
struct LagTotals {
  history::Summary summary;
  std::array<uint32_t, history::kCauses> lagging_seconds{};
};

history::Identity identity_of(const SessionInfo& session);

void record_join(const history::Identity& who);
/// It has another client address, or another source and upstream.
void record_move(const history::Identity& who, const history::Identity& former);
void record_episode(const SessionInfo& session, const history::Episode& episode, Instant now);
void record_leave(const SessionInfo& session, metrics::CloseReason reason, const LagTotals& totals);
/// The relay stops under systemd, and cannot know whether a next process will take the session.
void record_handover(const SessionInfo& session, const LagTotals& totals);

}  // namespace snaprelay::relay
