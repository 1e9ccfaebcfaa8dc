#include "carom/render/renderer.hpp"

#include <algorithm>
#include <cstddef>

#include "shaders.hpp"

namespace carom::render {
namespace {

constexpr int shadow_map_width = 2048;
constexpr int antialias_samples = 4;
constexpr int paint_unit = 1;  // The shadow map has texture unit 0.

constexpr std::array<gl::Attribute, 4> ball_layout{{{offsetof(Ball, centre), 4},
                                                    {offsetof(Ball, turn), 4, GL_SHORT, true},
                                                    {offsetof(Ball, colour), 4, GL_UNSIGNED_BYTE, true},
                                                    {offsetof(Ball, id), 1, GL_UNSIGNED_INT}}};
constexpr std::array<gl::Attribute, 4> stroke_layout{{{offsetof(Stroke, from), 3},
                                                      {offsetof(Stroke, to), 3},
                                                      {offsetof(Stroke, width), 1},
                                                      {offsetof(Stroke, colour), 4, GL_UNSIGNED_BYTE, true}}};
constexpr std::array<gl::Attribute, 2> corner_layout{
    {{offsetof(Model::Corner, point), 3}, {offsetof(Model::Corner, normal), 3, GL_BYTE}}};

/// The block `View` of common.glsl.
struct ViewBlock {
    std::array<float, 16> projection, from_frame, to_shadow;
    std::array<float, 4> clip, background;
    Vec3f light;
    float shadow_texel;
    Vec3f up;
    float dot_size;
    std::array<float, 2> viewport;
    std::uint32_t orthographic;
    float ball_scale;
};

/// The light, as a camera whose picture spans -1 to 1 in its own view space. It shines from above the eye's left
/// shoulder, so that whichever side the user turns to is lit.
Camera light_for(const DrawSettings& settings) {
    const Camera& eye = settings.camera;
    const double diagonal =
        eye.pixel_width(eye.target, settings.size) * std::hypot(settings.size.width, settings.size.height);
    return {.target = eye.target,
            .distance = 0.75 * diagonal,
            .yaw = eye.yaw - 50,
            .pitch = 55,
            .fov = 90,
            .orthographic = true,
            .z_up = eye.z_up};
}

/// The matrix from the eye's view space to the light's clip space.
std::array<float, 16> shadow_matrix(const Camera& light, const Camera& eye) {
    std::array<float, 16> matrix = gl::matrix(light.to_view() * inverse(eye.to_view()));
    const float depth_scale = light.projection({})[10];
    for (std::size_t column = 0; column < 4; ++column) matrix[4 * column + 2] *= depth_scale;
    return matrix;
}

std::array<float, 4> clip_plane(const std::optional<Clip>& clip, const Camera& eye) {
    if (!clip) return {0, 0, 0, -1};
    Vec3d normal, point = eye.target;
    normal[clip->axis] = clip->flipped ? -1 : 1;
    point[clip->axis] = clip->position;
    normal = rotate(eye.to_view().rotation, normal);
    return {float(normal.x), float(normal.y), float(normal.z), float(-dot(normal, apply(eye.to_view(), point)))};
}

void clear_depth() {
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_LEQUAL);
    glDepthMask(GL_TRUE);
    glClear(GL_DEPTH_BUFFER_BIT);
}

void copy_picture(GLuint from, GLuint to, Size size, int left, int bottom) {
    glBindFramebuffer(GL_READ_FRAMEBUFFER, from);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, to);
    glBlitFramebuffer(0, 0, size.width, size.height, left, bottom, left + size.width, bottom + size.height,
                      GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glBindFramebuffer(GL_FRAMEBUFFER, to);
}

std::optional<Pick> read_pick(int x, int y) {
    std::array<std::uint32_t, 2> found{};
    glReadPixels(x, y, 1, 1, GL_RG_INTEGER, GL_UNSIGNED_INT, found.data());
    if (found[0] == 0) return std::nullopt;
    return Pick{Pick::Kind(found[0]), found[1]};
}

}  // namespace

Renderer::Pass::Pass(const char* name)
    : ball(shaders::ball, name),
      clump(shaders::clump, name),
      collider(shaders::collider, name),
      ground(shaders::ground, name) {}

Renderer::Renderer()
    : balls_(gl::Array::Each::square, sizeof(Ball), ball_layout),
      strokes_(gl::Array::Each::square, sizeof(Stroke), stroke_layout),
      stroke_program_(shaders::stroke, "PICTURE") {
    glBindTexture(GL_TEXTURE_2D, shadow_map_.name());
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT24, shadow_map_width, shadow_map_width, 0, GL_DEPTH_COMPONENT,
                 GL_FLOAT, nullptr);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    glBindFramebuffer(GL_FRAMEBUFFER, shadows_.name());
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, shadow_map_.name(), 0);
    glDrawBuffer(GL_NONE);
    glReadBuffer(GL_NONE);
}

void Renderer::load(std::shared_ptr<const Frame> frame) {
    frame_ = std::move(frame);
    balls_.upload(std::as_bytes(std::span(frame_->balls)));
    strokes_.upload(std::as_bytes(std::span(frame_->strokes)));

    glBindBuffer(GL_TEXTURE_BUFFER, paints_.name());
    glBufferData(GL_TEXTURE_BUFFER, GLsizeiptr(frame_->paints.size() * sizeof(Rgba)), frame_->paints.data(),
                 GL_STREAM_DRAW);

    std::erase_if(models_, [](const auto& entry) { return entry.first.use_count() == 1; });
    const auto load_model = [&](const std::shared_ptr<const Model>& model) {
        const auto [entry, is_new] =
            models_.try_emplace(model, gl::Array::Each::vertex, sizeof(Model::Corner), corner_layout);
        if (is_new) entry->second.upload(std::as_bytes(std::span(model->corners)));
    };
    for (const DrawnCollider& drawn : frame_->colliders) load_model(drawn.model);
    for (std::size_t index = 0; const auto& [model, instances] : frame_->clump_meshes) {
        load_model(model);
        if (index == clumps_.size()) clumps_.emplace_back(gl::Array::Each::square, sizeof(Ball), ball_layout);
        clumps_[index++].upload(std::as_bytes(std::span(instances)));
    }
}

int Renderer::draw(const DrawSettings& settings) {
    calls_ = 0;
    size_ = settings.size;
    if (settings.style.shadows) draw_shadows(settings);

    picture_.bind(size_, GL_RGBA8, settings.style.antialias ? antialias_samples : 0);
    clear_depth();
    set_view(settings, settings.camera, size_);
    glBindTexture(GL_TEXTURE_2D, shadow_map_.name());
    draw_ground(picture_pass_.ground, settings);
    draw_colliders(picture_pass_.collider, settings, settings.camera, false);
    glEnable(GL_SAMPLE_ALPHA_TO_COVERAGE);
    draw_particles(picture_pass_, false);
    glDisable(GL_SAMPLE_ALPHA_TO_COVERAGE);
    draw_translucent(settings);

    resolved_.bind(size_, GL_RGBA8);
    copy_picture(picture_.name(), resolved_.name(), size_, 0, 0);
    return calls_;
}

void Renderer::present(GLuint framebuffer, int left, int bottom) const {
    copy_picture(resolved_.name(), framebuffer, size_, left, bottom);
}

std::optional<Pick> Renderer::pick(const DrawSettings& settings, Pixel pixel) {
    const int x = std::clamp(int(pixel.x), 0, settings.size.width - 1);
    const int y = std::clamp(settings.size.height - 1 - int(pixel.y), 0, settings.size.height - 1);
    picks_.bind(settings.size, GL_RG32UI);
    glEnable(GL_SCISSOR_TEST);
    glScissor(x, y, 1, 1);
    clear_depth();
    set_view(settings, settings.camera, settings.size);

    draw_ground(pick_pass_.ground, settings);
    draw_colliders(pick_pass_.collider, settings, settings.camera, false);
    draw_particles(pick_pass_, false);
    draw_particles(pick_pass_, true);
    std::optional<Pick> found = read_pick(x, y);
    if (!found || (found->kind == Pick::Kind::collider && found->id == frame_->ground.collider)) {
        draw_colliders(pick_pass_.collider, settings, settings.camera, true);
        found = read_pick(x, y);
    }
    glDisable(GL_SCISSOR_TEST);
    return found;
}

void Renderer::set_view(const DrawSettings& settings, const Camera& eye, Size size) {
    const Camera light = light_for(settings);
    const Quatd turn = eye.to_view().rotation;
    const ViewBlock block{
        .projection = eye.projection(size),
        .from_frame = gl::matrix(eye.to_view() * Transformd{.position = frame_->origin}),
        .to_shadow = shadow_matrix(light, eye),
        .clip = clip_plane(settings.style.clip, eye),
        .background = gl::floats({settings.style.background}),
        .light = cast<float>(rotate(turn, -light.forward())),
        .shadow_texel = settings.style.shadows ? float(2 * light.distance / eye.distance / shadow_map_width) : 0,
        .up = cast<float>(rotate(turn, eye.up())),
        .dot_size = float(settings.dot_size),
        .viewport = {float(size.width), float(size.height)},
        .orthographic = std::uint32_t(eye.orthographic),
        .ball_scale = float(ball_scale_of(settings.style))};
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, view_.name());
    glBufferData(GL_UNIFORM_BUFFER, sizeof block, &block, GL_STREAM_DRAW);
}

void Renderer::draw_shadows(const DrawSettings& settings) {
    const Camera light = light_for(settings);
    glBindTexture(GL_TEXTURE_2D, 0);
    glBindFramebuffer(GL_FRAMEBUFFER, shadows_.name());
    glViewport(0, 0, shadow_map_width, shadow_map_width);
    clear_depth();
    set_view(settings, light, {shadow_map_width, shadow_map_width});
    draw_colliders(shadow_pass_.collider, settings, light, false);
    draw_particles(shadow_pass_, false);
}

void Renderer::draw_ground(const gl::Program& program, const DrawSettings& settings) {
    const Camera& eye = settings.camera;
    const Ground& ground = frame_->ground;

    // Grid lines are a power of ten apart. Their positions are relative to a line near the target, because a float is
    // too coarse to measure them from the origin.
    const double decade = std::log10(eye.distance / 3);
    const double cell = std::pow(10, std::floor(decade));
    Vec3d start = eye.target;
    for (int axis = 0; axis < 3; ++axis) start[axis] -= std::remainder(start[axis], 10 * cell);
    start = reject(start, eye.up()) + eye.up() * ground.height;
    const Quatd upright = Camera{.yaw = 0, .pitch = 0, .z_up = eye.z_up}.orientation();

    program.use();
    program.set("to_ground", inverse(eye.to_view() * Transformd{start, upright, cell}));
    program.set("fine_lines", 1 - 0.7 * square(decade - std::floor(decade)));
    program.set("colour", ground.colour);
    program.set("id", ground.collider.value_or(0));
    program.set("solid", ground.collider.has_value());
    program.set("selected", ground.collider && ground.collider == settings.selected);
    program.set("grid", settings.style.grid);
    glBindVertexArray(no_vertices_.name());
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    ++calls_;
}

void Renderer::draw_particles(const Pass& pass, bool see_through) {
    if (see_through && !frame_->has_translucent_balls) return;
    pass.ball.use();
    pass.ball.set("see_through", see_through);
    calls_ += balls_.draw();

    if (frame_->clump_meshes.empty()) return;
    pass.clump.use();
    pass.clump.set("see_through", see_through);
    for (std::size_t index = 0; const auto& entry : frame_->clump_meshes)
        calls_ += models_.at(entry.first).draw_for_each(clumps_[index++]);
}

void Renderer::draw_colliders(const gl::Program& program, const DrawSettings& settings, const Camera& eye,
                              bool see_through) {
    const Transformd to_view = eye.to_view();
    program.use();
    program.set("see_through", see_through);
    program.set("wireframe", settings.style.wireframe);
    program.set("paints", paint_unit);
    glActiveTexture(GL_TEXTURE0 + paint_unit);
    glBindTexture(GL_TEXTURE_BUFFER, paint_texture_.name());
    if (!frame_->paints.empty()) glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA8, paints_.name());
    glActiveTexture(GL_TEXTURE0);
    for (const DrawnCollider& drawn : frame_->colliders) {
        if ((drawn.colour.alpha < 255) != see_through) continue;
        program.set("from_model", to_view * (drawn.pose * Transformd{.position = drawn.model->bounds.centre()}));
        program.set("colour", drawn.colour);
        program.set("first_paint", drawn.first_paint ? int(*drawn.first_paint) : -1);
        program.set("id", drawn.id);
        program.set("selected", drawn.id == settings.selected);
        calls_ += models_.at(drawn.model).draw();
    }
}

// Translucent things are blended without being sorted by depth. Most are faint, so the order hardly shows.
void Renderer::draw_translucent(const DrawSettings& settings) {
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    glDepthMask(GL_FALSE);
    draw_particles(picture_pass_, true);
    draw_colliders(picture_pass_.collider, settings, settings.camera, true);
    stroke_program_.use();
    calls_ += strokes_.draw();
    glDisable(GL_BLEND);
}

}  // namespace carom::render
