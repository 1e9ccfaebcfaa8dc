// The class Run of carom._core. python/carom/run.py gives it its public face, and arrays of equal length.
#include <fmt/core.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "carom/io/names.hpp"
#include "python/src/run_binding.hpp"

namespace carom::python {
namespace {

/// Makes a method of a function that reads a run.
template <typename Read>
auto reader(Read read) {
    return [read](const RunBinding& binding) { return binding.read(read); };
}

std::vector<ParticleRecord> particle_records(const Run& run) {
    constexpr std::size_t piece = 4096;
    std::vector<ParticleRecord> records;
    records.reserve(run.world().particle_count());
    for (std::size_t first = 0; first < run.world().particle_count(); first += piece) {
        for (const Particle& particle : run.world().particles(first, piece)) records.emplace_back(particle);
    }
    return records;
}

std::vector<std::pair<std::string, std::uint64_t>> counts_of(const Run& run) {
    const World& world = run.world();
    std::uint64_t waiting = 0;
    for (const EmitterState& state : world.emitter_states()) waiting += state.waiting;
    std::vector<std::pair<std::string, std::uint64_t>> counts{{"particles", world.particle_count()}};
    for (std::size_t kind = 0; kind < event_kind_names.size(); ++kind)
        counts.emplace_back(event_kind_names[kind], world.totals().events[kind]);
    counts.insert(counts.end(), {{"escaped", world.totals().escaped},
                                 {"expired", world.totals().expired},
                                 {"waiting", waiting},
                                 {"capped", world.totals().capped},
                                 {"pinned", world.totals().pinned}});
    return counts;
}

std::pair<ParticleId, std::uint32_t> group_of(RunBinding& binding, const std::string& name) {
    const IdRange ids = binding.named_set(name);
    return {ids.first, ids.count};
}

/// Asks `query(world, row)` of every row on the run's threads, and heeds Ctrl-C between batches.
template <typename Query>
Bytes ask_all(const RunBinding& binding, std::size_t rows, const Query& query) {
    constexpr std::size_t batch = 1 << 15, grain = 256;
    std::vector<TouchRecord> records(rows);
    for (std::size_t start = 0; start < rows; start += batch) {
        binding.read([&](const Run& run) {
            const World& world = run.world();
            world.workers().for_ranges(std::min(batch, rows - start), grain, [&](std::size_t first, std::size_t end) {
                for (std::size_t row = start + first; row < start + end; ++row) {
                    if (const std::optional<Touch> touch = query(world, row))
                        records[row] = {touch->collider, touch->feature, touch->point, touch->normal, touch->distance};
                }
            });
        });
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
    return hand_over(std::move(records));
}

Bytes sweep_all(const RunBinding& binding, const Vectors& from, const Vectors& to, const Numbers& radius) {
    return ask_all(binding, from.shape(0), [&](const World& world, std::size_t row) {
        return world.sweep(row_of(from, row), row_of(to, row), radius(row));
    });
}

Bytes nearest_all(const RunBinding& binding, const Vectors& points, const Numbers& within) {
    return ask_all(binding, points.shape(0), [&](const World& world, std::size_t row) {
        return world.nearest(row_of(points, row), within(row));
    });
}

ParticleId add_rows(RunBinding& binding, const std::string& common, const Vectors& position, const Vectors& velocity,
                    const Vectors& spin, const Numbers& radius, const Numbers& mass, const Quaternions& orientation) {
    std::vector<Particle> particles(position.shape(0));
    for (std::size_t row = 0; row < particles.size(); ++row) {
        particles[row] = {row_of(position, row), row_of(velocity, row), row_of(spin, row), radius(row), mass(row)};
        particles[row].orientation = row_of(orientation, row);
    }
    return binding.add_particles(common, std::move(particles));
}

void set_rows(RunBinding& binding, const Ids& ids, const std::optional<Vectors>& position,
              const std::optional<Vectors>& velocity, const std::optional<Vectors>& spin,
              const std::optional<Quaternions>& orientation) {
    std::vector<Action> actions;
    binding.read([&](const Run& run) {
        for (std::size_t row = 0; row < ids.shape(0); ++row) {
            const auto id = ParticleId(ids(row));
            if (id != ids(row) || !run.world().contains(id))
                throw Error(fmt::format("there is no particle {}", ids(row)));
            const auto given = [&](const auto& rows) {
                return rows ? std::optional(row_of(*rows, row)) : std::nullopt;
            };
            actions.emplace_back(action::SetParticles{Selection::only(id), given(position), given(velocity),
                                                      given(spin), given(orientation)});
        }
    });
    binding.apply(actions);
}

}  // namespace

void bind_run(nb::module_& module) {
    using nb::arg;
    nb::class_<RunBinding>(module, "Run")
        .def(
            "__init__",
            [](RunBinding* self, std::shared_ptr<const Scene> scene, unsigned threads, const std::string& device) {
                require_device(device_named(device));
                new (self) RunBinding(Run(std::move(scene), Execution{threads, false, device_named(device)}));
            },
            nb::call_guard<nb::gil_scoped_release>())
        .def("copy", &RunBinding::copy)
        .def("advance", &RunBinding::advance)
        .def("keep_events", &RunBinding::keep_events)
        .def("keep_share",
             [](RunBinding& binding, std::uint32_t index, std::uint32_t count) {
                 binding.keep_share({index, count});
             })
        .def("take_events", [](RunBinding& binding) { return hand_over(binding.take_events()); })
        .def("change", &RunBinding::change, arg("text"), arg("mesh").none())
        .def("add_particles", add_rows)
        .def("set_particles", set_rows, arg("ids"), arg("position").none(), arg("velocity").none(), arg("spin").none(),
             arg("quaternion").none())
        .def(
            "start_recording",
            [](RunBinding& binding, const std::filesystem::path& file, std::optional<double> frame_rate) {
                binding.start_recording(file, {.frame_rate = frame_rate});
            },
            arg("file"), arg("frame_rate").none())
        .def("finish_recording", &RunBinding::finish_recording)
        .def("steps", reader([](const Run& run) { return run.world().steps(); }))
        .def("last_step", reader([](const Run& run) { return run.last_step(); }))
        .def("dt", reader([](const Run& run) { return run.world().settings().dt; }))
        .def("finished", reader([](const Run& run) { return run.finished(); }))
        .def("hash", reader([](const Run& run) { return run.world().hash(); }))
        .def("counts", reader(counts_of))
        .def("deepest_overlap", reader([](const Run& run) { return run.world().totals().deepest_overlap; }))
        .def("colliders", reader([](const Run& run) { return collider_labels(run.world().colliders()); }))
        .def("materials", reader([](const Run& run) { return names_in(run.world().settings().materials); }))
        .def("clumps", reader([](const Run& run) { return names_in(run.world().settings().clumps); }))
        .def("warnings",
             reader([](const Run& run) { return std::vector(run.warnings().begin(), run.warnings().end()); }))
        .def("group", group_of)
        .def("particles", [](const RunBinding& binding) { return hand_over(binding.read(particle_records)); })
        .def("contacts",
             [](const RunBinding& binding) {
                 return hand_over(
                     binding.read([](const Run& run) { return as_records<ContactRecord>(run.world().contacts()); }));
             })
        .def("joints",
             [](const RunBinding& binding) {
                 return hand_over(
                     binding.read([](const Run& run) { return as_records<JointRecord>(run.world().joints()); }));
             })
        .def("measurements", [](const RunBinding& binding) { return hand_over(binding.measurements()); })
        .def("overall", &RunBinding::overall)
        .def("maps",
             [](const RunBinding& binding) {
                 return hand_over(binding.read([](const Run& run) { return triangle_records(run.world()); }));
             })
        .def("sweep", sweep_all)
        .def("nearest", nearest_all);
}

}  // namespace carom::python
