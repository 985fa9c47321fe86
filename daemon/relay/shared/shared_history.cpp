#include "relay/shared/shared_history.hpp"

namespace snaprelay::relay {

// Workers wait for the lock, so only the copying is done under it.
PlayerStory SharedHistory::story(const Who& who, Instant since) {
  PlayerStory story;
  std::vector<history::TrackId> tracks;
  history::Census census;
  with([&](const history::Archive& archive) {
    const auto named = [&who](const history::Identity& identity) {
      return who.matches(identity.client, identity.source, identity.player);
    };
    tracks = archive.find(named, since);
    story.sessions_left_out = tracks.size() - std::min(tracks.size(), kMaxSessionsTold);
    tracks.resize(tracks.size() - story.sessions_left_out);
    story.complete_since = archive.complete_since();
    bool lagged = false;
    for (const history::TrackId track : tracks) {
      story.sessions.push_back({archive.trace(track, since)});
      lagged = lagged || !story.sessions.back().trace.episodes.empty();
    }
    if (lagged) census = archive.census(since);
  });
  for (size_t i = 0; i < tracks.size(); ++i) {
    auto& [trace, comparisons] = story.sessions[i];
    for (const history::Episode& episode : trace.episodes) {
      comparisons.push_back(census.compare(tracks[i], trace.identity.upstream, episode));
    }
  }
  return story;
}

}  // namespace snaprelay::relay
