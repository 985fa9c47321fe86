#include "codec/encoder/records/strides.hpp"

#include <array>
#include <optional>
#include <tuple>

#include "codec/format/records/numbers.hpp"
#include "codec/format/records/vector.hpp"

namespace snaprelay::codec::records {
namespace {

constexpr size_t kLeastStride = 5;
constexpr size_t kMostStride = 2048;
constexpr size_t kLeastRecords = 3;
constexpr size_t kSampleBytes = 2048;
/// A byte is compared with its like in this many records either way.
constexpr size_t kReach = 4;
/// Up to 7 arrays, with what lies between, fit a layout.
constexpr int kMaxDepth = 3;

/// For each stride, how many in 1,024 of the bytes that are not 0 come again at that distance.
std::vector<uint32_t> score_strides(Bytes bytes, size_t most) {
  const size_t sample_bytes = std::min(bytes.size(), kSampleBytes + most);
  const Bytes sample = bytes.subspan((bytes.size() - sample_bytes) / 2, sample_bytes);
  // A zero becomes a value that is rare elsewhere, so that it matches nothing.
  Buffer marked(sample.begin(), sample.end());
  std::vector<uint32_t> busy_before(sample_bytes + 1);
  for (size_t at = 0; at < sample_bytes; ++at) {
    busy_before[at + 1] = busy_before[at] + (sample[at] != 0);
    if (sample[at] == 0) marked[at] = 0xa7;
  }
  std::vector<uint32_t> scores(most + 1);
  for (size_t stride = 1; stride <= most; ++stride) {
    const size_t size = std::min(sample_bytes - stride, kSampleBytes);
    const size_t matches = size - count_differences(&marked[stride], sample.data(), size);
    scores[stride] = 1024 * matches / (busy_before[stride + size] - busy_before[stride] + 16);
  }
  return scores;
}

/// Each byte as a class of values, which is never 0. Small numbers of either sign come to look
/// alike, and so do the top bytes of floats of one size.
Buffer blur(Bytes frame) {
  Buffer blurred(frame.size());
  std::ranges::transform(frame, blurred.begin(),
                         [](uint8_t byte) { return byte >= 0xf8 ? 1 : (byte & 0x78) | 1; });
  return blurred;
}

/// What is known of a frame beside its bytes.
struct Clues {
  size_t growth_bytes = 0;
  /// Then bytes match by chance far more often.
  bool is_blurred = false;
};

uint32_t median_of(std::vector<uint32_t> scores) {
  const auto middle = scores.begin() + std::ssize(scores) / 2;
  std::ranges::nth_element(scores, middle);
  return *middle;
}

/// 0 if none stands out.
size_t find_stride(Bytes bytes, Clues clues) {
  const size_t most = std::min(bytes.size() / kLeastRecords, kMostStride);
  if (most < kLeastStride) return 0;
  std::vector<uint32_t> scores = score_strides(bytes, most);
  const uint32_t usual = median_of(scores);
  if (clues.is_blurred) {
    for (uint32_t& score : scores) score -= std::min(score, usual);
  }
  // A true stride's multiples score too, which evens out chance.
  const auto merit = [&](size_t stride) {
    uint32_t sum = 2 * scores[stride];
    uint32_t terms = 2;
    for (size_t times = 2; times <= 3 && times * stride <= most; ++times, ++terms)
      sum += scores[times * stride];
    return clues.growth_bytes % stride == 0 ? sum / terms : sum / terms * 3 / 4;
  };
  size_t best = kLeastStride;
  for (size_t stride = kLeastStride; stride <= most; ++stride) {
    if (merit(stride) > merit(best)) best = stride;
  }
  size_t least = kLeastStride;
  while (best % least != 0 || merit(least) < merit(best) * 3 / 4) ++least;
  return merit(least) >= (clues.is_blurred ? 80 : 2 * usual + 32) ? least : 0;
}

/// For each byte, the parts of a bit that knowing its like in nearby records would save.
std::vector<int> gains_at_stride(Bytes bytes, size_t stride) {
  std::array<uint32_t, 256> shares = {};
  for (const uint8_t byte : bytes) ++shares[byte];
  for (uint32_t& share : shares) share = 4096 * share / bytes.size() + 1;
  std::vector<int> gains(bytes.size());
  for (size_t at = 0; at < bytes.size(); ++at) {
    uint32_t seen = 0;
    uint32_t same = 0;
    for (size_t step = stride; step <= kReach * stride; step += stride) {
      for (const size_t other : {at - step, at + step}) {
        if (other >= bytes.size()) continue;
        ++seen;
        same += bytes[other] == bytes[at];
      }
    }
    const uint32_t share = shares[bytes[at]];
    gains[at] = log_of(4096 * same + share) - log_of((seen + 1) * share);
  }
  return gains;
}

struct Stretch {
  size_t begin = 0;
  size_t end = 0;
  size_t stride = 0;
};

/// Where the records of the clearest array lie, give or take a few bytes.
std::optional<Stretch> find_array(Bytes bytes, Clues clues) {
  const size_t stride = find_stride(bytes, clues);
  if (stride == 0) return std::nullopt;
  const std::vector<int> gains = gains_at_stride(bytes, stride);
  // Each column is judged against its own mean, so that a noisy one does not end the array.
  std::vector<int> means(stride);
  const auto stretch_at = [&](bool relative, int64_t& most) {
    Stretch best{.stride = stride};
    int64_t sum = most = 0;
    for (size_t at = 0, begin = 0, column = 0; at < gains.size(); ++at) {
      sum += relative ? (means[column] > 0 ? gains[at] - means[column] / 4 + 16 : 1) : gains[at];
      column = column + 1 == stride ? 0 : column + 1;
      if (sum < 0) std::tie(sum, begin) = std::pair(0, at + 1);
      if (sum > most) std::tie(most, best.begin, best.end) = std::tuple(sum, begin, at + 1);
    }
    return best;
  };
  int64_t gain = 0;
  const Stretch rough = stretch_at(false, gain);
  if (gain < 64 * kOctave || rough.end - rough.begin < 2 * stride) return std::nullopt;
  for (size_t at = rough.begin; at < rough.end; ++at) means[at % stride] += gains[at];
  for (int& mean : means) mean /= static_cast<int>((rough.end - rough.begin) / stride);
  const Stretch fine = stretch_at(true, gain);
  return fine.end - fine.begin >= 2 * stride ? fine : rough;
}

/// The whole records, ending at `end`, that best cover the stretch.
Run run_ending_at(const Stretch& stretch, size_t end) {
  const size_t stride = stretch.stride;
  const size_t count = std::min((end - stretch.begin + stride / 2) / stride, end / stride);
  return {end - count * stride, stride, count};
}

void add_plain_run(size_t begin, size_t end, std::vector<Run>& runs) {
  if (begin < end) runs.push_back({begin, end - begin, 1});
}

/// Cuts out the array at `stretch`, and looks for more on either side.
void cut_arrays(Bytes frame, size_t begin, size_t end, std::optional<Stretch> stretch, int depth,
                std::vector<Run>& runs) {
  if (!stretch) return add_plain_run(begin, end, runs);
  const size_t word = stretch->stride % 4 == 0 && frame.size() % 4 == 0 ? 4 : 1;
  Run run = run_ending_at(*stretch, std::min((stretch->end + word - 1) / word * word, end - begin));
  run.offset_bytes += begin;
  const auto cut = [&](size_t from, size_t to) {
    const auto found = depth > 1 ? find_array(frame.subspan(from, to - from), {}) : std::nullopt;
    cut_arrays(frame, from, to, found, depth - 1, runs);
  };
  cut(begin, run.offset_bytes);
  runs.push_back(run);
  cut(run.end(), end);
}

std::vector<std::vector<Run>> find_ways(Bytes frame, Clues clues) {
  const std::optional<Stretch> stretch = find_array(frame, clues);
  if (!stretch) return {};
  std::vector<std::vector<Run>> ways(2);
  const Run to_end = run_ending_at(*stretch, frame.size());
  add_plain_run(0, to_end.offset_bytes, ways[0]);
  ways[0].push_back(to_end);
  cut_arrays(frame, 0, frame.size(), stretch, kMaxDepth, ways[1]);
  if (ways[0] == ways[1]) ways.pop_back();
  std::erase_if(ways, [&](const std::vector<Run>& runs) {
    size_t array_bytes = 0;
    for (const Run& run : runs) array_bytes += run.count > 1 ? run.count * run.record_bytes : 0;
    return 2 * array_bytes < frame.size();
  });
  return ways;
}

}  // namespace

std::vector<std::vector<Run>> find_runs(Bytes frame, size_t growth_bytes) {
  std::vector<std::vector<Run>> ways = find_ways(frame, {growth_bytes});
  // Tightly packed records have few bytes in common.
  return ways.empty() ? find_ways(blur(frame), {growth_bytes, true}) : ways;
}

}  // namespace snaprelay::codec::records
