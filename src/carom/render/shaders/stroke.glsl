// A line of a fixed width on the screen, with round ends. One of no length is a dot.

#ifdef VERTEX

layout(location = 0) in vec3 from;
layout(location = 1) in vec3 to;
layout(location = 2) in float width;
layout(location = 3) in vec4 paint;

noperspective out vec2 place;  // In pixels, along and across the line from its start.
flat out vec2 size;            // The length and the half width.
flat out vec4 colour;

const float nearest = -0.02;

vec3 in_front(vec3 end, vec3 other) {
    return orthographic || end.z < nearest ? end : mix(end, other, (nearest - end.z) / (other.z - end.z));
}

// A line that lies on a surface would flicker, so it is drawn a few pixels nearer.
vec3 project(vec3 point) {
    vec4 projected = projection * vec4(point - sight_line(point) * 3.0 * dot_size * pixel_at(point), 1);
    return projected.xyz / projected.w;
}

void main() {
    vec3 a = (from_frame * vec4(from, 1)).xyz, b = (from_frame * vec4(to, 1)).xyz;
    bool hidden = (is_cut(a) && is_cut(b)) || (!orthographic && min(a.z, b.z) >= nearest);
    vec3 start = project(in_front(a, b)), end = project(in_front(b, a));

    vec2 span = (end.xy - start.xy) * viewport * 0.5;
    size = vec2(length(span), 0.5 * width * dot_size);
    vec2 along = size.x > 1e-3 ? span / size.x : vec2(1, 0);
    vec2 side = corner(gl_VertexID);
    vec2 margin = side * (size.y + 1.0);
    vec2 shift = along * margin.x + vec2(-along.y, along.x) * margin.y;

    place = margin + vec2(side.x > 0.0 ? size.x : 0.0, 0);
    colour = paint;
    gl_Position = hidden ? vec4(0, 0, 2, 1) : vec4((side.x > 0.0 ? end : start) + vec3(2.0 * shift / viewport, 0), 1);
}

#else

noperspective in vec2 place;
flat in vec2 size;
flat in vec4 colour;

void main() {
    float off = length(place - vec2(clamp(place.x, 0.0, size.x), 0));
    fragment = vec4(colour.rgb, colour.a * clamp(0.5 + size.y - off, 0.0, 1.0));
}

#endif
