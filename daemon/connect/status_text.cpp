#include "connect/status_text.hpp"

namespace snaprelay::connect {

const char* status_text(const Tunnel::Report& report) {
  switch (report.status) {
    case SNAPRELAY_CONNECTING:
      return "Connecting to the server.";
    case SNAPRELAY_CONNECTED:
      return "Connected.";
    case SNAPRELAY_CLOSED:
      return "Waiting for the game.";
    case SNAPRELAY_SILENT:
      if (report.stats.connections > 0) {
        return "The server does not answer any more. Check your internet connection. Still trying.";
      }
      return "The server does not answer. It may be down, the address may be wrong, or a firewall "
             "may block UDP. Still trying.";
    case SNAPRELAY_ERROR_REFUSED_VERSION:
      return "The server refused: it runs another version. Update the game.";
    case SNAPRELAY_ERROR_REFUSED_KEY_REQUIRED:
      return "The server refused: it only takes encrypted connections. Ask whoever runs it for its "
             "key.";
    case SNAPRELAY_ERROR_REFUSED_NO_KEY:
      return "The server refused: it has no key, so the connection cannot be encrypted. Check the "
             "address, or leave the key out.";
    case SNAPRELAY_ERROR_REFUSED_WRONG_KEY:
      return "The server refused: this is the wrong key for it. Update the game, or ask whoever "
             "runs the server for its key.";
    case SNAPRELAY_ERROR_REFUSED_FULL:
      return "The server is full. Waiting for a free place.";
    case SNAPRELAY_ERROR_REFUSED_DRAINING:
      return "The server is shutting down and takes no new players. Try again soon.";
    case SNAPRELAY_ERROR_REFUSED_TOKEN_REQUIRED:
      return "The server refused: it needs a token. Join the match from the game's lobby.";
    case SNAPRELAY_ERROR_REFUSED_TOKEN_INVALID:
      return "The server refused: your token is not valid here. Join the match again.";
    case SNAPRELAY_ERROR_REFUSED_TOKEN_EXPIRED:
      return "The server refused: your token has expired. Join the match again.";
    case SNAPRELAY_ERROR_REFUSED_KICKED:
      return "You were kicked from this server. Try again later.";
    case SNAPRELAY_ERROR_REFUSED:
      return "The server refused the connection. Update the game, or try again later.";
    default:
      return "This computer has run out of memory or of network ports. Close other programs.";
  }
}

}  // namespace snaprelay::connect
