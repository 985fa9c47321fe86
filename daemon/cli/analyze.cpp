#include <cstdlib>

#include "analyze/report.hpp"
#include "cli/commands.hpp"
#include "cli/offline.hpp"
#include "config/input/error.hpp"
#include "config/input/files.hpp"
#include "config/profile_file.hpp"

namespace snaprelay::cli {
namespace {

bool locale_is_utf8() {
  for (const char* variable : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != 0)
      return config::lower(value).find("utf") != std::string::npos;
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

int analyze_file(const Arguments& arguments) {
  std::optional<uint32_t> ack_distance;
  if (const auto given = arguments.integer("ack-distance", 0, analyze::kMaxAckDistance)) {
    ack_distance = *given;
  }
  auto profile = profile_to_analyze(arguments);
  const std::string file = arguments.text("file");
  ProgressLine progress;
  const analyze::Recording recording(file, progress.options_for(file, arguments));
  const analyze::Analysis analysis = analyze::analyze(recording, std::move(profile), ack_distance);
  progress.clear();
  print_result(arguments.has("json") ? analyze::report_as_json(analysis)
                                     : analyze::report_as_text(analysis, locale_is_utf8()));
  return 0;
}

}  // namespace

Command analyze_command() {
  return {.name = "analyze",
          .summary = "Measure what the relay would save on a capture or a trace",
          .options = {{"file", "FILE", "A pcap, pcapng or .trace file; plain, zstd or gzip", true},
                      {"--schema", "FILE", "Code by this schema, and show what each field costs"},
                      {"--profile", "FILE", "Start from this profile, made by `snaprelay train`"},
                      {"--port", "N", "The game server's UDP port (default: found from the flows)"},
                      {"--ack-distance", "N",
                       "Frames per round trip (default: a trace's own, or 3 for a capture)"},
                      {"--json", "", "Print one JSON object"}},
          .footer =
              "Record a minute of play, then see what the relay would make of it:\n"
              "  tcpdump -i any -w game.pcap udp\n"
              "  snaprelay analyze game.pcap",
          .run = analyze_file};
}

}  // namespace snaprelay::cli
