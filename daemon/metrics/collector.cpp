// Every exported name and its help text; docs/metrics.md lists the same.
#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "metrics/process.hpp"
#include "metrics/registry.hpp"

namespace snaprelay::metrics {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

/// Gathers series under their names, in the order in which the names first come.
class Families {
 public:
  prometheus::ClientMetric& add(MetricType type, std::string_view name, std::string_view help,
                                Labels labels) {
    auto family = std::find_if(all_.begin(), all_.end(),
                               [&](const auto& known) { return known.name == name; });
    if (family == all_.end()) {
      family = all_.insert(family, {std::string(name), std::string(help), type, {}});
    }
    family->metric.emplace_back().label = std::move(labels);
    return family->metric.back();
  }

  /// A counter if the name ends in _total, as Prometheus's convention has it, or else a gauge.
  template <typename Number>
  void number(std::string_view name, std::string_view help, Number value, Labels labels = {}) {
    const MetricType type = name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge;
    prometheus::ClientMetric& series = add(type, name, help, std::move(labels));
    series.counter.value = series.gauge.value = static_cast<double>(value);
  }

  std::vector<prometheus::MetricFamily> take() { return std::move(all_); }

 private:
  std::vector<prometheus::MetricFamily> all_;
};

/// Merges the workers' blocks of one route into series.
class RouteMerger {
 public:
  RouteMerger(const RouteBlocks& route, Families& out) : route_(route), out_(out) {}

  template <typename Number>
  void single(std::string_view name, std::string_view help, Cell<Number> RouteMetrics::*cell) {
    out_.number(name, help, merge([&](const RouteMetrics& block) { return (block.*cell).value(); }),
                labels());
  }

  template <typename Number>
  void by_direction(std::string_view name, std::string_view help,
                    PerDirection<Cell<Number>> RouteMetrics::*cells) {
    for (const Direction direction : {Direction::to_client, Direction::to_server}) {
      out_.number(name, help, merge([&](const RouteMetrics& block) {
                    return (block.*cells)[direction].value();
                  }),
                  labels("direction", snaprelay::name(direction)));
    }
  }

  /// Unless `expected`, a reason has no series until it has happened.
  template <size_t Size>
  void by_reason(std::string_view name, std::string_view help,
                 std::array<Counter, Size> RouteMetrics::*cells,
                 const std::array<std::string_view, Size>& reasons, bool expected = true) {
    for (size_t i = 0; i < Size; ++i) {
      const double count =
          merge([&](const RouteMetrics& block) { return (block.*cells)[i].value(); });
      if (expected || count > 0) out_.number(name, help, count, labels("reason", reasons[i]));
    }
  }

  template <typename Kind>
  void histogram(std::string_view name, std::string_view help, Kind RouteMetrics::*member) {
    const auto& buckets = Kind::kBuckets;
    auto& merged = out_.add(MetricType::Histogram, name, help, labels()).histogram;
    for (size_t i = 0; i < buckets.size(); ++i) {
      for (const auto& block : route_.workers) merged.sample_count += ((*block).*member).count(i);
      merged.bucket.push_back(
          {merged.sample_count, buckets.exported(static_cast<double>(buckets.bound(i)))});
    }
    merged.bucket.back().upper_bound = std::numeric_limits<double>::infinity();
    merged.sample_sum =
        buckets.exported(merge([&](const RouteMetrics& block) { return (block.*member).sum(); }));
  }

  void upstreams(std::string_view name, std::string_view help) {
    std::map<std::string, bool> down;
    for (const auto& block : route_.workers) {
      for (const UpstreamHealth& upstream : block->upstreams()) down[upstream.name] |= !upstream.up;
    }
    for (const auto& [upstream, is_down] : down) {
      out_.number(name, help, is_down ? 0 : 1, labels("upstream", upstream));
    }
  }

  /// For what describes the route, and so is not added up over its workers.
  RouteMerger largest() const {
    RouteMerger merger = *this;
    merger.add_up_ = false;
    return merger;
  }

 private:
  template <typename Read>
  double merge(Read read) const {
    double merged = 0;
    for (const auto& block : route_.workers) {
      const auto value = static_cast<double>(read(*block));
      merged = add_up_ ? merged + value : std::max(merged, value);
    }
    return merged;
  }

  Labels labels(std::string_view name = {}, std::string_view value = {}) const {
    Labels all = {{"route", route_.name}, {"mode", route_.mode}};
    if (!name.empty()) all.push_back({std::string(name), std::string(value)});
    return all;
  }

  const RouteBlocks& route_;
  Families& out_;
  bool add_up_ = true;
};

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
  out.single("snaprelay_sessions_opened_total", "Sessions opened.", &M::sessions_opened);
  out.by_reason("snaprelay_sessions_closed_total", "Sessions closed, by cause.",
                &M::sessions_closed, kCloseReasonNames);
  out.upstreams("snaprelay_upstream_up", "0 while new sessions avoid this upstream.");
}

void collect_link(RouteMerger& out, bool decode) {
  using M = RouteMetrics;
  out.histogram("snaprelay_rtt_seconds",
                "Round trip of the coded link, the peer's ACK wait taken out.", &M::rtt);
  out.by_direction("snaprelay_frames_lost_total", "Frames sent that the peer never got.",
                   &M::frames_lost);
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

class Collector : public prometheus::Collectable {
 public:
  explicit Collector(const Registry& registry) : registry_(registry) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    Families families;
    for (const RouteBlocks& route : registry_.routes()) {
      RouteMerger merger(route, families);
      collect_sessions(merger);
      collect_traffic(merger, route.mode == "forward");
      if (route.mode != "forward") collect_link(merger, route.mode == "decode");
    }
    collect_service(registry_.service, families);
    collect_process(read_process_usage(), families);
    return families.take();
  }

 private:
  const Registry& registry_;
};

}  // namespace

std::string Registry::render() const {
  return prometheus::TextSerializer().Serialize(Collector(*this).Collect());
}

}  // namespace snaprelay::metrics
