#include "config/input/files.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "config/input/error.hpp"
#include "config/input/units.hpp"

namespace snaprelay::config {
namespace {

struct Encoding {
  size_t unit_bytes = 1;
  bool big_endian = false;
};

// As the YAML specification does it: by the byte order mark, or else by where the zeros of the
// first, ASCII, character lie.
Encoding detect_encoding(std::string_view bytes) {
  const auto zero = [&](size_t i) { return i < bytes.size() && bytes[i] == 0; };
  if (zero(0) && zero(1)) return {4, true};
  if (zero(2) && zero(3)) return {4, false};
  if (bytes.starts_with("\xfe\xff") || zero(0)) return {2, true};
  if (bytes.starts_with("\xff\xfe") || zero(1)) return {2, false};
  return {};
}

void append_utf8(uint32_t code, std::string& out) {
  constexpr uint32_t kReplacement = 0xfffd;
  if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) code = kReplacement;
  constexpr std::array<uint32_t, 4> kLeads = {0, 0xc0, 0xe0, 0xf0};
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>(kLeads[trailing] | (code >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((code >> (6 * i)) & 63));
}

std::string to_utf8(std::string_view bytes) {
  const Encoding encoding = detect_encoding(bytes);
  if (encoding.unit_bytes == 1) return std::string(bytes);
  const auto unit = [&](size_t index) {
    uint32_t value = 0;
    for (size_t i = 0; i < encoding.unit_bytes; ++i) {
      const size_t offset = encoding.big_endian ? i : encoding.unit_bytes - 1 - i;
      value = value << 8 | static_cast<uint8_t>(bytes[index * encoding.unit_bytes + offset]);
    }
    return value;
  };
  std::string text;
  const size_t units = bytes.size() / encoding.unit_bytes;
  for (size_t i = 0; i < units; ++i) {
    uint32_t code = unit(i);
    if (code >> 10 == 0xd800 >> 10 && i + 1 < units && unit(i + 1) >> 10 == 0xdc00 >> 10) {
      code = 0x10000 + ((code & 0x3ff) << 10) + (unit(++i) & 0x3ff);
    }
    append_utf8(code, text);
  }
  return text;
}

}  // namespace

std::string read_file(const std::string& path, size_t limit_bytes) {
  const auto failure = [&] {
    return Error({path}, "cannot read the file: " + std::generic_category().message(errno));
  };
  if (path.empty()) throw Error({}, "a file name is empty");
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw failure();
  std::string bytes;
  std::array<char, 16384> chunk{};
  while (const size_t size = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    bytes.append(chunk.data(), size);
    if (bytes.size() > limit_bytes) {
      throw Error({path, 1, 1},
                  "the file is larger than the limit of " + format_bytes(limit_bytes));
    }
  }
  if (std::ferror(file.get()) != 0) throw failure();
  return bytes;
}

std::string normalise_text(std::string_view bytes) {
  // No-break spaces come with text that was copied from a web page or a chat.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kReplacements = {{
      {"\r\r\n", "\n"},
      {"\r\n", "\n"},
      {"\r", "\n"},
      {"\ufeff", ""},
      {"\u00a0", " "},
      {"\u202f", " "},
  }};
  const std::string utf8 = to_utf8(bytes);
  std::string text;
  text.reserve(utf8.size());
  for (std::string_view rest = utf8; !rest.empty();) {
    std::pair change(rest.substr(0, 1), rest.substr(0, 1));
    for (const auto& replacement : kReplacements) {
      if (rest[0] != replacement.first[0] || !rest.starts_with(replacement.first)) continue;
      change = replacement;
      break;
    }
    text += change.second;
    rest.remove_prefix(change.first.size());
  }
  return text;
}

}  // namespace snaprelay::config
