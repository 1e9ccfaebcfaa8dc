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

/// A shape or a source that is a mesh must have one. Only a clump may lack it.
template <typename Surface>
void check_mesh_of(const auto& shape) {
    const auto* surface = std::get_if<Surface>(&shape);
    Decoder::expect(surface == nullptr || surface->mesh, "a mesh is missing");
}

void check_structure(const WorldSettings& settings) {
    Decoder::expect(settings.dt > 0 && std::isfinite(settings.dt), "its step is not a positive time");
    Decoder::expect(!settings.materials.empty(), "it has no materials");
    for (const MaterialPair& pair : settings.pairs) {
        for (const MaterialId id : pair.materials) check_material_id(id, settings);
    }
    Decoder::expect(settings.clumps.size() <= limits::clumps, "it has too many clumps");
    for (const Clump& clump : settings.clumps) {
        Decoder::expect(!clump.spheres.empty() && clump.spheres.size() <= limits::clump_spheres,
                        "a clump has an impossible number of spheres");
        for (const auto& [centre, radius] : clump.spheres) {
            Decoder::expect(allow::positive.contains(radius) && allow::any.contains(centre.x) &&
                                allow::any.contains(centre.y) && allow::any.contains(centre.z),
                            "a clump has an impossible sphere");
        }
    }
}

void check_structure(const Collider& collider, const WorldSettings& settings) {
    check_material_id(collider.material, settings);
    check_mesh_of<shape::Surface>(collider.shape);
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
    check_mesh_of<source::Surface>(emitter.source);
    Decoder::expect(!emitter.particle.clump || *emitter.particle.clump < scenery.settings.clumps.size(),
                    "a clump is missing");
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

void check_structure(const FrameChunk& frame, const Scenery& scenery) {
    for (const FrameParticle& particle : frame.particles) check_material_id(particle.material, scenery.settings);
    std::size_t index = 0;
    for (const FrameClump& clump : frame.clumps) {
        index += clump.index_gap;
        Decoder::expect(index < frame.particles.size() && clump.clump < scenery.settings.clumps.size(),
                        "a clump is missing");
    }
    for (const JointState& joint : frame.joints) {
        Decoder::expect(joint.collider < scenery.colliders.size() && scenery.colliders[joint.collider].joint,
                        "a joint is missing");
    }
}

}  // namespace carom
