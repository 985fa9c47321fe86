#include "analyze/capture.hpp"

#include <pcap/pcap.h>

#include <algorithm>
#include <cstdio>
#include <exception>

#include "analyze/pcapng.hpp"
#include "analyze/stall_guard.hpp"

namespace snaprelay::analyze {
namespace {

Instant time_of_packet(const pcap_pkthdr& header) {
  const auto seconds = std::clamp<int64_t>(header.ts.tv_sec, INT32_MIN, UINT32_MAX);
  return Instant(std::chrono::seconds(seconds) + std::chrono::microseconds(header.ts.tv_usec));
}

}  // namespace

bool is_capture(Bytes head) {
  const uint32_t magic = Reader(head).u32();
  for (const uint32_t known : {0xa1b2c3d4U, 0xa1b23c4dU, 0xa1b2cd34U}) {
    if (magic == known || magic == __builtin_bswap32(known)) return true;
  }
  return PcapngReader::starts(head);
}

std::string link_type_name(int link_type) {
  return pcap_datalink_val_to_description_or_dlt(link_type);
}

struct CaptureReader::Source {
  Input input;
  PacketParser parser;
  StallGuard stall_guard;
  /// One of these two reads the file.
  std::optional<PcapngReader> pcapng;
  std::unique_ptr<pcap_t, void (*)(pcap_t*)> pcap{nullptr, pcap_close};
  /// What reading threw; it cannot pass through libpcap.
  std::exception_ptr fault;
  uint64_t packets = 0;
  bool cut_short = false;

  static ssize_t read(void* cookie, char* out, size_t size) {
    Source& source = *static_cast<Source*>(cookie);
    try {
      return static_cast<ssize_t>(source.input.read({reinterpret_cast<uint8_t*>(out), size}));
    } catch (...) {
      source.fault = std::current_exception();
      return -1;
    }
  }

  [[noreturn]] void fail(const std::string& cause) const {
    if (fault) std::rethrow_exception(fault);
    input.fail(cause);
  }

  void open_pcap() {
    FILE* stream = fopencookie(this, "r", {.read = read});
    if (stream == nullptr) throw std::bad_alloc();
    std::array<char, PCAP_ERRBUF_SIZE> error{};
    pcap.reset(pcap_fopen_offline(stream, error.data()));
    if (pcap) return;
    std::fclose(stream);
    fail(error.data());
  }

  std::optional<CapturedPacket> next_packet() {
    if (pcapng) {
      const std::optional<CapturedPacket> packet = pcapng->next();
      cut_short = cut_short || pcapng->cut_short();
      return packet;
    }
    pcap_pkthdr* header = nullptr;
    const uint8_t* data = nullptr;
    const int result = pcap_next_ex(pcap.get(), &header, &data);
    if (result == 1) {
      return CapturedPacket{
          {data, header->caplen}, time_of_packet(*header), pcap_datalink(pcap.get())};
    }
    if (fault || (result == PCAP_ERROR && std::feof(pcap_file(pcap.get())) == 0)) {
      fail("packet " + std::to_string(packets + 1) + ": " + pcap_geterr(pcap.get()));
    }
    cut_short = cut_short || result == PCAP_ERROR;
    return std::nullopt;
  }
};

CaptureReader::CaptureReader(Input input, bool all_repeats)
    : source_(new Source{std::move(input), PacketParser(all_repeats)}) {
  if (PcapngReader::starts(source_->input.head())) {
    source_->pcapng.emplace(source_->input);
  } else {
    source_->open_pcap();
  }
}

CaptureReader::~CaptureReader() = default;

std::optional<Datagram> CaptureReader::next() {
  Source& source = *source_;
  while (const std::optional<CapturedPacket> packet = source.next_packet()) {
    ++source.packets;
    if (!source.stall_guard.admit(packet->time.time_since_epoch().count(), packet->bytes.size())) {
      source.fail(StallGuard::kCause);
    }
    if (auto datagram = source.parser.parse(*packet)) return datagram;
  }
  return std::nullopt;
}

bool CaptureReader::needs_all_repeats_dropped() const {
  return source_->parser.copies().needs_all_repeats();
}
uint64_t CaptureReader::packets() const { return source_->packets; }
Skipped CaptureReader::skipped() const { return source_->parser.skipped(); }
bool CaptureReader::cut_short() const { return source_->cut_short || source_->input.cut_short(); }
const Input& CaptureReader::input() const { return source_->input; }

}  // namespace snaprelay::analyze
