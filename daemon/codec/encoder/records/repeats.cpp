#include "codec/encoder/records/repeats.hpp"

#include <bit>
#include <tuple>

#include "codec/format/records/vector.hpp"

namespace snaprelay::codec::records {
namespace {

/// Longer records fill a frame so that find_runs() sees them.
constexpr size_t kMostTiledStride = 768;
constexpr size_t kMostArrays = 6;
constexpr size_t kBlockBytes = 16;

/// For each stride and block of the frame, how much more its bytes repeat at that stride than at
/// most others.
class Repeats {
 public:
  Repeats(Bytes frame, size_t most_stride)
      : blocks_((frame.size() + kBlockBytes - 1) / kBlockBytes),
        excess_((most_stride + 1) * blocks_) {
    Buffer padded(most_stride + (blocks_ + 1) * kBlockBytes);
    std::ranges::copy(frame, padded.begin() + static_cast<ptrdiff_t>(most_stride));
    const uint8_t* zeros = &padded[padded.size() - kBlockBytes];
    for (size_t block = 0; block < blocks_; ++block) {
      const uint8_t* at = &padded[most_stride + block * kBlockBytes];
      const uint32_t busy = ~equal_bytes(at, zeros);
      const size_t reach = std::min(most_stride, block * kBlockBytes + kBlockBytes / 2);
      int sum = 0;
      for (size_t stride = 1; stride <= reach; ++stride) {
        const uint32_t equal = equal_bytes(at, at - stride);
        // Zeros meet by chance far more often than other bytes do.
        const int score = 4 * std::popcount(equal << 16 | (equal & busy));
        excess_[stride * blocks_ + block] = static_cast<int16_t>(score);
        sum += score;
      }
      for (size_t stride = 1; stride <= reach; ++stride) {
        excess_[stride * blocks_ + block] -=
            static_cast<int16_t>(sum / static_cast<int>(reach) + 3);
      }
    }
  }

  struct Span {
    int score = 0;
    size_t begin = 0;
    size_t end = 0;
  };

  /// Only spans of two strides and more count.
  Span best_span(size_t stride) const {
    Span best;
    int sum = 0;
    for (size_t block = 0, begin = 0; block < blocks_; ++block) {
      sum += excess_[stride * blocks_ + block];
      if (sum <= 0) std::tie(sum, begin) = std::pair(0, block + 1);
      if (sum > best.score && (block + 2 - begin) * kBlockBytes >= 2 * stride)
        best = {sum, begin, block + 1};
    }
    return best;
  }

  void forget(Span span) {
    for (size_t row = 0; row < excess_.size(); row += blocks_) {
      std::fill_n(&excess_[row + span.begin], span.end - span.begin, int16_t{-8});
    }
  }

 private:
  size_t blocks_;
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
    Repeats::Span best;
    size_t found = 0;
    for (size_t stride = kLeastPlainStride; stride <= most; ++stride) {
      const Repeats::Span span = repeats.best_span(stride);
      if (span.score > best.score) std::tie(best, found) = std::pair(span, stride);
    }
    if (best.score < kLeastScore) break;
    // A multiple of the true stride may reach over into another array.
    Repeats::Span taken = best;
    for (size_t stride = found; stride >= kLeastPlainStride; --stride) {
      const Repeats::Span own = found % stride == 0 ? repeats.best_span(stride) : Repeats::Span{};
      if (3 * own.score < best.score) continue;
      if (std::ranges::count(strides, stride) == 0) strides.push_back(stride);
      if (own.end - own.begin < taken.end - taken.begin) taken = own;
    }
    repeats.forget(taken);
  }
  return strides;
}

}  // namespace snaprelay::codec::records
