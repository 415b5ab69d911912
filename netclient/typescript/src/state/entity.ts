import type { Report } from "../listeners.js";
import { axisAt, type Lead, type Motion, type Turn, turnWithLead } from "../wire/motion.js";
import { ACCESS_OWNER, MAX_ANCESTORS, TRANSFORM_SLOT } from "../wire/protocol.js";
import { Baseline } from "./baseline.js";
import { Fields } from "./fields.js";
import {
  clamped,
  compose,
  ORIGIN,
  type Plane,
  type Pose,
  type Rotation,
  relative,
  rotationOf,
  samePose,
  spinAt,
  vec3,
} from "./geometry.js";
import type { Identity } from "./identity.js";
import type { TypeInfo } from "./schema.js";

/** What the entities of one session share, and report to. */
export interface World {
  readonly plane: Plane;
  readonly quantum: number;
  /** The entity whose predicted step is running, perhaps again. */
  stepping: Entity | undefined;
  replaying: boolean;
  /** Hears of the game's write to a slot that the client owns. */
  written(entity: Entity, slot: number): void;
  /** Takes a field's hooks, to run once the frame is applied. */
  hook(entity: Entity, field: number, run: () => void): void;
  readonly report: Report;
}

/** The state behind an `Identity`. */
export class Entity extends Baseline {
  readonly id: number;
  readonly world: World;
  /** Undefined, as `object` is, for a type that the client lacks. Such an entity may still be a parent. */
  readonly type: TypeInfo | undefined;
  readonly object: Identity | undefined;
  readonly fields: Fields;
  access = 0;
  born = false;
  /** The game has been told of its despawn. */
  detached = false;
  /** Its transform is the client's to write, as its owner or in its step. */
  locallyOwned = false;
  /** The game has teleported it since its last move was sent, or its step began. */
  teleporting = false;

  // Its pose in the world. The coordinates stand apart, so that following a baseline allocates nothing.
  x = 0;
  y = 0;
  z = 0;
  rotation: Rotation = 0;

  parent: Entity | undefined;
  children: Set<Entity> | undefined;
  /** Counts while it has a parent. Its pose in the world then follows from this. */
  #local: Pose = { position: ORIGIN, rotation: 0 };
  /** Its baseline is in the space of a parent that it has lost. It stays where it is until its next link. */
  #orphaned = false;

  constructor(id: number, world: World, type: TypeInfo | undefined) {
    super();
    this.id = id;
    this.world = world;
    this.type = type;
    this.fields = new Fields(this, type?.fields ?? []);
    this.object = type && new type.class(this);
  }

  get owned(): boolean {
    return (this.access & ACCESS_OWNER) !== 0;
  }

  get pose(): Pose {
    return { position: vec3(this.x, this.y, this.z), rotation: this.rotation };
  }

  /** The pose in the parent's space, or without a parent in the world. */
  get local(): Pose {
    return this.parent ? this.#local : this.pose;
  }

  /** Sets the local pose exactly, and carries the descendants along. It does not count as a write. */
  place(local: Pose, depth = 0): void {
    if (this.parent) this.#local = local;
    const pose = this.parent ? compose(this.parent.pose, local, this.world.plane) : local;
    this.#store({ position: clamped(pose.position), rotation: pose.rotation }, depth);
  }

  #store({ position, rotation }: Pose, depth: number): void {
    this.x = position.x;
    this.y = position.y;
    this.z = position.z;
    this.rotation = rotation;
    if (!this.children || depth === MAX_ANCESTORS) return;
    for (const child of this.children) child.place(child.#local, depth + 1);
  }

  /** Returns the local pose that the server has given it at a tick. */
  baselinePose(tick: number, lead?: Lead): Pose {
    const perUnit = 1 / this.world.quantum; // dividing by 100 gives 0.07 where multiplying by 0.01 does not
    const at = (axis: number) => (axisAt(this.motion, axis, tick) + (lead?.offset[axis] ?? 0)) / perUnit;
    const turn: Turn = lead ? turnWithLead(this.turn, lead) : this.turn;
    // A spin runs as late as the baseline, so a lead that turns takes its place.
    const spin: Motion | undefined = turn === this.turn ? this.spin : undefined;
    return {
      position: vec3(at(0), at(1), at(2)),
      rotation: spin ? spinAt(spin, tick, this.world.plane) : rotationOf(turn),
    };
  }

  /** Takes the server's transform as of a tick. */
  follow(tick: number, lead?: Lead): void {
    this.teleporting = false;
    if (this.#orphaned) return;
    if (lead) {
      this.place(this.baselinePose(tick, lead));
      return;
    }
    this.rotation = rotationOf(this.turn);
    this.extrapolate(tick);
  }

  /** As `follow`, for what changes between updates. */
  extrapolate(tick: number): void {
    if (this.#orphaned) return;
    if (this.parent || this.children || this.spin) {
      this.place(this.baselinePose(tick));
      return;
    }
    const perUnit = 1 / this.world.quantum;
    this.x = axisAt(this.motion, 0, tick) / perUnit;
    this.y = axisAt(this.motion, 1, tick) / perUnit;
    this.z = axisAt(this.motion, 2, tick) / perUnit;
  }

  /** Says in whose space the baseline is. The local pose keeps its numbers, so a `follow` or a rebase comes next. */
  link(parent: Entity | undefined): void {
    const local = this.#orphaned ? this.#local : this.local;
    // One of the parent's ancestors may be this entity, if the record that ends that has yet to be applied.
    for (let above = parent, depth = 0; above && depth <= MAX_ANCESTORS; above = above.parent, depth++) {
      if (above.parent === this) above.orphan();
    }
    this.#setParent(parent);
    this.#orphaned = false;
    this.place(local);
  }

  /** Says that the baseline is in the space of a parent that the client lacks. */
  orphan(): void {
    this.#setParent(undefined);
    this.#orphaned = true;
  }

  #setParent(parent: Entity | undefined): void {
    this.parent?.children?.delete(this);
    this.parent = parent;
    if (!parent) return;
    parent.children ??= new Set();
    parent.children.add(this);
  }

  /** Detaches it and its children, which all stay where they are. */
  leaveFamily(): void {
    for (const child of this.children ?? []) child.orphan();
    if (this.parent) this.orphan();
  }

  /** The game's write of a part of the transform, in the world or in the parent's space. */
  move(change: Partial<Pose>, inWorld: boolean, teleport = false): void {
    const { world, type, parent } = this;
    if (!this.detached && world.stepping !== this && !(this.locallyOwned && type?.ownerMoves)) {
      throw new TypeError(
        this.locallyOwned
          ? `a predicted ${type?.name} was moved outside its step`
          : `a ${type?.name} was moved without authority: own it and tag its Identity sync:"client", or send a command`,
      );
    }
    const was = inWorld ? this.pose : this.local;
    const pose = { ...was, ...change };
    if (!teleport && samePose(was, pose)) return;
    if (!this.detached && world.stepping !== this) world.written(this, TRANSFORM_SLOT);
    this.teleporting ||= teleport;
    if (!inWorld || !parent) {
      this.place(pose);
      return;
    }
    // The part of the local pose that was not written stays exactly as it is.
    const local = relative(parent.pose, pose, world.plane);
    this.#local = change.position
      ? { ...this.#local, position: clamped(local.position) }
      : { ...this.#local, rotation: local.rotation };
    this.#store(pose, 0);
  }
}
