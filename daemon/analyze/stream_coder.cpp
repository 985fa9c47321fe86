#include "analyze/stream_coder.hpp"

#include <zstd.h>

#include <algorithm>
#include <ctime>
#include <stdexcept>

namespace snaprelay::analyze {
namespace {

/// zstd's default, and what a game would use.
constexpr int kZstdLevel = 3;
constexpr int kClockCostSamples = 32;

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

CoderContext::CoderContext()
    : zstd(ZSTD_createCCtx(), ZSTD_freeCCtx),
      zstd_output(ZSTD_compressBound(kMaxFrameBytes)),
      clock_cost(Duration::max()) {
  ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_compressionLevel, kZstdLevel);
  for (int i = 0; i < kClockCostSamples; ++i) {
    clock_cost = std::min(clock_cost, cpu_time_of({}, [] {}));
  }
}

StreamCoder::StreamCoder(CoderContext& context, Direction direction)
    : context_(context), encoder_(direction, context.workspace, *this) {
  encoder_.use_profile(context.profile);
}

Outcome StreamCoder::code(const RecordedFrame& frame, uint32_t ack_distance) {
  if (ack_distance == 0) {
    encoder_.give_up_references();
  } else {
    encoder_.acknowledge([&](const auto& sent) { return sent.frames_back >= ack_distance; });
  }
  outcome_ = {};
  coded_at_.reset();
  const Duration start = thread_cpu_time();
  const link::LosslessEncoder::Result result = encoder_.encode(frame.bytes, frame.time);
  const Duration end = coded_at_ ? *coded_at_ : thread_cpu_time();
  outcome_.encode_time = std::max(Duration{}, end - start - context_.clock_cost);
  outcome_.payload_bytes = result.payload_bytes;
  outcome_.stored = !result.head.coded;
  outcome_.misses_schema = result.misses_schema;
  compare_with_zstd(frame.bytes, result);
  ++index_;
  return outcome_;
}

void StreamCoder::on_coded(const Coding& coding) {
  coded_at_ = thread_cpu_time();
  check_decoding(coding);
  context_.findings[static_cast<size_t>(coding.basis.direction)].note(coding.lane, coding.state);
  outcome_.is_without_schema = codec::method_of(coding.state) != codec::Method::schema;
  if (context_.costs == nullptr || !coding.coded) return;
  context_.accountant.account(coding.basis, coding.frame, coding.distance, coding.state,
                              *context_.costs);
}

void StreamCoder::check_decoding(const Coding& coding) {
  bool decoded = true;
  outcome_.decode_time = cpu_time_of(context_.clock_cost, [&] {
    if (coding.coded) {
      decoded = context_.decoder.decode(coding.basis, coding.payload, kMaxFrameBytes,
                                        context_.decoded, context_.decoded_state);
    } else {
      context_.decoder.absorb(coding.basis, coding.frame, context_.decoded_state);
    }
  });
  // With equal states, the encoder's can stand for the decoder's as a later reference.
  if (decoded && context_.decoded_state == coding.state &&
      (!coding.coded || std::ranges::equal(coding.frame, context_.decoded))) {
    return;
  }
  throw std::logic_error("frame " + std::to_string(index_) + " " +
                         std::string(name(coding.basis.direction)) +
                         " did not decode to what was encoded; this is a bug in snaprelay");
}

void StreamCoder::compare_with_zstd(Bytes frame, const link::LosslessEncoder::Result& result) {
  std::deque<KeptFrame>& kept = kept_[result.head.lane];
  Buffer spare;
  for (; !kept.empty() && kept.front().id < result.reference; kept.pop_front()) {
    spare = std::move(kept.front().bytes);
  }
  const bool has_prefix = !kept.empty() && kept.front().id == result.reference;
  const auto compress = [&] {
    return ZSTD_compress2(context_.zstd.get(), context_.zstd_output.data(),
                          context_.zstd_output.size(), frame.data(), frame.size());
  };
  outcome_.zstd_prefix_time = cpu_time_of(context_.clock_cost, [&] {
    if (has_prefix) {
      const Buffer& prefix = kept.front().bytes;
      ZSTD_CCtx_refPrefix(context_.zstd.get(), prefix.data(), prefix.size());
    }
    outcome_.zstd_prefix_bytes = compress();
  });
  outcome_.zstd_bytes = has_prefix ? compress() : outcome_.zstd_prefix_bytes;
  if (!result.head.keep) return;
  spare.assign(frame.begin(), frame.end());
  kept.push_back({result.head.id, std::move(spare)});
}

}  // namespace snaprelay::analyze
