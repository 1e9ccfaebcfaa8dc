// carom._core: errors, scenes, meshes and recordings. python/carom/_core.pyi lists what it holds.
#include <fmt/core.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "carom/io/mesh_file.hpp"
#include "carom/io/scene.hpp"
#include "carom/run/replay.hpp"
#include "carom/run/stored_measurements.hpp"
#include "python/src/run_binding.hpp"

namespace carom::python {
namespace {

using Path = std::filesystem::path;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using Corners = nb::ndarray<const std::int64_t, nb::shape<-1, 3>, nb::device::cpu>;

void raise_in_python(const std::exception_ptr& thrown, void* error_class) {
    try {
        std::rethrow_exception(thrown);
    } catch (const Error& error) {
        // A message may quote bytes of a damaged file.
        const auto message = nb::steal(PyUnicode_DecodeUTF8(error.what(), std::strlen(error.what()), "replace"));
        const auto* input = dynamic_cast<const InputError*>(&error);
        const nb::handle type(static_cast<PyObject*>(error_class));
        const nb::object raised = type(message);
        raised.attr("choices") = input != nullptr ? input->choices() : std::vector<std::string>();
        PyErr_SetObject(type.ptr(), raised.ptr());
    }
}

void bind_error(nb::module_& module) {
    // The class lives as long as the process, as the translator does.
    PyObject* error_class = PyErr_NewExceptionWithDoc(
        "carom.Error", "Input that carom refuses, in the words of the command line.", PyExc_ValueError, nullptr);
    module.attr("Error") = nb::handle(error_class);
    nb::handle(error_class).attr("choices") = nb::tuple();
    nb::register_exception_translator(raise_in_python, error_class);
}

/// Particle files are read only as a run starts, and by then a script may have changed its folder.
Scene anchored(Scene scene) {
    for (ParticleSet& set : scene.particles) {
        if (!set.file.empty()) set.file = std::filesystem::absolute(set.file);
    }
    for (MeshFile& mesh : scene.mesh_files) mesh.path = std::filesystem::absolute(mesh.path);
    return scene;
}

Scene scene_from_text(std::string text, const Path& file, const std::vector<std::string>& overrides,
                      const std::string& mirror) {
    return anchored(parse_scene(std::move(text), file, overrides, mirror));
}

void bind_scene(nb::module_& module) {
    nb::class_<Scene>(module, "Scene")
        .def_static(
            "read",
            [](const Path& file, const std::vector<std::string>& overrides) {
                return anchored(read_scene(file, overrides));
            },
            WithoutGil())
        .def_static("parse", scene_from_text, WithoutGil())
        .def_ro("text", &Scene::text)
        .def_ro("overrides", &Scene::overrides)
        .def("files", input_files)
        .def("write", write_scene, WithoutGil());
}

Mesh mesh_from_arrays(const Vectors& vertices, const Corners& triangles) {
    Mesh mesh;
    for (std::size_t row = 0; row < vertices.shape(0); ++row) mesh.vertices.push_back(row_of(vertices, row));
    mesh.triangles.resize(triangles.shape(0));
    for (std::size_t row = 0; row < triangles.shape(0); ++row) {
        for (std::size_t corner = 0; corner < 3; ++corner) {
            const std::int64_t index = triangles(row, corner);
            if (index < 0 || std::size_t(index) >= mesh.vertices.size())
                throw Error(
                    fmt::format("triangle {} uses vertex {}, but there are {}", row, index, mesh.vertices.size()));
            mesh.triangles[row][corner] = std::uint32_t(index);
        }
    }
    return mesh;
}

void bind_mesh(nb::module_& module) {
    nb::class_<Mesh>(module, "Mesh")
        .def_static("from_arrays", mesh_from_arrays)
        .def_static(
            "read", [](const Path& file) { return read_mesh(file); }, WithoutGil())
        .def("vertices", [](const Mesh& mesh) { return hand_over(mesh.vertices); })
        .def("triangles", [](const Mesh& mesh) { return hand_over(mesh.triangles); });
}

template <typename Record, typename Read>
Bytes read_records(const Read& read) {
    std::vector<Record> records;
    {
        const nb::gil_scoped_release released;
        records = as_records<Record>(read());
    }
    return hand_over(std::move(records));
}

std::unique_ptr<RunBinding> replay_to(const Recording& recording, std::uint64_t step, unsigned threads) {
    Replay replay(recording, step, {threads, false});
    replay.seek(step);
    if (replay.divergence() && recording.physics() != physics_version) {
        throw InputError({recording.file().string()},
                         fmt::format("it was recorded with physics version {} and does not replay with version {}; "
                                     "its frames, events, measurements and maps can still be read",
                                     recording.physics(), physics_version));
    }
    if (replay.divergence()) {
        throw InputError({recording.file().string()},
                         fmt::format("step {} does not replay as it was recorded", *replay.divergence()));
    }
    return std::make_unique<RunBinding>(replay.run());
}

/// Row after row, a time and then each quantity.
Bytes stored_rows(const Recording& recording) {
    return read_records<double>([&] {
        std::vector<double> cells;
        std::ignore = stored_measurements(recording, [&](double time, std::span<const double> values) {
            cells.push_back(time);
            cells.insert(cells.end(), values.begin(), values.end());
        });
        return cells;
    });
}

Bytes stored_maps(const Recording& recording, std::uint64_t step) {
    return read_records<TriangleRecord>([&] { return triangle_records(world_to_measure(recording, step)); });
}

std::vector<std::string> quantity_names(const Recording& recording) {
    std::vector<std::string> names;
    for (const Quantity& quantity : quantities_of(recording.scene()->measurements)) names.push_back(quantity.name);
    return names;
}

void bind_recording(nb::module_& module) {
    nb::class_<Recording>(module, "Recording")
        .def(nb::init<const Path&>(), WithoutGil())
        .def("complete", &Recording::complete)
        .def("dt", &Recording::dt)
        .def("frame_steps",
             [](const Recording& recording) {
                 return std::vector(recording.frame_steps().begin(), recording.frame_steps().end());
             })
        .def("first_step", &Recording::first_step)
        .def("last_step", &Recording::last_step)
        .def("colliders",
             [](const Recording& recording) { return collider_labels(recording.last_scenery().colliders); })
        .def("materials",
             [](const Recording& recording) { return names_in(recording.last_scenery().settings.materials); })
        .def("clumps", [](const Recording& recording) { return names_in(recording.last_scenery().settings.clumps); })
        .def("joints",
             [](const Recording& recording, std::uint64_t step) {
                 return read_records<JointRecord>([&] { return recording.frame(step).joints; });
             })
        .def("frame",
             [](const Recording& recording, std::uint64_t step) {
                 return read_records<ParticleRecord>([&] { return recording.frame(step).particles; });
             })
        .def("events", [](const Recording& recording, double from,
                          double to) { return read_records<EventRecord>([&] { return recording.events(from, to); }); })
        .def("quantities", quantity_names)
        .def("measurements", stored_rows)
        .def("maps", stored_maps)
        .def("replay_to", replay_to, WithoutGil());
}

}  // namespace
}  // namespace carom::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): the macro declares it.
    using namespace carom::python;
    module.attr("version") = CAROM_VERSION;
    module.attr("map_quantities") =
        std::vector<std::string>(carom::map_quantity_names.begin(), carom::map_quantity_names.end());
    module.def("steps_in", carom::steps_in);
    bind_error(module);
    bind_scene(module);
    bind_mesh(module);
    bind_run(module);
    bind_samples(module);
    bind_recording(module);
}
