#include "base/text.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>

namespace snaprelay {
namespace {

/// The length of the harmless character at the start, or 0.
size_t printable_prefix(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return lead >= ' ' && lead != 0x7f ? 1 : 0;
  const auto size = static_cast<size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > text.size()) return 0;
  uint32_t code = lead & (0x7f >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  // Below these lie overlong forms, and the C1 controls.
  constexpr uint32_t kLeastCode[] = {0xa0, 0x800, 0x10000};
  const bool rearranges = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool unassignable = code > 0x10ffff || (code >= 0xd800 && code < 0xe000);
  return code < kLeastCode[size - 2] || rearranges || unassignable ? 0 : size;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const size_t size = printable_prefix(text);
    safe += text.substr(0, size);
    if (size == 0) safe += "\\x" + to_hex(as_bytes(text.substr(0, 1)));
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return safe;
}

std::string quote(std::string_view text) {
  size_t size = std::min(text.size(), kMaxQuotedBytes);
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  std::string quoted = "\"";
  for (const char c : text.substr(0, size)) {
    const bool control = static_cast<unsigned char>(c) < ' ' || c == '\x7f';
    quoted += c == '\n' ? "\\n" : c == '\t' ? "\\t" : std::string(1, control ? '?' : c);
  }
  return printable(quoted) + (size < text.size() ? "...\"" : "\"");
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  constexpr std::string_view kSpace = " \t\r\n";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string to_hex(Bytes bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

bool from_hex(std::string_view text, std::span<uint8_t> bytes) {
  if (text.size() != 2 * bytes.size()) return false;
  for (size_t i = 0; i < bytes.size(); ++i) {
    const char* digits = &text[2 * i];
    if (std::from_chars(digits, digits + 2, bytes[i], 16).ptr != digits + 2) return false;
  }
  return true;
}

}  // namespace snaprelay
