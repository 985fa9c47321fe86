#pragma once

#include "codec/format/records/body_columns.hpp"
#include "codec/format/records/body_model.hpp"
#include "codec/format/records/ground.hpp"

// Codes the rotation and position of a rigid body. The axes are cycled so that the third is up.
namespace snaprelay::codec::records {

template <typename Coder>
class BodyCoder {
 public:
  BodyCoder(Coder& coder, const TableContext& context, Step<Coder>& step)
      : coder_(coder),
        context_(context),
        body_(*context.plan.body),
        stats_(context.stats.bodies[body_.index]),
        ground_(stats_.ground),
        step_(step),
        columns_(context.plan, body_, ground_.up()),
        place_shift_(std::clamp((stats_.step_level >> 8) - 11, 0, 24)) {}

  /// Comes after the record's other columns.
  void code() { columns_.is_plain() ? code_body<true>() : code_body<false>(); }

 private:
  /// The mean of what the two nearest bodies just did.
  struct NeighbourMean {
    Words turn, step, step_change;
    int step_error;
    uint32_t distance;
  };

  template <bool kPlain>
  [[gnu::noinline, gnu::flatten]] void code_body() {
    const Pose old = columns_.load<kPlain>(step_.old);
    Pose now = Coder::kEncodes ? columns_.load<kPlain>(step_.now) : Pose{};
    BodyTrack last = load_as<BodyTrack>(step_.track + context_.shape.group_at);
    const bool was_still = last.logs[0] == 0;
    // If nothing else has changed, then the body has.
    if (step_.has_changed && !coder_.bit(stats_.moves[was_still], differ(old, now))) return;
    if (was_still) {
      last.orientation = columns_.unpack(old);
      ground_.vote(old.place);
    } else if (step_.last.duration != step_.duration) {
      stretch(last);
    }
    const int32_t tilt = tilt_of(last.orientation);
    const int32_t gap = ground_.gap_of(old.place[2], tilt);
    const uint32_t fall = ground_.fall_in(step_.duration, step_.last.duration);
    const auto next_gap = static_cast<int32_t>(gap + last.step[2] - fall - (fall >> 1));
    const BodyMode kind = was_still ? waking : mode_of(last, gap, next_gap);
    const NeighbourMean nearby = neighbour_mean(old.place, last, kind);
    ModeStats& mode = stats_.modes[kind];
    const int boost = 11 - top_bit(std::min(mode.seen, 2048U) + 64);
    BodyErrors<Coder> errors(coder_, context_, stats_, mode, known_of(last, nearby, next_gap));

    const int log_error = errors.expected(0);
    Mix<1> turning(mode.turn, {shift_down(last.turn, 1), shift_down(nearby.turn - last.turn, 1)},
                   log_error + body_.scale.log_of_part());
    const Words turn_guess = last.turn + turning.sum();
    code_rotation(errors, old, last.orientation, turned(last.orientation, turn_guess), log_error,
                  now);
    now.parts = columns_.store<kPlain>(step_.now, 0, now.parts);
    BodyTrack next{.orientation = columns_.unpack(now)};
    next.turn = turn_between(last.orientation, next.orientation);
    const Words turn_error = next.turn - turn_guess;
    turning.learn(turn_error, boost);

    Words step_error{};
    if (kPlain || body_.has_position) {
      const Words roll = kind >= landing ? Words{} : ground_.roll_of(next, tilt);
      const Words pull = {0, 0, kind >= landing ? 0 - fall : static_cast<uint32_t>(gap), 0};
      Mix<3> stepping(mode.step,
                      {shift_down(last.step, 1), shift_down(nearby.step - last.step, 1),
                       last.step_change, nearby.step_change, roll, pull},
                      errors.expected(3));
      const Words guess = last.step + stepping.sum();
      now.place = columns_.store<kPlain>(
          step_.now, 3, errors.template code<3>(columns_.from(3), old.place, guess, now.place));
      next.step = (now.place - old.place) << 4;
      next.step_change = next.step - last.step;
      step_error = next.step - guess;
      stepping.learn(step_error, boost);
      ground_.learn(kind, tilt, gap, static_cast<int32_t>(next.step_change[2] + fall));
    }
    errors.learn(boost);
    mode.seen += mode.seen < 2048;
    write_track(next, turn_error, step_error);
  }

  [[gnu::noinline]] void stretch(BodyTrack& last) const {
    const int64_t ratio =
        (int64_t{std::min(step_.duration, 8 * step_.last.duration)} << 16) / step_.last.duration;
    for (size_t lane = 0; lane < 3; ++lane) {
      last.turn[lane] = static_cast<uint32_t>(Ints(last.turn)[lane] * ratio >> 16);
      last.step[lane] = static_cast<uint32_t>(Ints(last.step)[lane] * ratio >> 16);
    }
  }

  /// A body on the ground, where neighbours tell next to nothing, stands in for them itself.
  NeighbourMean neighbour_mean(Words place, const BodyTrack& last, BodyMode kind) {
    Neighbours::Found found;
    if (kind >= landing && context_.neighbours != nullptr) {
      const auto low_half = [&](Words words) {
        return Ints(shift_down(words, place_shift_) << 16) >> 16;
      };
      const Shorts point =
          narrow(low_half((place << 4) + shift_down(last.step, 1)), low_half(last.step << 2));
      found = context_.neighbours->nearest(point);
      context_.neighbours->add(point, step_.next_track);
    }
    const uint8_t* nearest = found.tracks[0] != nullptr ? found.tracks[0] : step_.track;
    const auto a = load_as<BodyTrack>(nearest + context_.shape.group_at);
    const auto b = load_as<BodyTrack>((found.tracks[1] != nullptr ? found.tracks[1] : nearest) +
                                      context_.shape.group_at);
    return {shift_down(a.turn + b.turn, 1), shift_down(a.step + b.step, 1),
            shift_down(a.step_change + b.step_change, 1), (a.logs[1] + b.logs[1]) >> 1,
            static_cast<uint32_t>(found.distance)};
  }

  Shorts known_of(const BodyTrack& last, const NeighbourMean& nearby, int32_t next_gap) const {
    const Words sizes = {static_cast<uint32_t>(sum_of(sizes_of(nearby.turn - last.turn))),
                         nearby.distance,
                         static_cast<uint32_t>(std::max(next_gap, 0)) + ground_.margin(), 0};
    Ints logs = logs_of(sizes + 24);
    logs[3] = nearby.step_error;
    return Shorts(shuffle<0, 1, 4, 5>(Words(lanes_of(last.logs)), Words(narrow(logs, logs))));
  }

  BodyMode mode_of(const BodyTrack& last, int32_t gap, int32_t next_gap) const {
    const int on_ground = last.logs[3] < stats_.step_level - 365 ? creeping : rolling;
    const int aloft = next_gap < 6 * ground_.margin() ? landing : flying;
    return static_cast<BodyMode>(gap < ground_.margin() ? on_ground : aloft);
  }

  void code_rotation(BodyErrors<Coder>& errors, const Pose& old, Quaternion from, Ints ahead,
                     int log_error, Pose& now) {
    const auto parts = std::bit_cast<std::array<int32_t, 4>>(ahead);
    now.largest = code_largest(old.largest, now.largest, parts, log_error);
    const std::array<uint8_t, 4>& lanes = columns_.lanes(now.largest);
    const int32_t sign = parts[lanes[3]] < 0 ? -1 : 1;
    // A change is predicted where there is one, since fixed point may be coarser than the columns.
    const bool is_change = now.largest == old.largest;
    const auto target = [&](size_t at) {
      const int32_t part = sign * parts[lanes[at]] - (is_change ? from[lanes[at]] : 0);
      return static_cast<uint32_t>(body_.scale.to_parts(part) +
                                   (is_change ? 0 : body_.scale.middle()));
    };
    now.parts = errors.template code<0>(columns_.from(0), is_change ? old.parts : Words{},
                                        Words{target(0), target(1), target(2), 0}, now.parts);
  }

  uint32_t code_largest(uint32_t old, uint32_t largest, const std::array<int32_t, 4>& ahead,
                        int log_error) {
    const BitMeter meter(coder_, context_, columns_.largest());
    const std::array<uint8_t, 4>& lanes = columns_.lanes(old);
    const auto size = [&](size_t at) {
      return std::abs(ahead[lanes[at]]) * 4 + static_cast<int>(at);
    };
    const int32_t rival = std::max(std::max(size(0), size(1)), size(2));
    const int32_t lead = (size(3) >> 2) - (rival >> 2);
    const int sureness = std::clamp(
        (log_of(std::abs(lead)) - body_.scale.log_of_part() - log_error + 2 * kOctave) >> 8, 0, 7);
    if (!coder_.bit(stats_.largest[2 * sureness + (lead < 0)], largest != old)) return old;
    const uint32_t runner_up = (rival & 3) + ((rival & 3U) >= (old & 3));
    if (coder_.bit(stats_.runner_up, largest == runner_up)) {
      largest = runner_up;
    } else {
      const uint32_t small = coder_.uniform(std::min(largest, 4U), 5);
      largest = small < 4 ? small : code_bits(coder_, largest, columns_.largest().width);
    }
    step_.store(columns_.largest(), largest);
    return largest;
  }

  void write_track(BodyTrack& next, Words turn_error, Words step_error) {
    const Ints logs = logs_of(sums_of(sizes_of(turn_error), sizes_of(step_error),
                                      sizes_of(next.turn), sizes_of(next.step)) +
                              Words{64, 24, 64, 24}) |
                      1;
    const Shorts narrowed = narrow(logs, logs);
    std::memcpy(&next.logs, &narrowed, sizeof next.logs);
    stats_.step_level += (logs[3] - stats_.step_level + 256) >> 9;
    std::memcpy(step_.next_track + context_.shape.group_at, &next, sizeof next);
  }

  Coder& coder_;
  const TableContext& context_;
  const Body& body_;
  BodyStats& stats_;
  GroundModel ground_;
  Step<Coder>& step_;
  BodyColumns columns_;
  /// Scales places so that a usual step is a good part of how far neighbours are looked for.
  int place_shift_;
};

}  // namespace snaprelay::codec::records
