// Comes before every other shader. All drawing happens in view space: the eye is at the origin, looks along -z, and
// is one unit from its target. So no number here depends on the scene's size or its distance from the origin.
// One of PICTURE, SHADOW and PICK is defined, as is one of VERTEX and FRAGMENT.

layout(std140) uniform View {
    mat4 projection;
    mat4 from_frame;  // From the frame's coordinates to view space.
    mat4 to_shadow;   // From view space to the shadow map.
    vec4 clip;        // What lies in front of this plane is cut away.
    vec4 background;
    vec3 light;
    float shadow_texel;  // In view units; 0 turns shadows off.
    vec3 up;
    float dot_size;  // Pixels to an interface point.
    vec2 viewport;
    bool orthographic;
    float ball_scale;
};

// The width of a pixel at a point.
float pixel_at(vec3 point) { return 2.0 * (orthographic ? 1.0 : -point.z) / (projection[1][1] * viewport.y); }

vec3 sight_line(vec3 point) { return orthographic ? vec3(0, 0, -1) : normalize(point); }

bool is_cut(vec3 point) { return dot(clip, vec4(point, 1)) > 0.0; }

// A corner of the square from -1 to 1, for a strip of four vertices.
vec2 corner(int vertex) { return vec2(vertex & 1, vertex >> 1) * 2.0 - 1.0; }

#ifdef FRAGMENT

#ifdef PICK
out uvec2 picked;
#else
out vec4 fragment;
#endif
const uint particle_kind = 1u, collider_kind = 2u;

uniform sampler2DShadow shadow_map;

float depth_of(vec3 point) {
    vec4 projected = projection * vec4(point, 1);
    return 0.5 + 0.5 * projected.z / projected.w;
}

// The fraction of the main light that reaches a point.
float sunlight(vec3 point, vec3 normal) {
    if (shadow_texel == 0.0) return 1.0;
    // Lifting the point off its surface keeps the surface from shading itself.
    vec3 place = (to_shadow * vec4(point + normal * 2.5 * shadow_texel, 1)).xyz;
    float border = smoothstep(0.85, 1.0, max(abs(place.x), abs(place.y)));
    place = 0.5 + 0.5 * place;
    vec2 texel = 1.0 / vec2(textureSize(shadow_map, 0));
    float lit = 0.0;
    for (int tap = 0; tap < 4; ++tap) lit += 0.25 * texture(shadow_map, place + vec3(corner(tap) * 0.75 * texel, 0));
    return mix(lit, 1.0, border);
}

// Lights a colour with the main light, the sky, and a weak light from the eye. Both colours have a gamma of 2.
vec3 shade(vec3 colour, vec3 point, vec3 normal, float gloss, float lit) {
    vec3 to_eye = -sight_line(point);
    float direct = max(dot(normal, light), 0.0) * lit;
    float sky = 0.5 + 0.5 * dot(normal, up);
    float facing = max(dot(normal, to_eye), 0.0);
    vec3 diffuse = vec3(0.72, 0.68, 0.62) * direct + vec3(0.20, 0.22, 0.26) * sky + 0.04 + 0.22 * facing * facing;
    float highlight = gloss * direct * pow(max(dot(normal, normalize(light + to_eye)), 0.0), 60.0);
    return sqrt(colour * colour * diffuse + highlight);
}

const vec3 selection_colour = vec3(1.0, 0.82, 0.3);

#endif
