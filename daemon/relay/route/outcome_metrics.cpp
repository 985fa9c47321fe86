#include "relay/route/outcome_metrics.hpp"

#include "base/ip_headers.hpp"
#include "relay/route/reasons.hpp"

namespace snaprelay::relay {

void count_outcome(const session::Outcome& outcome, metrics::RouteMetrics& metrics) {
  for (const Direction direction : kDirections) {
    metrics.payload_bytes[direction].add(outcome.payload_bytes[direction]);
    metrics.wire_bytes[direction].add(outcome.wire_bytes[direction]);
  }
  for (const session::DropReason reason : outcome.drops) metrics.drop(metric_for(reason));
  if (outcome.server_gap > Duration{}) metrics.server_gap.observe(outcome.server_gap);
  for (const Duration change : outcome.jitter_samples) metrics.jitter.observe(change);
  for (const session::Outcome::Paced& frame : outcome.paced) {
    metrics.dejitter_delay.observe(frame.delay);
    if (frame.underrun) metrics.dejitter_underruns.add();
  }
}

void count_headers(const session::Outcome& outcome, bool ipv6, metrics::RouteMetrics& metrics) {
  for (const auto& [direction, size_bytes] : outcome.frame_sizes) {
    metrics.payload_header_bytes[direction].add(header_bytes(size_bytes, ipv6));
  }
  for (const Direction direction : kDirections) {
    metrics.wire_header_bytes[direction].add(outcome.packets[direction] * udp_header_bytes(ipv6));
  }
}

void count_plain_bytes(const session::Outcome& outcome, metrics::RouteMetrics& metrics) {
  for (const Direction direction : kDirections) {
    metrics.plain_bytes[direction].add(outcome.payload_bytes[direction]);
    metrics.wire_bytes[direction].add(outcome.payload_bytes[direction]);
  }
}

}  // namespace snaprelay::relay
