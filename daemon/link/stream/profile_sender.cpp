#include "link/stream/profile_sender.hpp"

#include <utility>

#include "base/assert.hpp"

namespace snaprelay::link {
namespace {

/// The largest profile takes four round trips.
constexpr size_t kChunksPerRound = 16;
/// Each round without an ACK waits one timeout longer, up to this many.
constexpr int kMostRoundTimeouts = 8;

}  // namespace

void ProfileSender::offer(const ProfilePointer& profile) {
  wanted_ = profile;
  start_offer();
}

void ProfileSender::start_over() {
  offered_ = 0;
  start_offer();
}

void ProfileSender::start_offer() {
  const uint64_t hash = hash_of(wanted_);
  const uint64_t active_hash = hash_of(store_.profile(store_.active_epoch()));
  if (offered_ != 0 || hash == active_hash || hash == refused_hash_) return;
  offered_ = store_.newest_epoch() + 1;
  store_.begin_epoch(offered_);
  store_.add(wanted_);
  acked_.reset();
  chunk_bytes_ = cursor_ = sent_in_round_ = awaited_ = 0;
  rounds_ = 0;
  send_at_ = {};
}

Bytes ProfileSender::offered_bytes() const {
  const ProfilePointer& offered = store_.profile(offered_);
  return offered ? offered->bytes() : Bytes{};
}

uint16_t ProfileSender::write_chunk(size_t room_bytes, Instant now, Duration timeout, Writer& out) {
  SNAPRELAY_ASSERT(offered_ != 0 && room_bytes >= kSmallestChunkBytes);
  const Bytes bytes = offered_bytes();
  if (chunk_bytes_ == 0) chunk_bytes_ = room_bytes;
  const size_t count = count_fragments(bytes.size(), chunk_bytes_);
  const auto skip_acked = [&] {
    while (cursor_ < count && acked_[cursor_]) ++cursor_;
  };
  skip_acked();
  // With every chunk ACKed and no result yet, the first one asks for the result again.
  const size_t index = cursor_ < count ? cursor_++ : 0;
  skip_acked();
  if (++sent_in_round_ == kChunksPerRound || cursor_ == count) {
    awaited_ = std::exchange(sent_in_round_, 0);
    cursor_ = 0;
    send_at_ = now + timeout * std::min(++rounds_, kMostRoundTimeouts);
  }

  out.varint(offered_);
  out.u64(hash_of(store_.profile(offered_)));
  out.varint(bytes.size());
  out.varint(chunk_bytes_);
  out.varint(index);
  const Bytes rest = bytes.subspan(index * chunk_bytes_);
  out.raw(rest.first(std::min(rest.size(), chunk_bytes_)));
  return index;
}

void ProfileSender::on_chunk_acked(Epoch epoch, uint16_t index, Instant now) {
  if (epoch != offered_ || acked_[index]) return;
  acked_[index] = true;
  rounds_ = 0;
  const size_t count = count_fragments(offered_bytes().size(), chunk_bytes_);
  if (awaited_ > 0 && --awaited_ == 0 && acked_.count() < count) send_at_ = now;
}

void ProfileSender::handle_result(Reader& in) {
  const uint64_t epoch = in.varint();
  const bool accepted = in.u8() != 0;
  if (!in.ok() || offered_ == 0 || epoch != offered_) return;
  if (accepted) {
    store_.activate(offered_);
  } else {
    refused_hash_ = hash_of(store_.profile(offered_));
    store_.remove(offered_);
  }
  start_over();
}

}  // namespace snaprelay::link
