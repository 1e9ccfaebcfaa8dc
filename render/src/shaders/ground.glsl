// The backdrop and the endless ground, on one square that fills the picture.

#ifdef VERTEX

out vec2 screen;

void main() {
    screen = corner(gl_VertexID);
    gl_Position = vec4(screen, 0, 1);
}

#else

uniform mat4 to_ground;  // From view space to the ground's, where y is the height and a grid cell is a unit wide.
uniform vec4 colour;
uniform float fine_lines;  // How strongly the finest lines show. They fade as the camera backs away.
uniform uint id;
uniform bool solid, grid, selected;

in vec2 screen;

// Lines fade where they crowd together, or the horizon would shimmer.
float lines(vec2 place) {
    vec2 pixel = fwidth(place);
    vec2 cover = clamp(0.5 + 0.5 * dot_size - abs(fract(place + 0.5) - 0.5) / pixel, 0.0, 1.0);
    cover *= 1.0 - smoothstep(0.05, 0.3, pixel * dot_size);
    return max(cover.x, cover.y);
}

void main() {
    vec3 through = vec3(screen / vec2(projection[0][0], projection[1][1]), -1);
    vec3 ray = sight_line(through);
    float descent = -(to_ground * vec4(ray, 0)).y;
    vec3 point = through + ray * (to_ground * vec4(through, 1)).y / max(descent, 1e-6);
    float depth = depth_of(point);
    bool seen = descent > 1e-6 && (orthographic || point.z < 0.0) && depth < 1.0;
    gl_FragDepth = seen && solid ? depth : 1.0;

#ifdef PICTURE
    vec2 place = (to_ground * vec4(point, 1)).xz;
    float line = grid ? max(fine_lines * lines(place), lines(place / 10.0)) : 0.0;
    vec3 paint = selected ? mix(colour.rgb, selection_colour, 0.15) : colour.rgb;
    vec3 contrast = vec3(dot(paint, vec3(1)) < 1.5);
    vec3 ground = mix(paint, contrast, 0.11 * line) * mix(0.58, 1.0, sunlight(point, up));

    float range = length(point - vec3(0, 0, -1));
    float presence = seen ? colour.a * exp(-0.9 * range * range) : 0.0;
    vec3 backdrop = background.rgb + 0.01 - 0.02 * dot(screen, screen);
    fragment = vec4(mix(backdrop, ground, presence), 1);
#elif defined(PICK)
    picked = uvec2(seen && solid ? collider_kind : 0u, id);
#endif
}

#endif
