#pragma once

#include <cstring>

#include "codec/format/bytes/extrapolator.hpp"
#include "codec/format/bytes/search.hpp"
#include "codec/format/bytes/symbol_coder.hpp"

namespace snaprelay::codec::bytewise {

/// Past this much work, the rest of a frame is coded without mixing.
inline constexpr size_t kMixingWork = 65536;
/// After this many guesses in a row hit an unchanged byte, the match's length is coded instead.
inline constexpr size_t kStreakBytes = 16;

/// Walks a frame, for the encoder and the decoder alike. The encoder's window holds the frame from
/// the start; the decoder's fills as it goes.
template <typename Coder>
class FrameCoder {
 public:
  /// Without a search, an encoder never jumps.
  FrameCoder(Coder& coder, Memory& memory, Search* search)
      : symbols_(coder, memory), memory_(memory), statistics_(memory.statistics), search_(search) {}

  /// Codes the distance and the size, and opens the frame. False if either is out of range.
  bool begin(size_t distance, size_t size_bytes, size_t limit_bytes) {
    if (symbols_.flag(statistics_.same_distance, distance == memory_.distance)) {
      distance = memory_.distance;
    } else {
      distance = symbols_.number(statistics_.distance, distance - 1) + 1;
    }
    const size_t old_size = memory_.frame_at - memory_.reference_at;
    size_bytes = symbols_.flag(statistics_.same_size, size_bytes == old_size)
                     ? old_size
                     : other_than(old_size, statistics_.larger, statistics_.size_change[is_first()],
                                  size_bytes);
    if (distance > kMaxDistance || size_bytes > limit_bytes) return false;

    extrapolator_.set_distances(memory_.distance, static_cast<uint32_t>(distance));
    streams_ = statistics_.favour_stream();
    memory_.distance = static_cast<uint32_t>(distance);
    memory_.open_frame(size_bytes);
    window_ = memory_.window.data();
    at_ = memory_.frame_at;
    lag_ = last_lag_ = std::max<size_t>(old_size, 1);
    return true;
  }

  bool done() const { return at_ == memory_.frame_end; }
  size_t done_bytes() const { return at_ - memory_.frame_at; }
  size_t work() const { return symbols_.work(); }

  /// Codes a run, or a byte, or a jump. False if the payload is malformed.
  bool step() {
    const bool mixing = work() < kMixingWork;
    if (!mixing || streak_ >= kStreakBytes) return match(mixing);
    const size_t quiet = quiet_length();
    if (quiet >= 2) return quiet_run(quiet);

    const ByteContext known = gather_context();
    if (!symbols_.hit(known, window_[at_] == known.guess)) return miss(known, known.guess);
    streak_ = known.guess == known.source ? streak_ + 1 : 0;
    put(known, known.guess, false);
    return true;
  }

  /// Records what the state says about the frame as a whole.
  void end() {
    const auto misses = static_cast<uint32_t>(std::min<size_t>(misses_, 64));
    memory_.mean_misses = memory_.mean_misses - memory_.mean_misses / 16 + misses;
    memory_.keeps_reference = reused_bytes_ * 2 < memory_.frame_at - memory_.reference_at;
  }

 private:
  size_t source() const { return at_ - lag_; }
  uint32_t place() const { return static_cast<uint32_t>(source() - memory_.reference_at); }
  bool is_first() const { return memory_.frame_at == memory_.reference_at; }
  size_t left() const { return memory_.frame_end - at_; }
  bool from_reference() const {
    return source() >= memory_.reference_at && source() < memory_.frame_at;
  }

  /// A result below 0 wraps to a size that every caller refuses.
  size_t other_than(size_t old, Counter& sign, NumberModel& magnitude, size_t value) {
    const bool up = symbols_.flag(sign, value > old);
    const size_t change = symbols_.number(magnitude, (up ? value - old : old - value) - 1) + 1;
    return up ? old + change : old - change;
  }

  size_t matching(size_t limit) const {
    return Coder::kEncodes ? common_length(window_ + at_, window_ + source(), limit) : 0;
  }

  size_t quiet_length() {
    const uint8_t* notes = &memory_.notes[source()];
    if (notes[0] != 0) return 0;
    // Scanning a long run afresh after each break in it would take quadratic time.
    const size_t limit = std::min({left(), lag_, size_t{1024}});
    return 1 + common_length(notes, notes + 1, limit - 1);
  }

  bool quiet_run(size_t length) {
    size_t same = matching(length);
    last_run_held_ = symbols_.run_holds(site_, place(), length, last_run_held_, same == length);
    same = last_run_held_ ? length : symbols_.number(statistics_.run_break[is_first()], same);
    if (!last_run_held_ && same >= length) return false;
    copy(same);
    return last_run_held_ || miss(gather_context(), window_[source()]);
  }

  bool match(bool mixing) {
    const size_t same =
        symbols_.number(statistics_.match_length[outcomes_ >> 1 & 1], matching(left()));
    if (same > left()) return false;
    copy(same);
    streak_ = 0;
    if (done()) return true;
    return mixing ? miss(gather_context(), window_[source()]) : plain_miss();
  }

  void copy(size_t length) {
    if (length == 0) return;
    if (from_reference()) reused_bytes_ += length;
    if constexpr (!Coder::kEncodes) {
      // A source that overlaps the copy repeats, so each pass can take twice as much.
      for (size_t copied = 0; copied < length;) {
        const size_t part = std::min(length - copied, lag_ + copied);
        std::memcpy(window_ + at_ + copied, window_ + source(), part);
        copied += part;
      }
    }
    at_ += length;
    site_ = 0;
    for (size_t i = std::min<size_t>(length, 8); i > 0; --i)
      site_ = site_ * 773 + window_[at_ - i] + 1;
    outcomes_ <<= std::min<size_t>(length, 4);
    extrapolator_.stop();
    jumped_ = false;
  }

  bool wants_jump(size_t context) {
    // Two jumps in a row would let a payload spin without moving on.
    if (jumped_) return false;
    std::optional<size_t> lag;
    if (search_ != nullptr) lag = search_->better_lag(at_, lag_, {last_lag_, end_lag()});
    wanted_lag_ = lag.value_or(0);
    return symbols_.flag(statistics_.jumps[context], lag.has_value());
  }

  /// The lag at which the frame ends where the reference does.
  size_t end_lag() const { return memory_.frame_end - memory_.frame_at; }

  bool jump() {
    size_t lag = last_lag_;
    if (symbols_.flag(statistics_.jump_aligns_ends, wanted_lag_ == end_lag())) {
      lag = end_lag();
    } else if (!symbols_.flag(statistics_.jump_returns, wanted_lag_ == last_lag_)) {
      lag = other_than(lag_, statistics_.jump_goes_forward[is_first()],
                       statistics_.jump_length[is_first()], wanted_lag_);
    }
    last_lag_ = lag_;
    lag_ = lag;
    jumped_ = true;
    extrapolator_.stop();
    return lag > 0 && lag <= at_;
  }

  bool miss(const ByteContext& known, uint8_t excluded) {
    streak_ = 0;
    const size_t changes = std::min(std::popcount(unsigned{known.note} >> kNoteSpreadBits), 3);
    if (wants_jump(changes * 6 + std::popcount(outcomes_ & 3) * 2 + known.from_reference))
      return jump();
    const uint8_t byte = streams_ ? symbols_.stream_byte(known, excluded, window_[at_])
                                  : symbols_.number_byte(known, excluded, window_[at_]);
    if (known.from_reference) {
      const bool is_near = spread_of(static_cast<int8_t>(byte - known.extrapolated)) <= 3;
      statistics_.nearness += (is_near * 65535 - statistics_.nearness) >> 8;
    }
    put(known, byte, true);
    return true;
  }

  bool plain_miss() {
    if (wants_jump(24 + (outcomes_ & 7))) return jump();
    // Numbers that drift are best taken as differences, and new content as it is.
    const bool drifts = from_reference() && (outcomes_ & 15) != 15;
    const uint8_t base = drifts ? window_[source()] : 0;
    const uint32_t context = drifts ? outcomes_ & 3 : 4;
    window_[at_] = base + symbols_.plain_byte(context, window_[at_] - base);
    extrapolator_.stop();
    memory_.notes[at_++] = 1 << kNoteSpreadBits | 7;
    outcomes_ = outcomes_ << 1 | 1;
    ++misses_;
    jumped_ = false;
    return true;
  }

  ByteContext gather_context() {
    ByteContext known;
    known.source = known.extrapolated = window_[source()];
    known.note = memory_.notes[source()];
    known.from_reference = from_reference();
    known.velocity_spread = known.note & 7;
    if (known.from_reference) {
      const Bytes velocities(&memory_.velocities[source()], memory_.frame_at - source());
      known.extrapolated = extrapolator_.extrapolate(known.source, velocities);
      known.velocity_spread = spread_of(static_cast<int8_t>(velocities[0]));
    }
    known.guess = (known.note & 7) <= known.velocity_spread && known.note != 0 ? known.extrapolated
                                                                               : known.source;
    known.outcomes = outcomes_;
    for (size_t i = std::min<size_t>(done_bytes(), 3); i > 0; --i) {
      known.recent = known.recent >> 8 | window_[at_ - i] << 16;
    }
    known.site = site_;
    known.place = place();
    return known;
  }

  void put(const ByteContext& known, uint8_t byte, bool missed) {
    const bool changed = byte != known.source;
    const int changes = ((known.note >> kNoteSpreadBits) << 1 | changed) & 31;
    const int error = static_cast<int8_t>(byte - known.extrapolated);
    const int spread = std::max(spread_of(error), (known.note & 7) - 1);
    memory_.notes[at_] =
        static_cast<uint8_t>(changes == 0 ? 0 : changes << kNoteSpreadBits | spread);
    if (known.from_reference) {
      memory_.velocities[at_] = extrapolator_.follow(known.source, byte, known.note == 0);
      reused_bytes_ += !missed;
    } else {
      extrapolator_.stop();
    }
    window_[at_++] = byte;
    outcomes_ = outcomes_ << 1 | missed;
    misses_ += missed;
    site_ += 0x3779b1;
    jumped_ = false;
  }

  SymbolCoder<Coder> symbols_;
  Memory& memory_;
  Statistics& statistics_;
  Search* search_;
  uint8_t* window_ = nullptr;
  Extrapolator extrapolator_;
  /// Whether missed bytes are coded as a bit stream or as parts of numbers.
  bool streams_ = false;

  size_t at_ = 0;
  size_t lag_ = 1;
  size_t last_lag_ = 1;
  size_t wanted_lag_ = 0;
  bool jumped_ = false;
  bool last_run_held_ = true;
  size_t streak_ = 0;
  uint32_t outcomes_ = 0;
  uint32_t site_ = 0;

  size_t misses_ = 0;
  size_t reused_bytes_ = 0;
};

}  // namespace snaprelay::codec::bytewise
