#include "carom/render/gl.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "carom/sim/error.hpp"
#include "shaders.hpp"

namespace carom::render::gl {
namespace {

GLint limit(GLenum name) {
    GLint value = 0;
    glGetIntegerv(name, &value);
    return value;
}

void attach_stage(GLuint program, GLenum stage, const char* source, const char* pass) {
    const std::string text = fmt::format("#version 330 core\n#define {}\n#define {}\n{}{}", pass,
                                         stage == GL_VERTEX_SHADER ? "VERTEX" : "FRAGMENT", shaders::common, source);
    const char* start = text.c_str();
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &start, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);  // OpenGL deletes it only once the program no longer uses it.

    GLint compiled = 0;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    if (compiled != 0) return;
    std::array<char, 2048> log{};
    glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
    throw Error(fmt::format("the graphics driver refused a shader: {}", log.data()));
}

}  // namespace

bool load(GLADloadfunc find) { return gladLoadGL(find) >= GLAD_MAKE_VERSION(3, 3); }

Array::Array(Each each, std::size_t stride, std::span<const Attribute> attributes)
    : attributes_(attributes.begin(), attributes.end()), each_(each), stride_(stride) {
    glBindVertexArray(layout_.name());
    bind_attributes(0);
}

void Array::bind_attributes(GLuint first) const {
    glBindBuffer(GL_ARRAY_BUFFER, buffer_.name());
    for (GLuint index = first; const auto& [offset, count, type, normalized] : attributes_) {
        const auto* start = std::bit_cast<const void*>(offset);
        if (type == GL_UNSIGNED_INT) {
            glVertexAttribIPointer(index, count, type, GLsizei(stride_), start);
        } else {
            glVertexAttribPointer(index, count, type, GLboolean(normalized), GLsizei(stride_), start);
        }
        glVertexAttribDivisor(index, each_ == Each::square ? 1 : 0);
        glEnableVertexAttribArray(index++);
    }
}

void Array::upload(std::span<const std::byte> bytes) {
    glBindBuffer(GL_ARRAY_BUFFER, buffer_.name());
    // Allocating costs several times as much as copying, so the buffer is reused, and doubles when it must grow.
    if (bytes.size() > capacity_) {
        capacity_ = std::max(bytes.size(), 2 * capacity_);
        const GLenum use = each_ == Each::square ? GL_STREAM_DRAW : GL_STATIC_DRAW;
        glBufferData(GL_ARRAY_BUFFER, GLsizeiptr(capacity_), nullptr, use);
    }
    glBufferSubData(GL_ARRAY_BUFFER, 0, GLsizeiptr(bytes.size()), bytes.data());
    count_ = bytes.size() / stride_;
}

int Array::draw() const {
    if (count_ == 0) return 0;
    glBindVertexArray(layout_.name());
    if (each_ == Each::square) {
        glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, GLsizei(count_));
    } else {
        glDrawArrays(GL_TRIANGLES, 0, GLsizei(count_));
    }
    return 1;
}

int Array::draw_for_each(const Array& instances) const {
    if (count_ == 0 || instances.count_ == 0) return 0;
    glBindVertexArray(layout_.name());
    instances.bind_attributes(GLuint(attributes_.size()));
    glDrawArraysInstanced(GL_TRIANGLES, 0, GLsizei(count_), GLsizei(instances.count_));
    return 1;
}

Program::Program(const char* source, const char* pass) : name_(glCreateProgram()) {
    attach_stage(name_, GL_VERTEX_SHADER, source, pass);
    attach_stage(name_, GL_FRAGMENT_SHADER, source, pass);
    glLinkProgram(name_);

    GLint linked = 0;
    glGetProgramiv(name_, GL_LINK_STATUS, &linked);
    if (linked != 0) return;
    std::array<char, 2048> log{};
    glGetProgramInfoLog(name_, log.size(), nullptr, log.data());
    throw Error(fmt::format("the graphics driver could not link a shader: {}", log.data()));
}

void Program::set(const char* uniform, Rgba value) const { glUniform4fv(find(uniform), 1, floats(value).data()); }

void Program::set(const char* uniform, const Transformd& value) const {
    glUniformMatrix4fv(find(uniform), 1, GL_FALSE, matrix(value).data());
}

void Target::bind(Size size, GLenum format, int samples) {
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer_.name());
    glViewport(0, 0, size.width, size.height);
    if (size == size_ && samples == samples_) return;

    const auto attach = [&](const Renderbuffer& buffer, GLenum slot, GLenum kind) {
        glBindRenderbuffer(GL_RENDERBUFFER, buffer.name());
        glRenderbufferStorageMultisample(GL_RENDERBUFFER, std::min(samples, limit(GL_MAX_SAMPLES)), kind, size.width,
                                         size.height);
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, slot, GL_RENDERBUFFER, buffer.name());
    };
    attach(colour_, GL_COLOR_ATTACHMENT0, format);
    attach(depth_, GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24);
    if (glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
        throw Error(fmt::format("the graphics driver cannot make a picture of {}x{}; its longest side is {}",
                                size.width, size.height, limit(GL_MAX_RENDERBUFFER_SIZE)));
    }
    size_ = size;
    samples_ = samples;
}

std::array<float, 16> matrix(const Transformd& transform) {
    std::array<float, 16> narrow{};
    std::ranges::transform(to_opengl(transform), narrow.begin(), [](double entry) { return float(entry); });
    return narrow;
}

std::array<float, 4> floats(Rgba colour) {
    const auto fraction = [](std::uint8_t level) { return float(level) / 255; };
    return {fraction(colour.colour.red), fraction(colour.colour.green), fraction(colour.colour.blue),
            fraction(colour.alpha)};
}

}  // namespace carom::render::gl
