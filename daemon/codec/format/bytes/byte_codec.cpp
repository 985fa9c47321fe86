#include "codec/format/bytes/byte_codec.hpp"

#include "codec/format/bytes/frame_coder.hpp"
#include "codec/format/bytes/range_coder.hpp"

namespace snaprelay::codec::bytewise {
namespace {

// A payload pays for the work of decoding it with its length, so a tiny one is always cheap.
constexpr size_t kFreeWork = 4096;
constexpr size_t kWorkPerPayloadByte = 128;
/// How much of a stored frame is learned from.
constexpr size_t kAbsorbWork = 8192;

}  // namespace

bool ByteCodec::encode(Bytes reference, Bytes frame, uint32_t distance, Search& search,
                       Buffer& payload, Buffer& state) {
  memory_.load(reference);
  const size_t start = payload.size();
  RangeEncoder coder(payload);
  FrameCoder walk(coder, memory_, &search);
  distance = distance == 0 ? memory_.distance : std::min(distance, kMaxDistance);
  if (!walk.begin(distance, frame.size(), kMaxFrameBytes)) return false;
  std::copy(frame.begin(), frame.end(), &memory_.window[memory_.frame_at]);
  search.start(memory_);
  while (!walk.done()) {
    walk.step();
    if (payload.size() >= walk.done_bytes() && search.is_hopeless(payload.size())) return false;
  }
  coder.finish();
  while (kFreeWork + (payload.size() - start) * kWorkPerPayloadByte < walk.work())
    payload.push_back(0);
  if (payload.size() >= frame.size()) return false;
  walk.end();
  memory_.save(state);
  return true;
}

bool ByteCodec::decode(Bytes reference, Bytes payload, size_t limit_bytes, Buffer& frame,
                       Buffer& state) {
  memory_.load(reference);
  RangeDecoder coder(payload);
  FrameCoder walk(coder, memory_, nullptr);
  if (!walk.begin(1, 0, std::min(limit_bytes, kMaxFrameBytes))) return false;
  const size_t paid_work = kFreeWork + payload.size() * kWorkPerPayloadByte;
  while (!walk.done()) {
    if (!walk.step() || walk.work() > paid_work || coder.overran()) return false;
  }
  walk.end();
  frame.assign(memory_.frame().begin(), memory_.frame().end());
  memory_.save(state);
  return true;
}

void ByteCodec::recall(Bytes state, Buffer& frame) {
  memory_.load(state);
  frame.assign(&memory_.window[memory_.reference_at], &memory_.window[memory_.frame_at]);
}

void ByteCodec::absorb(Bytes reference, Bytes frame, Buffer& state) {
  memory_.load(reference);
  frame = frame.first(std::min(frame.size(), kMaxFrameBytes));
  NullCoder coder;
  FrameCoder walk(coder, memory_, nullptr);
  walk.begin(memory_.distance, frame.size(), kMaxFrameBytes);
  std::copy(frame.begin(), frame.end(), &memory_.window[memory_.frame_at]);
  while (!walk.done() && walk.work() < kAbsorbWork) walk.step();
  walk.end();
  memory_.save(state);
}

}  // namespace snaprelay::codec::bytewise
