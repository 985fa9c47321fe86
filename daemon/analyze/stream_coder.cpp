#include "analyze/stream_coder.hpp"

#include <zstd.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "link/types.hpp"

namespace snaprelay::analyze {
namespace {

constexpr uint32_t kMaxWindowFrames = 64;
/// Charged for each frame kept, so that tiny ones are bounded too.
constexpr size_t kLeastKeptBytes = 1024;

Duration thread_cpu_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + Duration(now.tv_nsec);
}

template <typename Work>
Duration cpu_time_of(Duration clock_cost, Work work) {
  const Duration start = thread_cpu_time();
  work();
  return std::max(Duration{}, thread_cpu_time() - start - clock_cost);
}

}  // namespace

Workbench::Workbench()
    : zstd(ZSTD_createCCtx(), ZSTD_freeCCtx),
      zstd_output(ZSTD_compressBound(kMaxFrameBytes)),
      clock_cost(Duration::max()) {
  ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_compressionLevel, 3);
  for (int i = 0; i < 32; ++i) clock_cost = std::min(clock_cost, cpu_time_of({}, [] {}));
}

StreamCoder::StreamCoder(Workbench& bench, Direction direction, uint32_t max_ack_distance)
    : bench_(bench),
      direction_(direction),
      window_frames_(std::min(max_ack_distance, kMaxWindowFrames)) {}

Outcome StreamCoder::code(const RecordedFrame& frame, uint32_t ack_distance) {
  Outcome outcome{.stored = true};
  codec::Placement placement;
  codec::Basis basis{bench_.profile, direction_};
  const Kept* reference = nullptr;
  uint32_t distance = 0;
  const auto encode = [&] {
    return bench_.encoder.encode(basis, frame.bytes, distance, bench_.payload, next_.state);
  };
  outcome.encode_time = cpu_time_of(bench_.clock_cost, [&] {
    placement = sorter_.place(bench_.profile, direction_, frame.bytes, frame.time);
    reference = reference_in(placement.lane, ack_distance);
    if (reference != nullptr) {
      basis.reference = &reference->state;
      distance = static_cast<uint32_t>(places_[placement.lane] - reference->place);
    }
    outcome.stored = !placement.worth_coding || encode() == codec::Form::stored;
    outcome.payload_bytes = outcome.stored ? frame.bytes.size() : bench_.payload.size();
    sorter_.report(placement.lane, frame.bytes.size(), outcome.payload_bytes);
  });
  outcome.misses_schema = placement.misses_schema;

  if (placement.worth_coding) check_decoding(basis, frame.bytes, outcome);
  if (bench_.costs != nullptr && !outcome.stored) {
    // Accounting is slow, so it gets a run of its own.
    bench_.encoder.account_to(bench_.costs);
    encode();
    bench_.encoder.account_to(nullptr);
  }
  compare_with_zstd(frame.bytes, reference, outcome);
  if (placement.worth_coding && window_frames_ > 0) keep(placement.lane, frame.bytes, ack_distance);
  ++places_[placement.lane];
  ++index_;
  return outcome;
}

const StreamCoder::Kept* StreamCoder::reference_in(uint8_t lane, uint32_t ack_distance) const {
  if (ack_distance == 0) return nullptr;
  const auto found = std::find_if(kept_[lane].rbegin(), kept_[lane].rend(), [&](const Kept& kept) {
    return kept.index + ack_distance <= index_;
  });
  return found == kept_[lane].rend() ? nullptr : &*found;
}

void StreamCoder::check_decoding(const codec::Basis& basis, Bytes frame, Outcome& outcome) {
  bool decoded = true;
  outcome.decode_time = cpu_time_of(bench_.clock_cost, [&] {
    if (outcome.stored) {
      bench_.decoder.absorb(basis, frame, bench_.decoded_state);
    } else {
      decoded = bench_.decoder.decode(basis, bench_.payload, kMaxFrameBytes, bench_.decoded,
                                      bench_.decoded_state);
    }
  });
  // With equal states, the encoder's can stand for the decoder's as a later reference.
  if (decoded && bench_.decoded_state == next_.state &&
      (outcome.stored ||
       std::equal(frame.begin(), frame.end(), bench_.decoded.begin(), bench_.decoded.end()))) {
    return;
  }
  throw std::logic_error("frame " + std::to_string(index_) + " " + std::string(name(direction_)) +
                         " did not decode to what was encoded; this is a bug in snaprelay");
}

void StreamCoder::compare_with_zstd(Bytes frame, const Kept* reference, Outcome& outcome) {
  const auto compress = [&] {
    return ZSTD_compress2(bench_.zstd.get(), bench_.zstd_output.data(), bench_.zstd_output.size(),
                          frame.data(), frame.size());
  };
  outcome.zstd_prefix_time = cpu_time_of(bench_.clock_cost, [&] {
    if (reference != nullptr) {
      ZSTD_CCtx_refPrefix(bench_.zstd.get(), reference->frame.data(), reference->frame.size());
    }
    outcome.zstd_prefix_bytes = compress();
  });
  outcome.zstd_bytes = reference != nullptr ? compress() : outcome.zstd_prefix_bytes;
}

void StreamCoder::keep(uint8_t lane, Bytes frame, uint32_t ack_distance) {
  const auto charge = [](const Kept& kept) { return std::max(kept.state.size(), kLeastKeptBytes); };
  size_t unacked_bytes = 0;
  for (const std::deque<Kept>& kept : kept_) {
    for (auto at = kept.rbegin(); at != kept.rend() && at->index + ack_distance > index_; ++at) {
      unacked_bytes += charge(*at);
    }
  }
  if (unacked_bytes > 0 && unacked_bytes + charge(next_) > link::Settings().reference_limit_bytes)
    return;

  next_.index = index_;
  next_.place = places_[lane];
  next_.frame.assign(frame.begin(), frame.end());
  kept_[lane].push_back(std::exchange(next_, {}));
  const uint64_t age = std::max(ack_distance, window_frames_);
  for (std::deque<Kept>& kept : kept_) {
    for (; kept.size() > 1 && kept[1].index + age <= index_; kept.pop_front())
      next_ = std::move(kept.front());
  }
}

}  // namespace snaprelay::analyze
