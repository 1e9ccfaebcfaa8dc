#include "io/src/gltf_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace carom {
namespace {

/// The text up to the end of its outermost object. tinygltf recurses, so a deep enough one would overflow the stack.
std::string_view outermost_object(std::string_view text, const InputFile& file) {
    constexpr int deepest = 200;
    int depth = 0;
    bool in_string = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '\\') ++at;
        if (letter == '"') in_string = !in_string;
        if (!in_string && (letter == '[' || letter == '{') && ++depth > deepest) file.fail("is nested too deeply");
        if (!in_string && (letter == ']' || letter == '}') && --depth == 0) return text.substr(0, at + 1);
    }
    return text;
}

/// tinygltf takes an optional value of the wrong type for an absent one, which would move or lose a surface.
void check_gltf_numbers(const nlohmann::json& value, std::string_view key, const InputFile& file) {
    static constexpr std::array<std::string_view, 4> real{"matrix", "rotation", "scale", "translation"};
    static constexpr std::array<std::string_view, 18> leading_to_whole{
        "scene",      "scenes",      "nodes",      "children",   "mesh",   "meshes",
        "primitives", "attributes",  "POSITION",   "indices",    "mode",   "accessors",
        "bufferView", "bufferViews", "byteOffset", "byteStride", "sparse", "values"};
    const auto among = [](const auto& keys, std::string_view name) { return std::ranges::count(keys, name) > 0; };

    if (value.is_object()) {
        for (const auto& [name, item] : value.get_ref<const nlohmann::json::object_t&>()) {
            if (!item.is_null() && (among(real, name) || among(leading_to_whole, name)))
                check_gltf_numbers(item, name, file);
        }
    } else if (value.is_array()) {
        for (const nlohmann::json& item : value) check_gltf_numbers(item, key, file);
    } else if (among(real, key) ? !value.is_number() : !value.is_number_integer()) {
        file.fail(fmt::format("'{}' holds {}, which is not a {}", key, in_quotes(value.dump()),
                              among(real, key) ? "number" : "whole number written without a point"));
    }
}

}  // namespace

void check_gltf_json(std::string_view text, const InputFile& file) {
    // What is no JSON at all is left for tinygltf to report.
    const auto json = nlohmann::json::parse(outermost_object(text, file), nullptr, false);
    if (json.is_object()) check_gltf_numbers(json, "", file);
}

}  // namespace carom
