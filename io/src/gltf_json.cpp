#include "io/src/gltf_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace carom {
namespace {

/// tinygltf recurses into arrays and objects, so deep enough nesting would overflow the stack. The JSON library could
/// report the depth through a callback, but it then takes quadratic time over a long array of objects.
void check_json_depth(std::string_view text, const InputFile& file) {
    constexpr int deepest = 200;
    int depth = 0;
    bool in_string = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '\\') ++at;
        if (letter == '"') in_string = !in_string;
        if (!in_string && (letter == '[' || letter == '{') && ++depth > deepest) file.fail("is nested too deeply");
        if (!in_string && (letter == ']' || letter == '}')) --depth;
    }
}

/// tinygltf treats an optional value of the wrong type as absent, which would move or lose a surface.
void check_gltf_numbers(const nlohmann::json& value, std::string_view key, const InputFile& file) {
    static constexpr std::array<std::string_view, 5> real{"matrix", "rotation", "scale", "translation", "weights"};
    // These keys hold whole numbers, or objects that have such keys.
    static constexpr std::array<std::string_view, 25> whole{"scene",      "scenes",
                                                            "nodes",      "children",
                                                            "mesh",       "meshes",
                                                            "primitives", "attributes",
                                                            "POSITION",   "indices",
                                                            "mode",       "accessors",
                                                            "bufferView", "bufferViews",
                                                            "byteOffset", "byteStride",
                                                            "sparse",     "values",
                                                            "skin",       "skins",
                                                            "joints",     "inverseBindMatrices",
                                                            "JOINTS_0",   "WEIGHTS_0",
                                                            "targets"};
    const auto among = [](const auto& keys, std::string_view name) { return std::ranges::count(keys, name) > 0; };

    if (value.is_object()) {
        for (const auto& [name, item] : value.get_ref<const nlohmann::json::object_t&>()) {
            if (!item.is_null() && (among(real, name) || among(whole, name))) check_gltf_numbers(item, name, file);
        }
    } else if (value.is_array()) {
        for (const nlohmann::json& item : value) check_gltf_numbers(item, key, file);
    } else if (among(real, key) ? !value.is_number() : !value.is_number_integer()) {
        file.fail(fmt::format("'{}' holds {}, which is not a {}", key, in_quotes(value.dump()),
                              among(real, key) ? "number" : "whole number written without a point"));
    }
}

/// An extension that a file requires may change what any of its numbers mean. So a file is read only if each is one
/// that carom implements, or one of a family that leaves the triangles alone.
void check_required_extensions(const nlohmann::json& root, const InputFile& file) {
    static constexpr std::array<std::string_view, 13> harmless{
        "KHR_mesh_quantization", "KHR_materials_",        "EXT_materials_", "ADOBE_materials_", "KHR_texture_",
        "EXT_texture_",          "MSFT_texture_",         "MSFT_packing_",  "KHR_lights_",      "EXT_lights_",
        "KHR_techniques_webgl",  "KHR_animation_pointer", "KHR_xmp"};
    for (const nlohmann::json& entry : root.value("extensionsRequired", nlohmann::json::array())) {
        const std::string name = entry.is_string() ? entry.get<std::string>() : entry.dump();
        if (std::ranges::any_of(harmless, [&](std::string_view family) { return name.starts_with(family); })) continue;
        file.fail(fmt::format("needs the extension {}, which is not read; export it without {}", in_quotes(name),
                              name.ends_with("_compression") ? "compression" : "that extension"));
    }
}

/// tinygltf fails on formats of image that it does not know, and on faults in parts that a mesh does not need.
/// Returns whether there were any such parts.
bool erase_unused_parts(nlohmann::json& root) {
    std::size_t erased = 0;
    for (const char* key : {"images", "textures", "samplers", "animations", "cameras", "extensions"})
        erased += root.erase(key);
    return erased > 0;
}

/// tinygltf decodes a '+' as a space, as in a web form. In a URI it stands for itself. Returns whether there was one.
bool escape_plus_signs(nlohmann::json& root) {
    if (!root.contains("buffers")) return false;
    bool changed = false;
    for (nlohmann::json& buffer : root["buffers"]) {
        auto* uri = buffer.contains("uri") ? buffer["uri"].get_ptr<std::string*>() : nullptr;
        if (uri == nullptr || uri->starts_with("data:")) continue;
        for (std::size_t at = 0; (at = uri->find('+', at)) != std::string::npos; changed = true)
            uri->replace(at, 1, "%2B");
    }
    return changed;
}

}  // namespace

std::optional<std::string> prepare_gltf_json(std::string_view text, const InputFile& file) {
    check_json_depth(text, file);
    nlohmann::json root = nlohmann::json::parse(text, nullptr, false);
    if (!root.is_object()) return std::nullopt;  // tinygltf reports the syntax error.
    check_required_extensions(root, file);
    check_gltf_numbers(root, "", file);
    const bool erased = erase_unused_parts(root), escaped = escape_plus_signs(root);
    return erased || escaped ? std::optional(root.dump()) : std::nullopt;
}

}  // namespace carom
