#include <cmath>
#include <nlohmann/json.hpp>

#include "analyze/report.hpp"

namespace snaprelay::analyze {
namespace {

using Json = nlohmann::ordered_json;

double to_thousandths(double value) { return std::round(value * 1000) / 1000; }

void add_traffic(Json& out, const Analysis& analysis, const Traffic& traffic) {
  const auto put = [&](const std::string& key, double value) { out[key] = to_thousandths(value); };
  const auto put_cost = [&](const std::string& method, const Cost& cost) {
    put(method + "_bytes_per_frame", traffic.per_frame(cost.payload_bytes));
    put(method + "_network_bytes_per_frame", traffic.per_frame(cost.network_bytes));
    put(method + "_kbit_per_second", analysis.kbit_per_second(cost));
  };
  out["frames"] = traffic.frames;
  out["counted_frames"] = traffic.counted_frames;
  out["stored_frames"] = traffic.stored_frames;
  out["schema_misses"] = traffic.schema_misses;
  out["schema_set_aside"] = traffic.schema_set_aside;
  if (traffic.schema_misses > 0) out["first_schema_miss"] = traffic.first_miss;
  put_cost("raw", traffic.raw);
  put_cost("coded", traffic.coded);
  put("wire_bytes_per_frame", traffic.per_frame(traffic.wire_bytes));
  put_cost("zstd", traffic.zstd);
  put_cost("zstd_prefix", traffic.zstd_prefix);
  if (traffic.native) put_cost("native", *traffic.native);
  put("encode_us_per_frame", traffic.us_per_frame(traffic.encode_time));
  put("decode_us_per_frame", traffic.us_per_frame(traffic.decode_time));
  put("zstd_prefix_encode_us_per_frame", traffic.us_per_frame(traffic.zstd_prefix_time));
  put("saving_percent", 100 * saving_of(traffic));
  Json& found = out["found"] = Json::array();
  for (const codec::Finding& finding : traffic.found) {
    found.push_back(
        {{"format", finding.format}, {"frames", finding.frames}, {"parts", finding.parts}});
  }
  Json& fields = out["fields"] = Json::array();
  for (const FieldCost& field : traffic.fields) {
    Json& entry = fields.emplace_back();
    entry["name"] = field.name;
    entry["bits_per_frame"] = to_thousandths(field.bits / static_cast<double>(traffic.frames));
  }
}

Json prediction_json(const Prediction& prediction) {
  Json out;
  out["rtt_ms"] = to_thousandths(1000 * to_seconds(prediction.path.round_trip));
  out["loss_percent"] = to_thousandths(100 * prediction.path.loss);
  out["burst_length"] = prediction.path.burst_length;
  for (const bool repair : {false, true}) {
    const auto add = [&](Json& to, Direction direction) {
      const Delivery& delivery = prediction.of(repair, direction);
      const auto within = [&](int ticks) {
        return to_thousandths(100 * prediction.share_within_ticks(repair, direction, ticks));
      };
      to["frames"] = delivery.frames;
      to["delivered_percent"] = to_thousandths(100 * delivery.delivered_share());
      to["within_1_tick_percent"] = within(1);
      to["within_4_ticks_percent"] = within(4);
      to["wire_bytes_per_frame"] = to_thousandths(delivery.per_frame(delivery.wire_bytes));
      to["packets_per_frame"] = to_thousandths(delivery.per_frame(delivery.packets));
      to["kbit_per_second"] = to_thousandths(prediction.kbit_per_second(delivery));
    };
    Json& mode = out[repair ? "repair_auto" : "repair_off"];
    add(mode, Direction::to_client);
    add(mode["to_server"], Direction::to_server);
  }
  return out;
}

}  // namespace

std::string report_as_json(const Analysis& analysis) {
  constexpr std::array kVerdicts = {"helps", "marginal", "no_gain", "inconclusive"};
  const Survey& survey = analysis.survey;
  Json out;
  out["version"] = 1;
  out["file"] = survey.name;
  out["format"] = survey.is_trace ? "trace" : "capture";
  out["port"] = survey.is_trace ? Json() : Json(survey.players[0].server.port);
  out["players"] = survey.players.size();
  out["player_seconds"] = to_thousandths(analysis.player_seconds);
  out["ack_distance"] = analysis.ack_distance ? Json(*analysis.ack_distance) : Json();
  out["cut_short"] = survey.cut_short;
  out["verdict"] = kVerdicts[static_cast<size_t>(analysis.verdict())];
  out["total_saving_percent"] = to_thousandths(100 * analysis.saving());
  out["notes"] = survey.notes;
  add_traffic(out, analysis, analysis.to_client);
  add_traffic(out["to_server"], analysis, analysis.to_server);
  if (analysis.prediction) out["prediction"] = prediction_json(*analysis.prediction);
  // File and field names need not be UTF-8.
  return out.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace snaprelay::analyze
