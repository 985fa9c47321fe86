#include "client/results.hpp"

#include <numeric>

namespace snaprelay::client {

int64_t to_us(Duration duration) {
  return std::chrono::round<std::chrono::microseconds>(duration).count();
}

int status_code(link::Status status) {
  switch (status) {
    case link::Status::connecting:
      return SNAPRELAY_CONNECTING;
    case link::Status::connected:
      return SNAPRELAY_CONNECTED;
    case link::Status::silent:
      return SNAPRELAY_SILENT;
    case link::Status::closed:
      break;
  }
  return SNAPRELAY_CLOSED;
}

std::optional<int> refusal_code(const link::Endpoint& endpoint) {
  const std::optional<link::Refusal> refusal = endpoint.refusal();
  if (!refusal || endpoint.status() == link::Status::connected) return std::nullopt;
  switch (*refusal) {
    case link::Refusal::version:
      return SNAPRELAY_ERROR_REFUSED_VERSION;
    case link::Refusal::key_required:
      return SNAPRELAY_ERROR_REFUSED_KEY_REQUIRED;
    case link::Refusal::no_key:
      return SNAPRELAY_ERROR_REFUSED_NO_KEY;
    case link::Refusal::wrong_key:
      return SNAPRELAY_ERROR_REFUSED_WRONG_KEY;
    case link::Refusal::full:
      return SNAPRELAY_ERROR_REFUSED_FULL;
    case link::Refusal::draining:
      return SNAPRELAY_ERROR_REFUSED_DRAINING;
    case link::Refusal::token_required:
      return SNAPRELAY_ERROR_REFUSED_TOKEN_REQUIRED;
    case link::Refusal::token_invalid:
      return SNAPRELAY_ERROR_REFUSED_TOKEN_INVALID;
    case link::Refusal::token_expired:
      return SNAPRELAY_ERROR_REFUSED_TOKEN_EXPIRED;
    case link::Refusal::kicked:
      return SNAPRELAY_ERROR_REFUSED_KICKED;
  }
  return SNAPRELAY_ERROR_REFUSED;
}

snaprelay_stats to_c_stats(const link::Stats& link) {
  return {.rtt_us = to_us(link.rtt),
          .jitter_us = to_us(link.jitter),
          .frames_sent = link.frames_sent,
          .frames_lost = link.frames_lost,
          .frames_received = link.frames_received,
          .packets_received = link.packets_received,
          .packets_missing = link.packets_missing,
          .packets_dropped = link.drops,
          .resends = std::accumulate(link.resends.begin(), link.resends.end(), uint64_t{0}),
          .payload_bytes_sent = link.payload_bytes_sent,
          .payload_bytes_received = link.payload_bytes_received,
          .wire_bytes_sent = link.wire_bytes_sent,
          .wire_bytes_received = link.wire_bytes_received,
          .repair = link.repairing ? 1U : 0U,
          .frames_repaired = link.frames_repaired,
          .frames_rebuilt = link.frames_rebuilt,
          .repair_bytes_sent = link.repair_bytes_sent,
          .repair_bytes_received = link.repair_bytes_received};
}

}  // namespace snaprelay::client
