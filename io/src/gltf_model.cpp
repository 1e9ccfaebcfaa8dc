#include "io/src/gltf_model.hpp"

#include <algorithm>
#include <limits>
#include <string>

#include "io/src/gltf_json.hpp"

namespace carom {
namespace {

/// tinygltf counts bytes in 32 bits.
void check_gltf_size(std::uint64_t size, const InputFile& file) {
    if (size > std::numeric_limits<std::uint32_t>::max()) file.fail("is larger than the limit of 4 GiB");
}

// A GLB file starts with five 32-bit words, and its JSON follows them. These are offsets in bytes.
constexpr std::size_t glb_total_length = 8, glb_json_length = 12, glb_json = 20;

/// Replaces the JSON inside a GLB file with what `prepare_gltf_json` makes of it.
void prepare_glb(std::string& bytes, const InputFile& file) {
    const std::size_t total = load_scalar<std::uint32_t>(&bytes[glb_total_length]);
    const std::size_t length = load_scalar<std::uint32_t>(&bytes[glb_json_length]);
    if (total > bytes.size() || glb_json + length > total) file.fail("is cut short or damaged");
    auto json = prepare_gltf_json(std::string_view(bytes).substr(glb_json, length), file);
    if (!json) return;

    json->resize((json->size() + 3) / 4 * 4, ' ');
    bytes.replace(glb_json, length, *json);
    const auto store = [&](std::size_t offset, std::size_t value) {
        for (std::size_t byte = 0; byte < 4; ++byte) bytes[offset + byte] = char(value >> (8 * byte));
    };
    store(glb_total_length, total - length + json->size());
    store(glb_json_length, json->size());
}

/// Makes tinygltf list each file that it reads, and take no folder or device for a buffer.
tinygltf::FsCallbacks listing_callbacks(std::vector<std::filesystem::path>& files) {
    const auto is_file = [](const std::string& path, void*) {
        std::error_code error;
        return std::filesystem::is_regular_file(path, error);
    };
    const auto read_and_list = [](std::vector<unsigned char>* data, std::string* fault, const std::string& path,
                                  void* list) {
        static_cast<std::vector<std::filesystem::path>*>(list)->emplace_back(path);
        return tinygltf::ReadWholeFile(data, fault, path, nullptr);
    };
    return {is_file, tinygltf::ExpandFilePath, read_and_list, nullptr, &files};
}

}  // namespace

GltfModel::GltfModel(InputFile& file, std::vector<std::filesystem::path>& buffer_files) : file_(&file) {
    // tinygltf lets the last chunk of a GLB file reach this many bytes past the end.
    constexpr std::size_t overrun = 8;
    check_gltf_size(file.size().value_or(0), file);
    std::string bytes;
    bytes.reserve(file.size().value_or(0) + overrun);
    while (!file.peek(1).empty()) check_gltf_size(bytes.append(file.take(std::size_t{1} << 15)).size(), file);

    const bool is_glb = bytes.starts_with("glTF") && bytes.size() >= glb_json;
    if (is_glb) {
        prepare_glb(bytes, file);
    } else if (auto json = prepare_gltf_json(bytes, file)) {
        bytes = std::move(*json);
    }
    check_gltf_size(bytes.size(), file);
    const auto size = unsigned(bytes.size());
    bytes.append(overrun, '\0');

    tinygltf::TinyGLTF loader;
    loader.SetFsCallbacks(listing_callbacks(buffer_files));
    std::string error, warning;
    const std::string folder = file.path().parent_path().string();
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    bool loaded = false;
    try {
        loaded = is_glb ? loader.LoadBinaryFromMemory(&model_, &error, &warning, data, size, folder)
                        : loader.LoadASCIIFromString(&model_, &error, &warning, bytes.data(), size, folder);
    } catch (const std::exception& thrown) {
        error = thrown.what();
    }
    if (!loaded) fail("cannot be read as glTF 2.0: " + error.substr(0, std::min<std::size_t>(error.find('\n'), 200)));
}

std::vector<double> GltfModel::read_accessor(int index, int type) const {
    const tinygltf::Accessor& accessor = item(model_.accessors, index, "accessor");
    if (accessor.type != type) fail(fmt::format("accessor {} has the wrong type", index));
    const auto width = std::size_t(tinygltf::GetNumComponentsInType(std::uint32_t(type)));
    const auto& sparse = accessor.sparse;
    const int component = accessor.componentType;
    std::vector<double> values =
        accessor.bufferView < 0 && sparse.isSparse
            ? std::vector<double>(accessor.count * width)
            : read_view(accessor.bufferView, accessor.byteOffset, component, accessor.count, width);
    // A sparse accessor lists the items that differ from those of its buffer view, or from zero if it has none.
    if (sparse.isSparse) {
        const auto count = std::size_t(sparse.count);
        const auto targets = read_view(sparse.indices.bufferView, std::size_t(sparse.indices.byteOffset),
                                       sparse.indices.componentType, count, 1);
        const auto patches =
            read_view(sparse.values.bufferView, std::size_t(sparse.values.byteOffset), component, count, width);
        for (std::size_t i = 0; i < count; ++i) {
            std::copy_n(&patches[i * width], width,
                        &values[checked_index(targets[i], accessor.count, "vertex") * width]);
        }
    }
    if (const ScalarType scalar = type_of(component); accessor.normalized && scalar <= ScalarType::uint16) {
        const double top = std::array{127, 255, 32767, 65535}[std::size_t(scalar)];
        for (double& value : values) value = std::max(value / top, -1.0);
    }
    return values;
}

std::vector<double> GltfModel::read_view(int index, std::size_t offset, int component, std::size_t count,
                                         std::size_t width) const {
    const tinygltf::BufferView& view = item(model_.bufferViews, index, "buffer view");
    const std::vector<unsigned char>& bytes = item(model_.buffers, view.buffer, "buffer").data;
    const ScalarType type = type_of(component);
    const std::size_t size = size_of(type) * width, stride = view.byteStride > 0 ? view.byteStride : size;
    if (count == 0) return {};
    if (view.byteOffset > bytes.size() || view.byteLength > bytes.size() - view.byteOffset ||
        offset > view.byteLength || size > view.byteLength - offset ||
        count - 1 > (view.byteLength - offset - size) / stride) {
        fail(fmt::format("is damaged: data runs past the end of buffer view {}", index));
    }
    std::vector<double> values(count * width);
    for (std::size_t i = 0; i < count; ++i) {
        const unsigned char* source = &bytes[view.byteOffset + offset + i * stride];
        for (std::size_t k = 0; k < width; ++k) values[i * width + k] = load_scalar(type, source + k * size_of(type));
    }
    return values;
}

/// glTF numbers its component types in the order of `ScalarType`.
ScalarType GltfModel::type_of(int component) const {
    if (component < TINYGLTF_COMPONENT_TYPE_BYTE || component > TINYGLTF_COMPONENT_TYPE_FLOAT) {
        fail(fmt::format("has the unknown component type {}", component));
    }
    return ScalarType(component - TINYGLTF_COMPONENT_TYPE_BYTE);
}

}  // namespace carom
