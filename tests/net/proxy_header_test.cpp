#include "net/proxy_header.hpp"

#include "net/peer.hpp"

namespace snaprelay::net {
namespace {

const Origin kOrigin{address("192.0.2.1", 0x1234), address("198.51.100.2", 7777)};

Buffer after_signature(Buffer rest) {
  rest.insert(rest.begin(), kProxySignature.begin(), kProxySignature.end());
  return rest;
}

TEST(ProxyHeader, IsLaidOutAsTheSpecificationSays) {
  Buffer header;
  write_proxy_header(kOrigin, header);
  EXPECT_EQ(header, after_signature({0x21, 0x12, 0, 12, 192, 0, 2, 1, 198, 51, 100, 2, 0x12, 0x34,
                                     0x1e, 0x61}));
}

TEST(ProxyHeader, MixedFamiliesTravelAsIpv6AndEveryCutIsRefused) {
  const Origin origin{address("2001:db8::1", 1), kOrigin.destination};
  Buffer header;
  write_proxy_header(origin, header);
  EXPECT_EQ(header.at(13), 0x22);
  EXPECT_EQ(read_proxy_header(header).value().origin, origin);
  for (size_t size = 0; size < header.size(); ++size) {
    EXPECT_FALSE(read_proxy_header(Bytes(header).first(size))) << size;
  }
}

TEST(ProxyHeader, ExtensionsAreSkipped) {
  const Buffer datagram = after_signature({0x21, 0x12, 0,    16,   192,  0, 2, 1, 198, 51,  100,
                                           2,    0x12, 0x34, 0x1e, 0x61, 4, 0, 1, 0,   'h', 'i'});
  const ProxyHeader header = read_proxy_header(datagram).value();
  EXPECT_EQ(header.origin, kOrigin);
  EXPECT_EQ(as_text(header.payload), "hi");
}

TEST(ProxyHeader, AHealthCheckNamesNobodyAndOtherVersionsAreRefused) {
  EXPECT_EQ(read_proxy_header(after_signature({0x20, 0, 0, 0})).value().origin, std::nullopt);
  EXPECT_FALSE(read_proxy_header(after_signature({0x31, 0, 0, 0})));
  EXPECT_FALSE(read_proxy_header(after_signature({0x21, 0x12, 0, 2, 1, 2})));
}

}  // namespace
}  // namespace snaprelay::net
