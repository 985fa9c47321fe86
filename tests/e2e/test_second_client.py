"""A client written from docs/protocol.md, with another Noise implementation, talks to a relay."""

import os
import struct

import pytest
from dissononce.dh.x25519.public import PublicKey
from dissononce.extras.meta.protocol.factory import NoiseProtocolFactory
from xxhash import xxh3_64_intdigest

from harness import route

MASK = 2**64 - 1


def mix(x):
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9 & MASK
    x = (x ^ x >> 27) * 0x94d049bb133111eb & MASK
    return x ^ x >> 31


def check(data, seed=0):
    return struct.pack("<I", xxh3_64_intdigest(data, seed) & 0xffffffff)


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7f | 0x80]) + varint(value >> 7)


def varints(data):
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 0x7f) << shift, shift + 7
        if byte < 0x80:
            yield value
            value = shift = 0


class Client:
    def __init__(self, socket, address, server_key):
        self.socket, self.address = socket, address
        nonce = int.from_bytes(os.urandom(8), "little")
        offer = struct.pack("<BBBQ", 1, 1, server_key is not None, nonce)
        # With no reference budget nothing is kept. Term 99 stands for one of a later version.
        body = b"".join(map(varint, [1, 1, 2, 1, 3, 1200, 99, 7]))
        noise = None
        if server_key:
            protocol = NoiseProtocolFactory().get_noise_protocol("Noise_NK_25519_ChaChaPoly_SHA256")
            noise = protocol.create_handshakestate()
            noise.initialize(protocol.pattern, True, b"snaprelay" + offer, rs=PublicKey(server_key))
            noise.write_message(body, body := bytearray())

        cookie = self.say_hello(offer, bytes(8), bytes(body))
        assert cookie[0] == 0x82
        welcome = self.say_hello(offer, cookie[5:], bytes(body))
        assert welcome[:9] == struct.pack("<BQ", 0x81, nonce)
        assert welcome[-4:] == check(welcome[:-4])
        body = welcome[10:10 + welcome[9]]
        self.ciphers = noise and noise.read_message(body, body := bytearray())
        numbers = list(varints(body))
        self.terms = dict(zip(numbers[::2], numbers[1::2]))
        salt = self.terms.get(8, 0) ^ nonce
        self.salts = mix(~salt & MASK), mix(salt)

    def say_hello(self, offer, cookie, body):
        hello = b"\x80\0\0" + offer + cookie + varint(len(body)) + body
        self.socket.send(hello + check(hello), self.address)
        return self.socket.receive()[0]

    def send(self, number, first_byte, body):
        header = struct.pack("<BH", first_byte, self.terms[7]) + number.to_bytes(3, "little")
        if self.ciphers:
            self.ciphers[0].set_nonce(number)
            sealed = self.ciphers[0].encrypt_with_ad(header, body)
        else:
            sealed = body + check(header + body, self.salts[0] ^ mix(number))
        self.socket.send(header + sealed, self.address)

    def receive(self):
        """(first byte, body)."""
        packet = self.socket.receive()[0]
        first_byte, number = struct.unpack_from("<BH", packet)
        if self.ciphers:
            self.ciphers[1].set_nonce(number)
            return first_byte, self.ciphers[1].decrypt_with_ad(packet[:5], packet[5:])
        assert packet[-4:] == check(packet[:-4], self.salts[1] ^ mix(number))
        return first_byte, packet[5:-4]

    def receive_stored_frame(self):
        first_byte, body = self.receive()
        while first_byte & 0x40:
            first_byte, body = self.receive()
        assert first_byte & 0x18 == 0
        return body[5:] if first_byte & 0x20 else body


@pytest.fixture
def client(relay, echo, peer, keys):
    encoder = relay(route("encode", echo().address, **keys[0]))
    key = keys[1].get("server_key")
    return Client(peer(), encoder.address, key and bytes.fromhex(key))


def test_frames_go_both_ways(client):
    for number in range(1, 4):
        frame = os.urandom(100)
        client.send(number, 0x00, frame)
        assert client.receive_stored_frame() == frame


def test_an_unknown_message_is_skipped_and_a_ping_is_acked(client):
    client.send(1, 0x40, b"\xc8\x03new" + b"\x01\x00")
    first_byte, body = client.receive()
    assert first_byte & 0x20 and body[:2] == b"\x01\x00"
