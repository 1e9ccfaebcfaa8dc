#include "carom/io/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <mutex>

#include "carom/io/chunk_file.hpp"
#include "carom/io/letters.hpp"
#include "carom/io/stored.hpp"
#include "io/src/stored_structure.hpp"

namespace carom {
namespace {

/// Chunks of one kind, in the order of their steps.
struct ChunkSeries {
    std::vector<const Chunk*> chunks;
    std::vector<std::uint64_t> steps;

    void add(const Chunk& chunk) {
        chunks.push_back(&chunk);
        steps.push_back(chunk.first_step);
    }

    /// The last that starts at or before `step`, or else the first.
    [[nodiscard]] const Chunk& at(std::uint64_t step) const {
        const auto later = std::ranges::upper_bound(steps, step) - steps.begin();
        return *chunks[std::size_t(std::max<std::ptrdiff_t>(later, 1) - 1)];
    }
};

/// What was last decoded, as neighbouring steps mostly need the same chunk.
template <typename Value>
class LastDecoded {
public:
    template <typename Decode>
    std::shared_ptr<const Value> get(const Chunk& chunk, const Decode& decode) {
        const std::scoped_lock lock(mutex_);
        if (chunk_ != &chunk) {
            value_ = std::make_shared<const Value>(decode());
            chunk_ = &chunk;
        }
        return value_;
    }

private:
    std::mutex mutex_;
    const Chunk* chunk_ = nullptr;
    std::shared_ptr<const Value> value_;
};

}  // namespace

struct Recording::Contents {
    explicit Contents(const std::filesystem::path& path) : file(path) {
        if (file.format() == 0 || file.format() > recording_format) {
            throw InputError(
                {path.string()},
                fmt::format("the recording has format {}, and this release reads up to {}; use a later carom",
                            file.format(), recording_format));
        }
        for (const Chunk& chunk : committed_chunks()) index(chunk);
        for (const ChunkSeries* series : {&checkpoints, &frames}) {
            if (series->steps.empty() || series->steps.front() != hashes.steps.front())
                file.fail_as_damaged(0, "its first state is missing");
        }
        if (checkpoints.steps.back() > hashes.chunks.back()->last_step)
            file.fail_as_damaged(0, "some hashes are missing");
        last_scenery = scenery_before(*hashes.chunks.back());
        read_scene();
    }

    /// The hashes of some steps are written after all else about them, so what follows the last ones is not whole.
    [[nodiscard]] std::span<const Chunk> committed_chunks() const {
        std::span<const Chunk> chunks = file.chunks();
        if (!chunks.empty() && chunks.back().kind == ChunkKind::end) chunks = chunks.first(chunks.size() - 1);
        while (!chunks.empty() && chunks.back().kind != ChunkKind::hashes) chunks = chunks.first(chunks.size() - 1);
        if (chunks.empty())
            throw InputError({file.path().string()}, "the recording was cut short before its first step");
        return chunks;
    }

    void index(const Chunk& chunk) {
        const auto require = [&](bool holds) {
            if (!holds) file.fail_as_damaged(chunk.offset, "a chunk is out of place");
        };
        const auto extend = [&](ChunkSeries& series) {
            require(!sceneries.empty() && (series.steps.empty() || series.steps.back() <= chunk.first_step));
            series.add(chunk);
        };
        require(chunk.first_step <= chunk.last_step && chunk.last_step < endless);
        switch (chunk.kind) {
            case ChunkKind::scene:
                require(scene_chunk == nullptr);
                scene_chunk = &chunk;
                return;
            case ChunkKind::mesh:
                return meshes.push_back(
                    std::make_shared<const Mesh>(decode<Mesh>(chunk, [](const Mesh& mesh) { check_structure(mesh); })));
            case ChunkKind::scenery:
                return sceneries.push_back(&chunk);
            case ChunkKind::checkpoint:
                return extend(checkpoints);
            case ChunkKind::frame:
                return extend(frames);
            case ChunkKind::events:
                return extend(events);
            case ChunkKind::action:
                require(actions.empty() || actions.back().step <= chunk.first_step);
                return actions.push_back({chunk.first_step, decode<Action>(chunk)});
            case ChunkKind::hashes:
                require(scene_chunk != nullptr &&
                        (hashes.chunks.empty() || chunk.first_step - hashes.chunks.back()->last_step <= 1));
                return extend(hashes);
            case ChunkKind::end:
                break;
        }
        require(false);
    }

    void read_scene() {
        auto stored = decode<SceneChunk>(*scene_chunk);
        const std::shared_ptr<const Scenery> first = scenery_before(*checkpoints.chunks.front());
        writer = std::move(stored.writer);
        physics = stored.physics;
        event_filter = stored.event_filter;
        scene = std::make_shared<const Scene>(Scene{.file = stored.file_name,
                                                    .text = std::move(stored.text),
                                                    .overrides = std::move(stored.overrides),
                                                    .title = std::move(stored.title),
                                                    .description = std::move(stored.description),
                                                    .settings = first->settings,
                                                    .duration = stored.duration,
                                                    .colliders = first->colliders,
                                                    .emitters = first->emitters,
                                                    .named_sets = std::move(stored.named_sets),
                                                    .script = std::move(stored.script),
                                                    .expectations = std::move(stored.expectations),
                                                    .look = std::move(stored.look),
                                                    .measurements = std::move(stored.measurements),
                                                    .sample_interval = stored.sample_interval});
    }

    template <typename Value, typename Check>
    [[nodiscard]] Value decode(const Chunk& chunk, const Check& check) const {
        const std::string payload = file.read(chunk);
        try {
            Decoder decoder(payload, meshes);
            Value value{};
            decoder.get(value);
            decoder.finish();
            check(value);
            return value;
        } catch (const Error& error) {
            file.fail_as_damaged(chunk.offset, error.what());
        }
    }

    template <typename Value>
    [[nodiscard]] Value decode(const Chunk& chunk) const {
        return decode<Value>(chunk, [](const Value& /*value*/) {});
    }

    [[nodiscard]] std::shared_ptr<const Scenery> scenery_before(const Chunk& user) {
        const Chunk& chunk = **std::prev(std::ranges::upper_bound(sceneries, user.offset, {}, &Chunk::offset));
        return decoded_scenery.get(
            chunk, [&] { return decode<Scenery>(chunk, [](const Scenery& scenery) { check_structure(scenery); }); });
    }

    ChunkReader file;
    const Chunk* scene_chunk = nullptr;
    std::vector<const Chunk*> sceneries;
    ChunkSeries checkpoints, frames, events, hashes;
    LastDecoded<Scenery> decoded_scenery;
    LastDecoded<std::vector<std::uint64_t>> decoded_hashes;

    std::vector<MeshPointer> meshes;
    std::vector<TimedAction> actions;
    std::shared_ptr<const Scene> scene;
    std::shared_ptr<const Scenery> last_scenery;
    std::string writer;
    std::uint32_t physics = 0;
    EventFilter event_filter;
};

Recording::Recording(const std::filesystem::path& file) : contents_(std::make_shared<Contents>(file)) {}

void Recording::verify() const {
    for (const Chunk& chunk : contents_->file.chunks()) std::ignore = contents_->file.read_compressed(chunk);
}

const std::filesystem::path& Recording::file() const { return contents_->file.path(); }
const std::shared_ptr<const Scene>& Recording::scene() const { return contents_->scene; }
const std::string& Recording::writer() const { return contents_->writer; }
std::uint32_t Recording::physics() const { return contents_->physics; }
bool Recording::complete() const { return contents_->file.chunks().back().kind == ChunkKind::end; }
std::uint64_t Recording::first_step() const { return contents_->hashes.steps.front(); }
std::uint64_t Recording::last_step() const { return contents_->hashes.chunks.back()->last_step; }
double Recording::dt() const { return contents_->scene->settings.dt; }
std::span<const TimedAction> Recording::actions() const { return contents_->actions; }
std::span<const std::uint64_t> Recording::checkpoint_steps() const { return contents_->checkpoints.steps; }
std::span<const std::uint64_t> Recording::frame_steps() const { return contents_->frames.steps; }
const Scenery& Recording::last_scenery() const { return *contents_->last_scenery; }
const EventFilter& Recording::event_filter() const { return contents_->event_filter; }
std::size_t Recording::event_batches() const { return contents_->events.chunks.size(); }

std::uint64_t Recording::hash(std::uint64_t step) const {
    if (step < first_step() || step > last_step())
        throw InputError({file().string()}, fmt::format("the recording has no step {}", step));
    const Chunk& chunk = contents_->hashes.at(step);
    const auto hashes = contents_->decoded_hashes.get(chunk, [&] {
        return contents_->decode<std::vector<std::uint64_t>>(chunk, [&](const auto& list) {
            Decoder::expect(list.size() == chunk.last_step - chunk.first_step + 1, "some hashes are missing");
        });
    });
    return (*hashes)[step - chunk.first_step];
}

Checkpoint Recording::checkpoint(std::uint64_t step) const {
    const Chunk& chunk = contents_->checkpoints.at(step);
    auto stored = contents_->decode<CheckpointChunk>(chunk);
    const std::shared_ptr<const Scenery> scenery = contents_->scenery_before(chunk);
    if (physics() != physics_version) {
        // Another solver's memory would mean something else to this one.
        stored.status.assign(stored.particles.size(), 0);
        stored.contacts.clear();
        for (JointState& joint : stored.joints) joint = {joint.collider, joint.travel, joint.speed};
    }
    return {{.settings = scenery->settings,
             .colliders = scenery->colliders,
             .emitters = scenery->emitters,
             .emitter_states = std::move(stored.emitter_states),
             .steps = chunk.first_step,
             .next_id = stored.next_id,
             .totals = stored.totals,
             .particles = std::move(stored.particles),
             .status = std::move(stored.status),
             .contacts = std::move(stored.contacts),
             .tallies = std::move(stored.tallies),
             .joints = std::move(stored.joints)},
            std::move(stored.run)};
}

StoredFrame Recording::frame(std::uint64_t step) const {
    const Chunk& chunk = contents_->frames.at(step);
    StoredFrame frame{.step = chunk.first_step, .scenery = contents_->scenery_before(chunk)};
    auto stored = contents_->decode<FrameChunk>(
        chunk, [&](const FrameChunk& decoded) { check_structure(decoded, *frame.scenery); });
    frame.totals = stored.totals;
    frame.named_sets = std::move(stored.named_sets);
    frame.joints = std::move(stored.joints);
    frame.particles.reserve(stored.particles.size());
    ParticleId id = 0;
    for (const FrameParticle& particle : stored.particles) {
        id += particle.id_gap;
        frame.particles.push_back({.position = stored.origin + cast<double>(particle.offset),
                                   .velocity = cast<double>(particle.velocity),
                                   .spin = cast<double>(particle.spin),
                                   .radius = particle.radius,
                                   .mass = particle.mass,
                                   .material = particle.material,
                                   .id = id});
    }
    std::size_t index = 0;
    for (const auto& [gap, clump, turn] : stored.clumps) {
        Particle& particle = frame.particles[index += gap];
        particle.clump = clump;
        particle.orientation = {turn.x, turn.y, turn.z, turn.w};
    }
    return frame;
}

std::vector<Event> Recording::event_batch(std::size_t index) const {
    return contents_->decode<std::vector<Event>>(
        *contents_->events.chunks.at(index), [&](const std::vector<Event>& events) {
            for (const Event& event : events) {
                Decoder::expect(event.pair || event.other < last_scenery().colliders.size(),
                                "an event's collider is missing");
            }
        });
}

std::vector<Event> Recording::events(double from, double to) const {
    const std::vector<const Chunk*>& chunks = contents_->events.chunks;
    // A step of slack on either side covers the rounding of times.
    auto chunk = std::ranges::partition_point(
        chunks, [&](const Chunk* earlier) { return double(earlier->last_step + 1) * dt() < from; });
    std::vector<Event> found;
    for (; chunk != chunks.end() && (double((*chunk)->first_step) - 2) * dt() <= to; ++chunk) {
        std::ranges::copy_if(event_batch(std::size_t(chunk - chunks.begin())), std::back_inserter(found),
                             [&](const Event& event) { return event.time >= from && event.time <= to; });
    }
    return found;
}

bool is_recording(const std::filesystem::path& file) {
    if (spells(file.extension().string(), ".carom")) return true;
    // Looking into a pipe would use up its start.
    std::error_code error;
    if (!std::filesystem::is_regular_file(file, error)) return false;
    std::string start(recording_signature.size(), '\0');
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
    return start == recording_signature;
}

}  // namespace carom
