#include "link/stream/profile_receiver.hpp"

#include <string>

namespace snaprelay::link {

bool ProfileReceiver::handle_chunk(Reader& in, PacketNumber number, Instant now) {
  const uint64_t epoch = in.varint();
  const uint64_t hash = in.u64();
  const uint64_t total_bytes = in.varint();
  const uint64_t chunk_bytes = in.varint();
  const uint64_t index = in.varint();
  const Bytes data = in.rest();
  if (!in.ok() || epoch > UINT32_MAX || total_bytes > codec::kMaxProfileBytes ||
      chunk_bytes < kSmallestChunkBytes || chunk_bytes > kMaxFrameBytes ||
      index >= count_fragments(total_bytes, chunk_bytes) ||
      data.size() != std::min(chunk_bytes, total_bytes - index * chunk_bytes)) {
    in.fail();
    return false;
  }
  if (epoch < store_.newest_epoch()) return true;
  if (epoch > store_.newest_epoch()) {
    if (!new_profiles_.take(now)) return false;
    store_.begin_epoch(epoch);
    incoming_hash_ = hash;
    incoming_.assign(total_bytes, 0);
    chunk_bytes_ = chunk_bytes;
    received_.reset();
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
  received_[index] = true;
  if (received_.count() == count_fragments(total_bytes, chunk_bytes)) finish(number);
  return true;
}

void ProfileReceiver::finish(PacketNumber number) {
  std::string fault;
  ProfilePointer parsed = incoming_.empty() ? nullptr : codec::Profile::parse(incoming_, fault);
  if ((parsed || incoming_.empty()) && hash_of(parsed) == incoming_hash_) {
    store_.add(std::move(parsed));
    store_.activate(store_.newest_epoch());
    completed_by_ = number;
  }
  incoming_ = Buffer();
  receiving_ = false;
  owes_result_ = true;
}

void ProfileReceiver::write_result(Writer& out) {
  owes_result_ = false;
  out.varint(store_.newest_epoch());
  out.u8(store_.knows(store_.newest_epoch()) ? 1 : 0);
}

}  // namespace snaprelay::link
