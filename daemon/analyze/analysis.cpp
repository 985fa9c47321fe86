#include "analyze/analysis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analyze/acks.hpp"
#include "analyze/stream_coder.hpp"
#include "analyze/text.hpp"
#include "base/ip_headers.hpp"
#include "codec/format/profile_parts.hpp"
#include "link/endpoint.hpp"

namespace snaprelay::analyze {
namespace {

/// Each holds references for two directions, so this bounds memory.
constexpr size_t kPlayersAtOnce = 24;
/// Savings below these are not worth a relay, and not worth the name.
constexpr double kWorthwhileSaving = 0.15;
constexpr double kLeastSaving = 0.03;
/// A layout that coded less of the frames than this was a false start, or is not worth a schema.
constexpr double kLeastFoundShare = 0.05;
/// A query or a handshake is shorter than this, and the codec has learned little before.
constexpr uint64_t kLeastEvidenceFrames = 50;
constexpr size_t kMissBytesShown = 12;

double on_the_network(double payload_bytes, bool ipv6) {
  return payload_bytes +
         static_cast<double>(header_bytes(static_cast<size_t>(payload_bytes), ipv6));
}

std::string describe_miss(const schema::Schema& schema, const RecordedFrame& frame) {
  std::string text = format_count(frame.bytes.size(), "byte");
  const Bytes start = frame.bytes.first(std::min(frame.bytes.size(), kMissBytesShown));
  if (!start.empty()) text += fmt::format(" and starts {:02x}", fmt::join(start, " "));
  return text + ": " + schema::explain_misfit(schema, frame.direction, frame.bytes);
}

/// Codes one player's frames and adds what they cost to the analysis.
class PlayerMeter final : public FrameSink {
 public:
  PlayerMeter(Analysis& analysis, CoderContext& context,
              std::array<codec::records::Costs, 2>* costs, const Player& player)
      : analysis_(analysis),
        context_(context),
        costs_(costs),
        ipv6_(player.server.ipv6),
        streams_{Stream{{context, Direction::to_client}}, Stream{{context, Direction::to_server}}} {
  }

  void on_frame(const RecordedFrame& frame) override {
    Stream& stream = stream_of(frame.direction);
    uint32_t ack_distance = analysis_.ack_distance.value_or(frame.ack_distance);
    const bool starting = ack_distance == 0 || ack_distance > stream.frames;
    // As in the published baselines, unless that would leave nothing.
    const bool counted = !analysis_.survey.is_trace || !starting || max_ack_distance() == 0 ||
                         max_ack_distance() >= analysis_.survey.players[0].frames;
    ack_distance = std::min(ack_distance, max_ack_distance());
    context_.costs = costs_ != nullptr ? &(*costs_)[static_cast<size_t>(frame.direction)] : nullptr;
    const Outcome outcome = stream.coder.code(frame, ack_distance);

    Traffic& traffic = traffic_of(frame.direction);
    ++traffic.frames;
    traffic.stored_frames += outcome.stored;
    traffic.schema_set_aside += outcome.is_without_schema && !outcome.misses_schema &&
                                codec::describes(context_.profile.get(), frame.direction);
    if (outcome.misses_schema && traffic.schema_misses++ == 0) {
      traffic.first_miss = describe_miss(*context_.profile->schema(), frame);
    }
    if (counted) {
      count(frame, outcome, traffic);
      analysis_.player_seconds += to_seconds(frame.time - last_time_.value_or(frame.time));
    }
    if (!analysis_.survey.is_trace) count_acks(frame);
    last_time_ = frame.time;
    ++stream.frames;
  }

 private:
  struct Stream {
    StreamCoder coder;
    uint64_t frames = 0;
  };

  uint32_t max_ack_distance() const {
    return analysis_.ack_distance.value_or(analysis_.survey.ack_distance);
  }
  Stream& stream_of(Direction direction) { return streams_[static_cast<size_t>(direction)]; }
  Traffic& traffic_of(Direction direction) {
    return direction == Direction::to_client ? analysis_.to_client : analysis_.to_server;
  }

  void add_datagram(Cost& total, double payload_bytes) const {
    total.payload_bytes += payload_bytes;
    total.network_bytes += on_the_network(payload_bytes, ipv6_);
  }

  void add_packets(Cost& total, link::WireCost cost) const {
    total.network_bytes += cost.bytes + cost.packets * on_the_network(0, ipv6_);
  }

  void count(const RecordedFrame& frame, const Outcome& outcome, Traffic& traffic) const {
    ++traffic.counted_frames;
    add_datagram(traffic.raw, frame.bytes.size());
    add_datagram(traffic.zstd, outcome.zstd_bytes);
    add_datagram(traffic.zstd_prefix, outcome.zstd_prefix_bytes);

    const link::WireCost cost = link::wire_cost(outcome.payload_bytes, !outcome.stored);
    traffic.coded.payload_bytes += outcome.payload_bytes;
    traffic.wire_bytes += cost.bytes;
    const double network_bytes_before = traffic.coded.network_bytes;
    add_packets(traffic.coded, cost);
    if (frame.native_bits > 0) {
      if (traffic.native_frames++ == 0) traffic.native.emplace();
      add_datagram(*traffic.native, frame.native_bits / 8.0);
      traffic.coded_beside_native_bytes += traffic.coded.network_bytes - network_bytes_before;
    }
    traffic.encode_time += outcome.encode_time;
    traffic.decode_time += outcome.decode_time;
    traffic.zstd_prefix_time += outcome.zstd_prefix_time;
  }

  void count_acks(const RecordedFrame& frame) {
    // What ACKs would ride on is missing from a one-way capture, so none is taken to go alone.
    if (!analysis_.survey.heard[static_cast<size_t>(opposite(frame.direction))]) {
      traffic_of(frame.direction).coded.network_bytes += link::kAckBytes;
      return;
    }
    const AckEstimate::Sent sent = acks_.on_frame(frame.direction, frame.time);
    if (sent.riding) traffic_of(frame.direction).coded.network_bytes += link::kAckBytes;
    for (const Direction direction : {Direction::to_client, Direction::to_server}) {
      if (!sent.alone[static_cast<size_t>(direction)]) continue;
      add_packets(traffic_of(direction).coded,
                  {1, link::wire_cost(0, false).bytes + link::kAckBytes});
    }
  }

  Analysis& analysis_;
  CoderContext& context_;
  std::array<codec::records::Costs, 2>* costs_;
  bool ipv6_;
  std::array<Stream, 2> streams_;
  AckEstimate acks_;
  std::optional<Instant> last_time_;
};

std::string field_label(const schema::Kind& kind, const schema::Table& table,
                        const schema::Field& field, bool with_kind) {
  const std::string label = table.name == kind.name ? field.name : table.name + "." + field.name;
  return with_kind ? kind.name + ": " + label : label;
}

std::vector<FieldCost> rank_fields(const schema::Schema& schema,
                                   const codec::records::Costs& costs) {
  const bool with_kind = std::count_if(costs.field_bits.begin(), costs.field_bits.end(),
                                       [](const auto& tables) { return !tables.empty(); }) > 1;
  std::vector<FieldCost> fields{{"(which records and fields changed)", costs.structure_bits}};
  for (size_t k = 0; k < costs.field_bits.size(); ++k) {
    for (size_t t = 0; t < costs.field_bits[k].size(); ++t) {
      const schema::Kind& kind = schema.kinds.at(k);
      const schema::Table& table = kind.tables.at(t);
      const std::vector<double>& bits = costs.field_bits[k][t];
      for (size_t f = 0; f < bits.size(); ++f) {
        fields.push_back({field_label(kind, table, table.fields.at(f), with_kind), bits[f]});
      }
    }
  }
  std::erase_if(fields, [](const FieldCost& field) { return field.bits == 0; });
  std::stable_sort(fields.begin(), fields.end(),
                   [](const FieldCost& a, const FieldCost& b) { return a.bits > b.bits; });
  return fields;
}

void fill_in_native(Analysis& analysis) {
  Traffic& traffic = analysis.to_client;
  if (!traffic.native || traffic.native_frames == traffic.counted_frames) return;
  const double scale = static_cast<double>(traffic.counted_frames) / traffic.native_frames;
  traffic.native->payload_bytes *= scale;
  traffic.native->network_bytes *= scale;
  traffic.coded_beside_native_bytes *= scale;
  analysis.survey.notes.push_back(
      "The game's own codec is the mean of the " + format_count(traffic.native_frames, "record") +
      " that give it, of " + format_number(traffic.counted_frames) + ".");
}

void note_weak_evidence(Analysis& analysis) {
  if (const std::string lack = analysis.lack_of_evidence(); !lack.empty()) {
    analysis.survey.notes.push_back("There is too little evidence: " + lack + ".");
  } else if (!analysis.survey.heard[static_cast<size_t>(Direction::to_server)]) {
    analysis.survey.notes.emplace_back(
        "The capture has one direction only. The verdict is on what the server sends, and leaves "
        "out the player's datagrams and ACKs, which may grow.");
  }
}

}  // namespace

double saving_of(const Traffic& traffic) {
  return traffic.counted_frames == 0 ? 0
                                     : 1 - traffic.coded.network_bytes / traffic.raw.network_bytes;
}

double Analysis::kbit_per_second(const Cost& total) const {
  return player_seconds > 0 ? total.network_bytes * 8 / 1000 / player_seconds : 0;
}

double Analysis::saving() const {
  const double before = to_client.raw.network_bytes + to_server.raw.network_bytes;
  const double after = to_client.coded.network_bytes + to_server.coded.network_bytes;
  return before > 0 ? 1 - after / before : 0;
}

std::string Analysis::lack_of_evidence() const {
  if (to_client.frames == 0) return "nothing in it goes from a server to a player";
  if (to_client.frames >= kLeastEvidenceFrames * survey.players.size()) return {};
  const bool has_a_long_one =
      survey.players.size() > 1 && survey.players[0].frames >= 2 * kLeastEvidenceFrames;
  if (has_a_long_one) return {};
  return "the server sent " + format_count(to_client.frames, "datagram") + " to " +
         format_count(survey.players.size(), "player") + ", and a verdict needs " +
         std::to_string(kLeastEvidenceFrames) + " to one";
}

Verdict Analysis::verdict() const {
  if (!lack_of_evidence().empty()) return Verdict::inconclusive;
  if (saving() >= kWorthwhileSaving) return Verdict::helps;
  return saving() >= kLeastSaving ? Verdict::marginal : Verdict::no_gain;
}

Analysis analyze(const Recording& recording, std::shared_ptr<const codec::Profile> profile,
                 std::optional<uint32_t> ack_distance) {
  if (!ack_distance && !recording.survey().is_trace) ack_distance = kDefaultAckDistance;
  Analysis analysis{recording.survey(), ack_distance, std::move(profile)};
  CoderContext context;
  context.profile = analysis.profile;
  const schema::Schema* schema = context.profile != nullptr ? context.profile->schema() : nullptr;
  std::array<codec::records::Costs, 2> costs;
  recording.play(kPlayersAtOnce, "coding", [&](const Player& player) {
    return std::make_unique<PlayerMeter>(analysis, context, schema != nullptr ? &costs : nullptr,
                                         player);
  });
  if (schema != nullptr) {
    analysis.to_client.fields = rank_fields(*schema, costs[0]);
    analysis.to_server.fields = rank_fields(*schema, costs[1]);
  }
  analysis.to_client.found = context.findings[0].summary(Direction::to_client);
  analysis.to_server.found = context.findings[1].summary(Direction::to_server);
  for (Traffic* traffic : {&analysis.to_client, &analysis.to_server}) {
    const uint64_t undescribed =
        schema != nullptr ? traffic->schema_misses + traffic->schema_set_aside : traffic->frames;
    std::erase_if(traffic->found, [&](const codec::Finding& finding) {
      return finding.frames < kLeastFoundShare * undescribed;
    });
  }
  fill_in_native(analysis);
  note_weak_evidence(analysis);
  return analysis;
}

}  // namespace snaprelay::analyze
