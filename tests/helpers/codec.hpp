// Helpers around the codec, and the properties that every engine must have.
#pragma once

#include <functional>

#include <streak/streak.hpp>

#include "engine/host.hpp"
#include "helpers/samples.hpp"

namespace streak::test {

// A .strk stream of frames that the encoder would not cut so.
Data write_frames(size_t count, const std::function<Frame(size_t)>& frame_number, int level = 1);
Data noise_stream(uint64_t seed, size_t frames, size_t frame_size);

// As the reference engine finds them. They lie in `buffer`.
RunList runs_of(ByteView items, size_t width, Buffer& buffer);
// From .strk to .strk.
Data convert(Context& context, io::Source&& source);

// The message of the Error that `action` throws; empty if it throws none.
std::string failure_of(const std::function<void()>& action);
// Its code; nothing if it throws none.
std::optional<Error::Code> code_of(const std::function<void()>& action);
bool contains(std::string_view text, std::string_view part);

// Finding, and expanding between guard bytes at any alignment, give what the reference engine gives.
void require_engine_matches_reference(engine::Worker& worker, uint64_t seed, size_t max_frames);

// The whole pipeline writes the reference engine's bytes and reads them back, with memory, pipes and files. So does
// convert.
void require_pipeline_matches_reference(Device device, uint64_t seed, size_t max_frames);

// Calls `test` with each instruction set that this processor has as the one in use, the baseline first.
void for_each_instruction_set(const std::function<void()>& test);

}  // namespace streak::test
