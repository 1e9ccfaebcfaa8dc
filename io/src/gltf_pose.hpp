#pragma once

#include <span>
#include <vector>

#include "carom/math/matrix.hpp"
#include "io/src/gltf_model.hpp"

// Where the vertices of a glTF model are when no animation plays. Sections 3.5 and 3.7 of the specification define it.
namespace carom {

/// A node's transform. Unlike a collider's, it may stretch, shear or mirror.
struct Affine {
    Mat3<double> linear{};
    Vec3d origin{};

    [[nodiscard]] Vec3d operator()(const Vec3d& point) const { return linear * point + origin; }
    friend Affine operator*(const Affine& a, const Affine& b) { return {a.linear * b.linear, a(b.origin)}; }
};

/// The transform of a node relative to its parent.
[[nodiscard]] Affine local_transform(const GltfModel& model, const tinygltf::Node& node);

/// The vertices of one primitive in the scene's frame.
struct PosedVertices {
    std::vector<double> xyz;
    bool mirrored = false;  ///< If so, the corners of each triangle must be reversed to keep it facing outward.
};

/// Moves the vertices by the morph targets, at their default `weights`, and then by `transform`.
[[nodiscard]] PosedVertices pose_rigidly(const GltfModel& model, const tinygltf::Primitive& primitive,
                                         std::span<const double> weights, const Affine& transform);

/// The transform that each joint of a skin applies to its vertices. `transforms` holds those of the nodes in the
/// scene's frame, or nothing for a node that is not in the scene.
[[nodiscard]] std::vector<Affine> joint_transforms(const GltfModel& model, const tinygltf::Skin& skin,
                                                   std::span<const std::optional<Affine>> transforms);

/// Moves the vertices by the morph targets, and then by linear blend skinning.
[[nodiscard]] PosedVertices pose_by_skin(const GltfModel& model, const tinygltf::Primitive& primitive,
                                         std::span<const double> weights, std::span<const Affine> joints);

}  // namespace carom
