#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "carom/math/geometry.hpp"
#include "carom/sim/limits.hpp"
#include "io/src/particle_sources.hpp"
#include "io/src/words.hpp"

namespace carom {
namespace {

class DumpReader {
public:
    DumpReader(InputFile file, const ParticleDefaults& defaults)
        : file_(std::move(file)), defaults_(&defaults), materials_(defaults) {}

    void read() {
        bool whole = false;
        while (next_line()) {
            if (!spells(words_.next(), "item:")) file_.fail("expected a line that starts with 'ITEM:'");
            const std::string item = lowered(words_.next());
            whole = item == "atoms";
            if (whole) {
                read_atoms();
            } else if (item == "box") {
                read_box();
            } else {
                read_single_value(item);
            }
        }
        if (!whole) file_.fail("is cut short: its last frame has no 'ITEM: ATOMS'");
    }

    void hand_over(const TakeRows& take) {
        // A parallel run writes its atoms in any order.
        std::ranges::stable_sort(atoms_, {}, &Atom::id);
        constexpr std::size_t batch = 8192;
        for (std::size_t first = 0; first < atoms_.size(); first += batch) {
            std::vector<Particle> particles;
            std::vector<std::uint64_t> lines;
            for (const Atom& atom : std::span(atoms_).subspan(first, std::min(batch, atoms_.size() - first))) {
                particles.push_back(atom.particle);
                lines.push_back(atom.line);
            }
            take({particles, lines, has_velocity_, has_radius_});
        }
    }

    [[nodiscard]] std::vector<std::string> warnings() const {
        return warn_of_ignored({file_.path().string(), header_line_}, ignored_);
    }

private:
    struct Atom {
        double id = 0;
        std::uint64_t line = 0;
        Particle particle;
    };

    /// Where a column's numbers go in `current_`. The target is null for the type, and for a column that is ignored.
    struct Column {
        double* target = nullptr;
        double factor = 1;
        bool is_type = false;
    };

    /// Moves to the next line that is not blank. Returns false at the end of the file.
    bool next_line() {
        while (const auto line = file_.next_line()) {
            if (words_ = Words(*line); !words_.done()) return true;
        }
        return false;
    }

    void require_line() {
        if (!next_line()) file_.fail("is cut short inside a frame");
    }

    double next_number() {
        const double value = numbers_.next(words_);
        if (!(abs(value) <= limits::magnitude))
            file_.fail(fmt::format("{} is past the limit of {:g}", value, limits::magnitude));
        return value;
    }

    void read_single_value(std::string_view item) {
        require_line();
        if (item == "number") {
            const auto count = parse_integer(words_.next());
            if (!count || *count < 0 || std::uint64_t(*count) > limits::particles)
                file_.fail(fmt::format("the number of atoms must be from 0 to {}", limits::particles));
            count_ = std::size_t(*count);
        } else if (item == "units") {
            const std::string units = lowered(words_.next());
            if (units != "si" && units != "lj")
                file_.fail(fmt::format("the units are {}; carom needs 'si'", in_quotes(units)));
        } else if (item != "timestep" && item != "time" && item != "label") {
            file_.fail(fmt::format("a dump of atoms has no item {}", in_quotes(item)));
        }
    }

    /// A dump describes a triclinic box by the axis-aligned box around it, and by the tilts xy, xz and yz.
    void read_box() {
        words_.next();
        const std::string form = lowered(words_.next());
        if (form == "abc") file_.fail("general triclinic boxes are not read; dump with 'triclinic/general no'");
        Vec3d high, tilt;
        for (int axis = 0; axis < 3; ++axis) {
            require_line();
            origin_[axis] = next_number();
            high[axis] = next_number();
            if (form == "xy") tilt[axis] = next_number();
        }
        const auto [xy, xz, yz] = tilt;
        origin_ -= Vec3d{std::min({0.0, xy, xz, xy + xz}), min(0.0, yz), 0};
        const Vec3d size = high - Vec3d{std::max({0.0, xy, xz, xy + xz}), max(0.0, yz), 0} - origin_;
        edges_ = {Vec3d{size.x, 0, 0}, Vec3d{xy, size.y, 0}, Vec3d{xz, yz, size.z}};
    }

    /// Reads the names after "ITEM: ATOMS". Returns whether the positions are scaled, as fractions of the box.
    bool read_columns() {
        std::vector<std::string> names;
        while (!words_.done()) names.push_back(lowered(words_.next()));
        columns_.assign(names.size(), {});
        const auto bind = [&](const std::string& name, double& target, double factor = 1) {
            const auto found = std::ranges::find(names, name);
            if (found != names.end()) columns_[std::size_t(found - names.begin())] = {&target, factor};
            return found != names.end();
        };
        const auto bind_vector = [&](std::string_view before, std::string_view after, Vec3d& target) {
            int found = 0;
            for (int axis = 0; axis < 3; ++axis)
                found += int(bind(fmt::format("{}{}{}", before, "xyz"[axis], after), target[axis]));
            return found;
        };

        Particle& particle = current_.particle;
        bind("id", current_.id);
        by_density_ = !bind("mass", particle.mass) && bind("density", density_);
        bind_vector("omega", "", particle.spin);
        if (defaults_->particle.clump) {
            Quatd& turn = particle.orientation;
            const int found = int(bind("quati", turn.x)) + int(bind("quatj", turn.y)) + int(bind("quatk", turn.z)) +
                              int(bind("quatw", turn.w));
            if (found % 4 != 0) file_.fail("an orientation needs all of the columns quatw quati quatj quatk");
        }
        has_velocity_ = bind_vector("v", "", particle.velocity) > 0;
        has_radius_ = bind("radius", particle.radius) || bind("diameter", particle.radius, 0.5);
        if (by_density_ && !has_radius_ && defaults_->particle.radius == 0)
            file_.fail(std::string(density_needs_one_size));
        if (!defaults_->types.empty()) {
            const auto type = std::ranges::find(names, "type");
            if (type == names.end()) file_.fail(std::string(types_need_a_column));
            columns_[std::size_t(type - names.begin())].is_type = true;
        }
        // Positions may be unwrapped (u), scaled (s) or both.
        for (const std::string_view form : {"", "u", "s", "su"}) {
            const int found = bind_vector("", form, particle.position);
            if (found == 0) continue;
            if (found < 3) break;
            list_ignored(names);
            return form.starts_with('s');
        }
        file_.fail("the atoms need the columns x y z, or xu yu zu, or xs ys zs");
    }

    void list_ignored(const std::vector<std::string>& names) {
        header_line_ = file_.line();
        ignored_.clear();
        for (std::size_t index = 0; index < names.size(); ++index) {
            // LIGGGHTS's own examples dump the type twice.
            const bool is_repeat = index > 0 && names[index] == names[index - 1];
            if (columns_[index].target == nullptr && !columns_[index].is_type && !is_repeat)
                ignored_.push_back(names[index]);
        }
    }

    void read_type(std::string_view word) {
        current_.particle.material = materials_.find_or_default(word);
        if (!current_.particle.material)
            file_.fail(fmt::format("type is {}, {}", in_quotes(word), materials_.complaint(word)));
    }

    void read_atoms() {
        if (!count_) file_.fail("'ITEM: NUMBER OF ATOMS' must come before the atoms");
        const bool scaled = read_columns();
        if (scaled && edges_[0] == Vec3d{}) file_.fail("scaled positions need 'ITEM: BOX BOUNDS' before them");
        atoms_.clear();
        while (atoms_.size() < *count_) {
            require_line();
            current_ = {0, file_.line(), defaults_->particle};
            for (const auto& [target, factor, is_type] : columns_) {
                if (target != nullptr) {
                    *target = next_number() * factor;
                } else if (const std::string_view word = words_.next(); word.empty()) {
                    file_.fail("the line has too few values");
                } else if (is_type) {
                    read_type(word);
                }
            }
            if (!words_.done()) file_.fail("the line has more values than there are columns");

            Particle& particle = current_.particle;
            const auto [x, y, z] = particle.position;
            if (scaled) particle.position = origin_ + edges_[0] * x + edges_[1] * y + edges_[2] * z;
            if (particle.clump && !std::isnormal(dot(particle.orientation, particle.orientation)))
                file_.fail("the quaternion quatw quati quatj quatk must not be zero");
            if (by_density_) particle.mass = density_ * ball_volume(particle.radius);
            atoms_.push_back(current_);
        }
        count_.reset();
    }

    InputFile file_;
    const ParticleDefaults* defaults_;
    MaterialLookup materials_;
    NumberReader numbers_{file_};
    Words words_;

    // These describe the latest frame.
    std::uint64_t header_line_ = 0;
    std::vector<std::string> ignored_;
    std::optional<std::size_t> count_;
    Vec3d origin_;
    std::array<Vec3d, 3> edges_{};
    std::vector<Column> columns_;
    bool has_velocity_ = false, has_radius_ = false, by_density_ = false;
    Atom current_;
    double density_ = 0;
    std::vector<Atom> atoms_;
};

}  // namespace

std::vector<std::string> read_dump(InputFile file, const ParticleDefaults& defaults, const TakeRows& take) {
    DumpReader reader(std::move(file), defaults);
    reader.read();
    reader.hand_over(take);
    return reader.warnings();
}

}  // namespace carom
