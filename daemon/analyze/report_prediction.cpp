#include <fmt/format.h>

#include "analyze/report.hpp"

namespace snaprelay::analyze {
namespace {

std::string prediction_row(const Prediction& prediction, bool repair, Direction direction) {
  const Delivery& delivery = prediction.of(repair, direction);
  return fmt::format("  {:9}  {:6} {:9.2f}% {:8.2f}% {:8.2f}% {:11.1f} {:11.1f}\n",
                     repair                              ? ""
                     : direction == Direction::to_client ? "to client"
                                                         : "to server",
                     repair ? "auto" : "off", 100 * delivery.delivered_share(),
                     100 * prediction.share_within_ticks(repair, direction, 1),
                     100 * prediction.share_within_ticks(repair, direction, 4),
                     delivery.per_frame(delivery.wire_bytes), prediction.kbit_per_second(delivery));
}

}  // namespace

std::string prediction_as_text(const Prediction& prediction) {
  const LossyPath& path = prediction.path;
  std::string text = fmt::format("\nWith a round trip of {:g} ms and {:g}% loss each way",
                                 1000 * to_seconds(path.round_trip), 100 * path.loss);
  if (path.burst_length > 1) text += fmt::format(", in bursts of {:g}", path.burst_length);
  text +=
      "\n"
      "                                   at most late by  link bytes      kbit/s\n"
      "             repair  delivered    1 tick   4 ticks   per frame  per player\n";
  for (const Direction direction : {Direction::to_client, Direction::to_server}) {
    if (prediction.of(false, direction).frames == 0) continue;
    for (const bool repair : {false, true}) text += prediction_row(prediction, repair, direction);
  }
  return text;
}

}  // namespace snaprelay::analyze
