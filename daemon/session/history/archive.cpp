#include "session/history/archive.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace snaprelay::history {

TrackId Archive::open(Identity identity, Direction inbound, Instant joined_at, Instant start) {
  Track track{std::move(identity), nullptr, Diagnosis(inbound), joined_at, start};
  track_bytes_ += memory_of(track);
  tracks_.emplace(next_track_, std::move(track));
  forget({});
  return next_track_++;
}

void Archive::append(TrackId id, const Second& second, Findings& findings) {
  Track& track = tracks_.at(id);
  SNAPRELAY_ASSERT(track.left_at == kNever);
  const size_t known = findings.ended.size();
  track.diagnosis.add(second, track.next_second, findings);
  // When the open sessions alone take up the limit, there is no room for seconds.
  const size_t open_bytes = (tracks_.size() - ended_.size()) * memory_of(track);
  if (limits_.keep > Duration{} && open_bytes + sizeof(Slab) <= limits_.memory_bytes) {
    Page& page = writable_page(track);
    page.seconds[page.size++] = second;
  } else {
    track.last_page = kNoPage;
    complete_since_ = std::max(complete_since_, track.next_second);
  }
  track.next_second += std::chrono::seconds(1);
  keep_episodes(id, findings, known);
}

void Archive::move(TrackId id, const Identity& identity) {
  Track& track = tracks_.at(id);
  track_bytes_ -= memory_of(track);
  track.former = std::make_unique<Identity>(std::exchange(track.identity, identity));
  track_bytes_ += memory_of(track);
}

void Archive::close(TrackId id, Instant now, Findings& findings) {
  Track& track = tracks_.at(id);
  SNAPRELAY_ASSERT(track.left_at == kNever);
  const size_t known = findings.ended.size();
  track.diagnosis.finish(findings);
  track.left_at = now;
  ended_.push_back(id);
  keep_episodes(id, findings, known);
}

void Archive::keep_episodes(TrackId id, const Findings& findings, size_t from) {
  for (size_t i = from; i < findings.ended.size(); ++i)
    episodes_.emplace_back(id, findings.ended[i]);
  if (memory_bytes() > limits_.memory_bytes) forget({});
}

Archive::Page* Archive::find_page(uint64_t number) const {
  if (number < first_page_) return nullptr;
  const uint64_t index = number - first_page_;
  return &(*slabs_[index / kSlabPages])[index % kSlabPages];
}

Archive::Page& Archive::writable_page(Track& track) {
  if (Page* last = find_page(track.last_page); last != nullptr && last->size < kPageSeconds) {
    return *last;
  }
  if (next_page_ == first_page_ + slabs_.size() * kSlabPages) {
    slabs_.push_back(std::make_unique<Slab>());
  }
  Page& page = *find_page(next_page_);
  page.previous = std::exchange(track.last_page, next_page_++);
  page.start = track.next_second;
  return page;
}

void Archive::expire(Instant now) { forget(now - limits_.keep); }

void Archive::forget(Instant limit) {
  while (true) {
    const uint64_t slab_end = std::min(first_page_ + kSlabPages, next_page_);
    const Instant slab = slabs_.empty()
                             ? kNever
                             : find_page(slab_end - 1)->start + std::chrono::seconds(kPageSeconds);
    const Instant episode = episodes_.empty() ? kNever : episodes_.front().second.end();
    const Instant track = ended_.empty() ? kNever : tracks_.at(ended_.front()).left_at;
    const Instant oldest = std::min({slab, episode, track});
    if (oldest == kNever || (oldest >= limit && memory_bytes() <= limits_.memory_bytes)) return;
    complete_since_ = std::max(complete_since_, oldest);
    if (oldest == episode) {
      episodes_.pop_front();
    } else if (oldest == track) {
      track_bytes_ -= memory_of(tracks_.extract(ended_.front()).mapped());
      ended_.pop_front();
    } else {
      slabs_.pop_front();
      first_page_ += kSlabPages;
      next_page_ = std::max(next_page_, first_page_);
    }
  }
}

size_t Archive::memory_of(const Track& track) {
  // For the allocator, the hash table and a run or two of the diagnosis.
  constexpr size_t kOverheadBytes = 256;
  const size_t text_bytes = track.identity.route.size() + track.identity.player.size();
  return sizeof(Track) + kOverheadBytes + text_bytes +
         (track.former ? sizeof(Identity) + text_bytes : 0);
}

size_t Archive::memory_bytes() const {
  return track_bytes_ + episodes_.size() * sizeof(episodes_.front()) + slabs_.size() * sizeof(Slab);
}

}  // namespace snaprelay::history
