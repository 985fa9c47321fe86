#pragma once

#include "analyze/capture.hpp"
#include "analyze/flows.hpp"

// What a capture holds besides the game, in words.
namespace snaprelay::analyze {

/// `port` is the server's, if the user gave it.
std::string why_no_game(const CaptureReader& reader, const Game& game,
                        std::optional<uint16_t> port);
/// Sentences on what was left out or guessed.
std::vector<std::string> notes_on(const CaptureReader& reader, const Game& game,
                                  std::optional<uint16_t> port, size_t players_kept);

}  // namespace snaprelay::analyze
