#include "analyze/report.hpp"
#include "analyze/text.hpp"
#include "analyze/training.hpp"
#include "cli/commands.hpp"
#include "cli/offline.hpp"
#include "cli/output_file.hpp"
#include "config/input/error.hpp"

namespace snaprelay::cli {
namespace {

std::string describe_training(const analyze::Survey& survey,
                              const analyze::TrainingCounts& counts) {
  std::string text = printable(survey.name) + ": " + analyze::describe(survey) + ", " +
                     analyze::format_count(counts.frames, "frame") + "\n";
  for (const std::string& note : survey.notes) text += "  " + note + "\n";
  if (counts.schema_misses > 0) {
    text += "  No message of the schema fits " +
            analyze::format_count(counts.schema_misses, "frame") +
            "; `snaprelay analyze` says why.\n";
  }
  return text;
}

int train_profile(const Arguments& arguments) {
  const std::string output = arguments.text("output");
  const OutputFile profile_file(output, "profile", "-o", arguments);
  const auto untrained = schema_argument(arguments);
  const schema::Schema* schema = untrained ? untrained->schema() : nullptr;
  const bool with_content = arguments.has("include-content");
  link::Trainer trainer({schema ? std::optional(*schema) : std::nullopt, with_content});

  ProgressLine progress;
  std::vector<analyze::Recording> recordings;
  for (const std::string& file : arguments.list("file")) {
    analyze::Recording::Options options = progress.options_for(file, arguments);
    options.max_players = analyze::kMaxTrainingPlayers;
    recordings.emplace_back(file, std::move(options));
  }
  std::string summary;
  for (const analyze::Recording& recording : recordings) {
    summary += describe_training(recording.survey(), analyze::train_on(recording, schema, trainer));
  }
  progress.clear();

  std::string fault;
  const auto profile = trainer.finish(fault);
  if (!profile) throw std::runtime_error(fault);
  profile_file.write(profile->bytes());
  print_result(summary + "Wrote " + printable(output) + ", " +
               analyze::format_count(profile->bytes().size(), "byte") + ": " +
               (schema ? "the schema and " : "") +
               (with_content ? "statistics, with captured content that every client can read.\n"
                             : "statistics, with no captured content.\n"));
  return 0;
}

}  // namespace

Command train_command() {
  return {
      .name = "train",
      .summary = "Learn a profile from captures or traces, so that sessions start out small",
      .options = {{"file", "FILE", "pcap, pcapng or .trace files; plain, zstd or gzip", true, true},
                  {"-o,--output", "PROFILE", "The file to write", true},
                  {"--schema", "FILE", "Learn by this schema, which the profile then holds"},
                  {"--port", "N", "The game server's UDP port (default: found from the flows)"},
                  {"--include-content", "",
                   "Let the profile hold captured bytes, which every client can then read"}},
      .footer =
          "Try it on another recording with `snaprelay analyze FILE --profile PROFILE`,\n"
          "then name it as `profile:` in the encode route.",
      .run = train_profile};
}

}  // namespace snaprelay::cli
