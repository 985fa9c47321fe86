// The codec's size, time and memory on the shared traces. docs/codec.md explains the table.
#include <benchmark/benchmark.h>

#include <array>
#include <cstdio>
#include <ctime>
#include <map>

#include "analyze/stream_coder.hpp"
#include "analyze/trace.hpp"
#include "config/schema/file.hpp"
#include "sim/world/world.hpp"

namespace snaprelay::bench {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kRoundTrip{100};

struct Trace {
  const char* name;
  /// In config/schemas or beside the traces; null if it has none.
  const char* schema;
  /// What the game's hand-written codec takes per frame; 0 if the records carry that, and below 0
  /// if there is none for this much precision.
  double baseline_bytes = 0;
};

/// The cubes' baselines are those of Giesen's codec, from the traces' README.
constexpr Trace kTraces[] = {{"cubes_push", "cubes", 361.1},
                             {"cubes_katamari", "cubes", 427.8},
                             {"q3_ctf", "quake3"},
                             {"q3_2v2", "quake3"},
                             {"q3_duel", "quake3"},
                             {"quake_live", "quake_live"},
                             {"quakeworld", "quakeworld"},
                             {"ddnet", "ddnet"},
                             {"half_life_2", nullptr},
                             {"rocket_league_int", "rocket_league_int"},
                             {"rocket_league_float", "rocket_league_float"},
                             {"melee", "melee", -1},
                             {"gran_turismo", "gran_turismo", -1},
                             {"shooter_struct", "shooter_struct"},
                             {"shooter_protobuf", "shooter_protobuf"},
                             {"shooter_msgpack", "shooter_msgpack"},
                             {"shooter_bitpacked", "shooter_bitpacked"},
                             {"shooter_json", nullptr},
                             {"shooter_struct_f32", "shooter_struct_f32", -1},
                             {"shooter_protobuf_f32", nullptr, -1},
                             {"shooter_flatbuffers_f32", nullptr, -1}};

using ProfilePointer = std::shared_ptr<const codec::Profile>;

std::filesystem::path path_of(const Trace& trace) {
  const char* shared = std::getenv("SNAPRELAY_SHARED");
  return std::filesystem::path(shared != nullptr ? shared : SNAPRELAY_SOURCE_DIR "/../shared") /
         "traces" / (std::string(trace.name) + ".trace.zst");
}

ProfilePointer profile_of(const Trace& trace) {
  const std::string file = std::string(trace.schema) + ".yaml";
  std::filesystem::path path = SNAPRELAY_SOURCE_DIR "/config/schemas/" + file;
  if (!std::filesystem::exists(path)) path = path_of(trace).parent_path() / "schemas" / file;
  std::string fault;
  ProfilePointer profile = codec::Profile::from_schema(config::load_schema(path), fault);
  if (profile == nullptr) throw std::runtime_error(fault);
  return profile;
}

double microseconds(Duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

/// Sums over the frames that have a reference.
struct Totals {
  double frames = 0;
  double raw_bytes = 0;
  double bytes = 0;
  double baseline_bytes = 0;
  double zstd_bytes = 0;
  double encode_us = 0;
  double decode_us = 0;
  double zstd_us = 0;
};

/// Throws if a frame does not decode to itself.
Totals code_trace(const Trace& trace, const ProfilePointer& profile) {
  analyze::CoderContext context;
  context.profile = profile;
  analyze::StreamCoder coder(context, Direction::to_client);
  analyze::TraceReader reader(path_of(trace));
  Totals totals;
  for (analyze::TraceRecord record; reader.next(record);) {
    const analyze::Outcome outcome =
        coder.code({.bytes = record.frame, .time = Instant(milliseconds(record.time_ms))},
                   record.ack_distance);
    if (record.ack_distance == 0) continue;
    ++totals.frames;
    totals.bytes += static_cast<double>(outcome.payload_bytes);
    totals.raw_bytes += static_cast<double>(record.frame.size());
    totals.baseline_bytes +=
        trace.baseline_bytes != 0 ? trace.baseline_bytes : record.native_bits / 8.0;
    totals.zstd_bytes += static_cast<double>(outcome.zstd_prefix_bytes);
    totals.encode_us += microseconds(outcome.encode_time);
    totals.decode_us += microseconds(outcome.decode_time);
    totals.zstd_us += microseconds(outcome.zstd_prefix_time);
  }
  return totals;
}

/// The most that the encoding end of a real link holds while the trace crosses it at its own pace.
size_t peak_session_bytes(const Trace& trace, ProfilePointer profile) {
  sim::World world({.server = {.profile = std::move(profile)}});
  world.set_transit(kRoundTrip / 2);
  world.on_frame = [](Direction, const link::Frame&) {};
  world.run(10 * kRoundTrip);
  analyze::TraceReader reader(path_of(trace));
  size_t peak_bytes = 0;
  std::optional<uint32_t> last_ms;
  for (analyze::TraceRecord record; reader.next(record); last_ms = record.time_ms) {
    world.run(milliseconds(record.time_ms - last_ms.value_or(record.time_ms)));
    world.send(Direction::to_client, record.frame);
    peak_bytes = std::max(peak_bytes, world.end(Direction::to_client)->memory_bytes());
  }
  return peak_bytes;
}

void measure(benchmark::State& state, const Trace& trace, bool with_schema) {
  const ProfilePointer profile = with_schema ? profile_of(trace) : nullptr;
  Totals totals;
  for ([[maybe_unused]] auto pass : state) {
    totals = code_trace(trace, profile);
    state.SetIterationTime(totals.encode_us / 1e6);
  }
  state.counters = {
      {"bytes", totals.bytes / totals.frames},
      {"raw_bytes", totals.raw_bytes / totals.frames},
      {"baseline_bytes", totals.baseline_bytes / totals.frames},
      {"zstd_bytes", totals.zstd_bytes / totals.frames},
      {"encode_us", totals.encode_us / totals.frames},
      {"decode_us", totals.decode_us / totals.frames},
      {"encode_ratio", totals.encode_us / totals.zstd_us},
      {"decode_ratio", totals.decode_us / totals.zstd_us},
      {"session_kib", static_cast<double>(peak_session_bytes(trace, profile)) / 1024}};
}

/// Codes frames from all over the trace with no reference, by each version in turn. Version 1 does
/// so as it did when it was released.
void measure_first_frames(benchmark::State& state, const Trace& trace) {
  constexpr size_t kSpacingFrames = 4;
  constexpr size_t kMostFrames = 4000;
  const ProfilePointer profile = profile_of(trace);
  std::array<codec::Codec, 2> codecs = {codec::Codec(1), codec::Codec(2)};
  std::array<Totals, 2> totals;
  Buffer payload;
  codec::State next;
  for ([[maybe_unused]] auto pass : state) {
    analyze::TraceReader reader(path_of(trace));
    analyze::TraceRecord record;
    for (size_t index = 0; index < kMostFrames && reader.next(record); ++index) {
      for (size_t at = 0; at < codecs.size() && index % kSpacingFrames == 0; ++at) {
        const std::clock_t start = std::clock();
        const codec::Form form = codecs[at].encode({profile.get()}, record.frame, 1, payload, next);
        totals[at].encode_us += 1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
        totals[at].bytes +=
            static_cast<double>(form == codec::Form::coded ? payload.size() : record.frame.size());
        ++totals[at].frames;
      }
    }
  }
  std::printf("`%s` with no reference: %.0f µs and %.0f bytes; %.2f × and %.2f × version 1's\n",
              trace.name, totals[1].encode_us / totals[1].frames,
              totals[1].bytes / totals[1].frames, totals[1].encode_us / totals[0].encode_us,
              totals[1].bytes / totals[0].bytes);
}

/// Markdown: a row for each trace, of medians if there are repetitions.
class TableReporter final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.repetitions == 1 || run.aggregate_name == "median")
        results_[run.run_name.function_name] = run.counters;
    }
  }

  void Finalize() override {
    std::puts(
        "| trace | raw | zstd | hand-written | no schema | schema | encode × zstd | decode × zstd "
        "| session KiB |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    for (const Trace& trace : kTraces) {
      const std::string none = std::string(trace.name) + "/nothing";
      const std::string schema = std::string(trace.name) + "/schema";
      if (!results_.contains(none) && !results_.contains(schema)) continue;
      const std::string& either = results_.contains(none) ? none : schema;
      const auto both = [&](const char* counter, int decimals) {
        return cell(none, counter, decimals) + (results_.contains(schema) ? ", " : "") +
               cell(schema, counter, decimals);
      };
      std::string row = std::string("| `") + trace.name + "` |";
      for (const std::string& text :
           {cell(either, "raw_bytes", 0), cell(either, "zstd_bytes", 0),
            cell(either, "baseline_bytes", 1), cell(none, "bytes", 1), cell(schema, "bytes", 1),
            both("encode_ratio", 1), both("decode_ratio", 1), both("session_kib", 0)}) {
        row += " " + text + " |";
      }
      std::puts(row.c_str());
    }
  }

 private:
  std::string cell(const std::string& run, const char* counter, int decimals) const {
    const auto found = results_.find(run);
    if (found == results_.end() || found->second.at(counter).value <= 0) return "";
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), "%.*f", decimals, found->second.at(counter).value);
    return text.data();
  }

  std::map<std::string, benchmark::UserCounters> results_;
};

void run_all() {
  for (const Trace& trace : kTraces) {
    if (!std::filesystem::exists(path_of(trace))) {
      throw std::runtime_error(path_of(trace).string() +
                               " is missing; SNAPRELAY_SHARED names the folder");
    }
    for (const bool with_schema : {true, false}) {
      if (with_schema && trace.schema == nullptr) continue;
      const std::string name = std::string(trace.name) + (with_schema ? "/schema" : "/nothing");
      benchmark::RegisterBenchmark(name.c_str(), measure, trace, with_schema)
          ->Iterations(1)
          ->UseManualTime();
    }
  }
  for (const Trace& trace : std::span(kTraces).first(2)) {
    const std::string name = std::string(trace.name) + "/first";
    benchmark::RegisterBenchmark(name.c_str(), measure_first_frames, trace)->Iterations(1);
  }
  TableReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
}

}  // namespace
}  // namespace snaprelay::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  try {
    snaprelay::bench::run_all();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "codec_bench: %s\n", error.what());
    return 1;
  }
}
