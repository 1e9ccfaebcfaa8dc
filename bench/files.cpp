// Reading meshes and tables, logging events and comparing logs. Inputs are written to the temporary folder first.
#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <random>

#include "carom/check/compare.hpp"
#include "carom/io/event_table.hpp"
#include "carom/io/mesh_file.hpp"
#include "carom/io/particle_table.hpp"
#include "carom/run/run.hpp"

namespace carom {
namespace {

class BenchFile {
public:
    explicit BenchFile(std::string_view name)
        : path_(std::filesystem::temp_directory_path() / fmt::format("carom-{}-{}", getpid(), name)) {}
    BenchFile(const BenchFile&) = delete;
    BenchFile& operator=(const BenchFile&) = delete;
    ~BenchFile() { std::filesystem::remove(path_); }

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

/// Rough ground of about this many triangles.
Mesh rough_ground(std::int64_t triangles) {
    const auto side = std::uint32_t(sqrt(double(triangles) / 2)) + 1;
    std::mt19937_64 random(1);
    std::uniform_real_distribution<double> jitter(0, 0.3);
    Mesh mesh;
    for (std::uint32_t row = 0; row < side; ++row) {
        for (std::uint32_t column = 0; column < side; ++column) {
            mesh.vertices.push_back({row + jitter(random), jitter(random), column + jitter(random)});
            if (row == 0 || column == 0) continue;
            const std::uint32_t corner = row * side + column;
            mesh.triangles.push_back({corner, corner - side, corner - side - 1});
            mesh.triangles.push_back({corner, corner - side - 1, corner - 1});
        }
    }
    return mesh;
}

template <typename Value>
void write_bytes(OutputFile& file, const Value& value) {
    file.write({reinterpret_cast<const char*>(&value), sizeof value});
}

void write_as_obj(OutputFile& file, const Mesh& mesh) {
    for (const Vec3d& v : mesh.vertices) file.write(fmt::format("v {} {} {}\n", v.x, v.y, v.z));
    for (const auto& [a, b, c] : mesh.triangles) file.write(fmt::format("f {} {} {}\n", a + 1, b + 1, c + 1));
}

void write_as_binary_stl(OutputFile& file, const Mesh& mesh) {
    file.write(std::string(80, ' '));
    write_bytes(file, std::uint32_t(mesh.triangles.size()));
    for (const auto& corners : mesh.triangles) {
        write_bytes(file, Vec3f{});
        for (const std::uint32_t corner : corners) write_bytes(file, cast<float>(mesh.vertices[corner]));
        write_bytes(file, std::uint16_t{0});
    }
}

void write_as_text_stl(OutputFile& file, const Mesh& mesh) {
    file.write("solid ground\n");
    for (const auto& corners : mesh.triangles) {
        file.write("  facet normal 0.000000e+00 1.000000e+00 0.000000e+00\n    outer loop\n");
        for (const std::uint32_t corner : corners) {
            const Vec3d& v = mesh.vertices[corner];
            file.write(fmt::format("      vertex {:e} {:e} {:e}\n", v.x, v.y, v.z));
        }
        file.write("    endloop\n  endfacet\n");
    }
    file.write("endsolid ground\n");
}

void write_as_binary_ply(OutputFile& file, const Mesh& mesh) {
    file.write(
        fmt::format("ply\nformat binary_little_endian 1.0\nelement vertex {}\nproperty float x\nproperty float y\n"
                    "property float z\nelement face {}\nproperty list uchar uint vertex_indices\nend_header\n",
                    mesh.vertices.size(), mesh.triangles.size()));
    for (const Vec3d& vertex : mesh.vertices) write_bytes(file, cast<float>(vertex));
    for (const auto& corners : mesh.triangles) {
        write_bytes(file, std::uint8_t{3});
        write_bytes(file, corners);
    }
}

void mesh_reading(benchmark::State& state, std::string_view name, void (*write)(OutputFile&, const Mesh&)) {
    const BenchFile input(name);
    OutputFile file(input.path());
    write(file, rough_ground(state.range(0)));
    file.commit();
    while (state.KeepRunning()) benchmark::DoNotOptimize(read_mesh(input.path()));
}

/// From a binary STL file to a world that is ready to step.
void mesh_loading(benchmark::State& state) {
    const BenchFile input("ground.stl");
    OutputFile file(input.path());
    write_as_binary_stl(file, rough_ground(state.range(0)));
    file.commit();
    const std::string scene = fmt::format(R"(colliders = [{{ shape = "mesh", file = '{}' }}]
        particles = [{{ fill = {{ min = [0, 1, 0], max = [200, 9, 200] }}, count = 100000, radius = 0.05 }}])",
                                          input.path().string());
    while (state.KeepRunning()) benchmark::DoNotOptimize(Run(parse_scene(scene)));
}

void mesh_measuring(benchmark::State& state) {
    const Mesh mesh = rough_ground(state.range(0));
    while (state.KeepRunning()) benchmark::DoNotOptimize(measure(mesh));
}

/// A million impacts on a mesh, every number with all its digits.
void log_a_million_events(const std::filesystem::path& path, unsigned threads, double stretch = 1) {
    std::mt19937_64 random(1);
    std::normal_distribution<double> any;
    const auto any_vector = [&] { return Vec3d{any(random), any(random), any(random)}; };
    std::vector<Event> events(10'000);
    for (Event& event : events) {
        event = {.feature = 54321,
                 .point = any_vector(),
                 .normal = any_vector(),
                 .speed = any(random),
                 .impulse = any(random)};
    }
    const std::array colliders{Collider{.name = "chute"}};
    OutputFile file(path);
    EventWriter writer(file, Workers(threads));
    for (ParticleId count = 0; count < 1'000'000;) {
        for (Event& event : events) {
            event.particle = count++;
            event.time = stretch * count / 777'777;
        }
        writer.write(events, colliders);
    }
    file.commit();
}

/// Milliseconds here are nanoseconds an event.
void event_logging(benchmark::State& state) {
    while (state.KeepRunning()) log_a_million_events(BenchFile("events.csv").path(), unsigned(state.range(0)));
}

void event_comparing(benchmark::State& state, double stretch) {
    const BenchFile a("a.csv"), b("b.csv");
    log_a_million_events(a.path(), 0);
    log_a_million_events(b.path(), 0, stretch);
    while (state.KeepRunning()) benchmark::DoNotOptimize(compare_files(a.path(), b.path()));
}

/// A million rows of seven numbers, read and dropped. bench/particle_file.py times the whole load into a world.
void particle_reading(benchmark::State& state, int digits) {
    const BenchFile input("particles.csv");
    OutputFile file(input.path());
    std::mt19937_64 random(1);
    std::uniform_real_distribution<double> any;
    file.write("x,y,z,vx,vy,vz,radius\n");
    for (int cell = 1; cell <= 7'000'000; ++cell)
        file.write(fmt::format("{:.{}g}{}", any(random), digits, cell % 7 == 0 ? '\n' : ','));
    file.commit();

    const Workers workers(unsigned(state.range(0)));
    while (state.KeepRunning()) read_particles(input.path(), {}, workers, [](const ParticleRows&) {});
}

void in_milliseconds(benchmark::internal::Benchmark* entry) { entry->UseRealTime()->Unit(benchmark::kMillisecond); }
void by_triangles(benchmark::internal::Benchmark* entry) {
    entry->Apply(in_milliseconds)->Arg(100'000)->Arg(5'000'000);
}
void by_threads(benchmark::internal::Benchmark* entry) {
    entry->Apply(in_milliseconds)->ArgName("threads")->Arg(1)->Arg(0);
}

BENCHMARK_CAPTURE(mesh_reading, obj, "ground.obj", write_as_obj)->Apply(by_triangles);
BENCHMARK_CAPTURE(mesh_reading, binary_stl, "ground.stl", write_as_binary_stl)->Apply(by_triangles);
BENCHMARK_CAPTURE(mesh_reading, text_stl, "ground.stl", write_as_text_stl)->Apply(by_triangles);
BENCHMARK_CAPTURE(mesh_reading, binary_ply, "ground.ply", write_as_binary_ply)->Apply(by_triangles);
BENCHMARK(mesh_loading)->Apply(in_milliseconds)->Arg(500'000)->Arg(5'000'000);
BENCHMARK(mesh_measuring)->Apply(by_triangles);
BENCHMARK_CAPTURE(particle_reading, digits_17, 17)->Apply(by_threads);
BENCHMARK_CAPTURE(particle_reading, digits_6, 6)->Apply(by_threads);
BENCHMARK(event_logging)->Apply(by_threads);
BENCHMARK_CAPTURE(event_comparing, equal, 1.0)->Apply(in_milliseconds);
BENCHMARK_CAPTURE(event_comparing, all_shifted, 1.001)->Apply(in_milliseconds);

}  // namespace
}  // namespace carom
