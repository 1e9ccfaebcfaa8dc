#include <fmt/core.h>
#include <tiny_gltf.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include "carom/math/matrix.hpp"
#include "io/src/gltf_json.hpp"
#include "io/src/mesh_formats.hpp"
#include "io/src/scalar_bytes.hpp"

namespace carom {
namespace {

/// A node's frame. Unlike a collider's, it may stretch, shear or mirror.
struct Affine {
    Mat3<double> linear{};
    Vec3d origin{};

    [[nodiscard]] Vec3d operator()(const Vec3d& point) const { return linear * point + origin; }
    friend Affine operator*(const Affine& a, const Affine& b) { return {a.linear * b.linear, a(b.origin)}; }
};

tinygltf::Model load_gltf_model(InputFile& file, std::vector<std::filesystem::path>& buffer_files) {
    // tinygltf counts bytes in 32 bits, and its check of a GLB's last chunk is 8 bytes too lax.
    constexpr std::size_t largest = std::numeric_limits<std::uint32_t>::max(), slack = 8;
    if (file.size() > largest) file.fail("is larger than the limit of 4 GiB");
    std::string bytes;
    bytes.reserve(file.size().value_or(0) + slack);
    while (!file.peek(1).empty()) bytes += file.take(std::size_t{1} << 15);
    const auto size = unsigned(bytes.size());
    bytes.append(slack, '\0');

    constexpr std::size_t glb_header_size = 20;
    const bool is_glb = bytes.starts_with("glTF") && size >= glb_header_size;
    check_gltf_json(std::string_view(bytes).substr(is_glb ? glb_header_size : 0), file);

    tinygltf::TinyGLTF loader;
    loader.SetImageLoader([](auto...) { return true; }, nullptr);
    const auto is_file = [](const std::string& path, void*) { return std::filesystem::is_regular_file(path); };
    const auto read_and_list = [](std::vector<unsigned char>* data, std::string* fault, const std::string& path,
                                  void* list) {
        static_cast<std::vector<std::filesystem::path>*>(list)->emplace_back(path);
        return tinygltf::ReadWholeFile(data, fault, path, nullptr);
    };
    loader.SetFsCallbacks({is_file, tinygltf::ExpandFilePath, read_and_list, nullptr, &buffer_files});
    tinygltf::Model model;
    std::string error, warning;
    const std::string folder = file.path().parent_path().string();
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    bool loaded = false;
    try {
        loaded = is_glb ? loader.LoadBinaryFromMemory(&model, &error, &warning, data, size, folder)
                        : loader.LoadASCIIFromString(&model, &error, &warning, bytes.data(), size, folder);
    } catch (const std::exception& thrown) {
        error = thrown.what();
    }
    for (const char* name : {"KHR_draco_mesh_compression", "EXT_meshopt_compression"}) {
        if (std::ranges::count(model.extensionsRequired, name) > 0) {
            file.fail(fmt::format("needs {}, which is not read; export it without compression", name));
        }
    }
    if (!loaded)
        file.fail("cannot be read as glTF 2.0: " + error.substr(0, std::min<std::size_t>(error.find('\n'), 200)));

    // Images are read after the buffers, and the mesh does not depend on them.
    const auto is_external = [](const tinygltf::Buffer& buffer) {
        return !buffer.uri.empty() && !tinygltf::IsDataURI(buffer.uri);
    };
    buffer_files.resize(std::size_t(std::ranges::count_if(model.buffers, is_external)));
    return model;
}

/// tinygltf checks few indices and ranges, so each is checked here.
class GltfReader {
public:
    GltfReader(InputFile& file, MeshBuilder& mesh)
        : file_(&file), mesh_(&mesh), model_(load_gltf_model(file, mesh.notes().buffers)) {}

    void read() {
        std::vector<Branch> branches;
        const std::vector<Placement> placements = place_primitives(branches);
        std::uint64_t vertices = 0, triangles = 0;
        for (const auto& [primitive, frame] : placements) {
            const std::size_t count = item(model_.accessors, primitive->attributes.at("POSITION"), "accessor").count;
            const std::size_t corners =
                primitive->indices < 0 ? count : item(model_.accessors, primitive->indices, "accessor").count;
            mesh_->check_size(std::max(count, corners), 0);
            vertices += count;
            triangles += triangles_in(corners, primitive->mode);
        }
        mesh_->reserve(vertices, triangles);
        std::vector<std::size_t> starts{0};
        for (const auto& [primitive, frame] : placements) {
            add_primitive(*primitive, frame);
            starts.push_back(mesh_->triangle_count());
        }
        for (std::size_t index = branches.size(); index-- > 0;) {
            const Branch& branch = branches[index];
            if (branch.parent) branches[*branch.parent].end = std::max(branches[*branch.parent].end, branch.end);
        }
        for (const Branch& branch : branches)
            mesh_->add_part({branch.node->name, starts[branch.first], starts[branch.end]});
    }

private:
    struct Placement {
        const tinygltf::Primitive* primitive;
        Affine frame;
    };

    /// A node, and the run of placements that it holds. Its children's follow.
    struct Branch {
        const tinygltf::Node* node;
        std::optional<std::size_t> parent;
        std::size_t first, end;
    };

    template <typename Item>
    [[nodiscard]] const Item& item(const std::vector<Item>& list, int index, std::string_view kind) const {
        if (index < 0 || std::size_t(index) >= list.size()) {
            file_->fail(fmt::format("refers to {} {}, which does not exist", kind, index));
        }
        return list[std::size_t(index)];
    }

    /// Those of the default scene, or every node without a parent if there is no scene.
    [[nodiscard]] std::vector<int> root_nodes() const {
        if (!model_.scenes.empty()) return item(model_.scenes, std::max(model_.defaultScene, 0), "scene").nodes;
        std::vector<int> roots(model_.nodes.size());
        std::iota(roots.begin(), roots.end(), 0);
        for (const tinygltf::Node& node : model_.nodes) {
            for (const int child : node.children) {
                if (std::size_t(child) < roots.size()) roots[std::size_t(child)] = -1;
            }
        }
        std::erase(roots, -1);
        return roots;
    }

    /// Depth first, in the order of the file's lists.
    [[nodiscard]] std::vector<Placement> place_primitives(std::vector<Branch>& branches) const {
        std::vector<Placement> placements;
        const auto place = [&](const tinygltf::Mesh& mesh, const Affine& frame) {
            for (const tinygltf::Primitive& primitive : mesh.primitives) {
                const bool is_surface = primitive.mode >= TINYGLTF_MODE_TRIANGLES;
                if (is_surface && primitive.attributes.contains("POSITION")) placements.push_back({&primitive, frame});
            }
            mesh_->check_size(0, placements.size());
        };
        if (model_.nodes.empty()) {
            for (const tinygltf::Mesh& mesh : model_.meshes) place(mesh, {});
        }

        std::vector<std::tuple<int, Affine, std::optional<std::size_t>>> stack;
        const auto push = [&](const std::vector<int>& nodes, const Affine& parent) {
            const auto branch = branches.empty() ? std::nullopt : std::optional(branches.size() - 1);
            for (std::size_t i = nodes.size(); i-- > 0;) stack.emplace_back(nodes[i], parent, branch);
        };
        std::vector<bool> seen(model_.nodes.size());
        for (push(root_nodes(), {}); !stack.empty();) {
            const auto [index, parent, branch] = stack.back();
            stack.pop_back();
            const tinygltf::Node& node = item(model_.nodes, index, "node");
            if (seen[std::size_t(index)]) file_->fail(fmt::format("node {} has two parents, or is in a loop", index));
            seen[std::size_t(index)] = true;
            if (node.extensions.contains("EXT_mesh_gpu_instancing")) {
                file_->fail("uses EXT_mesh_gpu_instancing, which is not read; export it without GPU instances");
            }
            const Affine frame = parent * frame_of(node);
            const std::size_t first = placements.size();
            if (node.mesh >= 0) place(item(model_.meshes, node.mesh, "mesh"), frame);
            branches.push_back({&node, branch, first, placements.size()});
            push(node.children, frame);
        }
        return placements;
    }

    [[nodiscard]] Affine frame_of(const tinygltf::Node& node) const {
        const auto given = [&](const std::vector<double>& values, std::size_t size) {
            if (!values.empty() && values.size() != size) file_->fail("a node's transform has the wrong size");
            return !values.empty();
        };
        const auto vector_at = [](const std::vector<double>& values, std::size_t first) {
            return Vec3d{values[first], values[first + 1], values[first + 2]};
        };
        if (const auto& m = node.matrix; given(m, 16)) {
            return {{{vector_at(m, 0), vector_at(m, 4), vector_at(m, 8)}}, vector_at(m, 12)};
        }
        Affine frame;
        if (const auto& q = node.rotation; given(q, 4)) frame.linear = to_matrix(Quatd{q[0], q[1], q[2], q[3]});
        if (given(node.scale, 3)) {
            for (std::size_t axis = 0; axis < 3; ++axis) frame.linear.columns[axis] *= node.scale[axis];
        }
        if (given(node.translation, 3)) frame.origin = vector_at(node.translation, 0);
        return frame;
    }

    [[nodiscard]] static std::size_t triangles_in(std::size_t corners, int mode) {
        return mode == TINYGLTF_MODE_TRIANGLES ? corners / 3 : std::max<std::size_t>(corners, 2) - 2;
    }

    void add_primitive(const tinygltf::Primitive& primitive, const Affine& frame) {
        const auto first = std::uint32_t(mesh_->vertex_count());
        const std::vector<double> xyz = read_accessor(primitive.attributes.at("POSITION"), 3);
        const std::size_t count = xyz.size() / 3;
        for (std::size_t i = 0; i < xyz.size(); i += 3) mesh_->add_vertex(frame({xyz[i], xyz[i + 1], xyz[i + 2]}));

        const bool indexed = primitive.indices >= 0;
        const std::vector<double> indices = indexed ? read_accessor(primitive.indices, 1) : std::vector<double>{};
        const auto vertex = [&](std::size_t corner) {
            return first + std::uint32_t(indexed ? checked_index(indices[corner], count) : corner);
        };
        const bool mirrored = determinant(frame.linear) < 0;
        for (std::size_t i = 0; i < triangles_in(indexed ? indices.size() : count, primitive.mode); ++i) {
            auto corners = primitive.mode == TINYGLTF_MODE_TRIANGLES
                               ? std::array{vertex(3 * i), vertex(3 * i + 1), vertex(3 * i + 2)}
                           : primitive.mode == TINYGLTF_MODE_TRIANGLE_STRIP
                               ? std::array{vertex(i), vertex(i + 1 + i % 2), vertex(i + 2 - i % 2)}
                               : std::array{vertex(i + 1), vertex(i + 2), vertex(0)};
            if (mirrored) std::swap(corners[1], corners[2]);
            mesh_->add_face(corners);
        }
    }

    [[nodiscard]] std::size_t checked_index(double index, std::size_t count) const {
        if (!is_index(index, count)) file_->fail(fmt::format("refers to vertex {} of only {}", index, count));
        return std::size_t(index);
    }

    /// The accessor's numbers, `width` to an item.
    [[nodiscard]] std::vector<double> read_accessor(int index, std::size_t width) const {
        const tinygltf::Accessor& accessor = item(model_.accessors, index, "accessor");
        if (accessor.type != (width == 3 ? TINYGLTF_TYPE_VEC3 : TINYGLTF_TYPE_SCALAR)) {
            file_->fail(fmt::format("accessor {} has the wrong type", index));
        }
        const auto& sparse = accessor.sparse;
        const int component = accessor.componentType;
        std::vector<double> values =
            accessor.bufferView < 0 && sparse.isSparse
                ? std::vector<double>(accessor.count * width)
                : read_view(accessor.bufferView, accessor.byteOffset, component, accessor.count, width);
        if (sparse.isSparse) {
            const auto count = std::size_t(sparse.count);
            const auto targets = read_view(sparse.indices.bufferView, std::size_t(sparse.indices.byteOffset),
                                           sparse.indices.componentType, count, 1);
            const auto patches =
                read_view(sparse.values.bufferView, std::size_t(sparse.values.byteOffset), component, count, width);
            for (std::size_t i = 0; i < count; ++i) {
                std::copy_n(&patches[i * width], width, &values[checked_index(targets[i], accessor.count) * width]);
            }
        }
        if (const ScalarType type = type_of(component); accessor.normalized && type <= ScalarType::uint16) {
            const double top = std::array{127, 255, 32767, 65535}[std::size_t(type)];
            for (double& value : values) value = std::max(value / top, -1.0);
        }
        return values;
    }

    [[nodiscard]] std::vector<double> read_view(int index, std::size_t offset, int component, std::size_t count,
                                                std::size_t width) const {
        const tinygltf::BufferView& view = item(model_.bufferViews, index, "buffer view");
        const std::vector<unsigned char>& bytes = item(model_.buffers, view.buffer, "buffer").data;
        const ScalarType type = type_of(component);
        const std::size_t size = size_of(type) * width, stride = view.byteStride > 0 ? view.byteStride : size;
        if (count == 0) return {};
        if (view.byteOffset > bytes.size() || view.byteLength > bytes.size() - view.byteOffset ||
            offset > view.byteLength || size > view.byteLength - offset ||
            count - 1 > (view.byteLength - offset - size) / stride) {
            file_->fail(fmt::format("is damaged: data runs past the end of buffer view {}", index));
        }
        std::vector<double> values(count * width);
        for (std::size_t i = 0; i < count; ++i) {
            const unsigned char* source = &bytes[view.byteOffset + offset + i * stride];
            for (std::size_t k = 0; k < width; ++k)
                values[i * width + k] = load_scalar(type, source + k * size_of(type));
        }
        return values;
    }

    /// glTF numbers its component types in the order of `ScalarType`.
    [[nodiscard]] ScalarType type_of(int component) const {
        if (component < TINYGLTF_COMPONENT_TYPE_BYTE || component > TINYGLTF_COMPONENT_TYPE_FLOAT) {
            file_->fail(fmt::format("has the unknown component type {}", component));
        }
        return ScalarType(component - TINYGLTF_COMPONENT_TYPE_BYTE);
    }

    const InputFile* file_;
    MeshBuilder* mesh_;
    tinygltf::Model model_;
};

}  // namespace

void read_gltf(InputFile& file, MeshBuilder& mesh) { GltfReader(file, mesh).read(); }

}  // namespace carom
