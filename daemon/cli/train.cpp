#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "analyze/report.hpp"
#include "analyze/text.hpp"
#include "analyze/training.hpp"
#include "cli/commands.hpp"
#include "cli/offline.hpp"
#include "config/input/error.hpp"

namespace snaprelay::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const std::string& path, int error) {
  throw config::Error({path}, std::string("cannot write the profile: ") + std::strerror(error));
}

/// Before the work, so that a slip costs neither time nor a recording.
void check_profile_path(const std::string& path, const Arguments& arguments) {
  std::error_code ignored;
  for (const char* option : {"file", "schema"}) {
    for (const std::string& input : arguments.list(option)) {
      if (fs::equivalent(input, path, ignored)) {
        throw config::Error({path}, "this is an input; give -o another name for the profile");
      }
    }
  }
  if (fs::is_directory(path, ignored)) fail_to_write(path, EISDIR);
  if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) return;
  const fs::path folder = fs::path(path).parent_path() / ".";
  if (access(folder.c_str(), W_OK) != 0) fail_to_write(path, errno);
}

/// A relay that reloads meanwhile reads the old profile or the new one, never a part.
void save_profile(const std::string& path, Bytes bytes) {
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  const bool replaces = fs::is_regular_file(old);
  const bool direct = fs::exists(old) && !replaces;
  const std::string target = replaces ? fs::canonical(path).string() : path;
  const std::string draft = direct ? path : target + "." + std::to_string(getpid()) + ".tmp";
  FILE* file = std::fopen(draft.c_str(), direct ? "wbe" : "wbxe");
  if (file == nullptr) fail_to_write(path, errno);
  if (replaces) fs::permissions(draft, old.permissions(), error);
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
                       std::fflush(file) == 0 && (direct || fsync(fileno(file)) == 0);
  if (std::fclose(file) == 0 && written &&
      (direct || std::rename(draft.c_str(), target.c_str()) == 0)) {
    return;
  }
  const int cause = errno;
  if (!direct) fs::remove(draft, error);
  fail_to_write(path, cause);
}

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
  check_profile_path(output, arguments);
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
  save_profile(output, profile->bytes());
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
