// The numbers that server and client must agree on. docs/wire.md describes them.

export const VERSION = 1;
export const CAP_CURRENT = 1;

// The first byte of a payload from the client.
export const IN_HELLO = 1;
export const IN_READY = 2;
export const IN_ACK = 3;
export const IN_CALL = 4;
export const IN_WRITES = 5;
export const IN_UNRELIABLE_CALL = 6;
export const IN_ANSWER = 7;
export const IN_PREDICT = 8;
export const IN_INPUT = 9;
export const IN_FOLLOW = 10;
export const IN_STAY = 11;
export const IN_SWITCHED = 12;

// The first byte of a payload from the server.
export const OUT_WELCOME = 1;
export const OUT_FRAME = 2;
export const OUT_FRAME_AT = 3;
export const OUT_FRAGMENT = 4;
export const OUT_LAST_FRAGMENT = 5;
export const OUT_CALLS = 6;
export const OUT_CHALLENGE = 7;
export const OUT_RESUMED = 8;
export const OUT_CATCH_UP = 9;
export const OUT_RELAYED = 10;
export const OUT_REDIRECT = 11;

export const SECTION_NOT_READY = 1;
export const SECTION_DESPAWNS = 2;
export const SECTION_SPAWNS = 3;
export const SECTION_ACCESS = 4;
export const SECTION_PRIVATE = 5;
export const SECTION_CORRECTIONS = 6;
export const SECTION_PLAYER = 7;
export const SECTION_CALLS = 8;
export const SECTION_RTT = 9;
export const SECTION_RECEIVED = 10;
export const SECTION_PENDING = 11;
export const SECTION_PREDICTION = 12;
export const SECTION_TRANSFER = 13;

// What a call's target is: none, a netId, or for the last two a request's number.
export const FORM_MESSAGE = 0;
export const FORM_OBJECT = 1;
export const FORM_REQUEST = 2;
export const FORM_FAILURE = 3;

// The flags of a type or a field. The first two are also the bits of an access.
export const ACCESS_OWNER = 1;
export const ACCESS_TEAM = 2;
export const FLAG_OWNER_WRITES = 4;
export const FLAG_HISTORY = 8;

export const EDIT_CLEAR = 0;
export const EDIT_INSERT = 1;
export const EDIT_SET = 2;
export const EDIT_REMOVE = 3;

// A write or a correction names the transform, or field i as FIRST_FIELD_SLOT + i.
export const TRANSFORM_SLOT = 0;
export const FIRST_FIELD_SLOT = 1;

export const KIND_NONE = 0;
export const KIND_BOOL = 1;
export const KIND_INT64 = 5;
export const KIND_UINT8 = 6;
export const KIND_UINT64 = 9;
export const KIND_REF = 10;
export const KIND_FLOAT32 = 11;
export const KIND_FLOAT64 = 12;
export const KIND_VEC3 = 13;
export const KIND_QUAT = 14;
export const KIND_STRING = 15;
export const KIND_PACKED = 16;
export const KIND_LIST = 17;
export const KIND_MAP = 18;
export const KIND_SET = 19;

export const MAX_FRAME_BYTES = 256 << 20;
export const MAX_INPUT_BYTES = 1 << 20;
export const MAX_HELLO_BYTES = 32 << 10;
export const MAX_CHALLENGES = 16;
export const MAX_REDIRECTS = 8;
export const MAX_FIELDS = 4096;
export const MAX_SCHEMA_NAMES = 1 << 16;
export const MAX_ITEMS = 1 << 22;
export const MAX_ALIAS_BITS = 31;
export const MAX_LEVEL = 6;
export const MAX_PREDICTED = 64;
export const MAX_ANCESTORS = 32;
export const MAX_PLACE_BYTES = 4 << 10;
export const MAX_STAY_BYTES = 200;
