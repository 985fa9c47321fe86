#include "link/stream/profile_sender.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace snaprelay::link {
namespace {

/// A frame waits for at most one chunk, which takes 11 ms at 384 kbit/s.
constexpr size_t kLargestChunkBytes = 480;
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
  chunk_bytes_ = cursor_ = 0;
  rounds_ = 0;
  send_at_ = {};
}

Bytes ProfileSender::offered_bytes() const {
  const ProfilePointer& offered = store_.profile(offered_);
  return offered ? offered->bytes() : Bytes{};
}

void ProfileSender::fit_chunks(size_t room_bytes) {
  SNAPRELAY_ASSERT(offered_ != 0 && room_bytes >= kSmallestChunkBytes);
  if (chunk_bytes_ > room_bytes) {
    // The client takes one size of chunk per epoch, so the same profile gets a new epoch.
    const ProfilePointer offered = store_.profile(offered_);
    store_.begin_epoch(++offered_);
    store_.add(offered);
    acked_.reset();
    chunk_bytes_ = cursor_ = 0;
  }
  if (chunk_bytes_ == 0) chunk_bytes_ = std::min(room_bytes, kLargestChunkBytes);
}

uint16_t ProfileSender::write_chunk(Instant now, Duration timeout, Writer& out) {
  const Bytes bytes = offered_bytes();
  const size_t count = count_fragments(bytes.size(), chunk_bytes_);
  const auto skip_acked = [&] {
    while (cursor_ < count && acked_[cursor_]) ++cursor_;
  };
  skip_acked();
  // With every chunk ACKed and no result yet, the first one asks for the result again.
  const size_t index = cursor_ < count ? cursor_++ : 0;
  skip_acked();
  if (cursor_ == count) {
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

void ProfileSender::on_chunk_acked(Epoch epoch, uint16_t index) {
  if (epoch != offered_ || acked_[index]) return;
  acked_[index] = true;
  rounds_ = 0;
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
