#pragma once

#include <tuple>

#include "carom/io/chunk_file.hpp"
#include "carom/io/recording.hpp"
#include "carom/io/stored.hpp"

namespace carom {

/// Copies a recording with valid checksums, after `edit` has had its way with each payload.
template <typename Edit>
void rewrite(const std::filesystem::path& from, const std::filesystem::path& to, const Edit& edit,
             std::uint32_t format = recording_format) {
    const ChunkReader reader(from);
    OutputFile file(to);
    ChunkWriter writer(file, format);
    for (Chunk chunk : reader.chunks()) {
        std::string payload = reader.read(chunk);
        edit(chunk, payload);
        writer.write(chunk.kind, chunk.first_step, chunk.last_step, payload);
    }
    file.commit();
}

/// Reads all that a viewer could ask for.
inline void read_whole(const Recording& recording) {
    recording.verify();
    for (const std::uint64_t step : recording.frame_steps()) std::ignore = recording.frame(step);
    for (const std::uint64_t step : recording.checkpoint_steps()) std::ignore = recording.checkpoint(step);
    std::ignore = recording.events(0, infinity);
    std::ignore = recording.hash(recording.last_step());
}

/// As if an earlier release had allowed a restitution of 2 and a sphere with no radius. The scene must have no mesh
/// file.
inline void rewrite_with_refused_values(const std::filesystem::path& from, const std::filesystem::path& to) {
    rewrite(from, to, [](Chunk& chunk, std::string& payload) {
        if (chunk.kind != ChunkKind::scenery) return;
        Scenery scenery;
        Decoder(payload, {}).get(scenery);
        scenery.settings.materials.at(0).restitution = 2;
        scenery.colliders.push_back({.shape = shape::Sphere{.radius = 0}});
        Encoder encoder;
        encoder.put(scenery);
        payload = encoder.bytes();
    });
}

inline void rewrite_as_later_physics(const std::filesystem::path& from, const std::filesystem::path& to) {
    rewrite(from, to, [](Chunk& chunk, std::string& payload) {
        if (chunk.kind != ChunkKind::scene) return;
        SceneChunk scene;
        Decoder(payload, {}).get(scene);
        ++scene.physics;
        Encoder encoder;
        encoder.put(scene);
        payload = encoder.bytes();
    });
}

}  // namespace carom
