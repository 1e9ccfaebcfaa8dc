#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "carom/io/input_error.hpp"
#include "carom/math/bounds.hpp"
#include "carom/sim/material_keys.hpp"

// Typed reading of TOML. Each getter throws an `Error` with the file, the line and the key if the value is wrong.
namespace carom {

/// The error for a key that nothing has asked for.
class UnknownKey : public InputError {
public:
    /// `table` is the key of the table that holds `key`. `given` are all of that table's keys, and `known` are those
    /// that were asked for.
    UnknownKey(Place place, std::string key, std::string table, std::vector<std::string> given,
               std::span<const std::string_view> known);

    [[nodiscard]] const std::string& key() const { return key_; }
    [[nodiscard]] const std::string& table() const { return table_; }
    [[nodiscard]] const std::vector<std::string>& keys_beside() const { return given_; }

private:
    std::string key_, table_;
    std::vector<std::string> given_;
};

class TomlTable;

class TomlValue {
public:
    [[nodiscard]] bool is_number() const;
    [[nodiscard]] bool is_text() const;
    [[nodiscard]] bool is_list() const;
    [[nodiscard]] bool is_table() const;

    [[nodiscard]] double number(const Allowed& allowed = allow::any) const;
    [[nodiscard]] std::uint64_t whole(std::uint64_t low = 0,
                                      std::uint64_t high = std::numeric_limits<std::int64_t>::max()) const;
    [[nodiscard]] bool flag() const;
    [[nodiscard]] std::string text() const;
    /// The index of the text among `choices`.
    [[nodiscard]] std::size_t choice(std::span<const std::string_view> choices) const;
    /// A list of exactly `count` numbers.
    [[nodiscard]] std::vector<double> numbers(std::size_t count, const Allowed& allowed = allow::any) const;
    [[nodiscard]] Vec3d vector(const Allowed& allowed = allow::any) const;
    /// A vector that is not zero, as written.
    [[nodiscard]] Vec3d direction() const;
    /// `{ min = [...], max = [...] }`.
    [[nodiscard]] Bounds box() const;
    [[nodiscard]] std::vector<TomlValue> list() const;
    /// A list of exactly `count` items, which an error calls `noun`.
    [[nodiscard]] std::vector<TomlValue> list_of(std::size_t count, std::string_view noun) const;
    /// The items of a list, or else this value alone.
    [[nodiscard]] std::vector<TomlValue> one_or_more() const;
    [[nodiscard]] TomlTable table() const;

    /// As it would be written after an equals sign.
    [[nodiscard]] std::string as_toml() const;
    [[nodiscard]] const std::string& key() const { return key_; }
    [[nodiscard]] Place place() const;
    /// Throws "FILE:LINE: 'KEY' COMPLAINT".
    [[noreturn]] void fail(std::string_view complaint) const;

private:
    friend class TomlTable;
    friend TomlTable parse_toml(std::string_view, const std::string&, std::span<const std::string>);

    TomlValue(std::shared_ptr<const void> node, std::string key) : node_(std::move(node)), key_(std::move(key)) {}
    void require_list_of(std::size_t count, std::string_view noun) const;
    [[nodiscard]] TomlValue child(const void* node, std::string_view key) const;

    std::shared_ptr<const void> node_;  ///< Shares the ownership of the whole document.
    std::string key_;
};

/// Remembers which keys were asked for, so that `finish` can refuse the others. It keeps views of those keys, so they
/// must outlive it.
class TomlTable {
public:
    [[nodiscard]] std::optional<TomlValue> find(std::string_view key);
    /// Unlike `find`, this does not count as asking for the key.
    [[nodiscard]] bool has(std::string_view key) const;
    [[nodiscard]] TomlValue require(std::string_view key);
    /// The value of whichever of these keys is present. Two of them are an error.
    [[nodiscard]] std::optional<TomlValue> find_one_of(std::span<const std::string_view> keys);
    [[nodiscard]] TomlValue require_one_of(std::span<const std::string_view> keys);
    /// The tables of `[[key]]`.
    [[nodiscard]] std::vector<TomlTable> tables(std::string_view key);
    /// Every value in file order, for a table whose keys are the user's own names.
    [[nodiscard]] std::vector<TomlValue> entries() const;
    /// The box from `min` to `max`.
    [[nodiscard]] Bounds corners();

    /// Refuses any key that was not asked for, and names the nearest one that was.
    void finish() const;

    [[nodiscard]] Place place() const { return self_.place(); }
    [[noreturn]] void fail(std::string_view cause) const { throw InputError(place(), std::string(cause)); }

private:
    friend class TomlValue;

    explicit TomlTable(TomlValue self) : self_(std::move(self)) {}
    [[nodiscard]] std::vector<TomlValue> unasked() const;

    TomlValue self_;
    std::vector<std::string_view> asked_;
};

/// Text in quotes, as a TOML value or key.
[[nodiscard]] std::string toml_text(std::string_view text);

/// Each override is PATH=VALUE, as in `world.dt=0.001`. In a list, a path goes on by index or by an item's `name`.
[[nodiscard]] TomlTable parse_toml(std::string_view text, const std::string& file,
                                   std::span<const std::string> overrides = {});

}  // namespace carom
