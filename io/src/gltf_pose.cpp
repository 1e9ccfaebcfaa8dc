#include "io/src/gltf_pose.hpp"

#include <algorithm>

namespace carom {
namespace {

Vec3d vector_at(std::span<const double> values, std::size_t first) {
    return {values[first], values[first + 1], values[first + 2]};
}

void set_vector_at(std::span<double> values, std::size_t first, const Vec3d& vector) {
    std::ranges::copy(std::array{vector.x, vector.y, vector.z}, &values[first]);
}

/// From the 16 numbers of a matrix, column by column.
Affine affine_from(std::span<const double> matrix) {
    return {{{vector_at(matrix, 0), vector_at(matrix, 4), vector_at(matrix, 8)}}, vector_at(matrix, 12)};
}

/// Reads an accessor that must have one item for each of `count` vertices.
std::vector<double> read_per_vertex(const GltfModel& model, int accessor, int type, std::size_t count) {
    if (model.accessor(accessor).count != count)
        model.fail(fmt::format("accessor {} needs one item for each of {} vertices", accessor, count));
    return model.read_accessor(accessor, type);
}

std::vector<double> morphed_positions(const GltfModel& model, const tinygltf::Primitive& primitive,
                                      std::span<const double> weights) {
    std::vector<double> xyz = model.read_accessor(primitive.attributes.at("POSITION"), TINYGLTF_TYPE_VEC3);
    for (std::size_t target = 0; target < std::min(weights.size(), primitive.targets.size()); ++target) {
        const auto accessor = primitive.targets[target].find("POSITION");
        if (weights[target] == 0 || accessor == primitive.targets[target].end()) continue;
        const std::vector<double> shifts = read_per_vertex(model, accessor->second, TINYGLTF_TYPE_VEC3, xyz.size() / 3);
        for (std::size_t i = 0; i < xyz.size(); ++i) xyz[i] += weights[target] * shifts[i];
    }
    return xyz;
}

}  // namespace

Affine local_transform(const GltfModel& model, const tinygltf::Node& node) {
    const auto given = [&](const std::vector<double>& values, std::size_t size) {
        if (!values.empty() && values.size() != size) model.fail("a node's transform has the wrong size");
        return !values.empty();
    };
    if (given(node.matrix, 16)) return affine_from(node.matrix);
    Affine transform;
    if (const auto& q = node.rotation; given(q, 4)) transform.linear = to_matrix(Quatd{q[0], q[1], q[2], q[3]});
    if (given(node.scale, 3)) {
        for (std::size_t axis = 0; axis < 3; ++axis) transform.linear.columns[axis] *= node.scale[axis];
    }
    if (given(node.translation, 3)) transform.origin = vector_at(node.translation, 0);
    return transform;
}

PosedVertices pose_rigidly(const GltfModel& model, const tinygltf::Primitive& primitive,
                           std::span<const double> weights, const Affine& transform) {
    std::vector<double> xyz = morphed_positions(model, primitive, weights);
    for (std::size_t i = 0; i < xyz.size(); i += 3) set_vector_at(xyz, i, transform(vector_at(xyz, i)));
    return {std::move(xyz), determinant(transform.linear) < 0};
}

std::vector<Affine> joint_transforms(const GltfModel& model, const tinygltf::Skin& skin,
                                     std::span<const std::optional<Affine>> transforms) {
    std::vector<Affine> joints;
    for (const int node : skin.joints) {
        const std::optional<Affine>& transform = transforms[model.checked_index(node, transforms.size(), "node")];
        if (!transform) model.fail(fmt::format("node {} is a joint of a skin, but is not in the scene", node));
        joints.push_back(*transform);
    }
    if (skin.inverseBindMatrices < 0) return joints;

    // A vertex names a joint with 16 bits. Without this bound, a sparse accessor could claim all the memory.
    constexpr std::size_t most_joints = 1 << 16;
    const std::size_t count = model.accessor(skin.inverseBindMatrices).count;
    if (count < joints.size() || count > most_joints)
        model.fail(fmt::format("a skin has {} joints, but {} inverse bind matrices", joints.size(), count));
    const std::vector<double> matrices = model.read_accessor(skin.inverseBindMatrices, TINYGLTF_TYPE_MAT4);
    for (std::size_t joint = 0; joint < joints.size(); ++joint)
        joints[joint] = joints[joint] * affine_from(std::span(matrices).subspan(16 * joint));
    return joints;
}

PosedVertices pose_by_skin(const GltfModel& model, const tinygltf::Primitive& primitive,
                           std::span<const double> weights, std::span<const Affine> joints) {
    std::vector<double> xyz = morphed_positions(model, primitive, weights);
    const std::size_t count = xyz.size() / 3;
    std::vector<Vec3d> sums(count);
    std::vector<double> totals(count);
    double handedness = 0;

    // JOINTS_0 and WEIGHTS_0 give four joints for each vertex, JOINTS_1 and WEIGHTS_1 four more, and so on.
    for (int set = 0; primitive.attributes.contains(fmt::format("JOINTS_{}", set)); ++set) {
        const auto read = [&](std::string_view name) {
            const auto found = primitive.attributes.find(fmt::format("{}_{}", name, set));
            if (found == primitive.attributes.end()) model.fail(fmt::format("a skinned mesh lacks {}_{}", name, set));
            return read_per_vertex(model, found->second, TINYGLTF_TYPE_VEC4, count);
        };
        const std::vector<double> indices = read("JOINTS"), shares = read("WEIGHTS");
        for (std::size_t i = 0; i < shares.size(); ++i) {
            if (shares[i] == 0) continue;
            const Affine& joint = joints[model.checked_index(indices[i], joints.size(), "joint")];
            sums[i / 4] += joint(vector_at(xyz, i / 4 * 3)) * shares[i];
            totals[i / 4] += shares[i];
            handedness += determinant(joint.linear) * shares[i];
        }
    }
    // Weights are stored with few bits, so they add up to 1 only roughly.
    for (std::size_t vertex = 0; vertex < count; ++vertex) {
        if (!(totals[vertex] > 0)) model.fail(fmt::format("vertex {} of a skinned mesh has no weights", vertex));
        set_vector_at(xyz, 3 * vertex, sums[vertex] / totals[vertex]);
    }
    return {std::move(xyz), handedness < 0};
}

}  // namespace carom
