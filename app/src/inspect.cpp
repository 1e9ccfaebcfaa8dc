#include <fmt/format.h>

#include <map>
#include <memory>
#include <nlohmann/json.hpp>

#include "app/src/command.hpp"
#include "app/src/measurement_summary.hpp"
#include "app/src/outputs.hpp"
#include "carom/check/wording.hpp"
#include "carom/io/event_table.hpp"
#include "carom/io/letters.hpp"
#include "carom/io/mesh_file.hpp"
#include "carom/io/recording.hpp"
#include "carom/io/scene_keys.hpp"
#include "carom/run/run.hpp"
#include "carom/run/stored_measurements.hpp"
#include "carom/run/surface_map.hpp"
#include "carom/sim/clump_fit.hpp"

namespace carom::app {
namespace {

/// One list of facts, so that the text and the JSON cannot disagree.
class Facts {
public:
    /// Each line of the text starts with `indent`.
    explicit Facts(std::string indent = "") : indent_(std::move(indent)) {}

    /// The text shows `words`, or nothing if those are empty.
    void add(const std::string& key, nlohmann::ordered_json value, std::string_view words) {
        json_[key] = std::move(value);
        std::string label = indent_ + key;
        std::ranges::replace(label, '_', ' ');
        if (!words.empty()) text_ += fmt::format("{:<{}}{}\n", label, label_width, words);
    }
    void add(const std::string& key, std::uint64_t count) { add(key, count, fmt::to_string(count)); }
    void add(const std::string& key, const std::string& text) { add(key, text, text); }
    void add(const std::string& key, const Vec3d& v) { add(key, {v.x, v.y, v.z}, words_for(v)); }
    void add_number(const std::string& key, double value, std::string_view after = "") {
        add(key, value, fmt::format("{:.7g}{}", value, after));
    }
    void add_seconds(const std::string& key, double value) { add_number(key, value, " s"); }
    /// The text shows `lines` as they are.
    void add_lines(const std::string& key, nlohmann::ordered_json value, std::string_view lines) {
        json_[key] = std::move(value);
        text_ += lines;
    }
    void add(const Series& series) {
        json_["measurements"] = measurements_as_json(series);
        text_ += measurements_as_text(series, label_width);
    }

    [[nodiscard]] const nlohmann::ordered_json& object() const { return json_; }
    [[nodiscard]] std::string text() const { return text_; }
    [[nodiscard]] std::string json() const {
        return json_.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
    }

private:
    static constexpr std::size_t label_width = 22;

    nlohmann::ordered_json json_ = nlohmann::ordered_json::object();
    std::string indent_, text_;
};

void describe_mesh(const Mesh& mesh, Facts& facts) {
    const MeshMeasures measures = measure(mesh);
    facts.add("triangles", mesh.triangles.size());
    facts.add("min", measures.bounds.low);
    facts.add("max", measures.bounds.high);
    facts.add("size", measures.bounds.size());
    facts.add("area", measures.area, fmt::format("{:.7g}", measures.area));
    facts.add("closed", measures.closed(), measures.closed() ? "yes" : "no");
    facts.add("free_edges", measures.free_edges);
    if (measures.encloses_volume()) {
        facts.add("volume", measures.volume,
                  fmt::format("{:.7g}{}", measures.volume, measures.volume < 0 ? " (the triangles face inward)" : ""));
    } else if (measures.closed()) {
        facts.add("volume", nullptr,
                  fmt::format("unknown: the triangles at {} disagree on which side is out",
                              counted(measures.unbalanced_edges, "edge")));
    } else {
        facts.add("volume", nullptr, "");
    }
    facts.add("degenerate_triangles", measures.degenerate_triangles);
}

void describe_parts(std::span<const MeshPart> parts, Facts& facts) {
    std::map<std::string, std::size_t> triangles;
    for (const MeshPart& part : parts) triangles[part.name] += part.end - part.first;
    std::vector<std::string> names;
    names.reserve(triangles.size());
    for (const auto& [name, count] : triangles) names.push_back(in_quotes(name));
    constexpr std::size_t most_shown = 40;
    if (names.size() > most_shown) names.resize(most_shown), names.emplace_back("and more, which --json lists");
    facts.add("parts", triangles, fmt::to_string(fmt::join(names, ", ")));
}

void describe_colliders(std::span<const Collider> colliders, Facts& facts) {
    std::map<std::string_view, std::size_t> shapes;
    std::uint64_t triangles = 0;
    for (const Collider& collider : colliders) {
        ++shapes[scene_names<Shape>[collider.shape.index()]];
        if (const auto* surface = std::get_if<shape::Surface>(&collider.shape))
            triangles += surface->mesh->triangles.size();
    }
    std::vector<std::string> counts;
    counts.reserve(shapes.size());
    for (const auto& [name, count] : shapes) counts.push_back(fmt::format("{} {}", count, name));
    facts.add("colliders", colliders.size(),
              colliders.empty() ? "0" : fmt::format("{} ({})", colliders.size(), fmt::join(counts, ", ")));
    facts.add("mesh_triangles", triangles);
    const auto joints = std::size_t(
        std::ranges::count_if(colliders, [](const Collider& collider) { return collider.joint.has_value(); }));
    facts.add("joints", joints, joints > 0 ? fmt::to_string(joints) : "");
}

/// The facts of one clump, as a JSON object and as lines of text.
Facts facts_of(const Clump& clump) {
    const MassProperties mass = mass_properties(clump.spheres);
    double reach = 0;
    for (const auto& [centre, radius] : clump.spheres) reach = max(reach, length(centre - mass.centre) + radius);

    Facts facts("  ");
    facts.add("spheres", clump.spheres.size());
    facts.add_number("volume", mass.volume);
    facts.add_number("radius", mass.radius, " (of the ball of equal volume)");
    facts.add_number("bounding_radius", reach);
    facts.add_number("smallest_radius", std::ranges::min(clump.spheres, {}, &ClumpSphere::radius).radius);
    facts.add("centre_of_mass", mass.centre);
    facts.add("inertia_over_mass", diagonalise(mass.inertia).values);
    if (!clump.mesh) return facts;
    try {
        const ClumpFit fit = measure_fit(*clump.mesh, clump.spheres);
        facts.add("covered", fit.covered, fmt::format("{:.1f}% of the mesh's volume", 100 * fit.covered));
        facts.add("outside", fit.outside, fmt::format("{:.1f}% of the spheres' volume", 100 * fit.outside));
    } catch (const Error& error) {
        // A mesh beside a list of spheres is only drawn, so it need not have an inside.
        facts.add("covered", nullptr, fmt::format("unknown: {}", error.what()));
        facts.add("outside", nullptr, "");
    }
    return facts;
}

void describe_clumps(std::span<const Clump> clumps, Facts& facts) {
    auto by_name = nlohmann::ordered_json::object();
    std::string lines;
    for (const Clump& clump : clumps) {
        const Facts own = facts_of(clump);
        by_name[clump.name] = own.object();
        lines += fmt::format("clump {}\n{}", in_quotes(clump.name), own.text());
    }
    facts.add_lines("clumps", by_name, lines);
}

void describe_fit(const std::filesystem::path& file, Mesh mesh, std::size_t count, Facts& facts) {
    Clump clump{.mesh = std::make_shared<const Mesh>(std::move(mesh))};
    try {
        clump.spheres = fit_spheres(*clump.mesh, count);
    } catch (const Error& error) {
        throw InputError({file.string()}, error.what());
    }
    const Facts own = facts_of(clump);
    facts.add_lines("clump", own.object(), "clump\n" + own.text());

    auto rows = nlohmann::ordered_json::array();
    std::string lines = "spheres = [\n";
    for (const auto& [centre, radius] : clump.spheres) {
        const std::array row{centre.x, centre.y, centre.z, radius};
        rows.push_back(row);
        lines += fmt::format("    [{:.7g}],\n", fmt::join(row, ", "));
    }
    facts.add_lines("spheres", rows, lines + "]\n");
}

void describe_scene(const Scene& scene, std::size_t particles, Facts& facts) {
    facts.add("title", scene.title);
    facts.add_seconds("dt", scene.settings.dt);
    facts.add_seconds("duration", scene.duration);
    facts.add("gravity", scene.settings.gravity);
    facts.add("materials", scene.settings.materials.size());
    describe_colliders(scene.colliders, facts);
    facts.add("particles", particles);
    facts.add("emitters", scene.emitters.size());
    facts.add("script_actions", scene.script.size());
    facts.add("expectations", scene.expectations.size());
    describe_clumps(scene.settings.clumps, facts);
}

/// For each map, the greatest size of each quantity on one triangle.
void describe_maps(const World& world, Facts& facts) {
    auto peaks = nlohmann::ordered_json::object();
    std::vector<std::string> lines;
    for (const SurfaceMap& map : surface_maps(world)) {
        const std::string name = collider_label(world.colliders(), map.collider);
        std::vector<std::string> words;
        for (std::size_t quantity = 0; quantity < map.values.size(); ++quantity) {
            double peak = 0;
            for (const double value : map.values[quantity]) peak = max(peak, abs(value));
            peaks[name][map_quantity_names[quantity]] = peak;
            words.push_back(fmt::format("{} {:.4g}", map_quantity_names[quantity], peak));
        }
        lines.push_back(fmt::format("{}: {}", in_quotes(name), fmt::join(words, ", ")));
    }
    facts.add("map_peaks", peaks, fmt::to_string(fmt::join(lines, "; ")));
}

void describe_measurements(const Recording& recording, Facts& facts) {
    const Series series = stored_measurements(recording);
    const World last = world_to_measure(recording, recording.last_step());
    facts.add("measured_until", last.time(), series.quantities().empty() ? "" : fmt::format("{:.7g} s", last.time()));
    facts.add(series);
    describe_maps(last, facts);
}

/// Returns whether the table went to standard output.
bool write_stored_maps(const std::filesystem::path& file, const std::string& output) {
    refuse_clashes(std::array{output}, std::array{file});
    if (!is_recording(file)) throw InputError({file.string()}, "--maps needs a recording");
    const Recording recording(file);
    const World last = world_to_measure(recording, recording.last_step());
    if (surface_maps(last).empty()) throw InputError({file.string()}, "this recording has no surface maps");
    OutputFile table(output);
    write_maps(table, last);
    table.commit();
    return table.is_standard_output();
}

void describe_recording(const Recording& recording, Facts& facts) {
    recording.verify();
    facts.add("written_by", recording.writer());
    facts.add("physics_version", recording.physics(),
              recording.physics() == physics_version
                  ? fmt::to_string(physics_version)
                  : fmt::format("{} (this release has {}, so it can show it but not replay it)", recording.physics(),
                                physics_version));
    facts.add("complete", recording.complete(),
              recording.complete() ? "yes" : "no (its run was killed, or is still going)");
    facts.add("steps", recording.last_step() - recording.first_step());
    facts.add_seconds("start_time", double(recording.first_step()) * recording.dt());
    facts.add_seconds("end_time", double(recording.last_step()) * recording.dt());
    facts.add("snapshots", recording.checkpoint_steps().size());
    facts.add("frames", recording.frame_steps().size());
    std::uint64_t events = 0;
    for (std::size_t batch = 0; batch < recording.event_batches(); ++batch)
        events += recording.event_batch(batch).size();
    facts.add("events", events);
    facts.add("outside_actions", recording.actions().size());
    describe_scene(*recording.scene(), recording.frame(recording.first_step()).particles.size(), facts);
    describe_measurements(recording, facts);
}

Facts facts_of(const std::filesystem::path& file, std::optional<double> spheres) {
    if (spheres && !(*spheres >= 1 && *spheres <= limits::clump_spheres && *spheres == std::floor(*spheres)))
        throw Error(fmt::format("--spheres must be a whole number from 1 to {}", limits::clump_spheres));
    if (!std::filesystem::exists(file)) throw InputError({file.string()}, "there is no such file");
    if (spheres && !is_mesh_file(file)) throw InputError({file.string()}, "--spheres needs a mesh");
    Facts facts;
    facts.add("file", file.string());
    if (is_mesh_file(file)) {
        facts.add("type", "mesh");
        MeshNotes notes;
        Mesh mesh = read_mesh(file, &notes);
        describe_mesh(mesh, facts);
        describe_parts(notes.parts, facts);
        if (spheres) describe_fit(file, std::move(mesh), std::size_t(*spheres), facts);
    } else if (is_recording(file)) {
        facts.add("type", "recording");
        describe_recording(Recording(file), facts);
    } else if (lowered(file.extension().string()) == ".toml") {
        facts.add("type", "scene");
        // Building the world reads the particle files and finds whatever `run` would refuse.
        const Run run(read_scene(file));
        print_load_warnings(run);
        describe_scene(run.scene(), run.world().particle_count(), facts);
    } else {
        throw InputError(
            {file.string()},
            "is not named as a mesh (.stl, .obj, .ply, .gltf, .glb), a scene (.toml) or a recording (.carom)");
    }
    return facts;
}

}  // namespace

Command inspect_command() {
    struct Options {
        std::string file, maps;
        std::optional<double> spheres;
        bool json = false;
    };
    const auto options = std::make_shared<Options>();
    return {
        .name = "inspect",
        .summary = "Describe a mesh, a scene or a recording, and check that it loads",
        .examples = {"carom inspect chute.stl", "carom inspect rock.obj --spheres 12", "carom inspect scenes/drum.toml",
                     "carom inspect run.carom --json"},
        .options = {{"FILE", &options->file, "A mesh, a scene (.toml) or a recording (.carom)", "", true},
                    {"--json", &options->json, "Print one JSON object"},
                    {"--spheres", &options->spheres, "Fit a clump of this many spheres to a mesh, and describe it",
                     "N"},
                    {"--maps", &options->maps, "Write a recording's surface maps, from its last snapshot", "F.csv"}},
        .action = [options] {
            const Facts facts = facts_of(options->file, options->spheres);
            const bool table_on_stdout = !options->maps.empty() && write_stored_maps(options->file, options->maps);
            fmt::print(table_on_stdout ? stderr : stdout, "{}", options->json ? facts.json() : facts.text());
            return status::success;
        }};
}

}  // namespace carom::app
