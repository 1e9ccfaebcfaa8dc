// Makes the JSON Schema of scenes. Most keys come from the key tables. Those that are added one by one here are the
// ones that `SceneReader` reads with code of their own.
#include "io/src/scene_reader.hpp"
#include "io/src/table_schema.hpp"

namespace carom {
namespace schema {
namespace {

Json text() { return of_type("string"); }
Json vector(const Allowed& range = allow::any) { return list_of(number(range), 3); }
Json tables(std::string_view name) { return list_of(reference(name)); }

constexpr std::string_view name_help = "It must be unique among colliders, emitters and particle tables.";
constexpr std::string_view axis_help = "The axis, of any length.";

Table& add_corners(Table& table) {
    return table.add("min", vector(), "The low corner.").add("max", vector(), "The high corner.");
}

Table& add_rotation(Table& table, std::string_view context) {
    return table.add("rotation", reference("rotation"), "A rotation about an axis.", context)
        .add("euler_degrees", vector(), "A rotation as [yaw, pitch, roll], about y, x and z.", context)
        .add("quaternion", list_of(number(), 4), "A rotation as [x, y, z, w].", context);
}

Table& add_pose(Table& table) {
    return add_rotation(table.add("position", vector(), "In the parent's frame. (m)"), "");
}

Table& add_motion(Table& table, std::string_view context) {
    return table.add_keys<Motion>(context)
        .add("spin", reference("spin"), "A steady rotation.", context)
        .add("oscillation", reference("oscillation"), "A displacement and a rocking that follow a sine.", context)
        .add("keyframes", tables("keyframe"), "Poses to move through.", context);
}

Table& add_sizes(Table& table, std::string_view context) {
    const Json size = number(allow::not_negative);
    return table
        .add("radius", either(size, list_of(size, 2)), "0 is a point, and [min, max] draws evenly. (m)", context)
        .add("sieve", list_of(list_of(size, 2)),
             "In place of radius: [diameter, fraction of the mass that passes] for each sieve.", context);
}

Table& add_particle_set(Table& table, std::string_view context) {
    table.add("name", text(), "Stands for all these particles in scripts, expectations and filters.", context)
        .add("position", vector(), "Gives one particle. (m)", context)
        .add("file", text(), "Gives one particle for each row of this file.", context)
        .add("types", {{"type", "object"}, {"additionalProperties", text()}},
             "The material for each value of the file's column type, as in { 1 = \"sand\" }.", context)
        .add("fill", reference("fill"), "Gives count particles at random places.", context)
        .add_keys<Fill>("fill");
    return add_sizes(add_rotation(table, context), context).add_keys<Particle>(context).add_keys<Paint>(context);
}

void define_world(Json& definitions) {
    Table box;
    definitions["box"] = add_corners(box).require("min").require("max").json();
    definitions["world"] =
        Table()
            .add("duration", number(allow::up_to_infinity), "It is rounded up to whole steps, and may be inf. (s)")
            .add("up", one_of_words(up_names), "Turns the default gravity, plane normal, emitter direction and camera.")
            .add_keys<WorldSettings>()
            .add("sample_interval", number(allow::above_zero), "The time between the rows of measurements. (s)")
            .json();
    definitions["material"] = Table().add_keys<Material>().add_keys<Paint>().json();
    definitions["pair"] = Table().add_keys<MaterialPair>("pair").require("materials").json();
    definitions["clump"] =
        Table()
            .add("spheres", list_of(list_of(number(), 4)), "[x, y, z, r] for each sphere. They may overlap. (m)")
            .add("file", text(), "A table with the rows x y z r, with or without a header.")
            .add("mesh", text(), "A mesh to fill with count spheres. Beside spheres or file, it is only drawn.")
            .add("count", whole_number({1, limits::clump_spheres}), "How many spheres to fit to the mesh.")
            .json();
    definitions["camera"] = Table().add_keys<SceneCamera>().json();
    definitions["view"] = Table().add_keys<Look>().json();
}

void define_motion(Json& definitions) {
    constexpr std::string_view sense = "Counter-clockwise, seen from the tip of the axis.";
    const auto about_axis = [] { return Table().add("axis", vector(), axis_help).require("axis"); };
    definitions["rotation"] = about_axis().add("degrees", number(), sense).require("degrees").json();
    definitions["spin"] =
        about_axis().add("rpm", number(), sense).require("rpm").add("about", vector(), "A point on the axis.").json();
    definitions["oscillation"] = Table()
                                     .add_keys<Oscillation>()
                                     .add("axis", vector(), axis_help)
                                     .add("degrees", number(), "The amplitude of rocking about the axis.")
                                     .json();
    definitions["joint"] = Table()
                               .add_keys<Joint>()
                               .add("limits", list_of(number(), 2),
                                    "[low, high] from the starting pose. A stop does not bounce. (m or rad)")
                               .add("limits_degrees", list_of(number(), 2), "A hinge's limits, in degrees.")
                               .json();
    Table keyframe;
    definitions["keyframe"] =
        add_pose(keyframe.add("time", number(), "When it has this pose. (s)").require("time")).json();
}

void define_colliders(Json& definitions) {
    Table collider;
    collider.add("name", text(), name_help)
        .add("shape", one_of_words(scene_names<Shape>), "What it looks like in its own frame.")
        .require("shape")
        .add_alternatives<Shape>();
    add_pose(collider)
        .add("scale", either(number(allow::positive), vector(allow::positive)),
             "0.001 for a file in millimetres. Only a mesh takes three numbers.")
        .add_keys<Collider>()
        .add_keys<Paint>()
        .add("regions", tables("region"), "Parts of a mesh or tube with a material, response or name of their own.");
    definitions["collider"] = add_motion(collider, "").json();
    definitions["region"] =
        Table()
            .add("name", text(), name_help)
            .require("name")
            .add("part", either(text(), list_of(text())), "An OBJ group, STL solid or glTF node, or a list of them.")
            .add("box", reference("box"), "The triangles whose centres lie here, in the mesh's own units.")
            .add_keys<Collider>("region", is_region_key)
            .add_keys<Paint>()
            .json();
}

void define_particles(Json& definitions) {
    Table fill, particles, emitter;
    definitions["fill"] = add_corners(fill).add("inside", text(), "A closed mesh or capped tube to fill.").json();
    definitions["particles"] = add_particle_set(particles, "").add_keys<action::AddParticles>().json();

    add_pose(emitter.add("name", text(), name_help))
        .add("scale", number(allow::positive), "Scales the source.")
        .add_alternatives<Source>()
        .add("surface", text(), "Particles appear on this collider or region.")
        .add("side", one_of_words(side_names), "The side of the surface on which they appear.")
        .add_keys<Emitter>()
        .add("outgassing", number(allow::above_zero), "The flow of gas that the particles stand for. (Pa m³/s)");
    definitions["emitter"] = add_sizes(emitter, "").add_keys<Particle>().json();
}

void define_script(Json& definitions) {
    definitions["filter"] = Table().add_keys<EventFilter>().json();
    definitions["on"] = Table()
                            .add_keys<EventFilter>()
                            .add("nth", whole_number({1}), "Which match triggers the action.")
                            .add("every", of_type("boolean"), "Whether every match triggers it.")
                            .json();
    Table entry;
    entry.add("on", reference("on"), "Triggers the action at an event.")
        .add("when", one_of_words(condition_names), "Triggers the action on a condition.")
        .add_alternatives<Trigger>()
        .add_keys<ScriptEntry>()
        .add("action", one_of_words(script_action_names()), "What happens.")
        .require("action")
        .add_alternatives<Action>()
        .add_keys<Selection>("selection")
        .add_keys<Material>(scene_name<action::SetMaterial>);
    add_particle_set(entry, scene_name<action::AddParticles>);
    definitions["script_entry"] = add_motion(entry, scene_name<action::SetMotion>).json();
}

void define_checks(Json& definitions) {
    definitions["measurement"] = Table().add_keys<Measurement>().json();
    definitions["expectation"] =
        Table()
            .add_keys<EventFilter>()
            .add("nth", either(whole_number({1}), {{"const", "last"}}), "Which of the matching events to check.")
            .add_keys<ExpectedEvents>(scene_name<ExpectedEvents>)
            .add("order", tables("filter"), "Events that must happen in this order.")
            .add("at", either(number(allow::not_negative), {{"const", "end"}}), "Checks the state at this time. (s)")
            .add_keys<ExpectedState>(scene_name<ExpectedState>)
            .add("measurement", text(), "Checks a measured quantity, such as outlet.mass_rate.")
            .add_keys<ExpectedMeasurement>(scene_name<ExpectedMeasurement>)
            .add("tolerance", number(allow::not_negative), "For each value that has no tolerance of its own.")
            .json();
}

Json scene() {
    Json json = {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "carom scene"}};
    json.update(
        Table()
            .add("title", text(), "Shown by the viewer.")
            .add("description", text(), "Shown by the viewer.")
            .add("world", reference("world"), "Time, gravity and the world's extent.")
            .add("materials", {{"type", "object"}, {"additionalProperties", reference("material")}},
                 "By name. The one named default fills in what the others omit.")
            .add("pairs", tables("pair"), "Values for two materials that meet, in place of their means.")
            .add("clumps", {{"type", "object"}, {"additionalProperties", reference("clump")}},
                 "By name. Each is the shape of a rigid grain, as a union of spheres.")
            .add("colliders", tables("collider"), "What particles can hit, still or moving.")
            .add("particles", tables("particles"), "The balls, clumps and points that are present at the start.")
            .add("emitters", tables("emitter"), "Streams and bursts of new particles.")
            .add("measurements", tables("measurement"), "Flows, forces, regions, surface maps and joints.")
            .add("script", tables("script_entry"), "Actions at a time, on an event or on a condition.")
            .add("expect", tables("expectation"), "What `carom test` checks.")
            .add("view", reference("view"), "The camera and colours. Nothing here changes the simulation.")
            .json());
    for (const auto define :
         {define_world, define_motion, define_colliders, define_particles, define_script, define_checks})
        define(json["definitions"]);
    return json;
}

}  // namespace
}  // namespace schema

std::string scene_schema() { return schema::scene().dump(2) + "\n"; }

}  // namespace carom
