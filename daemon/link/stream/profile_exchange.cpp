#include "link/stream/profile_exchange.hpp"

#include <algorithm>
#include <utility>

namespace snaprelay::link {
namespace {

/// The one in use, the one before it for frames still in flight, and the one on its way.
constexpr size_t kKnownProfiles = 3;
constexpr size_t kChunksPerRound = 16;
constexpr size_t kSmallestChunkBytes = 128;

uint64_t hash_of(const ProfilePointer& profile) { return profile ? profile->hash() : 0; }

size_t count_chunks(size_t total_bytes, size_t chunk_bytes) {
  return std::max<size_t>(1, (total_bytes + chunk_bytes - 1) / chunk_bytes);
}

}  // namespace

const ProfileExchange::Known* ProfileExchange::find(Epoch epoch) const {
  for (const Known& known : known_) {
    if (known.epoch == epoch) return &known;
  }
  return nullptr;
}

const ProfilePointer& ProfileExchange::profile(Epoch epoch) const {
  const Known* known = find(epoch);
  return known ? known->profile : none_;
}

void ProfileExchange::remember(Epoch epoch, ProfilePointer profile) {
  if (known_.size() == kKnownProfiles) known_.erase(known_.begin());
  known_.push_back({epoch, std::move(profile)});
}

void ProfileExchange::forget() {
  active_ = 0;
  offered_ = 0;
  start_offer();
}

void ProfileExchange::offer(const ProfilePointer& profile) {
  wanted_ = profile;
  start_offer();
}

void ProfileExchange::start_offer() {
  const uint64_t hash = hash_of(wanted_);
  if (offered_ != 0 || hash == hash_of(profile(active_)) || hash == refused_hash_) return;
  offered_ = ++newest_epoch_;
  remember(offered_, wanted_);
  chunks_done_.reset();
  chunk_bytes_ = cursor_ = sent_in_round_ = awaited_ = 0;
  rounds_ = 0;
  send_at_ = {};
}

uint16_t ProfileExchange::write_chunk(size_t room_bytes, Instant now, Duration timeout,
                                      Writer& out) {
  const ProfilePointer& offered = profile(offered_);
  const Bytes bytes = offered ? offered->bytes() : Bytes{};
  if (chunk_bytes_ == 0) chunk_bytes_ = room_bytes;
  const size_t count = count_chunks(bytes.size(), chunk_bytes_);
  const auto skip_done = [&] {
    while (cursor_ < count && chunks_done_[cursor_]) ++cursor_;
  };
  skip_done();
  // With every chunk ACKed and no result yet, the first one asks for the result again.
  const size_t index = cursor_ < count ? cursor_++ : 0;
  skip_done();
  if (++sent_in_round_ == kChunksPerRound || cursor_ == count) {
    awaited_ = std::exchange(sent_in_round_, 0);
    cursor_ = 0;
    send_at_ = now + timeout * std::min(++rounds_, 8);
  }

  out.varint(offered_);
  out.u64(hash_of(offered));
  out.varint(bytes.size());
  out.varint(chunk_bytes_);
  out.varint(index);
  const Bytes rest = bytes.subspan(index * chunk_bytes_);
  out.raw(rest.first(std::min(rest.size(), chunk_bytes_)));
  return index;
}

void ProfileExchange::on_chunk_acked(Epoch epoch, uint16_t index, Instant now) {
  if (epoch != offered_ || chunks_done_[index]) return;
  chunks_done_[index] = true;
  rounds_ = 0;
  const ProfilePointer& offered = profile(offered_);
  const size_t count = count_chunks(offered ? offered->bytes().size() : 0, chunk_bytes_);
  if (awaited_ > 0 && --awaited_ == 0 && chunks_done_.count() < count) send_at_ = now;
}

void ProfileExchange::handle_result(Reader& in) {
  const uint64_t epoch = in.varint();
  const bool accepted = in.u8() != 0;
  if (!in.ok() || offered_ == 0 || epoch != offered_) return;
  if (accepted) {
    active_ = offered_;
  } else {
    refused_hash_ = hash_of(known_.back().profile);
    known_.pop_back();
  }
  offered_ = 0;
  start_offer();
}

bool ProfileExchange::handle_chunk(Reader& in, Instant now) {
  const uint64_t epoch = in.varint();
  const uint64_t hash = in.u64();
  const uint64_t total_bytes = in.varint();
  const uint64_t chunk_bytes = in.varint();
  const uint64_t index = in.varint();
  const Bytes data = in.rest();
  if (!in.ok() || epoch > UINT32_MAX || total_bytes > codec::kMaxProfileBytes ||
      chunk_bytes < kSmallestChunkBytes || chunk_bytes > kMaxFrameBytes ||
      index >= count_chunks(total_bytes, chunk_bytes) ||
      data.size() != std::min(chunk_bytes, total_bytes - index * chunk_bytes)) {
    in.fail();
    return false;
  }
  if (epoch < newest_epoch_) return true;
  if (epoch > newest_epoch_) {
    if (!new_profiles_.take(now)) return false;
    newest_epoch_ = epoch;
    incoming_hash_ = hash;
    incoming_.assign(total_bytes, 0);
    chunk_bytes_ = chunk_bytes;
    chunks_done_.reset();
    receiving_ = true;
    owes_result_ = false;
  }
  if (!receiving_) {
    // After a restart the answer is unknown, and the server is about to offer a new epoch.
    owes_result_ = chunk_bytes_ != 0;
    return true;
  }
  if (total_bytes != incoming_.size() || chunk_bytes != chunk_bytes_) return false;
  std::copy(data.begin(), data.end(),
            incoming_.begin() + static_cast<ptrdiff_t>(index * chunk_bytes));
  chunks_done_[index] = true;
  if (chunks_done_.count() == count_chunks(total_bytes, chunk_bytes)) finish_incoming();
  return true;
}

void ProfileExchange::finish_incoming() {
  std::string fault;
  ProfilePointer parsed = incoming_.empty() ? nullptr : codec::Profile::parse(incoming_, fault);
  if ((parsed || incoming_.empty()) && hash_of(parsed) == incoming_hash_) {
    remember(newest_epoch_, std::move(parsed));
    active_ = newest_epoch_;
  }
  incoming_ = Buffer();
  receiving_ = false;
  owes_result_ = true;
}

void ProfileExchange::write_result(Writer& out) {
  owes_result_ = false;
  out.varint(newest_epoch_);
  out.u8(knows(newest_epoch_) ? 1 : 0);
}

}  // namespace snaprelay::link
