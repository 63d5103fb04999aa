"""Stepping pymunk spaces from kernels.

Bodies are built with pymunk's public API, one space to a lane. Kernels then call pymunk's C
library directly, with results identical to pymunk's own. Only this module and `discs` touch
pymunk's undocumented handles. They call only functions of pointers and scalars, because platforms
differ in how they pass structs.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pymunk
from llvmlite.binding import add_symbol
from numba import types
from pymunk.batch import ArbiterFields, BodyFields

from nm_envs.core.kernel import Floats, Ints, Record, kernel, layout

STEP_SECONDS = 1 / 50
GRAVITY = 9.81  # m/s^2
MOST_BODIES, MOST_JOINTS, MOST_SHAPES = 20, 48, 40
MOST_CONTACTS = 32


def c_function(name: str, result: Any, *arguments: Any) -> Any:
    """A function of pymunk's C library, for kernels. It is linked by name, so it can be cached."""
    pointer = pymunk.ffi.addressof(pymunk.cp, name)
    add_symbol(f"nm_envs_{name}", address(pointer))
    return types.ExternalFunction(f"nm_envs_{name}", result(*arguments))


def address(pointer: Any) -> int:
    """A C pointer as a number."""
    return int(pymunk.ffi.cast("uintptr_t", pointer))


_POINTER, _REAL, _VOID = types.intp, types.float64, types.void
_step = c_function("cpSpaceStep", _VOID, _POINTER, _REAL)
_add_shape = c_function("cpSpaceAddShape", _POINTER, _POINTER, _POINTER)
_remove_shape = c_function("cpSpaceRemoveShape", _VOID, _POINTER, _POINTER)
_reindex_shape = c_function("cpSpaceReindexShape", _VOID, _POINTER, _POINTER)
_set_next_shape_id = c_function("cpSpaceSetShapeIDCounter", _VOID, _POINTER, types.intp)
_set_corners = c_function("cpPolyShapeSetVertsRaw", _VOID, _POINTER, types.intc, _POINTER)
_get_pose = c_function("pmSpaceBodyGetIteratorFuncBatched", _VOID, _POINTER, _POINTER)
_set_pose = c_function("pmSpaceBodySetIteratorFuncBatched", _VOID, _POINTER, _POINTER)
_each_contact = c_function("cpSpaceEachCachedArbiter", _VOID, _POINTER, _POINTER, _POINTER)
set_torque = c_function("cpBodySetTorque", _VOID, _POINTER, _REAL)
set_motor_rate = c_function("cpSimpleMotorSetRate", _VOID, _POINTER, _REAL)
set_max_force = c_function("cpConstraintSetMaxForce", _VOID, _POINTER, _REAL)
joint_impulse = c_function("cpConstraintGetImpulse", _REAL, _POINTER)


class Pose(Record):
    """Where a body is and how it moves, in the order in which pymunk packs it."""

    angle: float
    x: float
    y: float
    vx: float
    vy: float
    spin: float


POSE_NUMBERS = layout(Pose).itemsize // 8
POSE_FIELDS = (
    BodyFields.ANGLE | BodyFields.POSITION | BodyFields.VELOCITY | BodyFields.ANGULAR_VELOCITY
)


class Cursor(Record):
    """pymunk's `pmFloatArray` or `pmIntArray`."""

    used: np.int32
    capacity: np.int32
    numbers: int


class Request(Record):
    """pymunk's `pmBatchedData`."""

    integer_cursor: int
    float_cursor: int
    fields: np.int32


class Rig(Record):
    """A lane's space, as addresses, with the poses of its bodies after the last step."""

    space: int
    substeps: int
    body_count: int
    joint_count: int
    shape_count: int
    request_address: int
    request: Request
    cursor: Cursor
    poses: Annotated[list[Pose], MOST_BODIES + 1]  # pymunk would reallocate a buffer near full
    bodies: Annotated[Ints, MOST_BODIES]
    joints: Annotated[Ints, MOST_JOINTS]
    max_forces: Annotated[Floats, MOST_JOINTS]
    shapes: Annotated[Ints, MOST_SHAPES]


class Touch(Record):
    """Two bodies in contact, by their `id`, in the order in which pymunk packs them."""

    one: int
    other: int
    is_new: int


CONTACT_FIELDS = (
    ArbiterFields.BODY_A_ID
    | ArbiterFields.BODY_B_ID
    | ArbiterFields.IS_FIRST_CONTACT
    | ArbiterFields.TOTAL_IMPULSE
)
TOUCH_NUMBERS = layout(Touch).itemsize // 8


class Contacts(Record):
    """What `read_contacts` found. Their order differs from one process to another."""

    reader: int
    request_address: int
    request: Annotated[list[Request], 1]
    cursors: Annotated[list[Cursor], 2]
    touches: Annotated[list[Touch], MOST_CONTACTS + 1]
    impulses: Annotated[Floats, MOST_CONTACTS + 2, 2]  # N s, as x and y


def new_space(iterations: int) -> pymunk.Space:
    """An empty space in metres, kilograms and seconds."""
    space = pymunk.Space()
    space.gravity = (0, -GRAVITY)
    space.iterations = iterations
    space.collision_slop = 0.002
    return space


def attach(rig: Any, space: pymunk.Space, substeps: int) -> None:
    """Point `rig` at everything in `space`, numbered in the order in which it was added.

    The caller keeps the space alive, and the rig where it is in memory.
    """
    for joint in space.constraints:
        joint.error_bias = 0.5 ** (substeps / STEP_SECONDS)  # halves the error in each substep
    rig.space, rig.substeps = address(space._space), substeps
    rig.body_count = _fill(rig.bodies, [body._body for body in space.bodies])
    rig.joint_count = _fill(rig.joints, [joint._constraint for joint in space.constraints])
    rig.shape_count = _fill(rig.shapes, [shape._shape for shape in space.shapes])
    rig.max_forces[: rig.joint_count] = [joint.max_force for joint in space.constraints]

    offsets = {name: field[1] for name, field in dict(layout(Rig).fields or {}).items()}
    origin = rig.poses.ctypes.data - offsets["poses"]
    rig.cursor = (0, rig.poses.nbytes // 8, rig.poses.ctypes.data)
    rig.request = (0, origin + offsets["cursor"], POSE_FIELDS.value)
    rig.request_address = origin + offsets["request"]


def watch(contacts: Any, space: pymunk.Space) -> None:
    """Make `contacts` ready for a space in which at most MOST_CONTACTS pairs can touch."""
    space.collision_persistence = 1  # or pairs that have parted would be read again
    contacts.reader = address(pymunk.ffi.addressof(pymunk.cp, "pmSpaceArbiterIteratorFuncBatched"))
    cursors = contacts.cursors
    for index, buffer in enumerate((contacts.touches, contacts.impulses)):
        cursors[index] = (0, buffer.nbytes // 8, buffer.ctypes.data)
    contacts.request[0] = (cursors.ctypes.data, cursors[1:].ctypes.data, CONTACT_FIELDS.value)
    contacts.request_address = contacts.request.ctypes.data


def _fill(addresses: Ints, pointers: Sequence[Any]) -> int:
    addresses[: len(pointers)] = [address(pointer) for pointer in pointers]
    return len(pointers)


@kernel
def simulate(rig: Rig) -> None:
    """Move the space on by one step, and read the new poses."""
    for _ in range(rig.substeps):
        substep(rig)
    read_poses(rig)


@kernel
def substep(rig: Rig) -> None:
    """Move the space on by a part of a step."""
    _step(rig.space, STEP_SECONDS / rig.substeps)


@kernel
def read_poses(rig: Rig) -> None:
    """Bring `rig.poses` up to date."""
    rig.cursor.used = np.int32(0)
    for body in range(rig.body_count):
        _get_pose(rig.bodies[body], rig.request_address)


@kernel
def read_contacts(rig: Rig, contacts: Contacts) -> int:
    """Fill `contacts` from the last substep, and count them."""
    contacts.cursors[0].used = contacts.cursors[1].used = np.int32(0)
    _each_contact(rig.space, contacts.reader, contacts.request_address)
    return int(contacts.cursors[0].used) // TOUCH_NUMBERS


@kernel
def restart(rig: Rig) -> None:
    """Put the bodies in `rig.poses`, in a space that remembers nothing of its past.

    Moving bodies is not enough. Contacts and joints keep their last impulses, and the order of
    contacts follows the history and the ids of the shapes. So the shapes leave, the joints go
    slack for a step, and the shapes return under their first ids.
    """
    for shape in range(rig.shape_count):
        _remove_shape(rig.space, rig.shapes[shape])
    for joint in range(rig.joint_count):
        set_max_force(rig.joints[joint], 0.0)
    substep(rig)
    for joint in range(rig.joint_count):
        set_max_force(rig.joints[joint], rig.max_forces[joint])
    rig.cursor.used = np.int32(0)
    for body in range(rig.body_count):
        _set_pose(rig.bodies[body], rig.request_address)
    _set_next_shape_id(rig.space, 0)
    for shape in range(rig.shape_count):
        _add_shape(rig.space, rig.shapes[shape])


@kernel
def move(rig: Rig, body: int) -> None:
    """Put one body in its entry of `rig.poses`, and leave the rest of the space as it is."""
    rig.cursor.used = np.int32(POSE_NUMBERS * body)
    _set_pose(rig.bodies[body], rig.request_address)


@kernel
def reshape(rig: Rig, shape: int, corners: Floats) -> None:
    """Give a polygon new corners: rows of x and y, anticlockwise."""
    _set_corners(rig.shapes[shape], np.int32(len(corners)), corners.ctypes.data)
    _reindex_shape(rig.space, rig.shapes[shape])


@kernel
def put(pose: Pose, x: float, y: float, angle: float) -> None:
    """Set a pose at rest, ready for `restart`."""
    pose.x, pose.y, pose.angle = x, y, angle
    pose.vx = pose.vy = pose.spin = 0.0


@kernel
def point_on(pose: Pose, x: float, y: float) -> tuple[float, float]:
    """Where a point of a body, given in its own frame, is in the world."""
    cos, sin = math.cos(pose.angle), math.sin(pose.angle)
    return pose.x + x * cos - y * sin, pose.y + x * sin + y * cos
