#include "codec/encoder/encoder.hpp"

#include <utility>

#include "base/hash.hpp"
#include "codec/encoder/review.hpp"
#include "codec/format/profile_parts.hpp"
#include "codec/format/versions.hpp"

namespace snaprelay::codec {
namespace {

struct Round {
  size_t samples;
  /// Frames between the round before and this one's first sample.
  uint32_t wait_frames;
  /// See Review::Case.
  double margin;
};

/// The first rounds come before an ACK can, when a change costs nothing. The last one repeats, each
/// time after four times the wait.
constexpr std::array<Round, 5> kRounds = {
    {{1, 0, 0}, {3, 0, 0.02}, {8, 0, 0.03}, {24, 0, 0.025}, {24, 512, 0.06}}};
constexpr uint32_t kLongestWaitFrames = 1 << 15;
/// Large frames get fewer samples.
constexpr size_t kMostSampleBytes = 192 * 1024;
/// A frame that does not fit its lane's layout brings this round back, at most once in a time that
/// doubles.
constexpr uint8_t kRoundAfterMisfit = 1;
constexpr uint32_t kFirstPatienceFrames = 16;
/// So does this one, when the mean of the last so many payloads has outgrown those reviewed.
constexpr uint8_t kRoundWhenBusier = 2;
constexpr double kMeanFrames = 16;
constexpr double kBusierTimes = 1.75;
constexpr double kBusierBytes = 8;
/// After so long a wait, the ways that were far behind get another trial.
constexpr uint32_t kForgivingWaitFrames = 8192;
/// What reviews may code in a turn of the caller's loop: about a millisecond, and one step at
/// least.
constexpr int64_t kTurnBytes = 32 * 1024;
/// What a step costs beside coding its samples, in bytes coded.
constexpr size_t kStepBytes = 4096;
constexpr size_t kStepsPerReview = 8;

bool has_content(const Basis& basis) {
  if (basis.profile == nullptr) return false;
  const Buffer& start = basis.profile->parts().start(basis.direction).bytes;
  return !start.empty() && records::load_as<bytewise::StateHead>(start.data()).frame_bytes != 0;
}

}  // namespace

struct LaneProgress {
  uint64_t subject = 0;
  std::optional<size_t> kind;
  Choice choice;

  uint8_t round = 0;
  uint32_t wait_frames = 0;
  uint32_t repeat_frames = kRounds.back().wait_frames;
  uint32_t patience_frames = kFirstPatienceFrames;
  uint32_t frames_since_start = UINT32_MAX / 2;
  /// Set from the start of a round to its verdict.
  std::optional<TrialCache::Case> asked;
  std::vector<records::Sample> samples;
  uint32_t frames_since_sample = 0;
  std::unique_ptr<Review> review;
  Review::Shortcuts shortcuts;
  double reviewed_payload_bytes = 0;
  double mean_payload_bytes = 0;

  /// Samples lie as far apart as a frame and its reference do.
  void sample(Bytes frame, uint32_t distance) {
    if (!samples.empty() && frames_since_sample < std::min(distance, 16U)) return;
    samples.push_back({{frame.begin(), frame.end()}, std::exchange(frames_since_sample, 0)});
    const bool is_full = samples.size() >= 3 && samples.size() * frame.size() >= kMostSampleBytes;
    if (samples.size() < kRounds[round].samples && !is_full) return;
    review = std::make_unique<Review>(
        Review::Case{samples, choice, kind, kRounds[round].margin, shortcuts});
  }

  void finish_round(uint8_t finished) {
    asked.reset();
    review.reset();
    round = static_cast<uint8_t>(std::min<size_t>(finished + 1, kRounds.size() - 1));
    wait_frames = kRounds[round].wait_frames == 0 ? 0 : repeat_frames;
    if (wait_frames == 0) return;
    if (wait_frames >= kForgivingWaitFrames) shortcuts = {};
    repeat_frames = std::min(4 * repeat_frames, kLongestWaitFrames);
    samples = std::vector<records::Sample>();
  }

  /// Goes back to an early round, unless that was done lately.
  void start_over(uint8_t early_round) {
    if (frames_since_start < patience_frames || round <= early_round) return;
    patience_frames = std::min(2 * patience_frames, kLongestWaitFrames);
    frames_since_start = 0;
    finish_round(early_round - 1);
    samples.clear();
    shortcuts = {};
  }

  /// Samples from a quiet time, such as a countdown, say little about the game.
  void note_payload(size_t payload_bytes) {
    mean_payload_bytes += (static_cast<double>(payload_bytes) - mean_payload_bytes) / kMeanFrames;
    if (wait_frames != 0 &&
        mean_payload_bytes > kBusierTimes * reviewed_payload_bytes + kBusierBytes)
      start_over(kRoundWhenBusier);
  }
};

LaneChoice::LaneChoice() = default;
LaneChoice::~LaneChoice() = default;
void LaneChoice::reset() { progress_.reset(); }

void Encoder::start_turn(bool waiting) {
  turn_bytes_ = kTurnBytes;
  frames_wait_ = waiting;
}

Encoder::Progress& Encoder::progress_of(LaneChoice& lane, const Basis& basis, Bytes frame,
                                        std::optional<size_t> kind) {
  Bitstream& bitstream = writer_.bitstream();
  const uint64_t subject = mix_bits((basis.profile != nullptr ? basis.profile->hash() : 0) +
                                    (kind ? *kind + 1 : 0) * 1024 + bitstream.version() * 2 +
                                    static_cast<uint64_t>(basis.direction));
  if (lane.progress_ != nullptr && lane.progress_->subject == subject) return *lane.progress_;
  lane.progress_ = std::make_shared<Progress>(Progress{subject, kind});
  Progress& progress = *lane.progress_;
  if (kind) {
    progress.choice = {Method::schema, model_of(basis, Method::schema)->layout(*kind)};
    progress.finish_round(0);
  } else if (const Choice known{Method::inferred, bitstream.last_layout(basis, Method::inferred)};
             writer_.split(known, basis, frame)) {
    // A trained layout needs no search, but captured content may serve the first frames better.
    progress.choice = known;
    if (!has_content(basis)) progress.finish_round(1);
  }
  return progress;
}

void Encoder::start_round(Progress& lane, TrialCache& trials, const Basis& basis, Bytes frame,
                          bool awaits_profile) {
  const TrialCache::Case asked{lane.subject, frame.size(), lane.round, lane.kind || awaits_profile,
                               frames_wait_ || turn_bytes_.value_or(1) <= 0};
  const size_t sample_bytes =
      std::min(kRounds[lane.round].samples * frame.size(), kMostSampleBytes);
  const TrialCache::Answer answer =
      trials.ask(asked, kStepsPerReview * (sample_bytes + kStepBytes));
  if (answer.should_review) {
    lane.asked = asked;
    return;
  }
  lane.samples = std::vector<records::Sample>();
  // In a crowd a lane's own frames are far apart, and all would wait for a step with each of them.
  if (answer.reviewer != nullptr) advance_review(*answer.reviewer, trials, basis);
  if (answer.verdict == nullptr) return;
  if (answer.verdict->layout != nullptr && !writer_.split(*answer.verdict, basis, frame)) {
    lane.wait_frames = kFirstPatienceFrames;
    return;
  }
  lane.choice = *answer.verdict;
  // The lane that reviews notices when the game gets busier.
  lane.reviewed_payload_bytes = kMaxFrameBytes;
  lane.finish_round(answer.round);
}

void Encoder::advance_review(Progress& lane, TrialCache& trials, const Basis& basis) {
  while (lane.review != nullptr && turn_bytes_.value_or(1) > 0) {
    if (turn_bytes_) *turn_bytes_ -= static_cast<int64_t>(lane.review->sample_bytes() + kStepBytes);
    std::optional<Review::Verdict> verdict = lane.review->step(writer_, basis);
    if (!verdict) continue;
    lane.choice = verdict->choice;
    lane.shortcuts = verdict->shortcuts;
    if (lane.round > kRoundWhenBusier) lane.reviewed_payload_bytes = verdict->payload_bytes;
    lane.mean_payload_bytes = 0;
    trials.record(*lane.asked, std::make_shared<const Choice>(lane.choice));
    lane.finish_round(lane.round);
  }
}

Form Encoder::encode(const Basis& basis, Bytes frame, uint32_t distance, const Placement* placement,
                     Buffer& payload, State& next) {
  bool is_split = placement != nullptr && placement->tables != nullptr;
  if (is_split) writer_.adopt(*placement->tables);
  if (placement == nullptr) is_split = writer_.split_by_schema(basis, frame);
  const std::optional<size_t> kind = is_split ? std::optional(writer_.tables().kind) : std::nullopt;
  LaneChoice* choice = placement != nullptr ? placement->choice : &own_lanes_[is_split];
  TrialCache& trials = choice->trials != nullptr ? *choice->trials : trials_;
  Progress& lane = progress_of(*choice, basis, frame, kind);
  trials.earn(frame.size());
  ++lane.frames_since_sample;
  lane.frames_since_start += lane.frames_since_start < UINT32_MAX;

  // Version 1 has no hints, and learns from a stored frame by the schema whatever was chosen.
  const bool is_settled = kind && !has_hints(writer_.bitstream().version());
  if (lane.wait_frames > 0) {
    --lane.wait_frames;
  } else if (!is_settled) {
    if (!lane.asked)
      start_round(lane, trials, basis, frame, placement != nullptr && placement->awaits_profile);
    if (lane.asked && lane.review == nullptr) {
      lane.sample(frame, distance);
      if (lane.review != nullptr) trials.publish(*lane.asked, choice->progress_);
    }
    // Trials split frames of their own, as does trying a verdict of the cache.
    is_split = false;
    advance_review(lane, trials, basis);
  }
  const bool fits = (is_split && lane.choice.method == Method::schema) ||
                    writer_.split(lane.choice, basis, frame);
  if (lane.choice.method == Method::inferred &&
      (!fits || (!lane.choice.layout->has_cells() && writer_.tables().unknown_bytes != 0))) {
    lane.start_over(kRoundAfterMisfit);
  }
  const Form form = writer_.write(lane.choice, fits, basis, frame, distance, payload, next);
  if (basis.reference != nullptr)
    lane.note_payload(form == Form::coded ? payload.size() : frame.size());
  return form;
}

void Encoder::account(const Basis& basis, Bytes frame, uint32_t distance, const State& state,
                      records::Costs& costs) {
  if (method_of(state) != Method::schema) return;
  const Choice choice{
      Method::schema,
      writer_.bitstream().last_layout({basis.profile, basis.direction, &state}, Method::schema)};
  Buffer payload;
  State next;
  writer_.write(choice, writer_.split(choice, basis, frame), basis, frame, distance, payload, next,
                &costs);
}

}  // namespace snaprelay::codec
