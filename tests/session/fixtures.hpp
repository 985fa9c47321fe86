#pragma once

#include <gmock/gmock.h>

#include <map>
#include <string>

#include "session/session.hpp"

namespace snaprelay::session {

using namespace std::chrono_literals;

inline constexpr Instant kStart{1h};
inline constexpr Direction kDown = Direction::to_client;
inline constexpr Direction kUp = Direction::to_server;

/// Stands where a route would: it keeps a session's deadlines and records its outcomes.
struct Host {
  struct Sent {
    std::string bytes;
    Instant at;
    Instant arrived_at;
  };

  void record(const Outcome& outcome, Instant now) {
    for (const Datagram& datagram : outcome.datagrams) {
      sent[datagram.direction].push_back(
          {std::string(as_text(datagram.bytes)), now, datagram.arrived_at});
    }
    for (const DropReason reason : outcome.drops) ++drops[reason];
    for (const Direction direction : kDirections) {
      payload_bytes[direction] += outcome.payload_bytes[direction];
      wire_bytes[direction] += outcome.wire_bytes[direction];
    }
    if (outcome.settled) ++times_settled;
    if (outcome.refusal) refusals.push_back(*outcome.refusal);
    if (outcome.unanswered) unanswered_at = std::min(unanswered_at, now);
    if (outcome.end) {
      end = outcome.end;
      ended_at = now;
    }
  }

  void give(Direction direction, std::string_view bytes, Instant now) {
    record(session->handle_datagram(direction, as_bytes(bytes), now, now), now);
  }
  Instant next_deadline() const { return session && !end ? session->next_deadline() : kNever; }
  /// Rings every deadline up to `until`, each at its own time.
  void run_until(Instant until) {
    for (Instant due = next_deadline(); due <= until; due = next_deadline()) {
      record(session->handle_deadline(due), due);
    }
  }

  std::vector<std::string> texts(Direction direction) const {
    std::vector<std::string> all;
    all.reserve(sent[direction].size());
    for (const Sent& each : sent[direction]) all.push_back(each.bytes);
    return all;
  }

  Settings settings;
  Workspace workspace;
  link::Observer observer;
  Context context{settings, workspace, observer};
  std::unique_ptr<Session> session;

  PerDirection<std::vector<Sent>> sent;
  PerDirection<uint64_t> payload_bytes{};
  PerDirection<uint64_t> wire_bytes{};
  std::map<DropReason, int> drops;
  std::vector<link::Refusal> refusals;
  int times_settled = 0;
  Instant unanswered_at = kNever;
  std::optional<End> end;
  Instant ended_at = kNever;
};

}  // namespace snaprelay::session
