#include "codec/records/infer.hpp"
namespace snaprelay::codec::records {
bool infer_layout(Bytes, Bytes, Buffer&) { return false; }
}  // namespace snaprelay::codec::records
