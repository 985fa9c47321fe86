#include "codec/encoder/records/arrays.hpp"

#include <array>

#include <tuple>

#include "codec/encoder/records/repeats.hpp"
#include "codec/format/records/numbers.hpp"

namespace snaprelay::codec::records {
namespace {

/// The work grows with the size times the strides, and longer arrays show without this search.
constexpr size_t kMostTiledBytes = 8192;

/// How far into a frame a header may hold the counts of its arrays.
constexpr size_t kHeaderBytes = 32;

// What a tiling gains or loses, in bits, beside what its arrays' bytes say. A byte's evidence of
// where an array ends is worth a few bits, so these settle the ends.
constexpr int kArrayBits = 28;
constexpr int kGapBits = 14;
constexpr int kTrailerBits = 16;
constexpr int kCountBeforeBits = 32;
constexpr int kCountInHeaderBits = 12;

/// Running sums of what each byte gains from following its like at that stride, in kOctave parts of
/// a bit. The model has a byte repeat a third of the time, and come near a sixth of the time.
std::vector<int> summed_gains(Bytes frame, size_t stride) {
  constexpr uint32_t kWhole = 4096;
  constexpr int kNear = 4;
  std::array<uint32_t, 256> shares = {};
  for (const uint8_t byte : frame) ++shares[byte];
  std::array<int, 256> equal{}, near{};
  for (size_t byte = 0; byte < 256; ++byte) {
    const auto share =
        static_cast<uint32_t>((kWhole * shares[byte] + 256 * 16) / (frame.size() + 256));
    equal[byte] = log_of(kWhole / 3 + share / 2 + 1) - log_of(share + 1);
    near[byte] = log_of(kWhole / (12 * kNear) + share / 2 + 1) - log_of(share + 1);
    // Where zeros abound, one that repeats says little, but it never speaks against an array.
    equal[byte] = std::max(equal[byte], kOctave / 8);
  }
  std::vector<int> sums(frame.size() + 1);
  for (size_t at = stride; at < frame.size(); ++at) {
    const auto from = [&](size_t back) {
      return back <= at ? std::abs(static_cast<int8_t>(frame[at] - frame[at - back])) : 128;
    };
    // Records often alternate, as teams do, which must not speak for twice the stride.
    const int apart = from(2 * stride) == 0 ? 0 : from(stride);
    sums[at + 1] = sums[at] + (apart == 0       ? equal[frame[at]]
                               : apart <= kNear ? near[frame[at]]
                                                : -kOctave / 2);
  }
  return sums;
}

/// The counts that an integer of 1, 2 or 4 bytes, in either order, gives if it ends at `at` and
/// starts no sooner than `from`.
std::array<size_t, 4> counts_between(Bytes frame, size_t from, size_t at) {
  const size_t room = at - from;
  if (room < 2) return {room == 1 ? frame[from] : size_t{0}};
  const auto back = [&](size_t by) -> size_t { return frame[at - by]; };
  const bool is_word = room >= 4 && back(1) == 0 && back(2) == 0;
  return {back(1), back(2) + 256 * back(1), back(1) + 256 * back(2),
          is_word ? back(4) + 256 * back(3) : 0};
}

/// The best tiling of a frame's first bytes that ends with an array.
struct Tiling {
  int score = INT32_MIN / 2;
  Run last;
  /// Where the array before that one ends; 0 if there is none.
  size_t previous_end = 0;
};

class Tiler {
 public:
  explicit Tiler(Bytes frame) : frame_(frame) {
    for (const size_t stride : likely_strides(frame))
      strides_.push_back({stride, summed_gains(frame, stride)});
    for (size_t stride = 2; stride < kLeastPlainStride; ++stride) {
      strides_.push_back({stride, summed_gains(frame, stride)});
      for (int& sum : strides_.back().sums) sum /= 4;
    }
    for (const uint8_t byte : frame.first(std::min(frame.size(), kHeaderBytes))) {
      if (byte >= kLeastTiledRecords && std::ranges::count(header_counts_, byte) == 0)
        header_counts_.push_back(byte);
    }
  }

  /// With `needs_counts`, only arrays whose length stands in the header or right before them, and
  /// nothing else after the first.
  std::vector<Run> best(bool needs_counts) {
    tilings_.assign(frame_.size() + 1, {});
    tilings_[0].score = 0;
    for (Stride& stride : strides_) stride.open.assign(frame_.size() + 1, {});
    return needs_counts ? best_counted() : best_loose();
  }

 private:
  struct Stride {
    size_t bytes;
    std::vector<int> sums;
    /// By where they end so far, the best tilings whose last array, of this stride, may go on.
    std::vector<Tiling> open;
  };

  /// A header costs nothing, since most frames have one.
  static int gap_cost(size_t begin, size_t end) {
    return begin == end || begin == 0 ? 0 : kGapBits * kOctave;
  }

  /// Offers the array as the next after the tiling that ends at `previous_end`.
  void add_array(std::vector<Tiling>& ends, const Stride& stride, size_t previous_end, size_t at,
                 size_t count, int bonus_bits) {
    const Run run{at, stride.bytes, count};
    if (count < kLeastTiledRecords || run.end() > frame_.size()) return;
    // Of a stride and its multiple, which explain as much, the shorter has less to learn.
    const int bits = bonus_bits - kArrayBits - static_cast<int>(std::min(stride.bytes, size_t{64}));
    const int score = tilings_[previous_end].score - gap_cost(previous_end, at) + bits * kOctave +
                      stride.sums[run.end()] - stride.sums[at + stride.bytes];
    if (score > ends[run.end()].score) ends[run.end()] = {score, run, previous_end};
  }

  void add_counted(const Stride& stride, size_t previous_end, size_t at, bool is_in_header) {
    // In a header, the next byte may as well be the count of another array.
    const int bonus_bits = at <= kHeaderBytes ? kCountInHeaderBits + 2 : kCountBeforeBits;
    for (const size_t count : counts_between(frame_, previous_end, at))
      add_array(tilings_, stride, previous_end, at, count, bonus_bits);
    if (at == 0 || !is_in_header) return;
    for (const size_t count : header_counts_)
      add_array(tilings_, stride, previous_end, at, count, kCountInHeaderBits);
  }

  void add_only_array(const Stride& stride, size_t at) {
    const size_t count = (frame_.size() - at) / stride.bytes;
    if (2 * at <= kHeaderBytes && at + count * stride.bytes == frame_.size() &&
        std::ranges::count(counts_between(frame_, 0, at), count) != 0) {
      add_array(tilings_, stride, 0, at, count, 0);
    }
  }

  std::vector<Run> best_counted() {
    for (size_t at = 1; at < frame_.size(); ++at) {
      for (const Stride& stride : strides_) {
        if (stride.bytes < kLeastPlainStride) {
          add_only_array(stride, at);
          continue;
        }
        if (2 * at < frame_.size()) add_counted(stride, 0, at, at <= kHeaderBytes);
        for (const size_t gap : {0, 1, 2, 4}) {
          if (gap < at && tilings_[at - gap].last.record_bytes != 0)
            add_counted(stride, at - gap, at, gap == 0);
        }
      }
    }
    return runs_ending_at(tilings_.back().last.record_bytes != 0 ? frame_.size() : 0);
  }

  std::vector<Run> best_loose() {
    size_t best_end = 0;
    for (size_t at = 0; at <= frame_.size(); ++at) {
      for (Stride& stride : strides_) close_array(stride, at);
      if (tilings_[at].score > tilings_[best_end].score - gap_cost(best_end, at)) best_end = at;
      for (Stride& stride : strides_) {
        if (stride.bytes < kLeastPlainStride) continue;
        add_array(stride.open, stride, best_end, at, kLeastTiledRecords, 0);
        add_counted(stride, best_end, at, true);
      }
    }
    const int with_trailer =
        tilings_[best_end].score - gap_cost(best_end, frame_.size()) - kTrailerBits * kOctave;
    return runs_ending_at(tilings_.back().score >= with_trailer ? frame_.size() : best_end);
  }

  void close_array(Stride& stride, size_t at) {
    const Tiling own = stride.open[at];
    if (own.last.record_bytes == 0) return;
    if (own.score > tilings_[at].score) tilings_[at] = own;
    if (at + stride.bytes > frame_.size()) return;
    Tiling longer = own;
    ++longer.last.count;
    longer.score += stride.sums[at + stride.bytes] - stride.sums[at];
    if (longer.score > stride.open[at + stride.bytes].score)
      stride.open[at + stride.bytes] = longer;
  }

  std::vector<Run> runs_ending_at(size_t end) const {
    std::vector<Run> runs;
    if (end == 0) return runs;
    if (end < frame_.size()) runs.push_back({end, frame_.size() - end, 1});
    while (end != 0) {
      const Tiling& tiling = tilings_[end];
      runs.push_back(tiling.last);
      end = tiling.previous_end;
      if (end < tiling.last.offset_bytes) runs.push_back({end, tiling.last.offset_bytes - end, 1});
    }
    std::ranges::reverse(runs);
    return runs;
  }

  Bytes frame_;

  std::vector<Stride> strides_;
  std::vector<size_t> header_counts_;
  std::vector<Tiling> tilings_;
};

}  // namespace

std::vector<std::vector<Run>> tile_frame(Bytes frame) {
  if (frame.size() < kLeastTiledRecords * kLeastPlainStride || frame.size() > kMostTiledBytes)
    return {};
  Tiler tiler(frame);
  return {tiler.best(true), tiler.best(false)};
}

}  // namespace snaprelay::codec::records
