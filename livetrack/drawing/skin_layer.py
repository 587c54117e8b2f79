"""The layer of the 3D view that draws skinned characters.

The processor blends the joints' matrices for each point, and the vertex shader applies them. OpenGL 2.1 promises a
shader room for only some forty matrices, and a character may have hundreds.
"""

from collections.abc import Callable, Mapping, Sequence
from ctypes import c_void_p
from typing import Any

import numpy as np
from OpenGL import GL
from OpenGL.error import Error as GlError
from PyQt5.QtGui import QOpenGLShader, QOpenGLShaderProgram
from pyqtgraph.opengl.GLGraphicsItem import GLGraphicsItem

from livetrack.arrays import Floats
from livetrack.drawing.mesh import AMBIENT_LIGHT, DIRECT_LIGHT
from livetrack.drawing.skin import Patch, Pixels, PosedSkin, Skin
from livetrack.formats.gltf.materials import Texture

_VERTEX_SHADER = """
uniform mat4 clip_from_world;
uniform vec3 light;
attribute vec3 position, normal;
attribute vec2 uv;
attribute vec4 colour, row_x, row_y, row_z;
varying vec3 uv_and_light;
varying vec4 tint;
void main() {
    vec4 point = vec4(position, 1.0);
    gl_Position = clip_from_world * vec4(dot(row_x, point), dot(row_y, point), dot(row_z, point), 1.0);
    vec3 outwards = vec3(dot(row_x.xyz, normal), dot(row_y.xyz, normal), dot(row_z.xyz, normal));
    uv_and_light = vec3(uv, dot(light, outwards) / max(length(outwards), 1e-18));
    tint = colour;
}
"""
_FRAGMENT_SHADER = """
uniform sampler2D picture;
uniform float ambient, cutoff;
varying vec3 uv_and_light;
varying vec4 tint;
void main() {
    vec4 colour = tint;
#if IS_TEXTURED
    colour *= texture2D(picture, uv_and_light.xy);
#endif
#if IS_CUT_OUT
    if (colour.a < cutoff) discard;
#endif
    float direct = gl_FrontFacing ? uv_and_light.z : -uv_and_light.z;
    gl_FragColor = vec4(colour.rgb * (ambient + direct), colour.a);
}
"""
# The attributes in each of a skin's three buffers of points, with how many numbers each has.
_BUFFERS = ({"position": 3}, {"normal": 3, "uv": 2, "colour": 4}, {"row_x": 4, "row_y": 4, "row_z": 4})
_ATTRIBUTES = [name for own in _BUFFERS for name in own]
_NUMBER_BYTES = 4  # of a float, and of a corner
_CLEAR_ALPHA = 0.02  # what is clearer than this does not hide what is drawn behind it later


def _program(is_textured: bool, is_cut_out: bool) -> QOpenGLShaderProgram:
    """Return one variant of the shaders. A software renderer pays for a texture or a discard even if it is idle."""
    program = QOpenGLShaderProgram()
    switches = f"#define IS_TEXTURED {is_textured:d}\n#define IS_CUT_OUT {is_cut_out:d}\n"
    program.addShaderFromSourceCode(QOpenGLShader.ShaderTypeBit.Vertex, _VERTEX_SHADER)
    program.addShaderFromSourceCode(QOpenGLShader.ShaderTypeBit.Fragment, switches + _FRAGMENT_SHADER)
    for location, name in enumerate(_ATTRIBUTES):
        program.bindAttributeLocation(name, location)
    if len(program.shaders()) < 2 or not program.link():
        raise GlError(f"its shaders do not compile ({program.log().strip()})")
    return program


def _fill(target: int, buffer: int, values: Any, usage: int) -> None:
    GL.glBindBuffer(target, buffer)
    GL.glBufferData(target, values.nbytes, values, usage)


class _Loaded:
    """A skin in OpenGL's memory."""

    def __init__(self, skin: Skin) -> None:
        self._skin = skin
        self._buffers = GL.glGenBuffers(len(_BUFFERS) + 1).tolist()
        self._textures: dict[int, int] = {}  # by the image
        self._morph_weights: Mapping[int, tuple[float, ...]] | None = None

    def free(self) -> None:
        GL.glDeleteBuffers(len(self._buffers), self._buffers)
        GL.glDeleteTextures(list(self._textures.values()))

    def bind(self, posed: PosedSkin) -> None:
        """Send whatever has changed, and make these the points and the triangles that are drawn."""
        positions, looks, blends, corners = self._buffers
        if self._morph_weights is None:
            _fill(GL.GL_ARRAY_BUFFER, looks, self._skin.looks, GL.GL_STATIC_DRAW)
            _fill(GL.GL_ELEMENT_ARRAY_BUFFER, corners, self._skin.corners, GL.GL_STATIC_DRAW)
        if posed.morph_weights != self._morph_weights:
            _fill(GL.GL_ARRAY_BUFFER, positions, self._skin.morphed(posed.morph_weights), GL.GL_DYNAMIC_DRAW)
            self._morph_weights = posed.morph_weights
        _fill(GL.GL_ARRAY_BUFFER, blends, self._skin.blends(posed.skinning), GL.GL_STREAM_DRAW)
        GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, corners)
        for buffer, widths in zip(self._buffers, _BUFFERS, strict=False):
            GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer)
            stride = _NUMBER_BYTES * sum(widths.values())
            start = 0
            for name, width in widths.items():
                GL.glVertexAttribPointer(_ATTRIBUTES.index(name), width, GL.GL_FLOAT, False, stride, c_void_p(start))
                GL.glEnableVertexAttribArray(_ATTRIBUTES.index(name))
                start += _NUMBER_BYTES * width

    def bind_texture(self, texture: Texture | None) -> bool:
        """Make a texture the one that is sampled, and return whether the skin has it."""
        if not texture or texture.image not in self._skin.images:
            return False
        if texture.image not in self._textures:
            self._send(texture.image, self._skin.images[texture.image])
        GL.glBindTexture(GL.GL_TEXTURE_2D, self._textures[texture.image])
        settings = {
            GL.GL_TEXTURE_WRAP_S: texture.wraps[0],
            GL.GL_TEXTURE_WRAP_T: texture.wraps[1],
            GL.GL_TEXTURE_MAG_FILTER: GL.GL_NEAREST if texture.is_pixelated else GL.GL_LINEAR,
            GL.GL_TEXTURE_MIN_FILTER: GL.GL_NEAREST if texture.is_pixelated else GL.GL_LINEAR_MIPMAP_NEAREST,
        }
        for name, value in settings.items():
            GL.glTexParameteri(GL.GL_TEXTURE_2D, name, value)
        return True

    def _send(self, image: int, pixels: Pixels) -> None:
        height, width, _ = pixels.shape
        self._textures[image] = int(GL.glGenTextures(1))
        GL.glBindTexture(GL.GL_TEXTURE_2D, self._textures[image])
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_GENERATE_MIPMAP, GL.GL_TRUE)
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA8, width, height, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels)


def _switch(capability: int, is_on: bool) -> None:
    (GL.glEnable if is_on else GL.glDisable)(capability)


class SkinLayer(GLGraphicsItem):
    def __init__(self, failed: Callable[[Skin, str], object]) -> None:
        """`failed` is told of a skin that cannot be drawn, and of the cause, during the painting."""
        super().__init__()
        self._failed = failed
        self._posed: Sequence[PosedSkin] = ()
        self._towards_light: Floats = np.zeros(3)
        self._loaded: dict[Skin, _Loaded] = {}
        self._programs: dict[tuple[bool, bool], QOpenGLShaderProgram] = {}

    def show_skins(self, posed: Sequence[PosedSkin], towards_light: Floats) -> None:
        self._posed = posed
        self._towards_light = towards_light
        self.setVisible(bool(posed or self._loaded))  # only a painting can free what is loaded
        self.update()

    def paint(self) -> None:
        for skin in self._loaded.keys() - {each.skin for each in self._posed}:
            self._loaded.pop(skin).free()
        self.setupGLState()
        GL.glColorMask(True, True, True, False)  # or a texture's alpha would make a hole in the window
        GL.glBlendFunc(GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA)
        for posed in self._posed:
            try:
                self._draw(posed)
            except (GlError, MemoryError, ValueError) as error:  # the last is of a morph target, which is read late
                self._failed(posed.skin, _cause_of(error))
        for location in range(len(_ATTRIBUTES)):
            GL.glDisableVertexAttribArray(location)
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, 0)
        GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, 0)
        GL.glUseProgram(0)
        GL.glColorMask(True, True, True, True)

    def _draw(self, posed: PosedSkin) -> None:
        if posed.skin not in self._loaded:
            self._loaded[posed.skin] = _Loaded(posed.skin)
        loaded = self._loaded[posed.skin]
        loaded.bind(posed)
        for patch in posed.skin.patches:
            self._draw_patch(patch, loaded.bind_texture(patch.material.texture))

    def _draw_patch(self, patch: Patch, is_textured: bool) -> None:
        material = patch.material
        variant = (is_textured, material.alpha_mode != "OPAQUE")
        if variant not in self._programs:
            self._programs[variant] = _program(*variant)
        program = self._programs[variant]
        program.bind()
        light = (0.0 if material.is_unlit else DIRECT_LIGHT) * self._towards_light
        program.setUniformValue("clip_from_world", self.mvpMatrix())
        program.setUniformValue("light", *light.tolist())
        program.setUniformValue("ambient", 1.0 if material.is_unlit else AMBIENT_LIGHT)
        program.setUniformValue("cutoff", material.alpha_cutoff if material.alpha_mode == "MASK" else _CLEAR_ALPHA)
        _switch(GL.GL_BLEND, material.alpha_mode == "BLEND")
        _switch(GL.GL_CULL_FACE, not material.is_double_sided)
        first_byte = c_void_p(_NUMBER_BYTES * patch.first_corner)
        GL.glDrawElements(GL.GL_TRIANGLES, patch.corner_count, GL.GL_UNSIGNED_INT, first_byte)


def _cause_of(error: Exception) -> str:
    code = getattr(error, "err", None)
    if isinstance(error, MemoryError) or code == GL.GL_OUT_OF_MEMORY:
        return "there is too little memory for it. Export a lighter copy, with smaller textures"
    if isinstance(error, ValueError):
        return f"its {error}. Export it again"
    return f"OpenGL failed: {f'error {code}' if code else error}. Update the graphics driver"
