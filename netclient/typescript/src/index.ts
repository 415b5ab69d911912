export { Client, type Placement, type Stepper } from "./client/client.js";
export type { Config, Login } from "./client/config.js";
export type { ChallengeHandler, TransferHandler } from "./client/core.js";
export type { Address } from "./client/dial.js";
export type { Departure } from "./client/events.js";
export type { Correction } from "./client/reconcile.js";
export type { Interpolation } from "./drawing/clock.js";
export { ClientError, type ClientErrorReason, CloseError, type CloseReason, RequestError } from "./errors.js";
export type { Unsubscribe } from "./listeners.js";
export type { Shape } from "./pack/shape.js";
export type { Abortable } from "./platform.js";
export { RoomClient } from "./rooms/client.js";
export {
  LobbyReason,
  type Party,
  type RoomData,
  type RoomFilter,
  type RoomInfo,
  type RoomOptions,
  type RoomPage,
} from "./rooms/messages.js";
export type { Edit } from "./state/collections.js";
export type { Plane, Quat, Vec3 } from "./state/geometry.js";
export { Identity } from "./state/identity.js";
export {
  defineMessage,
  defineType,
  type InputType,
  type MessageType,
  type ObjectType,
  type Ref,
  type Schema,
} from "./state/schema.js";
export type { Dialer, Link, Packet, Quality } from "./transport/link.js";
export type { WebSocketLike } from "./transport/websocket.js";
