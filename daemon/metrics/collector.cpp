// Every exported name and its help text; docs/metrics.md lists the same, and a test compares
// them. To add one: a cell in RouteMetrics or ServiceMetrics, a line here, and a row there.
#include <prometheus/text_serializer.h>

#include "metrics/process.hpp"
#include "metrics/registry.hpp"
#include "metrics/series.hpp"

namespace snaprelay::metrics {
namespace {

void collect_traffic(RouteMerger& out, bool forward) {
  using M = RouteMetrics;
  out.by_direction("snaprelay_datagrams_received_total", "Datagrams read from sockets.",
                   &M::datagrams_received);
  out.by_direction("snaprelay_datagrams_sent_total", "Datagrams written to sockets.",
                   &M::datagrams_sent);
  out.by_direction("snaprelay_frames_sent_total", "Frames that this end sent.",
                   forward ? &M::datagrams_sent : &M::frames_sent);
  out.by_direction("snaprelay_payload_bytes_total", "The game's own bytes.", &M::payload_bytes);
  out.by_direction("snaprelay_wire_bytes_total",
                   "UDP payload of all link packets, ACKs and resends included.",
                   forward ? &M::payload_bytes : &M::wire_bytes);
  constexpr std::string_view kDropped = "snaprelay_dropped_total";
  constexpr std::string_view kDroppedHelp = "Datagrams that the relay discarded, by cause.";
  out.by_reason(kDropped, kDroppedHelp, &M::relay_drops, kDropReasonNames);
  out.by_reason(kDropped, kDroppedHelp, &M::link_drops, link::kDropReasonNames, !forward);
  out.histogram("snaprelay_jitter_seconds", "Variation in transit time.", &M::jitter);
  out.histogram("snaprelay_processing_seconds",
                "Receive to send inside the relay, injected delay left out.", &M::processing);
  out.largest().by_direction("snaprelay_impairment_active",
                             "1 while the route impairs traffic on purpose.",
                             &M::impairment_active);
}

void collect_sessions(RouteMerger& out) {
  using M = RouteMetrics;
  out.single("snaprelay_sessions", "Open sessions.", &M::sessions);
  out.largest().single("snaprelay_max_sessions", "The route's session limit.", &M::max_sessions);
  out.single("snaprelay_overloaded_workers", "Workers that leave out datagrams for want of time.",
             &M::overloaded);
  out.single("snaprelay_sessions_opened_total", "Sessions opened.", &M::sessions_opened);
  out.by_reason("snaprelay_sessions_closed_total", "Sessions closed, by cause.",
                &M::sessions_closed, kCloseReasonNames);
  out.upstreams("snaprelay_upstream_up", "0 while new sessions avoid this upstream.");
  const RouteFacts facts = out.facts();
  out.value("snaprelay_route_draining", "1 while this route alone refuses new sessions.",
            facts.draining ? 1 : 0);
  for (const auto& [key, count] : facts.sessions_by_key) {
    out.value("snaprelay_sessions_by_key", "Encrypted sessions, by the start of the public key.",
              count, "key", key);
  }
}

void collect_lag(RouteMerger& out) {
  using M = RouteMetrics;
  out.single("snaprelay_player_seconds_total", "Seconds that settled sessions were open.",
             &M::player_seconds);
  out.by_label("snaprelay_lagging_seconds_total", "Player-seconds within an episode, by cause.",
               &M::lagging_seconds, "cause", history::kCauseNames);
  out.histogram("snaprelay_server_gap_seconds",
                "From one tick of the game server to its next, for each player.", &M::server_gap);
  out.failed_upstreams("snaprelay_server_down",
                       "1 for a game server that refuses players whom it was serving.",
                       ServerFailure::down);
  out.failed_upstreams("snaprelay_server_silent",
                       "1 for a game server that has stopped sending while its players go on.",
                       ServerFailure::silent);
}

void collect_link(RouteMerger& out, bool decode) {
  using M = RouteMetrics;
  out.by_direction("snaprelay_payload_header_bytes_total",
                   "IP and UDP headers that the game's own datagrams would have had.",
                   &M::payload_header_bytes);
  out.by_direction("snaprelay_wire_header_bytes_total", "IP and UDP headers of the link's packets.",
                   &M::wire_header_bytes);
  out.by_direction("snaprelay_packets_expected_total", "Link packets whose fate is known.",
                   &M::packets_expected);
  out.by_direction("snaprelay_packets_lost_total", "Link packets that the network lost.",
                   &M::packets_lost);
  out.histogram("snaprelay_rtt_seconds",
                "Round trip of the coded link, the peer's ACK wait taken out.", &M::rtt);
  out.by_direction("snaprelay_frames_lost_total", "Frames sent that the peer never got.",
                   &M::frames_lost);
  out.by_direction("snaprelay_frames_repaired_total",
                   "Frames that the network lost and repair made good.", &M::frames_repaired);
  out.by_direction("snaprelay_repair_bytes_total", "Repair's share of the wire bytes.",
                   &M::repair_bytes);
  out.by_reason("snaprelay_resends_total", "Resends, by cause.", &M::resends,
                link::kResendReasonNames);
  out.histogram("snaprelay_reference_age_frames", "Distance from a frame to its reference.",
                &M::reference_age);
  out.single("snaprelay_schema_misses_total", "Frames that did not fit the schema.",
             &M::schema_misses);
  if (decode) {
    out.histogram("snaprelay_dejitter_delay_seconds", "How long de-jittering held each frame.",
                  &M::dejitter_delay);
    out.single("snaprelay_dejitter_underruns_total",
               "Frames that arrived after their time for release.", &M::dejitter_underruns);
  } else {
    out.single("snaprelay_address_changes_total", "Clients that kept a session at a new address.",
               &M::address_changes);
    out.single("snaprelay_plain_sessions", "Open sessions of players who have no link.",
               &M::plain_sessions);
    out.single("snaprelay_plain_sessions_opened_total", "Sessions opened without a link.",
               &M::plain_sessions_opened);
    out.by_direction("snaprelay_plain_bytes_total", "Bytes forwarded for players who have no link.",
                     &M::plain_bytes);
    out.by_reason("snaprelay_handshakes_refused_total",
                  "Handshakes refused for their version, key or token.", &M::handshakes_refused,
                  kRefusedForNames);
    out.largest().single("snaprelay_refused_addresses",
                         "Addresses so refused since a player last got in.", &M::refused_addresses);
  }
}

void collect_service(const ServiceMetrics& service, Families& out) {
  out.number("snaprelay_build_info", "Always 1; the labels describe the binary.", 1,
             {{"version", SNAPRELAY_VERSION}, {"compiler", __VERSION__}});
  out.number("snaprelay_workers", "Worker threads.", service.workers.value());
  out.number("snaprelay_draining", "1 while the relay refuses new sessions in order to exit.",
             service.draining.value());
  out.number("snaprelay_config_last_reload_successful",
             "0 if the latest reload was refused, and the settings before it still apply.",
             service.last_reload_successful.value());
  out.number("snaprelay_config_last_reload_success_timestamp_seconds",
             "When the settings in use were loaded.",
             service.last_reload_success_timestamp_seconds.value());
  out.number("snaprelay_config_reloads_total", "Reloads tried.", service.reloads.value());
  out.number("snaprelay_config_reload_failures_total", "Reloads refused.",
             service.reload_failures.value());
  out.number("snaprelay_sessions_restored_total", "Sessions taken over from the previous process.",
             service.sessions_restored.value());
  out.number("snaprelay_log_lines_dropped_total", "Log lines lost because the log was blocked.",
             service.log_lines_dropped.value());
}

void collect_process(const ProcessUsage& usage, Families& out) {
  out.number("process_cpu_seconds_total", "User and system CPU time.", usage.cpu_seconds);
  out.number("process_resident_memory_bytes", "Resident memory.", usage.resident_bytes);
  out.number("process_virtual_memory_bytes", "Virtual memory.", usage.virtual_bytes);
  out.number("process_open_fds", "Open descriptors.", usage.open_descriptors);
  out.number("process_max_fds", "The limit on open descriptors.", usage.max_descriptors);
  out.number("process_start_time_seconds", "When the process started.", usage.start_time_seconds);
}

}  // namespace

std::string Registry::render() const {
  Families families;
  for (const RouteBlocks& route : routes()) {
    RouteMerger merger(route, families);
    collect_sessions(merger);
    collect_lag(merger);
    collect_traffic(merger, route.mode == "forward");
    if (route.mode != "forward") collect_link(merger, route.mode == "decode");
  }
  collect_service(service, families);
  collect_process(read_process_usage(), families);
  return prometheus::TextSerializer().Serialize(families.take());
}

}  // namespace snaprelay::metrics
