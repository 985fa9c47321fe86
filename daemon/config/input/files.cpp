#include "config/input/files.hpp"

#include <fcntl.h>
#include <glob.h>
#include <iconv.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <span>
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

/// A writer that was started along with us has opened the pipe by then.
constexpr int kWriterPatienceMs = 1000;
/// Time enough for a program that generates the file.
constexpr int kSilencePatienceMs = 5000;

/// As read() on a blocking descriptor, but a pipe's wait ends with ETIMEDOUT.
ssize_t read_patiently(int file, std::span<char> chunk) {
  struct stat status {};
  const bool is_pipe = fstat(file, &status) == 0 && S_ISFIFO(status.st_mode);
  while (true) {
    const ssize_t size = read(file, chunk.data(), chunk.size());
    if (size > 0 || (size == 0 ? !is_pipe : errno != EAGAIN)) return size;
    // A pipe reads as empty both before its first writer and after its last. Only the second hangs
    // up.
    pollfd ready{file, POLLIN, 0};
    if (poll(&ready, 1, !is_pipe ? -1 : size == 0 ? kWriterPatienceMs : kSilencePatienceMs) == 0) {
      errno = ETIMEDOUT;
      return -1;
    }
    if (ready.revents == POLLHUP) return 0;
  }
}

}  // namespace

std::string read_file(const std::string& path, size_t limit_bytes) {
  const auto failure = [&] {
    return Error(
        {path}, "cannot read the file: " + (errno == ETIMEDOUT
                                                ? "it is a pipe, and nothing is being written to it"
                                                : std::generic_category().message(errno)));
  };
  if (path.empty()) throw Error({}, "a file name is empty");
  const int file = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
  if (file < 0) throw failure();
  const std::unique_ptr<const int, void (*)(const int*)> owner(&file,
                                                               [](const int* fd) { close(*fd); });
  std::string bytes;
  std::array<char, 16384> chunk{};
  while (const ssize_t size = read_patiently(file, chunk)) {
    if (size < 0) throw failure();
    bytes.append(chunk.data(), static_cast<size_t>(size));
    if (bytes.size() > limit_bytes) {
      throw Error({path, 1, 1},
                  "the file is larger than the limit of " + format_bytes(limit_bytes));
    }
  }
  return bytes;
}

std::vector<std::string> matching_files(const std::string& pattern) {
  // Taking an unreadable folder for an empty one would remove its routes.
  const auto stops_at = [](const char* /*folder*/, int error) {
    return error == ENOENT || error == ENOTDIR ? 0 : 1;
  };
  glob_t found{};
  const int status = glob(pattern.c_str(), GLOB_MARK, stops_at, &found);
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
  if (status != 0 && status != GLOB_NOMATCH) {
    throw Error({pattern}, "cannot list the folder: " + std::generic_category().message(errno));
  }
  std::vector<std::string> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::erase_if(files, [](const std::string& file) { return file.ends_with('/'); });
  return files;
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
