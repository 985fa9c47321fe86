#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace snaprelay {

/// How much of a user's text a message repeats.
inline constexpr size_t kMaxQuotedBytes = 80;

/// The text in double quotes, made safe and short enough for a one-line message.
std::string quote(std::string_view text);

/// The text with "\x1b" and the like for each byte of a control character, of a mark that reorders
/// text, or that is not UTF-8. It can neither steer a terminal nor forge a line.
std::string printable(std::string_view text);

/// ASCII lower case.
std::string lower(std::string_view text);

/// Without the byte-order mark, blanks and line end that come with a value that was pasted or read
/// from a file.
std::string_view trimmed(std::string_view text);

/// Two lower-case digits for each byte.
std::string to_hex(Bytes bytes);
/// False unless the text is exactly two digits, of either case, for each of `bytes`.
bool from_hex(std::string_view text, std::span<uint8_t> bytes);

}  // namespace snaprelay
