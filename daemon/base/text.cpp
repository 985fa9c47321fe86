#include "base/text.hpp"

#include <algorithm>

namespace snaprelay {

std::string quote(std::string_view text) {
  size_t size = std::min(text.size(), kMaxQuotedBytes);
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  std::string quoted = "\"";
  for (const char c : text.substr(0, size)) {
    const bool control = static_cast<unsigned char>(c) < ' ' || c == '\x7f';
    quoted += c == '\n' ? "\\n" : c == '\t' ? "\\t" : std::string(1, control ? '?' : c);
  }
  return quoted + (size < text.size() ? "...\"" : "\"");
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

}  // namespace snaprelay
