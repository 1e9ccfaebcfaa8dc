#include <cstdint>

#include "carom/run/recorder.hpp"
#include "carom/run/replay.hpp"
#include "carom/run/stored_measurements.hpp"
#include "support/every_key.hpp"
#include "support/recordings.hpp"

namespace {

std::filesystem::path record_sample(const carom::Scratch& scratch) {
    const std::vector<carom::TimedAction> actions{{0, carom::action::Kick{}}, {0, carom::action::AddCollider{}}};
    carom::record(scratch / "sample.carom", carom::Run(carom::scene_with_every_key(scratch), {.threads = 1}), actions,
                  30, {.frame_rate = 0});
    return scratch / "sample.carom";
}

}  // namespace

// Checksums would stop raw mutations at the door. So the input edits a sound recording, which is then sealed again.
// Each four bytes are a chunk's index, a place in its payload, and bits to flip there.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    static const carom::Scratch scratch;
    static const std::filesystem::path sample = record_sample(scratch);
    std::uint8_t index = 0;
    carom::rewrite(sample, scratch / "edited.carom", [&](carom::Chunk& /*chunk*/, std::string& payload) {
        for (std::size_t at = 0; at + 4 <= size && !payload.empty(); at += 4) {
            if (data[at] % 16 != index) continue;
            char& byte = payload[std::size_t(data[at + 1] << 8 | data[at + 2]) % payload.size()];
            byte = char(byte ^ data[at + 3]);
        }
        ++index;
    });
    const carom::Recording recording(scratch / "edited.carom");
    carom::read_whole(recording);
    std::ignore = carom::stored_measurements(recording);
    for (const std::uint64_t step : recording.checkpoint_steps())
        std::ignore = carom::Replay(recording, step, {.threads = 1});
    return 0;
} catch (const carom::InputError&) {
    return 0;
}
