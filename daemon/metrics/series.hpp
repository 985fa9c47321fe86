#pragma once

#include <prometheus/metric_family.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "metrics/registry.hpp"

// How cells become Prometheus series. collector.cpp says which there are.
namespace snaprelay::metrics {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

/// Gathers series under their names, in the order in which the names first come.
class Families {
 public:
  prometheus::ClientMetric& add(MetricType type, std::string_view name, std::string_view help,
                                Labels labels) {
    return family(type, name, help)
        .metric.emplace_back(prometheus::ClientMetric{std::move(labels)});
  }

  /// A family may have no series.
  prometheus::MetricFamily& family(MetricType type, std::string_view name, std::string_view help) {
    auto family = std::find_if(all_.begin(), all_.end(),
                               [&](const auto& known) { return known.name == name; });
    if (family == all_.end()) {
      family = all_.insert(family, {std::string(name), std::string(help), type, {}});
    }
    return *family;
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

  /// A series for each of `values`, under a label of the caller's choice.
  template <typename Number, size_t Size>
  void by_label(std::string_view name, std::string_view help,
                std::array<Cell<Number>, Size> RouteMetrics::*cells, std::string_view label,
                const std::array<std::string_view, Size>& values) {
    for (size_t i = 0; i < Size; ++i) {
      out_.number(name, help,
                  merge([&](const RouteMetrics& block) { return (block.*cells)[i].value(); }),
                  labels(label, values[i]));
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

  RouteFacts facts() const { return route_.workers.front()->facts(); }
  /// One series of the route, with a further label if one is named.
  void value(std::string_view name, std::string_view help, size_t number,
             std::string_view label = {}, std::string_view label_value = {}) {
    out_.number(name, help, number, labels(label, label_value));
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

  /// A series for each, and only while it fails.
  void failed_upstreams(std::string_view name, std::string_view help, ServerFailure failure) {
    out_.family(MetricType::Gauge, name, help);
    std::set<std::string> failed;
    for (const auto& block : route_.workers) {
      for (const FailedUpstream& upstream : block->failed_upstreams()) {
        if (upstream.failure == failure) failed.insert(upstream.address);
      }
    }
    for (const std::string& address : failed)
      out_.number(name, help, 1, labels("upstream", address));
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

}  // namespace snaprelay::metrics
