#include "analyze/capture.hpp"

#include <pcap/pcap.h>

#include <algorithm>
#include <cstdio>
#include <exception>

#include "analyze/pcapng.hpp"
#include "analyze/stall_guard.hpp"

namespace snaprelay::analyze {
namespace {

/// LINKTYPE_RAW, which libpcap's headers leave out.
constexpr uint16_t kRawLinkTypeInFiles = 101;

/// libpcap's name for the number that a file gives. Of those that we read, only one differs.
int link_type_in_libpcap(uint16_t in_file) {
  return in_file == kRawLinkTypeInFiles ? DLT_RAW : in_file;
}

Instant time_of_packet(const pcap_pkthdr& header) {
  const auto seconds = std::clamp<int64_t>(header.ts.tv_sec, INT32_MIN, UINT32_MAX);
  return Instant(std::chrono::seconds(seconds) + std::chrono::microseconds(header.ts.tv_usec));
}

}  // namespace

bool is_capture(Bytes head) {
  const uint32_t magic = Reader(head).u32();
  for (const uint32_t known : {0xa1b2c3d4U, 0xa1b23c4dU, 0xa1b2cd34U, 0x0a0d0d0aU}) {
    if (magic == known || magic == __builtin_bswap32(known)) return true;
  }
  return false;
}

std::string link_type_name(int link_type) {
  return pcap_datalink_val_to_description_or_dlt(link_type);
}

struct CaptureReader::Source {
  /// More than libpcap's largest block, so only a flood of blocks without packets gets here.
  static constexpr uint64_t kMaxBytesBetweenPackets = 32 << 20;

  Input input;
  InterfaceWatch interfaces;
  StallGuard stall_guard;
  uint64_t bytes_since_packet = 0;
  /// What reading threw; it cannot pass through libpcap.
  std::exception_ptr fault;
  std::unique_ptr<pcap_t, void (*)(pcap_t*)> pcap{nullptr, pcap_close};
  PacketParser parser;
  uint64_t packets = 0;
  bool cut_short = false;

  static ssize_t read(void* cookie, char* out, size_t size) {
    Source& source = *static_cast<Source*>(cookie);
    try {
      const std::span bytes(reinterpret_cast<uint8_t*>(out), size);
      size = source.input.read(bytes);
      source.bytes_since_packet += size;
      if (!source.interfaces.watch(bytes.first(size))) {
        source.input.fail("it describes more than " + std::to_string(kMaxInterfaces) +
                          " interfaces");
      }
      if (source.bytes_since_packet > kMaxBytesBetweenPackets) {
        source.input.fail("it has more than 32 MiB without a packet");
      }
      return static_cast<ssize_t>(size);
    } catch (...) {
      source.fault = std::current_exception();
      return -1;
    }
  }

  [[noreturn]] void fail(const std::string& cause) const {
    if (fault) std::rethrow_exception(fault);
    input.fail(cause);
  }
};

CaptureReader::CaptureReader(Input input) : source_(new Source{std::move(input)}) {
  FILE* stream = fopencookie(source_.get(), "r", {.read = Source::read});
  if (stream == nullptr) throw std::bad_alloc();
  std::array<char, PCAP_ERRBUF_SIZE> error{};
  source_->pcap.reset(pcap_fopen_offline(stream, error.data()));
  if (!source_->pcap) {
    std::fclose(stream);
    source_->fail(error.data());
  }
}

CaptureReader::~CaptureReader() = default;

std::optional<Datagram> CaptureReader::next() {
  Source& source = *source_;
  pcap_pkthdr* header = nullptr;
  const uint8_t* data = nullptr;
  int result = 0;
  while ((result = pcap_next_ex(source.pcap.get(), &header, &data)) == 1) {
    ++source.packets;
    source.bytes_since_packet = 0;
    const Instant time = time_of_packet(*header);
    if (!source.stall_guard.admit(time.time_since_epoch().count(), header->caplen)) {
      source.fail(StallGuard::kCause);
    }
    PacketParser::Origin origin{pcap_datalink(source.pcap.get())};
    if (const auto interface = source.interfaces.next_packet()) {
      origin = {link_type_in_libpcap(interface->link_type), interface->number};
    }
    if (auto datagram = source.parser.parse({data, header->caplen}, origin, time)) return datagram;
  }
  if (result == PCAP_ERROR || source.fault) {
    if (source.fault || std::feof(pcap_file(source.pcap.get())) == 0) {
      source.fail("packet " + std::to_string(source.packets + 1) + ": " +
                  pcap_geterr(source.pcap.get()));
    }
    source.cut_short = true;
  }
  return std::nullopt;
}

uint64_t CaptureReader::packets() const { return source_->packets; }
Skipped CaptureReader::skipped() const { return source_->parser.skipped(); }
bool CaptureReader::cut_short() const { return source_->cut_short || source_->input.cut_short(); }
const Input& CaptureReader::input() const { return source_->input; }

}  // namespace snaprelay::analyze
