import type { Unsubscribe } from "../listeners.js";
import { refuse } from "../pack/encode.js";
import type { Abortable } from "../platform.js";
import type { Edit } from "./collections.js";
import type { Entity } from "./entity.js";
import { facing, inRange, MAX_COORDINATE, type Quat, quatOf, unit, type Vec3, vec3, yawOf } from "./geometry.js";
import type { FieldInfo } from "./schema.js";

/** The names of the synced fields of `T`. */
export type FieldOf<T> = Exclude<keyof T, keyof Identity> & string;

/** What a list, a map or a set reports to `onEdit`. */
export type EditOf<C> = C extends readonly (infer V)[]
  ? Edit<number, V>
  : C extends ReadonlyMap<infer K, infer V>
    ? Edit<K, V>
    : C extends ReadonlySet<infer K>
      ? Edit<K, K>
      : never;

let readEntity: (object: Identity) => Entity;

export function entityOf(object: Identity): Entity {
  if (!(object instanceof Identity)) refuse("the object", object, "one that the client has given");
  return readEntity(object);
}

export function fieldOf(
  entity: Entity,
  property: string,
  fits: (field: FieldInfo) => unknown,
  what: string,
): FieldInfo {
  const field = entity.type?.fields.find((candidate) => candidate.property === property);
  if (!field || !fits(field)) throw new TypeError(`${entity.type?.name}.${property} is not ${what}`);
  return field;
}

const checked = (x: number, what: string) =>
  typeof x === "number" && inRange(x) ? x : refuse(what, x, `a number within ±${MAX_COORDINATE}`);

const checkedPosition = ({ x, y, z }: Vec3) => ({ position: vec3(checked(x, "x"), checked(y, "y"), checked(z, "z")) });
const checkedYaw = (yaw: number) => ({ rotation: checked(yaw, "yaw") });
const checkedQuat = (q: Quat) => ({ rotation: unit(q) ?? refuse("rotation", q, "a quaternion with a length") });

/**
 * A replicated object. Generated types add their fields to it as properties.
 *
 * Only an owner may write the transform, if the type lets it, or else a predicted step. Any other write throws.
 */
export abstract class Identity {
  readonly #entity: Entity;

  static {
    readEntity = (object) => object.#entity;
  }

  /** @internal Only the client makes objects. */
  constructor(entity: Entity) {
    this.#entity = entity;
  }

  get netId(): number {
    return this.#entity.id;
  }

  /** False from its despawn listeners on. It then keeps its last values. */
  get isSpawned(): boolean {
    return !this.#entity.detached;
  }

  /** Whether the client has authority over it. */
  get isOwned(): boolean {
    return this.#entity.owned;
  }

  /** Whether it arrived in the tick in which the server spawned it, and did not just come into view. */
  get isBorn(): boolean {
    return this.#entity.born;
  }

  /** Whether a predicted step is running again after a correction. Play no sound then. */
  get isReplaying(): boolean {
    return this.#entity.world.replaying;
  }

  get team(): number {
    return this.#entity.team;
  }

  get scene(): string {
    return this.#entity.scene;
  }

  get parent(): Identity | undefined {
    return this.#entity.parent?.object;
  }

  get children(): Identity[] {
    return [...(this.#entity.children ?? [])].flatMap((child) => child.object ?? []);
  }

  /** In the world, as of the latest frame. Draw `Client.interpolated` instead. */
  get position(): Vec3 {
    return this.#entity.pose.position;
  }

  set position(position: Vec3) {
    this.#entity.move(checkedPosition(position), true);
  }

  get rotation(): Quat {
    return { ...quatOf(this.#entity.rotation, this.#entity.world.plane) };
  }

  set rotation(rotation: Quat) {
    this.#entity.move(checkedQuat(rotation), true);
  }

  /** In radians, about the plane's up axis. */
  get yaw(): number {
    return yawOf(this.#entity.rotation, this.#entity.world.plane);
  }

  set yaw(yaw: number) {
    this.#entity.move(checkedYaw(yaw), true);
  }

  /** Where it turns the plane's forward axis: +Z, or +X on the plane "xy". */
  get facing(): Vec3 {
    return facing(this.#entity.rotation, this.#entity.world.plane);
  }

  /** In the parent's space, or without a parent in the world. */
  get localPosition(): Vec3 {
    return { ...this.#entity.local.position };
  }

  set localPosition(position: Vec3) {
    this.#entity.move(checkedPosition(position), false);
  }

  get localRotation(): Quat {
    return { ...quatOf(this.#entity.local.rotation, this.#entity.world.plane) };
  }

  set localRotation(rotation: Quat) {
    this.#entity.move(checkedQuat(rotation), false);
  }

  get localYaw(): number {
    return yawOf(this.#entity.local.rotation, this.#entity.world.plane);
  }

  set localYaw(yaw: number) {
    this.#entity.move(checkedYaw(yaw), false);
  }

  /** @internal Node's console would show nothing of it, since its properties are accessors. */
  [Symbol.for("nodejs.util.inspect.custom")](): object {
    const { id, type, fields } = this.#entity;
    const values = type?.fields.map(({ property, index }) => [property, fields.values[index]]) ?? [];
    return { type: type?.name, netId: id, position: this.position, yaw: this.yaw, ...Object.fromEntries(values) };
  }

  /** Moves it so that nobody draws a path between the two places. */
  teleport(position: Vec3): void {
    this.#entity.move(checkedPosition(position), true, true);
  }

  /**
   * Listens to a field until the object despawns. The hook runs when a frame changes the server's value,
   * and when the server sets back a write of the client's own.
   */
  onChange<K extends FieldOf<this>>(
    field: K,
    hook: (value: this[K], old: this[K]) => void,
    options?: Abortable,
  ): Unsubscribe {
    const info = fieldOf(this.#entity, field, (f) => !f.isCollection, "a Var: a collection has onEdit");
    return this.#entity.fields.addHook(info, hook as (...args: unknown[]) => void, options);
  }

  /** As `onChange`, for a list, a map or a set. The hook runs for each edit in turn, once all are applied. */
  onEdit<K extends FieldOf<this>>(field: K, hook: (edit: EditOf<this[K]>) => void, options?: Abortable): Unsubscribe {
    const info = fieldOf(this.#entity, field, (f) => f.isCollection, "a collection: a Var has onChange");
    return this.#entity.fields.addHook(info, hook as (...args: unknown[]) => void, options);
  }
}
