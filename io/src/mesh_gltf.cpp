#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "io/src/gltf_pose.hpp"
#include "io/src/mesh_formats.hpp"

namespace carom {
namespace {

class GltfReader {
public:
    GltfReader(InputFile& file, MeshBuilder& mesh)
        : mesh_(&mesh), model_(file, mesh.notes().buffers), transforms_(model_->nodes.size()) {}

    void read() {
        if (model_->nodes.empty()) {
            for (const tinygltf::Mesh& mesh : model_->meshes) add_instances(mesh, std::nullopt);
        }
        visit_nodes();
        reserve();
        std::vector<std::size_t> first_triangles{0};
        for (const Instance& instance : instances_) {
            add_triangles(*instance.primitive, pose(instance));
            first_triangles.push_back(mesh_->triangle_count());
        }

        // A node's part includes the triangles of its descendants, which follow its own.
        for (std::size_t index = visits_.size(); index-- > 0;) {
            const Visit& visit = visits_[index];
            if (visit.parent) visits_[*visit.parent].end = std::max(visits_[*visit.parent].end, visit.end);
        }
        for (const Visit& visit : visits_)
            mesh_->add_part({model_->nodes[visit.node].name, first_triangles[visit.first], first_triangles[visit.end]});
    }

private:
    /// One use of a primitive, which is a list of triangles. Several nodes may use the same mesh.
    struct Instance {
        const tinygltf::Mesh* mesh;
        const tinygltf::Primitive* primitive;
        std::optional<std::size_t> node;
    };

    /// A node of the scene, and the range of `instances_` that it holds.
    struct Visit {
        std::size_t node;
        std::optional<std::size_t> parent;  ///< An index into `visits_`.
        std::size_t first, end;
    };

    /// The roots of the default scene or, if there is no scene, every node that has no parent.
    [[nodiscard]] std::vector<int> root_nodes() const {
        if (!model_->scenes.empty())
            return model_.item(model_->scenes, std::max(model_->defaultScene, 0), "scene").nodes;
        std::vector<int> roots(model_->nodes.size());
        std::iota(roots.begin(), roots.end(), 0);
        for (const tinygltf::Node& node : model_->nodes) {
            for (const int child : node.children) {
                if (std::size_t(child) < roots.size()) roots[std::size_t(child)] = -1;
            }
        }
        std::erase(roots, -1);
        return roots;
    }

    void add_instances(const tinygltf::Mesh& mesh, std::optional<std::size_t> node) {
        for (const tinygltf::Primitive& primitive : mesh.primitives) {
            const bool is_surface = primitive.mode >= TINYGLTF_MODE_TRIANGLES;
            if (is_surface && primitive.attributes.contains("POSITION"))
                instances_.push_back({&mesh, &primitive, node});
        }
        mesh_->check_size(0, instances_.size());
    }

    /// Walks the scene depth first, in the order of the file's lists, and fills the three lists of this class.
    void visit_nodes() {
        std::vector<std::tuple<int, Affine, std::optional<std::size_t>>> stack;
        const auto push = [&](const std::vector<int>& nodes, const Affine& parent_transform) {
            const auto parent = visits_.empty() ? std::nullopt : std::optional(visits_.size() - 1);
            for (std::size_t i = nodes.size(); i-- > 0;) stack.emplace_back(nodes[i], parent_transform, parent);
        };
        for (push(root_nodes(), {}); !stack.empty();) {
            const auto [number, parent_transform, parent] = stack.back();
            stack.pop_back();
            const tinygltf::Node& node = model_.item(model_->nodes, number, "node");
            const auto index = std::size_t(number);
            if (transforms_[index]) model_.fail(fmt::format("node {} has two parents, or is in a loop", index));
            if (node.extensions.contains("EXT_mesh_gpu_instancing")) {
                model_.fail("uses EXT_mesh_gpu_instancing, which is not read; export it without GPU instances");
            }
            const Affine transform = parent_transform * local_transform(model_, node);
            transforms_[index] = transform;
            const std::size_t first = instances_.size();
            if (node.mesh >= 0) add_instances(model_.item(model_->meshes, node.mesh, "mesh"), index);
            visits_.push_back({index, parent, first, instances_.size()});
            push(node.children, transform);
        }
    }

    [[nodiscard]] static std::size_t triangles_in(std::size_t corners, int mode) {
        return mode == TINYGLTF_MODE_TRIANGLES ? corners / 3 : std::max<std::size_t>(corners, 2) - 2;
    }

    /// Refuses a model that is past the limits, before any of its numbers are read.
    void reserve() {
        std::uint64_t vertices = 0, triangles = 0;
        for (const Instance& instance : instances_) {
            const tinygltf::Primitive& primitive = *instance.primitive;
            const std::size_t count = model_.accessor(primitive.attributes.at("POSITION")).count;
            const std::size_t corners = primitive.indices < 0 ? count : model_.accessor(primitive.indices).count;
            mesh_->check_size(std::max(count, corners), 0);
            vertices += count;
            triangles += triangles_in(corners, primitive.mode);
        }
        mesh_->reserve(vertices, triangles);
    }

    [[nodiscard]] PosedVertices pose(const Instance& instance) const {
        const auto& [mesh, primitive, index] = instance;
        if (!index) return pose_rigidly(model_, *primitive, mesh->weights, {});
        const tinygltf::Node& node = model_->nodes[*index];
        const std::vector<double>& weights = node.weights.empty() ? mesh->weights : node.weights;
        if (node.skin < 0 || !primitive->attributes.contains("JOINTS_0"))
            return pose_rigidly(model_, *primitive, weights, transforms_[*index].value_or(Affine{}));
        // Only its joints move a skinned mesh. The transform of its own node does not apply.
        const tinygltf::Skin& skin = model_.item(model_->skins, node.skin, "skin");
        return pose_by_skin(model_, *primitive, weights, joint_transforms(model_, skin, transforms_));
    }

    void add_triangles(const tinygltf::Primitive& primitive, const PosedVertices& vertices) {
        const auto first = std::uint32_t(mesh_->vertex_count());
        const std::vector<double>& xyz = vertices.xyz;
        const std::size_t count = xyz.size() / 3;
        for (std::size_t i = 0; i < xyz.size(); i += 3) mesh_->add_vertex({xyz[i], xyz[i + 1], xyz[i + 2]});

        const bool indexed = primitive.indices >= 0;
        const std::vector<double> indices =
            indexed ? model_.read_accessor(primitive.indices, TINYGLTF_TYPE_SCALAR) : std::vector<double>{};
        const auto vertex = [&](std::size_t corner) {
            return first + std::uint32_t(indexed ? model_.checked_index(indices[corner], count, "vertex") : corner);
        };
        for (std::size_t i = 0; i < triangles_in(indexed ? indices.size() : count, primitive.mode); ++i) {
            auto corners = primitive.mode == TINYGLTF_MODE_TRIANGLES
                               ? std::array{vertex(3 * i), vertex(3 * i + 1), vertex(3 * i + 2)}
                           : primitive.mode == TINYGLTF_MODE_TRIANGLE_STRIP
                               ? std::array{vertex(i), vertex(i + 1 + i % 2), vertex(i + 2 - i % 2)}
                               : std::array{vertex(i + 1), vertex(i + 2), vertex(0)};
            if (vertices.mirrored) std::swap(corners[1], corners[2]);
            mesh_->add_face(corners);
        }
    }

    MeshBuilder* mesh_;
    GltfModel model_;
    std::vector<std::optional<Affine>> transforms_;  ///< Of each node in the scene's frame, if it is in the scene.
    std::vector<Instance> instances_;
    std::vector<Visit> visits_;
};

}  // namespace

void read_gltf(InputFile& file, MeshBuilder& mesh) { GltfReader(file, mesh).read(); }

}  // namespace carom
