#include "config/input/files.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "config/input/error.hpp"
#include "config/input/units.hpp"

namespace snaprelay::config {
namespace {

/// By YAML's rule: the byte order mark, or else where the zeros of the first character lie.
const char* wide_encoding(std::string_view bytes) {
  const auto zero = [&](size_t i) { return i < bytes.size() && bytes[i] == 0; };
  if (zero(0) && zero(1)) return "UTF-32BE";
  if (zero(2) && zero(3)) return "UTF-32LE";
  if (bytes.starts_with("\xfe\xff") || zero(0)) return "UTF-16BE";
  return bytes.starts_with("\xff\xfe") || zero(1) ? "UTF-16LE" : nullptr;
}

// yaml-cpp would decode these too, but not their lone "\r" or no-break spaces, nor a key file.
std::string to_utf8(std::string bytes) {
  const char* encoding = wide_encoding(bytes);
  if (encoding == nullptr) return bytes;
  iconv_t converter = iconv_open("UTF-8//IGNORE", encoding);
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  // It stops early after it has skipped half a surrogate pair.
  for (size_t before = 0; in_left != before;) {
    before = in_left;
    iconv(converter, &in, &in_left, &out, &out_left);
  }
  iconv_close(converter);
  text.resize(text.size() - out_left);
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
  const std::string utf8 = to_utf8(std::string(bytes));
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
