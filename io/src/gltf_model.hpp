#pragma once

#include <fmt/core.h>
#include <tiny_gltf.h>

#include <filesystem>
#include <string_view>
#include <vector>

#include "carom/io/input_file.hpp"
#include "io/src/scalar_bytes.hpp"

namespace carom {

/// A glTF or GLB file as tinygltf loads it. tinygltf checks few indices and ranges, so these functions check each one.
class GltfModel {
public:
    /// Lists in `buffer_files` the other files that it reads.
    GltfModel(InputFile& file, std::vector<std::filesystem::path>& buffer_files);

    [[nodiscard]] const tinygltf::Model* operator->() const { return &model_; }

    /// An item of one of the model's lists. `kind` names the list in the message if there is no such item.
    template <typename Item>
    [[nodiscard]] const Item& item(const std::vector<Item>& list, int index, std::string_view kind) const {
        if (index < 0 || std::size_t(index) >= list.size()) {
            fail(fmt::format("refers to {} {}, which does not exist", kind, index));
        }
        return list[std::size_t(index)];
    }

    [[nodiscard]] const tinygltf::Accessor& accessor(int index) const {
        return item(model_.accessors, index, "accessor");
    }

    /// All the numbers of an accessor, which must be of this type, such as `TINYGLTF_TYPE_VEC3`.
    [[nodiscard]] std::vector<double> read_accessor(int index, int type) const;

    /// A number from an accessor, as an index into `count` items of some `kind`.
    [[nodiscard]] std::size_t checked_index(double index, std::size_t count, std::string_view kind) const {
        if (!is_index(index, count)) fail(fmt::format("refers to {} {} of only {}", kind, index, count));
        return std::size_t(index);
    }

    [[noreturn]] void fail(std::string cause) const { file_->fail(std::move(cause)); }

private:
    [[nodiscard]] std::vector<double> read_view(int index, std::size_t offset, int component, std::size_t count,
                                                std::size_t width) const;
    [[nodiscard]] ScalarType type_of(int component) const;

    const InputFile* file_;
    tinygltf::Model model_;
};

}  // namespace carom
