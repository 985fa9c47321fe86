#pragma once

#include <functional>

#include "analyze/flows.hpp"
#include "analyze/input.hpp"
#include "base/direction.hpp"

namespace snaprelay::analyze {

struct RecordedFrame {
  Direction direction = Direction::to_client;
  Bytes bytes;
  /// Never runs backwards for one player.
  Instant time;
  /// These two are a trace's; see TraceRecord.
  uint32_t ack_distance = 0;
  uint32_t native_bits = 0;
};

/// Takes one player's frames, and is destroyed after the last.
class FrameSink {
 public:
  virtual ~FrameSink() = default;
  virtual void on_frame(const RecordedFrame& frame) = 0;
};

/// Told what is being done and how much of it, from 0 to 1, is behind.
using Progress = std::function<void(std::string_view activity, double done)>;

/// What a first pass over a file found.
struct Survey {
  std::string name;
  bool is_trace = false;
  /// A trace has one, with no addresses.
  std::vector<Player> players;
  /// By direction: a capture has some datagram that way. If not, a filter has left them out.
  std::array<bool, 2> heard = {true, true};
  /// The largest in a trace.
  uint32_t ack_distance = 0;
  bool cut_short = false;
  /// Sentences on what was left out or guessed.
  std::vector<std::string> notes;
};

/// A game's frames in a trace or a capture. The file is streamed once for the survey and again for
/// each use. Errors are thrown, and start with its name.
class Recording {
 public:
  struct Options {
    /// The server's; guessed if absent.
    std::optional<uint16_t> port;
    /// The busiest are kept.
    size_t max_players = 1024;
    Progress progress;
  };
  using Opener = std::function<Input()>;
  using SinkFactory = std::function<std::unique_ptr<FrameSink>(const Player&)>;

  Recording(Opener open, Options options);
  Recording(const std::filesystem::path& path, Options options);

  const Survey& survey() const { return survey_; }

  /// Plays each player's frames to a sink that `make_sink` makes for them. At most `at_once` exist
  /// at a time; other players wait for another pass.
  void play(size_t at_once, std::string_view activity, const SinkFactory& make_sink) const;

 private:
  void survey_trace(Input input);
  void survey_capture(Input input);
  void play_trace(std::string_view activity, const SinkFactory& make_sink) const;
  void play_capture(size_t at_once, std::string_view activity, const SinkFactory& make_sink) const;
  void report(std::string_view activity, uint64_t step, double done) const;

  Opener open_;
  Options options_;
  Survey survey_;
  bool all_repeats_are_copies_ = false;
};

}  // namespace snaprelay::analyze
