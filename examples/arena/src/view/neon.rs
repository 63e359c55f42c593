//! Glowing dots and lines, whose light adds up where they overlap.

use macroquad::miniquad::{BlendFactor, BlendState, BlendValue, Equation};
use macroquad::prelude::*;

use crate::game::{Hue, Vec2};

const VERTEX_SHADER: &str = "#version 100
attribute vec3 position;
attribute vec2 texcoord;
attribute vec4 color0;
uniform mat4 Model;
uniform mat4 Projection;
varying mediump vec2 offset;
varying lowp vec4 colour;
void main() {
    gl_Position = Projection * Model * vec4(position, 1);
    offset = texcoord;
    colour = color0 / 255.0;
}";

/// `offset` is zero in the middle of a shape, and one unit long at the edge of its glow.
const FRAGMENT_SHADER: &str = "#version 100
precision mediump float;
varying mediump vec2 offset;
varying lowp vec4 colour;
void main() {
    float near = max(1.0 - length(offset), 0.0);
    float light = 0.5 * near * near + 0.7 * smoothstep(0.62, 0.74, near);
    gl_FragColor = vec4(colour.rgb * light + 0.45 * smoothstep(0.78, 0.92, near), colour.a);
}";

pub fn colour(hue: Hue) -> Color {
    Color::from_hex(match hue {
        Hue::Cyan => 0x30d8ff,
        Hue::Green => 0x40ff90,
        Hue::Amber => 0xffa028,
        Hue::Red => 0xff3838,
        Hue::Pink => 0xff38a8,
        Hue::Violet => 0x8850ff,
    })
}

pub struct Neon(Material);

impl Neon {
    pub fn new() -> Self {
        let add = |source| Some(BlendState::new(Equation::Add, source, BlendFactor::One));
        let pipeline_params = PipelineParams {
            color_blend: add(BlendFactor::Value(BlendValue::SourceAlpha)),
            alpha_blend: add(BlendFactor::Zero),
            ..PipelineParams::default()
        };
        let source = ShaderSource::Glsl { vertex: VERTEX_SHADER, fragment: FRAGMENT_SHADER };
        let parameters = MaterialParams { pipeline_params, ..MaterialParams::default() };
        Self(load_material(source, parameters).expect("the shaders are valid GLSL"))
    }

    /// The shapes below glow only when they are drawn in here.
    pub fn shine(&self, draw: impl FnOnce()) {
        gl_use_material(&self.0);
        draw();
        gl_use_default_material();
    }
}

pub fn dot(at: Vec2, glow: f32, colour: Color) {
    let (along, across) = (Vec2::new(glow, 0.0), Vec2::new(0.0, glow));
    quad(at - along, at + along, across, 1.0, colour);
}

/// A dot, stretched along `angle`.
pub fn streak(at: Vec2, angle: f32, length: f32, glow: f32, colour: Color) {
    let along = Vec2::polar(angle, 1.0);
    quad(at - along * length, at + along * length, normal(along) * glow, 1.0, colour);
}

pub fn line(from: Vec2, to: Vec2, glow: f32, colour: Color) {
    quad(from, to, normal(Vec2::polar(from.angle_to(to), glow)), 0.0, colour);
}

pub fn path(points: impl IntoIterator<Item = Vec2>, glow: f32, colour: Color) {
    points.into_iter().reduce(|from, to| {
        line(from, to, glow, colour);
        to
    });
}

pub fn polygon(at: Vec2, sides: u8, radius: f32, angle: f32, glow: f32, colour: Color) {
    let turn = std::f32::consts::TAU / f32::from(sides);
    path((0..=sides).map(|i| at + Vec2::polar(angle + turn * f32::from(i), radius)), glow, colour);
}

fn normal(along: Vec2) -> Vec2 {
    Vec2::new(-along.y, along.x)
}

/// `taper` is 1 for a shape that fades towards its ends, and 0 for one that does not.
fn quad(from: Vec2, to: Vec2, across: Vec2, taper: f32, colour: Color) {
    let corner = |at: Vec2, u, v| Vertex::new(at.x, at.y, 0.0, u, v, colour);
    let vertices = vec![
        corner(from - across, -taper, -1.0),
        corner(from + across, -taper, 1.0),
        corner(to + across, taper, 1.0),
        corner(to - across, taper, -1.0),
    ];
    draw_mesh(&Mesh { vertices, indices: vec![0, 1, 2, 0, 2, 3], texture: None });
}
