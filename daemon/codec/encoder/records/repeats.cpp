#include "codec/encoder/records/repeats.hpp"

#include <tuple>

#include "codec/format/records/vector.hpp"

namespace snaprelay::codec::records {
namespace {

/// Longer records fill a frame so that find_runs() sees them.
constexpr size_t kMostTiledStride = 768;
constexpr size_t kMostArrays = 6;
constexpr size_t kBlockBytes = 16;

constexpr size_t kStridesAtOnce = 4;

/// std::popcount is a library call where the compiler may not assume the instruction.
int count_bits(uint32_t bits) {
  bits -= bits >> 1 & 0x55555555;
  bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
  return static_cast<int>(((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24);
}

/// For each stride and block of the frame, how much more its bytes repeat at that stride than at
/// most others.
class Repeats {
 public:
  Repeats(Bytes frame, size_t most_stride)
      : blocks_((frame.size() + kBlockBytes - 1) / kBlockBytes),
        strides_((most_stride / kStridesAtOnce + 1) * kStridesAtOnce),
        excess_(strides_ * blocks_) {
    Buffer padded(most_stride + (blocks_ + 1) * kBlockBytes);
    std::ranges::copy(frame, padded.begin() + static_cast<ptrdiff_t>(most_stride));
    const uint8_t* zeros = &padded[padded.size() - kBlockBytes];
    for (size_t block = 0; block < blocks_; ++block) {
      const uint8_t* at = &padded[most_stride + block * kBlockBytes];
      const uint32_t busy = ~equal_bytes(at, zeros);
      const size_t reach = std::min(most_stride, block * kBlockBytes + kBlockBytes / 2);
      int16_t* row = &excess_[block * strides_];
      int sum = 0;
      for (size_t stride = 1; stride <= reach; ++stride) {
        const uint32_t equal = equal_bytes(at, at - stride);
        // Zeros meet by chance far more often than other bytes do.
        const int score = 4 * count_bits(equal << 16 | (equal & busy));
        row[stride] = static_cast<int16_t>(score);
        sum += score;
      }
      const auto usual = static_cast<int16_t>(sum / std::max(static_cast<int>(reach), 1) + 3);
      for (int16_t& score : std::span(row + 1, reach)) score = static_cast<int16_t>(score - usual);
    }
  }

  struct Span {
    int score = 0;
    size_t begin = 0;
    size_t end = 0;
  };

  /// By stride. Only spans of two strides and more count.
  std::vector<Span> best_spans() const {
    using FourShorts = int16_t __attribute__((vector_size(8)));
    std::vector<Span> spans(strides_);
    for (size_t first = 0; first < strides_; first += kStridesAtOnce) {
      const Ints least_bytes = 2 * (Ints{0, 1, 2, 3} + static_cast<int32_t>(first));
      Ints sum{}, begin{}, end{}, best{}, best_begin{}, best_end{};
      for (size_t block = 0; block < blocks_; ++block) {
        sum +=
            __builtin_convertvector(load_as<FourShorts>(&excess_[block * strides_ + first]), Ints);
        end += 1;
        const Ints goes_on = sum > 0;
        sum &= goes_on;
        begin = goes_on ? begin : end;
        const Ints better = (sum > best) & ((end + 1 - begin) * int{kBlockBytes} >= least_bytes);
        best = better ? sum : best;
        best_begin = better ? begin : best_begin;
        best_end = better ? end : best_end;
      }
      for (size_t lane = 0; lane < kStridesAtOnce; ++lane) {
        spans[first + lane] = {best[lane], static_cast<size_t>(best_begin[lane]),
                               static_cast<size_t>(best_end[lane])};
      }
    }
    return spans;
  }

  void forget(Span span) {
    std::fill_n(excess_.data() + span.begin * strides_, (span.end - span.begin) * strides_,
                int16_t{-8});
  }

 private:
  size_t blocks_;
  /// From 0, and rounded up.
  size_t strides_;
  /// A row for each block.
  std::vector<int16_t> excess_;
};

}  // namespace

// Takes the clearest array out of the evidence, and looks again.
std::vector<size_t> likely_strides(Bytes frame) {
  constexpr int kLeastScore = 32;
  const size_t most = std::min(frame.size() / kLeastTiledRecords, kMostTiledStride);
  Repeats repeats(frame, most);
  std::vector<size_t> strides;
  for (size_t round = 0; round < kMostArrays; ++round) {
    const std::vector<Repeats::Span> spans = repeats.best_spans();
    Repeats::Span best;
    size_t found = 0;
    for (size_t stride = kLeastPlainStride; stride <= most; ++stride) {
      if (spans[stride].score > best.score)
        std::tie(best, found) = std::pair(spans[stride], stride);
    }
    if (best.score < kLeastScore) break;
    // A multiple of the true stride may reach over into another array.
    Repeats::Span taken = best;
    for (size_t stride = found; stride >= kLeastPlainStride; --stride) {
      const Repeats::Span own = found % stride == 0 ? spans[stride] : Repeats::Span{};
      if (3 * own.score < best.score) continue;
      if (std::ranges::count(strides, stride) == 0) strides.push_back(stride);
      if (own.end - own.begin < taken.end - taken.begin) taken = own;
    }
    repeats.forget(taken);
  }
  return strides;
}

}  // namespace snaprelay::codec::records
