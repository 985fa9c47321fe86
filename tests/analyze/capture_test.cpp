#include "analyze/capture.hpp"

#include <gtest/gtest.h>
#include <zlib.h>
#include <zstd.h>

#include "analyze/captures.hpp"
#include "analyze/pcapng.hpp"

namespace snaprelay::analyze::test {
namespace {

struct Contents {
  std::vector<Buffer> payloads;
  Datagram last;
  Skipped skipped;
  bool cut_short = false;
};

Contents contents_of(const Buffer& file) {
  CaptureReader reader(Input(file, "f"));
  Contents contents;
  while (const std::optional<Datagram> datagram = reader.next()) {
    contents.payloads.emplace_back(datagram->payload.begin(), datagram->payload.end());
    contents.last = *datagram;
  }
  contents.skipped = reader.skipped();
  contents.cut_short = reader.cut_short();
  return contents;
}

Buffer with_zstd(const Buffer& content) {
  Buffer packed(ZSTD_compressBound(content.size()));
  packed.resize(ZSTD_compress(packed.data(), packed.size(), content.data(), content.size(), 1));
  return packed;
}

Buffer with_gzip(Buffer content, int level = 1) {
  Buffer packed(content.size() + 1024);
  z_stream stream{content.data(), static_cast<uInt>(content.size()), 0, packed.data(),
                  static_cast<uInt>(packed.size())};
  deflateInit2(&stream, level, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

Buffer repeated(const Buffer& part, size_t times) {
  Buffer all;
  for (size_t i = 0; i < times; ++i) Writer(all).raw(part);
  return all;
}

std::vector<Packet> noisy_packets(size_t count) {
  std::vector<Packet> packets;
  for (size_t i = 0; i < count; ++i)
    packets.push_back({ip_udp(v4(1, 7), v4(2, 8), noise(1000, i)), i});
  return packets;
}

TEST(Capture, EveryLinkTypeCarriesBothIpVersionsInEveryContainer) {
  for (const auto make_peer : {v4, v6}) {
    const Peer from = make_peer(1, 7777);
    const Peer to = make_peer(2, 50000);
    const Buffer type = big(from.ipv6 ? 0x86dd : 0x0800, 2);
    const std::vector<std::pair<uint32_t, Buffer>> links = {
        {kEthernet, join({Buffer(12), type})},
        {kEthernet, join({Buffer(12), {0x81, 0, 0, 5}, type})},
        {kEthernet, join({Buffer(12), {0x88, 0xa8, 0, 9, 0x81, 0, 0, 5}, type})},
        {kEthernet,
         join({Buffer(12), {0x88, 0x64, 0x11, 0, 0, 1, 0, 0}, big(from.ipv6 ? 0x57 : 0x21, 2)})},
        {kEthernet, join({Buffer(12),
                          {0x81, 0, 0, 7, 0x88, 0x64},
                          Buffer(6),
                          big(from.ipv6 ? 0x57 : 0x21, 1)})},
        {kBsdLoopback, little(from.ipv6 ? 30 : 2, 4)},
        {kOpenBsdLoopback, big(from.ipv6 ? 24 : 2, 4)},
        {kRawIp, {}},
        {kAnyV1, join({Buffer(14), type})},
        {kAnyV1, join({Buffer(14), {0x81, 0, 0, 5}, type})},
        {kAnyV2, join({type, Buffer(18)})}};
    for (const auto& [link, header] : links) {
      // Ethernet pads short frames.
      const std::vector<Packet> packets = {
          {join({header, ip_udp(from, to, {}), Buffer(9)}), 1},
          {join({header, ip_udp(from, to, {1, 2, 3})}), 2'500'000}};
      for (const Buffer& file :
           {pcap(packets, {link}), pcap(packets, {link, true, true}), pcapng(packets, link)}) {
        SCOPED_TRACE("link type " + std::to_string(link) + " from " + from.text());
        const Contents contents = contents_of(file);
        EXPECT_EQ(contents.payloads, (std::vector<Buffer>{{}, {1, 2, 3}}));
        EXPECT_EQ(contents.last.from, from);
        EXPECT_EQ(contents.last.to, to);
        EXPECT_EQ(contents.last.time, Instant(std::chrono::milliseconds(2500)));
        EXPECT_FALSE(contents.cut_short);
      }
    }
  }
}

TEST(Capture, FragmentsAreJoinedInAnyOrderAndAMissingOneIsCounted) {
  for (const auto make_peer : {v4, v6}) {
    const Peer from = make_peer(1, 7777);
    const Peer to = make_peer(2, 50000);
    const auto piece = [&](uint16_t id, size_t index) {
      const Buffer whole = udp(from, to, noise(3001, id));
      const Buffer part(whole.begin() + 1200 * index,
                        index == 2 ? whole.end() : whole.begin() + 1200 * (index + 1));
      return Packet{ip(from, to, part, {id, 1200 * index, index < 2})};
    };
    const Contents contents =
        contents_of(pcap({piece(1, 2), piece(2, 0), piece(3, 0), piece(1, 0), piece(1, 0),
                          piece(2, 1), piece(3, 2), piece(2, 2), piece(1, 1)}));
    EXPECT_EQ(contents.payloads, (std::vector<Buffer>{noise(3001, 2), noise(3001, 1)}));
    EXPECT_EQ(contents.skipped.incomplete, 1U);
  }
}

TEST(Capture, UnfinishedFragmentsAreNotKeptWithoutBound) {
  const Peer from = v4(1, 7);
  const Peer to = v4(2, 8);
  const Buffer head = join({big(7, 2), big(8, 2), big(9, 2), {0, 0}});
  std::vector<Packet> packets;
  for (uint16_t id = 1; id <= 1000; ++id) packets.push_back({ip(from, to, head, {id, 0, true})});
  packets.push_back({ip(from, to, {1}, {1, 8})});
  packets.push_back({ip(from, to, {2}, {1000, 8})});
  EXPECT_EQ(contents_of(pcap(packets)).payloads, std::vector<Buffer>{{2}});
}

TEST(Capture, APacketSeenOnTwoInterfacesCountsOnceButARepeatOnOneCounts) {
  const auto on = [](uint8_t interface) {
    return Packet{
        join({{8, 0, 0, 0}, big(interface, 4), Buffer(12), ip_udp(v4(1, 7), v4(2, 8), {5})})};
  };
  const Contents contents = contents_of(pcap({on(1), on(2), on(1), on(2)}, {kAnyV2}));
  EXPECT_EQ(contents.payloads.size(), 2U);
  EXPECT_EQ(contents.skipped.repeated, 2U);
}

TEST(Capture, CopiesOnOneInterfaceAreToldFromWhatWasSentTwice) {
  const auto frames_of = [](bool with_ids, uint16_t repeat_every) {
    std::vector<Packet> packets;
    for (uint16_t i = 1; i <= 100; ++i) {
      const Buffer body = udp(v4(1, 7777), v4(2, 50000), noise(20, i));
      const Buffer packet = ip(v4(1, 7777), v4(2, 50000), body, {with_ids ? i : uint16_t{0}});
      for (size_t copy = 0; copy < (i % repeat_every == 0 ? 6U : 1U); ++copy) {
        packets.push_back({packet, i * 16'000U + copy});
      }
    }
    const Buffer file = pcap(packets);
    return recording_of(file).survey().players.at(0).frames;
  };
  EXPECT_EQ(frames_of(true, 1), 100U);
  EXPECT_EQ(frames_of(true, 10), 100U);
  EXPECT_EQ(frames_of(false, 1), 100U);
  EXPECT_EQ(frames_of(false, 10), 150U);
}

TEST(Capture, PcapngTimesFollowTheirInterfacesResolutionAndOffset) {
  const Buffer options =
      join({little(9, 2), little(1, 2), {9, 0, 0, 0}, little(14, 2), little(8, 2), little(100, 8)});
  const Buffer file = join({pcapng({}), pcapng_block(1, join({little(kRawIp, 8), options})),
                            pcapng_packet({ip_udp(v4(1, 7), v4(2, 8), {}), 2'500'000'000}, 1)});
  EXPECT_EQ(contents_of(file).last.time, Instant(std::chrono::milliseconds(102'500)));
}

TEST(Capture, WhatHoldsNoGameIsNamed) {
  const auto ethernet = [](uint8_t to, uint16_t type, const Buffer& body) {
    return pcap({{join({Buffer(6, to), Buffer(6), big(type, 2), body})}}, {kEthernet});
  };
  Buffer gre = ip_udp(v4(1, 7), v4(2, 8), {});
  gre[9] = 47;
  const std::vector<std::pair<Buffer, std::string>> cases = {
      {pcap({{ip_udp(v4(1, 7), {{239, 1, 2, 3}, false, 5000}, {})}}), "1 multicast datagram"},
      {pcap({{ip_udp(v4(1, 7), v4(255, 5000), {})}}), "1 broadcast datagram"},
      {ethernet(0xff, 0x0800, ip_udp(v4(1, 7), v4(127, 5000), {})), "1 broadcast datagram"},
      {ethernet(0, 0x8847, {}), "1 MPLS packet; UDP inside a tunnel is not read"},
      {ethernet(0, 0x88b5, {}), "1 EtherType 0x88b5 packet"},
      {pcap({{gre}}), "1 GRE packet"},
      {pcap({{ip(v4(1, 7), v4(2, 8), Buffer(8))}}), "1 packet whose IP or UDP header is damaged"},
      {join({pcapng({}), pcapng_packet({}, 3)}), "packet 1: it is from interface 3, which"},
      {join({pcapng({}), little(6, 4), little(13, 8)}), "packet 1: a pcapng block claims 13 bytes"},
  };
  for (const auto& entry : cases) {
    const std::string error = error_of([&] { recording_of(entry.first); });
    EXPECT_NE(error.find(entry.second), std::string::npos) << error;
  }
}

TEST(Capture, InterfacesOfOneFileMayDifferInLinkTypeAndSnapshotLength) {
  const auto datagram = [](uint8_t mark) { return ip_udp(v4(1, 7), v4(2, 8), {mark}); };
  const Buffer ethernet = join({Buffer(12), {8, 0}});
  const Contents contents = contents_of(
      join({pcapng({{datagram(1)}}), pcapng_interface(kEthernet, 65535), pcapng_interface(105),
            pcapng_packet({join({ethernet, datagram(1)})}, 1), pcapng_packet({datagram(9)}, 2),
            pcapng_packet({join({ethernet, datagram(2)})}, 1),
            pcapng_block(3, join({little(datagram(3).size(), 4), datagram(3)})),
            pcapng({{join({little(2, 4), datagram(4)})}}, kBsdLoopback)}));
  EXPECT_EQ(contents.payloads, (std::vector<Buffer>{{1}, {2}, {3}, {4}}));
  EXPECT_EQ(contents.skipped.repeated, 1U);
  EXPECT_EQ(contents.skipped.foreign, 1U);
}

TEST(Capture, PcapngMayBeBigEndian) {
  const auto block = [](uint32_t type, const Buffer& body) {
    return join({big(type, 4), big(body.size() + 12, 4), body, big(body.size() + 12, 4)});
  };
  const Buffer packet = ip_udp(v4(1, 7), v4(2, 8), {1, 2, 3, 4});
  const Buffer file = join(
      {block(0x0a0d0d0a, join({big(0x1a2b3c4d, 4), big(1, 2), Buffer(10)})),
       block(1, join({big(kEthernet, 2), Buffer(6)})), block(1, join({big(kRawIp, 2), Buffer(6)})),
       block(6,
             join({big(1, 4), Buffer(8), big(packet.size(), 4), big(packet.size(), 4), packet}))});
  EXPECT_EQ(contents_of(file).payloads, (std::vector<Buffer>{{1, 2, 3, 4}}));
}

TEST(Capture, CompressedFilesReadAlikeEvenInSeveralParts) {
  const Buffer file = pcap(noisy_packets(300));
  const Buffer front(file.begin(), file.begin() + 70001);
  const Buffer back(file.begin() + 70001, file.end());
  for (const Buffer& packed :
       {with_zstd(file), with_gzip(file), join({with_zstd(front), with_zstd(back)}),
        join({with_gzip(front), with_gzip(back)})}) {
    const Contents contents = contents_of(packed);
    EXPECT_EQ(contents.payloads, contents_of(file).payloads);
    EXPECT_FALSE(contents.cut_short);
  }
}

TEST(Capture, AFileCutShortGivesWhatCameBeforeTheCut) {
  const std::vector<Packet> packets = noisy_packets(300);
  for (Buffer file :
       {pcap(packets), pcapng(packets), with_zstd(pcap(packets)), with_gzip(pcapng(packets))}) {
    file.resize(file.size() - 500);
    const Contents contents = contents_of(file);
    EXPECT_TRUE(contents.cut_short);
    ASSERT_GE(contents.payloads.size(), 240U);
    EXPECT_EQ(contents.payloads.back(), noise(1000, contents.payloads.size() - 1));
  }
}

TEST(Capture, DamageIsRefusedWithItsCauseAndPlace) {
  Buffer huge_packet = pcap(noisy_packets(3));
  huge_packet[24 + 16 + 1032 + 11] = 0x7f;
  Buffer bad_sum = with_gzip(pcap(noisy_packets(3)));
  bad_sum[500] ^= 1;
  const std::vector<std::pair<Buffer, std::string>> cases = {
      {huge_packet, "f: packet 2: invalid packet capture length"},
      {bad_sum, "f: damaged gzip data"},
      {{}, "f: the file is empty"},
      {Buffer(40, 'x'), "f: not a pcap, pcapng or .trace file"},
      {{0xfd, '7', 'z', 'X', 'Z', 0, 0, 0}, "f: it is packed with xz"},
      {pcap({}), "f: no UDP datagram in 0 packets"},
      {pcap(noisy_packets(1), {105}),
       "f: no UDP datagram in 1 packet; the link type 802.11 is not"},
      {pcap(noisy_packets(3), {.snapshot_bytes = 96}),
       "f: no UDP datagram in 3 packets; the snapshot length cut off 3 datagrams"},
      {join({trace_record({1}, 0, 0), trace_record(Buffer(70000), 1, 1)}),
       "f: record 1 claims 70000 bytes"},
  };
  for (const auto& entry : cases) {
    EXPECT_EQ(error_of([&] { recording_of(entry.first); }).substr(0, entry.second.size()),
              entry.second);
  }
}

TEST(Capture, FilesThatGoOnWithoutContentAreRefused) {
  const auto refused_for = [](const Buffer& file, const std::string& cause) {
    const std::string error = error_of([&] { recording_of(file); });
    EXPECT_NE(error.find(cause), std::string::npos) << error;
  };
  refused_for(Buffer(2 << 20), "the same time stamp");
  refused_for(join({pcap({}), Buffer(2 << 20)}), "the same time stamp");
  refused_for(join({pcapng({}), repeated(pcapng_interface(kRawIp), kMaxInterfaces)}), "interfaces");
  refused_for(
      join({with_zstd(pcapng({})), repeated(with_zstd(pcapng_block(99, Buffer(1 << 20))), 40)}),
      "without a packet");
  const Buffer two_records =
      join({trace_record(Buffer(65000), 1, 0), trace_record(Buffer(65000), 2, 0)});
  refused_for(repeated(with_zstd(repeated(two_records, 64)), 100),
              "unpacks to more than 2000 times");
  refused_for(repeated(with_gzip(repeated(two_records, 8), 9), 1000),
              "unpacks to more than 300 times");
}

}  // namespace
}  // namespace snaprelay::analyze::test
