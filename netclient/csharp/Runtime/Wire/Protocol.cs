#nullable enable
namespace Kagami.Wire
{
    /// <summary>The numbers and limits of the protocol, which docs/wire.md describes.</summary>
    internal static class Protocol
    {
        public const byte Version = 1;
        public const byte CurrentProfile = 1;
        public const int TransformSlot = 0;
        public const int FirstFieldSlot = 1;
        public const int MaxFrameBytes = 256 << 20;
        public const int MaxInputBytes = 1 << 20;
        public const int MaxHelloBytes = 32 << 10;
        public const int MaxChallenges = 16;
        public const int MaxRedirects = 8;
        public const int MaxFields = 4096;
        public const int MaxSchemaNames = 1 << 16;
        public const int MaxItems = 1 << 22;
        public const int MaxTickRate = 1000;
        public const ulong MaxTick = 1UL << 53;
        public const double MinQuantum = 1e-6;
        public const double MaxQuantum = 1e6;
        public const int MaxAliasBits = 31;
        public const int MaxLevel = 6;
        public const int MaxAncestors = 32;
        public const int MaxInputFields = 64;
        public const int MaxPredicted = 64;
        public const int MaxResumeMilliseconds = 24 * 60 * 60 * 1000;
        public const int MaxTransferMilliseconds = 60 * 1000;
        public const int MaxPlaceBytes = 4 << 10;
        public const int MaxStayBytes = 200;
    }

    /// <summary>The first byte of a payload from the client.</summary>
    internal enum ClientPayload : byte
    {
        Hello = 1,
        Ready = 2,
        Ack = 3,
        Call = 4,
        Writes = 5,
        UnreliableCall = 6,
        Answer = 7,
        Predict = 8,
        Input = 9,
        Follow = 10,
        Stay = 11,
        Switched = 12,
    }

    /// <summary>The first byte of a payload from the server.</summary>
    internal enum ServerPayload : byte
    {
        None = 0,
        Welcome = 1,
        Frame = 2,
        FrameAt = 3,
        Fragment = 4,
        LastFragment = 5,
        Calls = 6,
        Challenge = 7,
        Resumed = 8,
        CatchUp = 9,
        Relayed = 10,
        Redirect = 11,
    }

    internal enum Section : byte
    {
        NotReady = 1,
        Despawns = 2,
        Spawns = 3,
        Access = 4,
        Private = 5,
        Corrections = 6,
        Player = 7,
        Calls = 8,
        Rtt = 9,
        Received = 10,
        Pending = 11,
        Prediction = 12,
        Transfer = 13,
    }

    /// <summary>The private audiences of an object that a client belongs to. An owner is in both.</summary>
    [System.Flags]
    internal enum Access : byte
    {
        None = 0,
        Owner = 1,
        Team = 2,
    }

    internal enum EditCode : byte
    {
        Clear = 0,
        Insert = 1,
        Set = 2,
        Remove = 3,
    }

    /// <summary>How a value is encoded. String and every later kind, future ones included, has a length.</summary>
    internal enum Kind : byte
    {
        None,
        Bool,
        Int8,
        Int16,
        Int32,
        Int64,
        UInt8,
        UInt16,
        UInt32,
        UInt64,
        Ref,
        Float32,
        Float64,
        Vec3,
        Quat,
        String,
        Packed,
        List,
        Map,
        Set,
    }

    /// <summary>A field's kind with, for a collection, the kinds of its keys and values.</summary>
    internal readonly struct Layout
    {
        public readonly Kind Kind;
        public readonly Kind Key;
        public readonly Kind Value;

        public Layout(Kind kind, Kind key = Kind.None, Kind value = Kind.None) => (Kind, Key, Value) = (kind, key, value);

        public bool Matches(Layout other) => Kind == other.Kind && Key == other.Key && Value == other.Value;

        public override string ToString() => Kind switch
        {
            Kind.List => $"a list of {Value}",
            Kind.Map => $"a map of {Key} to {Value}",
            Kind.Set => $"a set of {Key}",
            _ => Kind.ToString(),
        };
    }
}
