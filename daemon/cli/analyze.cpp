#include <cstdlib>

#include "analyze/report.hpp"
#include "cli/commands.hpp"
#include "cli/offline.hpp"
#include "cli/output_file.hpp"
#include "config/input/error.hpp"
#include "config/input/files.hpp"
#include "config/profile_file.hpp"
#include "config/schema/text.hpp"

namespace snaprelay::cli {
namespace {

bool locale_is_utf8() {
  for (const char* variable : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != 0) return lower(value).find("utf") != std::string::npos;
  }
  return false;
}

Buffer schema_bytes(const codec::Profile& profile) {
  Buffer bytes;
  Writer out(bytes);
  if (profile.schema() != nullptr) schema::write_schema(*profile.schema(), out);
  return bytes;
}

std::shared_ptr<const codec::Profile> profile_to_analyze(const Arguments& arguments) {
  auto untrained = schema_argument(arguments);
  if (!arguments.has("profile")) return untrained;
  auto trained = config::load_profile(arguments.text("profile"));
  if (untrained && schema_bytes(*untrained) != schema_bytes(*trained)) {
    throw config::Error({arguments.text("profile")},
                        "it was not trained with the schema " + arguments.text("schema") +
                            "; train it again with that --schema, or give only one of the two");
  }
  return trained;
}

std::optional<analyze::LossyPath> path_to_predict(const Arguments& arguments) {
  // Past these no real-time game is playable.
  constexpr Duration kLongestRoundTrip = std::chrono::seconds(2);
  constexpr double kMostLoss = 0.5;
  constexpr double kLongestBurstPackets = 1000;
  if (arguments.has("burst-length") && !arguments.has("loss")) {
    throw config::Error({"--burst-length"}, "only groups the losses; give --loss too");
  }
  if (!arguments.has("rtt") && !arguments.has("loss")) return std::nullopt;
  const analyze::LossyPath usual;
  const analyze::LossyPath path{
      arguments.duration("rtt").value_or(usual.round_trip),
      arguments.percentage("loss", kMostLoss).value_or(usual.loss),
      arguments.number("burst-length", 1, kLongestBurstPackets).value_or(usual.burst_length)};
  if (path.round_trip > kLongestRoundTrip) throw config::Error({"--rtt"}, "must be at most 2s");
  return path;
}

std::string found_schema(const analyze::Analysis& analysis, const std::string& file) {
  schema::Schema schema;
  for (const analyze::Traffic* traffic : {&analysis.to_client, &analysis.to_server}) {
    for (const codec::Finding& finding : traffic->found) {
      schema.kinds.insert(schema.kinds.end(), finding.kinds.begin(), finding.kinds.end());
    }
  }
  if (schema.kinds.empty()) {
    throw config::Error(
        {file},
        analysis.profile != nullptr && analysis.profile->schema() != nullptr
            ? "no layout was found beside the schema given; leave that out to write a new one"
            : "no layout was found that beats coding byte by byte, so no schema was written; bit "
              "streams, text and records of several sizes need one written by hand");
  }
  schema.kinds.resize(std::min(schema.kinds.size(), schema::kMaxKinds));
  return "# What `snaprelay analyze` found. Name the fields, and check their types and "
         "meanings.\n" +
         config::schema_text(schema);
}

int analyze_file(const Arguments& arguments) {
  std::optional<uint32_t> ack_distance;
  if (const auto given = arguments.integer("ack-distance", 0, analyze::kMaxAckDistance)) {
    ack_distance = *given;
  }
  const std::optional<analyze::LossyPath> path = path_to_predict(arguments);
  const auto profile = profile_to_analyze(arguments);
  const std::string file = arguments.text("file");
  std::optional<OutputFile> schema_file;
  if (arguments.has("write-schema"))
    schema_file.emplace(arguments.text("write-schema"), "schema", "--write-schema", arguments);
  ProgressLine progress;
  const analyze::Recording recording(file, progress.options_for(file, arguments));
  analyze::Analysis analysis = analyze::analyze(recording, profile, ack_distance);
  if (path) analysis.prediction = analyze::predict(recording, profile, *path);
  progress.clear();
  print_result(arguments.has("json") ? analyze::report_as_json(analysis)
                                     : analyze::report_as_text(analysis, locale_is_utf8()));
  if (schema_file) schema_file->write(as_bytes(found_schema(analysis, file)));
  return 0;
}

}  // namespace

Command analyze_command() {
  return {
      .name = "analyze",
      .summary = "Measure what the relay would save on a capture or a trace",
      .options = {{"file", "FILE", "A pcap, pcapng or .trace file; plain, zstd or gzip", true},
                  {"--schema", "FILE", "Code by this schema, and show what each field costs"},
                  {"--profile", "FILE", "Start from this profile, made by `snaprelay train`"},
                  {"--write-schema", "OUT", "Write the layout that was found as a schema, to edit"},
                  {"--port", "N", "The game server's UDP port (default: found from the flows)"},
                  {"--ack-distance", "N",
                   "Frames per round trip (default: a trace's own, or 3 for a capture)"},
                  {"--rtt", "TIME",
                   "Predict repair off and auto at this round trip (default: 100ms)"},
                  {"--loss", "PERCENT", "The same, at this loss each way (default: 0)"},
                  {"--burst-length", "PACKETS", "Group that loss into bursts of this mean length"},
                  {"--json", "", "Print one JSON object"}},
      .footer =
          "Record a minute of play, then see what the relay would make of it:\n"
          "  tcpdump -i any -w game.pcap udp\n"
          "  snaprelay analyze game.pcap",
      .run = analyze_file};
}

}  // namespace snaprelay::cli
