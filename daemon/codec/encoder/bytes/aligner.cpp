#include "codec/encoder/bytes/aligner.hpp"

#include <cstring>

namespace snaprelay::codec::bytewise {
namespace {

/// A payload this long that has saved nothing yet is given up.
constexpr size_t kHopelessBytes = 4096;
/// A lag is judged on this many bytes: two vectors.
constexpr size_t kLookaheadBytes = 32;
/// Lags this near the present one are always tried, since varints and text shift by a few bytes.
constexpr size_t kNearbyBytes = 4;
/// After this many searches in a frame, each follows fewer links of a chain.
constexpr size_t kThoroughSearches = 256;
constexpr int kThoroughLinks = 24;
constexpr int kHastyLinks = 4;
/// Half of the most that agreement() gives.
constexpr int kAlignedAgreement = 24;

uint32_t four_bytes(const uint8_t* at) {
  return at[0] | at[1] << 8 | at[2] << 16 | uint32_t{at[3]} << 24;
}

}  // namespace

bool Aligner::is_hopeless(size_t payload_bytes) const { return payload_bytes >= kHopelessBytes; }

void Aligner::start(const Memory& memory) {
  memory_ = &memory;
  indexed_ = searches_ = 0;
}

uint32_t Aligner::slot_of(size_t at) const {
  return four_bytes(&memory_->window[at]) * 0x9e3779b1 >> (32 - slot_bits_);
}

void Aligner::index_up_to(size_t end) {
  if (indexed_ == 0) {
    slot_bits_ = std::clamp(static_cast<int>(std::bit_width(memory_->frame_end)), 6, 15);
    newest_.assign(size_t{1} << slot_bits_, 0);
    if (older_.size() < memory_->frame_end) older_.resize(memory_->frame_end);
    indexed_ = 1;
  }
  for (size_t at = indexed_; at < end; ++at) {
    uint32_t& newest = newest_[slot_of(at)];
    older_[at] = newest;
    newest = static_cast<uint32_t>(at);
  }
  indexed_ = end;
}

int Aligner::agreement(size_t at, size_t lag) const {
  // Near bytes count double, since a later jump can still rescue the far ones.
  static constexpr auto kWorth = [] {
    std::array<uint8_t, 2 * kLookaheadBytes> worth{};
    std::fill_n(worth.begin(), kLookaheadBytes, 1);
    return worth;
  }();
  const uint8_t* here = &memory_->window[at];
  const uint8_t* source = here - lag;
  const uint8_t* inside =
      &kWorth[kLookaheadBytes - std::min(kLookaheadBytes, memory_->frame_end - at)];
  uint8_t near = 0;
  uint8_t far = 0;
  for (size_t i = 0; i < 16; ++i) near += (here[i] == source[i] ? 1 : 0) & inside[i];
  for (size_t i = 16; i < 32; ++i) far += (here[i] == source[i] ? 1 : 0) & inside[i];
  return 2 * near + far;
}

std::optional<size_t> Aligner::better_lag(size_t at, size_t lag, std::array<size_t, 2> cheap_lags) {
  const Memory& memory = *memory_;
  const bool from_reference = at - lag >= memory.reference_at && at - lag < memory.frame_at;
  const int staying = agreement(at, lag);
  const bool often_changes = (memory.notes[at - lag] >> kNoteSpreadBits & 3) != 0;
  if (from_reference && often_changes && staying >= kAlignedAgreement) return std::nullopt;

  // The bytes of a bit stream agree by chance, and its own model finds most of what a jump would.
  const int price_scale = memory.statistics.favour_stream() ? 6 : 1;
  int best = staying;
  std::optional<size_t> best_lag;
  const auto consider = [&](size_t candidate, int price) {
    if (candidate == 0 || candidate > at || memory.window[at - candidate] != memory.window[at])
      return;
    // Only the reference has velocities.
    const size_t source = at - candidate;
    if (source < memory.reference_at || source >= memory.frame_at) ++price;
    const int score = agreement(at, candidate) - price * price_scale;
    if (score <= best) return;
    best = score;
    best_lag = candidate;
  };
  for (const size_t cheap : cheap_lags) consider(cheap, 1);
  for (size_t step = 1; step <= kNearbyBytes; ++step) {
    consider(lag + step, 2);
    consider(lag - step, 2);
  }
  index_up_to(at);
  int links = ++searches_ < kThoroughSearches ? kThoroughLinks : kHastyLinks;
  for (size_t source = newest_[slot_of(at)]; source != 0 && links-- > 0; source = older_[source]) {
    consider(at - source, 2);
  }
  return best_lag;
}

}  // namespace snaprelay::codec::bytewise
