// Reading the archive.
#include <algorithm>
#include <unordered_set>

#include "session/history/archive.hpp"

namespace snaprelay::history {

std::vector<TrackId> Archive::find(const Filter& filter, Instant since) const {
  std::vector<TrackId> found;
  for (const auto& [id, track] : tracks_) {
    if (track.left_at < since) continue;
    if (filter(track.identity) || (track.former && filter(*track.former))) found.push_back(id);
  }
  std::sort(found.begin(), found.end(), std::greater());
  return found;
}

Trace Archive::trace(TrackId id, Instant since) const {
  const Track& track = tracks_.at(id);
  Trace trace{track.identity, track.joined_at, track.left_at, track.next_second};
  for (const Page* page = find_page(track.last_page); page != nullptr && trace.start > since;
       page = find_page(page->previous)) {
    for (size_t i = page->size; i > 0 && trace.start > since; --i) {
      trace.seconds.push_back(page->seconds[i - 1]);
      trace.start -= std::chrono::seconds(1);
    }
  }
  std::reverse(trace.seconds.begin(), trace.seconds.end());

  for (const auto& [owner, episode] : episodes_) {
    if (owner == id) trace.episodes.push_back(episode);
  }
  track.diagnosis.list_open(trace.episodes);
  std::erase_if(trace.episodes, [since](const Episode& episode) { return episode.end() <= since; });
  std::stable_sort(
      trace.episodes.begin(), trace.episodes.end(),
      [](const Episode& one, const Episode& other) { return one.start < other.start; });
  return trace;
}

Census Archive::census(Instant since) const {
  Census census;
  const auto note = [&](TrackId id, const Episode& episode) {
    if (episode.end() > since)
      census.lags.push_back({id, episode.cause, episode.start, episode.end()});
  };
  for (const auto& [id, episode] : episodes_) note(id, episode);
  std::vector<Episode> open;
  for (const auto& [id, track] : tracks_) {
    if (track.left_at < since) continue;
    census.sessions.push_back({id, track.identity.upstream, track.joined_at, track.left_at});
    open.clear();
    track.diagnosis.list_open(open);
    for (const Episode& episode : open) note(id, episode);
  }
  return census;
}

Census::Comparison Census::compare(TrackId track, const Address& upstream,
                                   const Episode& episode) const {
  const auto meanwhile = [&](const auto& other) {
    return other.track != track && other.from < episode.end() && other.to > episode.start;
  };
  std::unordered_set<TrackId> affected;
  for (const Lag& lag : lags) {
    if (lag.cause == episode.cause && meanwhile(lag)) affected.insert(lag.track);
  }
  Comparison comparison;
  for (const Presence& other : sessions) {
    if (!meanwhile(other)) continue;
    const size_t lagged = affected.count(other.track);
    ++comparison.on_relay.present;
    comparison.on_relay.affected += lagged;
    if (other.upstream != upstream) continue;
    ++comparison.on_server.present;
    comparison.on_server.affected += lagged;
  }
  return comparison;
}

}  // namespace snaprelay::history
