#include "analyze/input.hpp"

#include <zstd.h>
#include <zstd_errors.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

namespace snaprelay::analyze {
namespace {

constexpr size_t kChunkBytes = 64 << 10;

/// Turns packed bytes into content.
class Unpacker {
 public:
  virtual ~Unpacker() = default;
  /// Takes from the front of `in`, and returns how much of `out` it filled.
  virtual size_t unpack(Bytes& in, std::span<uint8_t> out) = 0;

  /// Whether the stream may end here.
  bool complete = true;
  std::string fault;
  uint64_t max_expansion = kMaxZstdExpansion;
};

class PlainUnpacker final : public Unpacker {
 public:
  size_t unpack(Bytes& in, std::span<uint8_t> out) override {
    const size_t size = std::min(in.size(), out.size());
    std::copy_n(in.begin(), size, out.begin());
    in = in.subspan(size);
    return size;
  }
};

class ZstdUnpacker final : public Unpacker {
 public:
  ZstdUnpacker() { ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kMaxZstdWindowLog); }

  size_t unpack(Bytes& in, std::span<uint8_t> out) override {
    if (in.empty() && complete) return 0;
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t result = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge) {
      fault = "its zstd window is larger than 128 MiB; unpack it first";
    } else if (ZSTD_isError(result) != 0) {
      fault = std::string("damaged zstd data: ") + ZSTD_getErrorName(result);
    }
    complete = result == 0;
    in = in.subspan(from.pos);
    return to.pos;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class GzipUnpacker final : public Unpacker {
 public:
  GzipUnpacker() {
    max_expansion = kMaxGzipExpansion;
    if (inflateInit2(&stream_, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  GzipUnpacker(const GzipUnpacker&) = delete;
  ~GzipUnpacker() override { inflateEnd(&stream_); }

  size_t unpack(Bytes& in, std::span<uint8_t> out) override {
    if (in.empty() && complete) return 0;
    stream_.next_in = in.data();
    stream_.avail_in = static_cast<uInt>(in.size());
    stream_.next_out = out.data();
    stream_.avail_out = static_cast<uInt>(out.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    in = in.last(stream_.avail_in);
    const size_t size = out.size() - stream_.avail_out;
    complete = result == Z_STREAM_END;
    if (complete) {
      inflateReset(&stream_);  // Files that were joined hold several members.
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
      fault = std::string("damaged gzip data: ") + (stream_.msg ? stream_.msg : zError(result));
    }
    return size;
  }

 private:
  z_stream stream_{};
};

std::unique_ptr<Unpacker> choose_unpacker(Bytes head) {
  const uint32_t magic = Reader(head).u32();
  if (magic == ZSTD_MAGICNUMBER ||
      (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START) {
    return std::make_unique<ZstdUnpacker>();
  }
  if ((magic & 0xffffff) == 0x088b1f) return std::make_unique<GzipUnpacker>();
  return std::make_unique<PlainUnpacker>();
}

/// The name of a compressor that we do not read, if this is its work.
const char* foreign_packer(Bytes head) {
  if (as_text(head).starts_with("\xfd"
                                "7zXZ"))
    return "xz";
  if (as_text(head).starts_with("7z\xbc\xaf")) return "7-Zip";
  if (as_text(head).starts_with("PK\x03\x04")) return "zip";
  if (as_text(head).starts_with("\x04\x22\x4d\x18")) return "lz4";
  return as_text(head).starts_with("BZh") ? "bzip2" : nullptr;
}

}  // namespace

struct Input::Stream {
  std::string name;
  std::unique_ptr<FILE, int (*)(FILE*)> file{nullptr, std::fclose};
  /// Stands in for the file.
  Bytes memory;
  uint64_t file_bytes = 0;
  uint64_t read_bytes = 0;
  uint64_t unpacked_bytes = 0;

  std::unique_ptr<Unpacker> unpacker;
  Buffer packed_chunk = Buffer(kChunkBytes);
  Bytes packed;
  Buffer chunk = Buffer(kChunkBytes);
  Bytes unread;
  Buffer head;
  bool ended = false;

  [[noreturn]] void fail(const std::string& cause) const {
    throw std::runtime_error(name + ": " + cause);
  }

  void start() {
    read_packed();
    if (const char* packer = foreign_packer(packed)) {
      fail(std::string("it is packed with ") + packer + "; unpack it first, or use zstd or gzip");
    }
    unpacker = choose_unpacker(packed);
    refill();
    head.assign(unread.begin(), unread.end());
  }

  void read_packed() {
    if (file) {
      const size_t size = std::fread(packed_chunk.data(), 1, kChunkBytes, file.get());
      if (std::ferror(file.get()) != 0) fail(std::strerror(errno));
      packed = Bytes(packed_chunk).first(size);
    } else {
      packed = memory.first(std::min(memory.size(), kChunkBytes));
      memory = memory.subspan(packed.size());
    }
    read_bytes += packed.size();
  }

  void refill() {
    size_t size = 0;
    while (size < kChunkBytes && !ended) {
      if (packed.empty()) read_packed();
      const bool starved = packed.empty();
      const size_t more = unpacker->unpack(packed, std::span(chunk).subspan(size));
      if (!unpacker->fault.empty()) fail(unpacker->fault);
      size += more;
      ended = starved && more == 0;
    }
    unread = Bytes(chunk).first(size);
    unpacked_bytes += size;
    if (unpacked_bytes >
        kFreeExpansionBytes + unpacker->max_expansion * (read_bytes - packed.size())) {
      fail("it unpacks to more than " + std::to_string(unpacker->max_expansion) +
           " times its size; if that is right, unpack it first");
    }
  }
};

Input::Input(const std::filesystem::path& path) : stream_(std::make_unique<Stream>()) {
  stream_->name = path.string();
  std::error_code error;
  stream_->file_bytes = std::filesystem::file_size(path, error);
  if (error == std::errc::not_supported) {
    fail("not a regular file; it is read more than once, so save it to one first");
  }
  if (error) fail(error.message());
  if (stream_->file_bytes > kMaxFileBytes)
    fail("it is larger than the limit of 64 GiB; use a part of it");
  stream_->file.reset(std::fopen(path.c_str(), "rbe"));
  if (!stream_->file) fail(std::strerror(errno));
  stream_->start();
}

Input::Input(Bytes content, std::string name) : stream_(std::make_unique<Stream>()) {
  stream_->name = std::move(name);
  stream_->memory = content;
  stream_->file_bytes = content.size();
  stream_->start();
}

Input::Input(Input&&) noexcept = default;
Input::~Input() = default;

size_t Input::read(std::span<uint8_t> out) {
  size_t size = 0;
  while (size < out.size()) {
    if (stream_->unread.empty()) stream_->refill();
    if (stream_->unread.empty()) break;
    size += PlainUnpacker().unpack(stream_->unread, out.subspan(size));
  }
  return size;
}

Bytes Input::head() const { return stream_->head; }

const std::string& Input::name() const { return stream_->name; }

double Input::progress() const {
  const uint64_t done_bytes = stream_->read_bytes - stream_->packed.size();
  if (done_bytes >= stream_->file_bytes) return 1;
  return static_cast<double>(done_bytes) / static_cast<double>(stream_->file_bytes);
}

bool Input::cut_short() const { return stream_->ended && !stream_->unpacker->complete; }

void Input::fail(const std::string& cause) const { stream_->fail(cause); }

}  // namespace snaprelay::analyze
