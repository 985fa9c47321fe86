#include "client/failure.hpp"

const char* snaprelay_error_string(int result) {
  switch (result) {
    case SNAPRELAY_OK:
      return "no error";
    case SNAPRELAY_NOTHING:
      return "no frame yet";
    case SNAPRELAY_ERROR_ARGUMENT:
      return "an argument is NULL or out of range, or a struct_size is not set";
    case SNAPRELAY_ERROR_UNSUPPORTED:
      return "this version of libsnaprelay does not know that setting or option";
    case SNAPRELAY_ERROR_MEMORY:
      return "out of memory";
    case SNAPRELAY_ERROR_SYSTEM:
      return "the system's random source or a callback failed";
    case SNAPRELAY_ERROR_ADDRESS:
      return "the address is not HOST:PORT or [IPv6]:PORT";
    case SNAPRELAY_ERROR_RESOLVE:
      return "the host name does not resolve";
    case SNAPRELAY_ERROR_SOCKET:
      return "cannot open a UDP socket with a route to that address";
    case SNAPRELAY_ERROR_KEY:
      return "the server key is not 64 hexadecimal digits";
    case SNAPRELAY_ERROR_NO_ENCRYPTION:
      return "this libsnaprelay was built without libsodium and cannot use a server key";
    case SNAPRELAY_ERROR_TOO_LARGE:
      return "a frame is limited to 65,507 bytes and an input to 1,024";
    case SNAPRELAY_ERROR_NO_SCHEMA:
      return "the encode route has sent no schema with the message to draw";
    case SNAPRELAY_ERROR_IN_CALLBACK:
      return "a callback may not call the client that called it";
    case SNAPRELAY_ERROR_LISTEN:
      return "the local address is not HOST:PORT of this machine, or its port is in use";
    case SNAPRELAY_ERROR_REFUSED:
      return "the server refused the connection";
    case SNAPRELAY_ERROR_REFUSED_VERSION:
      return "the server speaks another version of the link";
    case SNAPRELAY_ERROR_REFUSED_KEY_REQUIRED:
      return "the server only takes encrypted links: set server_key";
    case SNAPRELAY_ERROR_REFUSED_NO_KEY:
      return "server_key is set, but the server has no key";
    case SNAPRELAY_ERROR_REFUSED_WRONG_KEY:
      return "server_key is not this server's public key";
    case SNAPRELAY_ERROR_REFUSED_FULL:
      return "the server is full";
    case SNAPRELAY_ERROR_REFUSED_DRAINING:
      return "the server is shutting down and takes no new players";
    case SNAPRELAY_ERROR_TOKEN:
      return "a token has 1 to 700 bytes, and needs server_key so that it is sent encrypted";
    case SNAPRELAY_ERROR_REFUSED_TOKEN_REQUIRED:
      return "the server needs a token from the matchmaker";
    case SNAPRELAY_ERROR_REFUSED_TOKEN_INVALID:
      return "the server does not accept the token";
    case SNAPRELAY_ERROR_REFUSED_TOKEN_EXPIRED:
      return "the token has expired: ask the matchmaker for a new one";
    case SNAPRELAY_ERROR_REFUSED_KICKED:
      return "the player was kicked, and is refused for a while";
    default:
      return "unknown error";
  }
}
