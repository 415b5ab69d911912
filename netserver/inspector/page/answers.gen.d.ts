// Generated from the Go types by `bash .ci/inspector write`. DO NOT EDIT.

interface Quality {
  RTT: number;
  Jitter: number;
  Loss: number;
  BacklogBytes: number;
  Backlog: number;
  Silence: number;
}

interface Phases {
  Receive: number;
  Game: number;
  Interest: number;
  Encode: number;
  Assemble: number;
}

interface Stats {
  Connections: number;
  Handshakes: number;
  Interrupted: number;
  Objects: number;
  MeanQuality: Quality;
  WorstQuality: Quality;
  Ticks: number;
  Admitted: number;
  Refused: number;
  Disconnects: number;
  Interruptions: number;
  Resumes: number;
  TransfersIn: number;
  TransfersOut: number;
  TransfersFailed: number;
  BytesSent: number;
  BytesReceived: number;
  Inputs: number;
  DroppedInputs: number;
  RejectedWrites: number;
  HandlerErrors: number;
  Panics: number;
  LastTick: Phases;
  AllTicks: Phases;
}

interface TypeTraffic {
  Spawns: number;
  Despawns: number;
  Transforms: number;
  Headers: number;
  Fields: Record<string, number>;
}

interface Traffic {
  Ticks: number;
  Types: Record<string, TypeTraffic>;
  Messages: Record<string, number>;
  Prediction: number;
}

interface Band {
  Beyond: number;
  Every: number;
}

interface Cells {
  Side: number;
  Hexagonal: boolean;
}

interface Rect {
  Left: number;
  Bottom: number;
  Right: number;
  Top: number;
}

interface Zone {
  Name: string;
  Area: Rect;
  Own: boolean;
}

interface Dot {
  ID: number;
  Type: string;
  X: number;
  Y: number;
  Heading?: number;
  Team?: number;
  Owner?: number;
  Hidden?: boolean;
  Ghost?: boolean;
  Parent?: number;
  Every?: number;
  Pending?: boolean;
}

interface Density {
  Left: number;
  Bottom: number;
  Side: number;
  Columns: number;
  All?: number[];
  Seen?: number[];
}

interface Chart {
  Axes: string;
  Cells?: Cells;
  Zones?: Zone[];
  Scenes: Record<string, number>;
  MoreScenes: boolean;
  Extent?: Rect;
  InArea: number;
  Dots?: Dot[];
  Density?: Density;
}

interface Place {
  ID: number;
  Type: string;
  Scene: string;
  X: number;
  Y: number;
}

interface ConnRow {
  ID: number;
  Addr: string;
  Ready: boolean;
  Interrupted: boolean;
  Released: boolean;
  Player?: Place;
  Quality: Quality;
  Sent: number;
  Budget: number;
  Slowdown: number;
  Pending: number;
}

interface ConnList {
  Total: number;
  More: boolean;
  Rows?: ConnRow[];
}

interface ConnDetail {
  ID: number;
  Addr: string;
  Ready: boolean;
  Interrupted: boolean;
  Released: boolean;
  Player?: Place;
  Quality: Quality;
  Sent: number;
  Budget: number;
  Slowdown: number;
  Pending: number;
  Scene: string;
  Seen: number;
  ByRate: number[];
  Viewpoints?: Place[];
  ViewpointCount: number;
}

interface Vec3 {
  X: number;
  Y: number;
  Z: number;
}

interface Rate {
  Exempt: boolean;
  Every: number;
  Priority: number;
}

interface GhostDetail {
  Zone: string;
  OwningPlayer: number;
}

interface Piece {
  Text: string;
  Ref?: number;
}

interface Field {
  Name: string;
  Kind: string;
  Audience: string;
  OwnerWrites: boolean;
  Value?: Piece[];
  Len?: number;
  Items?: Piece[][];
}

interface ObjectDetail {
  ID: number;
  Type: string;
  Scene: string;
  X: number;
  Y: number;
  Position: Vec3;
  Yaw: number;
  ViewRange: number;
  VisibleRange: number;
  Team: number;
  Owner: number;
  Visibility: string;
  Lookout: boolean;
  OutlivesOwner: boolean;
  FollowsOwner: boolean;
  Rate: Rate;
  Ghost?: GhostDetail;
  Parent?: Place;
  LocalPosition: Vec3;
  Children?: Place[];
  ChildCount: number;
  Fields?: Field[];
  Observers?: number[];
  ObserverCount: number;
}

interface Opinion {
  Name: string;
  Says: string;
  Note?: string;
  Parts?: Opinion[];
}

interface ViewpointOpinion {
  ID: number;
  Type: string;
  Scene: string;
  X: number;
  Y: number;
  Distance: number;
  Opinion: Opinion;
}

interface Explanation {
  Held: boolean;
  Every?: number;
  Pending?: boolean;
  Rule: string;
  Says: string;
  Viewpoints?: ViewpointOpinion[];
}

interface Snapshot {
  Run: string;
  Uptime: number;
  Stats: Stats;
  Ghosts: number;
  TickLength: number;
  Traffic: Traffic;
  Bands?: Band[];
  Map: Chart;
  Conns: ConnList;
  Conn?: ConnDetail;
  Object?: ObjectDetail;
  Why?: Explanation;
}

interface ServerList {
  Total: number;
  Matches: number;
  Names?: string[];
}
