// For a build without the record codec: it declines every frame, which the byte codec then takes.
#include "codec/records/record_codec.hpp"

namespace snaprelay::codec::records {

struct Plan {};
struct RecordCodec::Scratch {};

Model::Model(const Schema& schema) : schema_(schema) {}
Model::~Model() = default;
RecordCodec::RecordCodec() = default;
RecordCodec::~RecordCodec() = default;
bool RecordCodec::encode(const Basis&, Bytes, uint32_t, Buffer&, Buffer&, Costs*) { return false; }
bool RecordCodec::decode(const Basis&, Bytes, size_t, Buffer&, Buffer&) { return false; }
Buffer make_prior(const Model*, std::span<const Bytes>, size_t) { return {}; }
bool is_sound_prior(const Model*, Bytes) { return false; }

}  // namespace snaprelay::codec::records
