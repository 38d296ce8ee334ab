// The steps that every engine does on the host.
#pragma once

#include "engine/engine.hpp"

namespace streak::engine {

// All of a task's bytes: where they lie, or read into `buffer`.
ByteView read_whole(const EncodeTask& task, std::span<std::byte> buffer, ThreadState& thread);
// Gives the task its frame, packed if the batch wants that.
void finish_encoding(const EncodeBatch& batch, EncodeTask& task, const Frame& frame, ThreadState& thread);

// Nothing if the task has an error, or gets one.
std::optional<Frame> unpack(DecodeTask& task, Buffer& buffer, ThreadState& thread);
// Ends a task on the host, given all of its frame's bytes, or none for a fill.
void finish_decoding(const DecodeBatch& batch, DecodeTask& task, const Frame& frame, ByteView whole,
                     ThreadState& thread);

}  // namespace streak::engine
