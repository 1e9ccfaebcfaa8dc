#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "carom/collision/mesh.hpp"
#include "carom/sim/error.hpp"

// Values to bytes and back. A struct is stored as the fields that `Stored` lists for it. See docs/recordings.md.
namespace carom {

/// Specialised for each stored type: a struct's `fields` as member pointers or accessors, or an enum's `last` value.
template <typename Value>
struct Stored;

/// Stands for an empty list or optional.
struct Empty {};

/// A field that files of an earlier release lack, with the value that it has in those. That value is stated here, so
/// that it stays as it is when the struct's own default changes.
template <typename Accessor, typename Implied = Empty>
struct Added {
    constexpr explicit Added(Accessor field, Implied in_older_files = {}) : accessor(field), implied(in_older_files) {}

    template <typename Owner>
    auto& operator()(Owner& owner) const {
        return std::invoke(accessor, owner);
    }

    Accessor accessor;
    Implied implied;
};

struct AnyField {
    template <typename Field>
    operator Field&() const&&;  // NOLINT(google-explicit-constructor)
};

/// Whether a struct has more fields than there are `Members`.
template <typename Value, typename... Members>
concept HasFieldsBeyond = requires {
    Value{std::conditional_t<true, AnyField, Members>{}..., AnyField{}};
};

using MeshPointer = std::shared_ptr<const Mesh>;

/// The number that stands for a null `MeshPointer`.
inline constexpr std::uint32_t no_mesh = ~std::uint32_t{0};

class Encoder {
public:
    /// Starts a new payload. Meshes keep their numbers.
    void clear() { size_ = 0; }
    [[nodiscard]] std::string_view bytes() const { return {buffer_.data(), size_}; }
    /// All that have been met. Only their indices in this list are encoded.
    [[nodiscard]] const std::vector<MeshPointer>& meshes() const { return meshes_; }

    template <typename Value>
    void put(const Value& value) {
        if constexpr (std::is_arithmetic_v<Value> || std::is_enum_v<Value>) {
            append(&value, sizeof value);
        } else {
            std::apply(
                [&](auto... members) {
                    static_assert(!HasFieldsBeyond<Value, decltype(members)...>, "list the new field in io/stored.hpp");
                    put(std::uint8_t(sizeof...(members)));
                    (put(std::invoke(members, value)), ...);
                },
                Stored<Value>::fields);
        }
    }

    void put(const std::string& text) {
        put(std::uint64_t(text.size()));
        append(text.data(), text.size());
    }

    template <typename Item>
    void put(std::span<const Item> list) {
        put(std::uint64_t(list.size()));
        for (const Item& item : list) put(item);
    }

    template <typename Item>
    void put(const std::vector<Item>& list) {
        put(std::span(list));
    }

    template <typename Item, std::size_t Count>
    void put(const std::array<Item, Count>& items) {
        put(std::uint8_t(Count));
        for (const Item& item : items) put(item);
    }

    template <typename Value>
    void put(const std::optional<Value>& value) {
        put(value.has_value());
        if (value) put(*value);
    }

    template <typename... Kinds>
    void put(const std::variant<Kinds...>& value) {
        put(std::uint8_t(value.index()));
        std::visit([this](const auto& kind) { this->put(kind); }, value);
    }

    void put(const MeshPointer& mesh) {
        if (!mesh) return put(no_mesh);
        const auto [entry, is_new] = mesh_numbers_.emplace(mesh.get(), std::uint32_t(meshes_.size()));
        if (is_new) meshes_.push_back(mesh);
        put(entry->second);
    }

private:
    [[gnu::always_inline]] void append(const void* bytes, std::size_t count) {
        if (count > buffer_.size() - size_) grow(count);
        std::memcpy(buffer_.data() + size_, bytes, count);
        size_ += count;
    }

    [[gnu::noinline]] void grow(std::size_t count) { buffer_.resize((size_ + count) * 3 / 2); }

    std::string buffer_;
    std::size_t size_ = 0;
    std::vector<MeshPointer> meshes_;
    std::map<const Mesh*, std::uint32_t> mesh_numbers_;
};

/// Throws `Error` for bytes that no `Encoder` wrote.
class Decoder {
public:
    Decoder(std::string_view bytes, std::span<const MeshPointer> meshes) : rest_(bytes), meshes_(meshes) {}

    void finish() const { expect(rest_.empty(), "a chunk is longer than its contents"); }

    template <typename Value>
    void get(Value& value) {
        if constexpr (std::is_same_v<Value, bool>) {
            value = up_to(1) != 0;
        } else if constexpr (std::is_enum_v<Value>) {
            static_assert(sizeof value == 1);
            value = Value(up_to(std::size_t(Stored<Value>::last)));
        } else if constexpr (std::is_arithmetic_v<Value>) {
            std::memcpy(&value, take(sizeof value).data(), sizeof value);
        } else {
            std::apply(
                [&](auto... members) {
                    [[maybe_unused]] int left = up_to(sizeof...(members));
                    ((left-- > 0 ? get(std::invoke(members, value)) : supply(members, value)), ...);
                },
                Stored<Value>::fields);
        }
    }

    void get(std::string& text) { text = take(length()); }

    template <typename Item>
    void get(std::vector<Item>& list) {
        const std::size_t count = length();
        list.clear();
        list.reserve(std::min(count, 2 * rest_.size() / sizeof(Item)));
        while (list.size() < count) get(list.emplace_back());
    }

    template <typename Item, std::size_t Count>
    void get(std::array<Item, Count>& items) {
        for (Item& item : std::span(items).first(up_to(Count))) get(item);
    }

    template <typename Value>
    void get(std::optional<Value>& value) {
        value.reset();
        if (up_to(1) != 0) get(value.emplace());
    }

    template <typename... Kinds>
    void get(std::variant<Kinds...>& value) {
        int index = up_to(sizeof...(Kinds) - 1);
        ((index-- == 0 ? get(value.template emplace<Kinds>()) : void()), ...);
    }

    void get(MeshPointer& mesh) {
        std::uint32_t number = 0;
        get(number);
        expect(number < meshes_.size() || number == no_mesh, "a mesh is missing");
        mesh = number == no_mesh ? nullptr : meshes_[number];
    }

    static void expect(bool holds, const char* otherwise) {
        if (!holds) refuse(otherwise);
    }

private:
    [[noreturn, gnu::noinline]] static void refuse(const char* why) { throw Error(why); }

    template <typename Accessor, typename Implied, typename Owner>
    static void supply(const Added<Accessor, Implied>& field, Owner& owner) {
        if constexpr (std::is_same_v<Implied, Empty>) {
            field(owner) = std::remove_reference_t<decltype(field(owner))>();
        } else {
            field(owner) = field.implied;
        }
    }

    template <typename Accessor, typename Owner>
    static void supply(const Accessor& /*field*/, Owner& /*owner*/) {
        refuse("a chunk lacks a field that every format has");
    }

    std::string_view take(std::size_t count) {
        expect(count <= rest_.size(), "a chunk is shorter than its contents");
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(count);
        return taken;
    }

    std::uint8_t up_to(std::size_t most) {
        const auto byte = std::uint8_t(take(1).front());
        expect(byte <= most, "a chunk holds a field or a kind that its format does not have");
        return byte;
    }

    /// Every item takes at least a byte, so a false count is refused before any memory is spent on it.
    std::size_t length() {
        std::uint64_t count = 0;
        get(count);
        expect(count <= rest_.size(), "a chunk is shorter than its contents");
        return count;
    }

    std::string_view rest_;
    std::span<const MeshPointer> meshes_;
};

}  // namespace carom
