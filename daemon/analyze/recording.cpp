#include "analyze/recording.hpp"

#include <algorithm>

#include "analyze/capture.hpp"
#include "analyze/omissions.hpp"
#include "analyze/trace.hpp"
#include "base/assert.hpp"

namespace snaprelay::analyze {
namespace {

/// A longer step of a trace's clock is a wrap or a new map, and counts as no time.
constexpr std::chrono::minutes kLongestTraceStep{1};
constexpr uint64_t kStepsPerProgressReport = 64;

/// A player's way through the passes over a capture.
struct Playback {
  const Player* player = nullptr;
  std::unique_ptr<FrameSink> sink;
  uint64_t frames_left = 0;
  Instant time = Instant::min();
  /// There was no room at the player's first frame in this pass.
  bool waiting = false;
};

}  // namespace

Recording::Recording(const std::filesystem::path& path, Options options)
    : Recording([path] { return Input(path); }, std::move(options)) {}

Recording::Recording(Opener open, Options options)
    : open_(std::move(open)), options_(std::move(options)) {
  Input input = open_();
  survey_.name = input.name();
  if (input.head().empty())
    input.fail(input.cut_short() ? "the file is cut short before its first record"
                                 : "the file is empty");
  survey_.is_trace = !is_capture(input.head());
  if (survey_.is_trace) {
    survey_trace(std::move(input));
  } else {
    survey_capture(std::move(input));
  }
  if (survey_.cut_short) {
    survey_.notes.emplace_back("The file is cut short; everything before the cut was used.");
  }
}

void Recording::survey_trace(Input input) {
  TraceReader reader(std::move(input));
  Player player;
  for (TraceRecord record; reader.next(record); ++player.frames) {
    if (record.ack_distance <= player.frames) {
      survey_.ack_distance = std::max(survey_.ack_distance, record.ack_distance);
    }
    report("reading", player.frames, reader.input().progress());
  }
  if (player.frames == 0) {
    reader.input().fail("not a pcap or pcapng file, and too short to hold one record of a .trace");
  }
  survey_.players = {player};
  survey_.cut_short = reader.cut_short();
  if (options_.port) survey_.notes.emplace_back("A trace has no ports, so --port changes nothing.");
}

void Recording::survey_capture(Input input) {
  CaptureReader reader(std::move(input), all_repeats_are_copies_);
  FlowCensus census;
  for (uint64_t count = 0; const std::optional<Datagram> datagram = reader.next(); ++count) {
    census.add(*datagram);
    report("reading", count, reader.input().progress());
  }
  if (reader.needs_all_repeats_dropped()) {
    all_repeats_are_copies_ = true;
    survey_capture(open_());
    return;
  }
  Game game = census.find_game(options_.port);
  if (game.players.empty()) reader.input().fail(why_no_game(reader, game, options_.port));

  const size_t kept = std::min(game.players.size(), options_.max_players);
  survey_.notes = notes_on(reader, game, options_.port, kept);
  survey_.heard = game.heard;
  game.players.resize(kept);
  survey_.players = std::move(game.players);
  survey_.cut_short = reader.cut_short();
}

void Recording::play(size_t at_once, std::string_view activity,
                     const SinkFactory& make_sink) const {
  // With no room for a player, the passes would never end.
  SNAPRELAY_ASSERT(at_once > 0);
  if (survey_.is_trace) {
    play_trace(activity, make_sink);
  } else {
    play_capture(at_once, activity, make_sink);
  }
}

void Recording::play_trace(std::string_view activity, const SinkFactory& make_sink) const {
  const Player& player = survey_.players[0];
  const std::unique_ptr<FrameSink> sink = make_sink(player);
  TraceReader reader(open_());
  TraceRecord record;
  Instant time;
  uint32_t last_ms = 0;
  for (uint64_t index = 0; index < player.frames && reader.next(record); ++index) {
    const std::chrono::milliseconds step(record.time_ms - last_ms);
    if (index > 0 && step < kLongestTraceStep) time += step;
    last_ms = record.time_ms;
    sink->on_frame(
        {Direction::to_client, record.frame, time, record.ack_distance, record.native_bits});
    report(activity, index, static_cast<double>(index) / static_cast<double>(player.frames));
  }
}

void Recording::play_capture(size_t at_once, std::string_view activity,
                             const SinkFactory& make_sink) const {
  std::map<std::pair<Peer, Peer>, Playback> playbacks;
  double total_frames = 0;
  for (const Player& player : survey_.players) {
    playbacks[{player.server, player.client}] = {&player, nullptr, player.frames};
    total_frames += static_cast<double>(player.frames);
  }
  uint64_t played = 0;
  while (!playbacks.empty()) {
    CaptureReader reader(open_(), all_repeats_are_copies_);
    size_t active = 0;
    for (std::optional<Datagram> datagram; !playbacks.empty() && (datagram = reader.next());) {
      auto found = playbacks.find({datagram->from, datagram->to});
      const Direction direction =
          found != playbacks.end() ? Direction::to_client : Direction::to_server;
      if (found == playbacks.end()) found = playbacks.find({datagram->to, datagram->from});
      if (found == playbacks.end()) continue;
      Playback& playback = found->second;
      if (!playback.sink) {
        playback.waiting = playback.waiting || active == at_once;
        if (playback.waiting) continue;
        playback.sink = make_sink(*playback.player);
        ++active;
      }
      playback.time = std::max(playback.time, datagram->time);
      playback.sink->on_frame({direction, datagram->payload, playback.time});
      report(activity, played, static_cast<double>(played) / total_frames);
      ++played;
      if (--playback.frames_left == 0) {
        playbacks.erase(found);
        --active;
      }
    }
    // Whoever did not wait is done, even if the file has changed since the survey.
    std::erase_if(playbacks, [](const auto& entry) { return !entry.second.waiting; });
    for (auto& entry : playbacks) entry.second.waiting = false;
  }
}

void Recording::report(std::string_view activity, uint64_t step, double done) const {
  if (step % kStepsPerProgressReport == 0 && options_.progress) options_.progress(activity, done);
}

}  // namespace snaprelay::analyze
