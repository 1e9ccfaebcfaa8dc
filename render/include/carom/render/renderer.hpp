#pragma once

#include <map>
#include <memory>
#include <optional>

#include "carom/render/camera.hpp"
#include "carom/render/frame.hpp"
#include "carom/render/gl.hpp"
#include "carom/render/style.hpp"

namespace carom::render {

/// How to draw a frame: from where, in what style and at what size.
struct DrawSettings {
    Camera camera{};
    Style style{};
    Size size{};
    double dot_size = 1;  ///< The pixels in one point, the unit in which line widths are given.
    std::optional<ColliderId> selected{};

    bool operator==(const DrawSettings&) const = default;
};

/// What a pixel shows.
struct Pick {
    enum class Kind : std::uint8_t { particle = 1, collider = 2 };

    Kind kind = Kind::particle;
    std::uint32_t id = 0;

    bool operator==(const Pick&) const = default;
};

/// Draws frames with the current OpenGL context.
class Renderer {
public:
    Renderer();

    /// Hands a frame to OpenGL. It can then be drawn any number of times.
    void load(std::shared_ptr<const Frame> frame);
    /// Draws the loaded frame into a picture of the renderer's own, and leaves that bound.
    /// Returns the number of draw calls.
    int draw(const DrawSettings& settings);
    /// Copies that picture to a framebuffer, `left` and `bottom` pixels from its corner, and leaves it bound.
    void present(GLuint framebuffer, int left = 0, int bottom = 0) const;
    /// What the user means by clicking a pixel. A see-through collider is chosen only if nothing but the ground lies
    /// behind it.
    [[nodiscard]] std::optional<Pick> pick(const DrawSettings& settings, Pixel pixel);

private:
    struct Pass {
        explicit Pass(const char* name);

        gl::Program ball, clump, collider, ground;
    };

    void set_view(const DrawSettings& settings, const Camera& eye, Size size);
    void draw_shadows(const DrawSettings& settings);
    void draw_ground(const gl::Program& program, const DrawSettings& settings);
    void draw_particles(const Pass& pass, bool see_through);
    void draw_colliders(const gl::Program& program, const DrawSettings& settings, const Camera& eye, bool see_through);
    void draw_translucent(const DrawSettings& settings);

    std::shared_ptr<const Frame> frame_ = std::make_shared<Frame>();
    gl::Array balls_, strokes_;
    std::map<std::shared_ptr<const Model>, gl::Array> models_;
    std::vector<gl::Array> clumps_;  ///< The instances of each of the frame's clump meshes.

    Pass picture_pass_{"PICTURE"}, shadow_pass_{"SHADOW"}, pick_pass_{"PICK"};
    gl::Program stroke_program_;
    gl::Buffer view_, paints_;
    gl::Texture paint_texture_;
    gl::VertexArray no_vertices_;

    gl::Target picture_, resolved_, picks_;
    gl::Texture shadow_map_;
    gl::Framebuffer shadows_;
    Size size_;
    int calls_ = 0;
};

}  // namespace carom::render
