#pragma once

#include "carom/io/names.hpp"
#include "carom/run/run.hpp"

namespace carom::python {

/// The names in a run that gains colliders and emitters, but renames none. Each is entered once.
class NameIndex {
public:
    explicit NameIndex(const Run& run)
        : names_(names_of(Scene{.settings = run.world().settings(), .named_sets = run.scene().named_sets})) {}

    [[nodiscard]] Names& names(const World& world) {
        enter(world.colliders(), colliders_, names_.colliders);
        enter(world.emitters(), emitters_, names_.emitters);
        return names_;
    }

private:
    template <typename Named>
    static void enter(std::span<const Named> things, std::uint32_t& next, NameList& list) {
        for (; next < things.size(); ++next) {
            if (!things[next].name.empty()) list.add(things[next].name, next);
        }
    }

    Names names_;
    std::uint32_t colliders_ = 0, emitters_ = 0;  ///< How many have been entered.
};

}  // namespace carom::python
