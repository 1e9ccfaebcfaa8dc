#include "io/src/stored_structure.hpp"

#include <algorithm>
#include <cmath>

#include "carom/io/codec.hpp"
#include "carom/sim/hierarchy.hpp"
#include "carom/sim/limits.hpp"

namespace carom {
namespace {

void check_material_id(std::optional<MaterialId> id, const WorldSettings& settings) {
    Decoder::expect(id.value_or(0) < settings.materials.size(), "a material is missing");
}

void check_structure(const WorldSettings& settings) {
    Decoder::expect(settings.dt > 0 && std::isfinite(settings.dt), "its step is not a positive time");
    Decoder::expect(!settings.materials.empty(), "it has no materials");
    for (const MaterialPair& pair : settings.pairs) {
        for (const MaterialId id : pair.materials) check_material_id(id, settings);
    }
}

void check_structure(const Collider& collider, const WorldSettings& settings) {
    check_material_id(collider.material, settings);
    if (const auto* tube = std::get_if<shape::Tube>(&collider.shape)) {
        Decoder::expect(tube->segments > 0 && tube->segments <= limits::tube_segments,
                        "a tube has an impossible number of segments");
    }
    if (const auto* convex = std::get_if<shape::Convex>(&collider.shape))
        Decoder::expect(convex->planes.size() <= limits::convex_planes, "a convex shape has too many planes");
    const std::vector<Keyframe>& frames = collider.motion.keyframes;
    for (std::size_t index = 1; index < frames.size(); ++index)
        Decoder::expect(frames[index - 1].time < frames[index].time, "some keyframes are out of order");
}

void check_structure(const Emitter& emitter, const Scenery& scenery) {
    check_material_id(emitter.particle.material, scenery.settings);
    Decoder::expect(!emitter.parent || *emitter.parent < scenery.colliders.size(), "an emitter's parent is missing");
    const auto* sieve = std::get_if<std::vector<SieveRow>>(&emitter.sizes);
    Decoder::expect(sieve == nullptr || !sieve->empty(), "a sieve has no rows");
}

}  // namespace

void check_structure(const Mesh& mesh) {
    Decoder::expect(!mesh.triangles.empty(), "a mesh has no triangles");
    Decoder::expect(mesh.numbers.empty() || mesh.numbers.size() == mesh.triangles.size(),
                    "a mesh lacks the numbers of some triangles");
    for (const auto& corners : mesh.triangles)
        Decoder::expect(std::ranges::max(corners) < mesh.vertices.size(), "a triangle's vertex is missing");
}

void check_structure(const Scenery& scenery) {
    check_structure(scenery.settings);
    for (const Collider& collider : scenery.colliders) check_structure(collider, scenery.settings);
    const Hierarchy parents_exist_and_form_no_loop(scenery.colliders);
    for (const Emitter& emitter : scenery.emitters) check_structure(emitter, scenery);
}

}  // namespace carom
