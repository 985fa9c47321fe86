#pragma once

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>

#include "base/bytes.hpp"

namespace snaprelay::analyze {

inline constexpr uint64_t kMaxFileBytes = uint64_t{64} << 30;
/// A compressed file may unpack to this much, plus a multiple of what has been read of it.
inline constexpr uint64_t kFreeExpansionBytes = 128 << 20;
inline constexpr uint64_t kMaxZstdExpansion = 2000;
/// gzip sees too little of the frame before to do nearly as well.
inline constexpr uint64_t kMaxGzipExpansion = 300;
/// What `zstd --ultra -22` and `zstd --long` use.
inline constexpr int kMaxZstdWindowLog = 27;

/// A file's content as a stream, unpacked if it is zstd or gzip. Errors are thrown, and start with
/// the file's name.
class Input {
 public:
  explicit Input(const std::filesystem::path& path);
  /// Reads from memory, which must outlive it.
  Input(Bytes content, std::string name);
  Input(Input&&) noexcept;
  ~Input();

  /// Fills `out`, except at the end. Returns how much was read.
  size_t read(std::span<uint8_t> out);
  /// The first bytes of the content, whatever has been read since: 64 KiB, or all there is.
  Bytes head() const;

  const std::string& name() const;
  /// From 0 to 1.
  double progress() const;
  /// The compressed stream ended in the middle.
  bool cut_short() const;
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  struct Stream;
  std::unique_ptr<Stream> stream_;
};

}  // namespace snaprelay::analyze
