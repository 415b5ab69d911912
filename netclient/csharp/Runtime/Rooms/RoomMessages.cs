#nullable enable
using System;
using System.Collections.Generic;
using Kagami.Serialization;

namespace Kagami.Rooms
{
    /// <summary>The messages between a client and a lobby or its rooms, which docs/rooms.md describes.</summary>
    internal static class RoomMessages
    {
        /// <summary>This and then its id make a room's route.</summary>
        public const string RoutePrefix = "room/";

        private const string Prefix = "kagami.rooms.";

        private static readonly Codec<Dictionary<string, string>> Data = Codecs.Dictionary(Codecs.String, Codecs.String);

        private static readonly Codec<RoomInfo> Info = new StructCodec<RoomInfo>(() => new RoomInfo())
            .In("id", Codecs.String, (v, x) => v.Id = x)
            .In("code", Codecs.String, (v, x) => v.Code = x)
            .In("seats", Codecs.Int32, (v, x) => v.Seats = x)
            .In("players", Codecs.Int32, (v, x) => v.Players = x)
            .In("ready", Codecs.Int32, (v, x) => v.Ready = x)
            .In("locked", Codecs.Boolean, (v, x) => v.IsLocked = x)
            .In("started", Codecs.Boolean, (v, x) => v.IsStarted = x)
            .In("data", Data, (v, x) => v.Data = x);

        /// <summary>Returns a copy of a game's schema that also has these messages.</summary>
        public static Schema Extend(Schema game) => game.Copy()
            .AddMessage(Prefix + "list", Outgoing<List>()
                .Out("data", Data, v => v.Data)
                .Out("open", Codecs.Boolean, v => v.Open)
                .Out("mine", Codecs.Boolean, v => v.Mine)
                .Out("after", Codecs.UInt64, v => v.After))
            .AddMessage(Prefix + "create", Options<Create>())
            .AddMessage(Prefix + "joinOrCreate", Options<JoinOrCreate>())
            .AddMessage(Prefix + "join", Outgoing<Join>().Out("id", Codecs.String, v => v.Id))
            .AddMessage(Prefix + "joinByCode", Outgoing<JoinByCode>().Out("code", Codecs.String, v => v.Code))
            .AddMessage(Prefix + "createParty", Outgoing<CreateParty>())
            .AddMessage(Prefix + "joinParty", Outgoing<JoinParty>().Out("code", Codecs.String, v => v.Code))
            .AddMessage(Prefix + "leaveParty", Outgoing<LeaveParty>())
            .AddMessage(Prefix + "cancel", Outgoing<Cancel>().Out("ticket", Codecs.String, v => v.Ticket))
            .AddMessage(Prefix + "ready", Outgoing<Ready>().Out("ready", Codecs.Boolean, v => v.IsReady))
            .AddMessage(Prefix + "page", new StructCodec<RoomPage>(() => new RoomPage())
                .In("rooms", Codecs.List(Info), (v, x) => v.Rooms = x).In("next", Codecs.UInt64, (v, x) => v.Next = x))
            .AddMessage(Prefix + "party", new StructCodec<Party>(() => new Party())
                .In("code", Codecs.String, (v, x) => v.Code = x)
                .In("members", Codecs.Int32, (v, x) => v.Members = x)
                .In("leader", Codecs.Boolean, (v, x) => v.IsLeader = x))
            .AddMessage(Prefix + "seat", new StructCodec<Seat>(() => new Seat())
                .In("room", Codecs.String, (v, x) => v.Room = x).In("ticket", Codecs.String, (v, x) => v.Ticket = x)
                .In("address", Codecs.String, (v, x) => v.Address = x))
            .AddMessage(
                Prefix + "status", Codecs.Converted<Status, RoomInfo>(Info, info => new Status { Info = info }, status => status.Info));

        private static StructCodec<T> Outgoing<T>() => new(() => default!);

        private static StructCodec<T> Options<T>() where T : SeatRequest =>
            Outgoing<T>()
                .Out("seats", Codecs.Int32, v => v.Seats)
                .Out("private", Codecs.Boolean, v => v.Private)
                .Out("data", Data, v => v.Data);

        /// <summary>Adds a field that the client only sends.</summary>
        private static StructCodec<T> Out<T, TField>(this StructCodec<T> codec, string name, Codec<TField> field, Func<T, TField> get) =>
            codec.Field(name, field, get, (value, _) => value, omitEmpty: true);

        /// <summary>Adds a field that the client only receives.</summary>
        private static StructCodec<T> In<T, TField>(
            this StructCodec<T> codec, string name, Codec<TField> field, Action<T, TField> set) where T : class =>
            codec.Field(name, field, _ => field.Zero(), (value, read) =>
            {
                set(value, read);
                return value;
            });

        public sealed class List : INetworkMessage
        {
            public readonly Dictionary<string, string> Data;
            public readonly bool Open, Mine;
            public readonly ulong After;

            public List(RoomFilter filter) => (Data, Open, Mine, After) = (new(filter.Data), filter.Open, filter.Mine, filter.After);
        }

        public abstract class SeatRequest : INetworkMessage
        {
            public readonly int Seats;
            public readonly bool Private;
            public readonly Dictionary<string, string> Data;

            protected SeatRequest(RoomOptions options) => (Seats, Private, Data) = (options.Seats, options.Private, new(options.Data));
        }

        public sealed class Create : SeatRequest
        {
            public Create(RoomOptions options) : base(options)
            {
            }
        }

        public sealed class JoinOrCreate : SeatRequest
        {
            public JoinOrCreate(RoomOptions options) : base(options)
            {
            }
        }

        public struct Join : INetworkMessage
        {
            public string Id;
        }

        public struct JoinByCode : INetworkMessage
        {
            public string Code;
        }

        public struct CreateParty : INetworkMessage
        {
        }

        public struct JoinParty : INetworkMessage
        {
            public string Code;
        }

        public struct LeaveParty : INetworkMessage
        {
        }

        /// <summary>Gives back the ticket of a seat that the client will not take.</summary>
        public struct Cancel : INetworkMessage
        {
            public string Ticket;
        }

        public struct Ready : INetworkMessage
        {
            public bool IsReady;
        }

        /// <summary>A reply, and also a message to a client for which somebody else has reserved it.</summary>
        public sealed class Seat : INetworkMessage
        {
            public string Room = "";
            public string Ticket = "";

            /// <summary>That of the room's node in a cluster. Without one, the client dials as it did for its login.</summary>
            public string Address = "";
        }

        /// <summary>From a room to a player: first of all, and then after each change.</summary>
        public struct Status : INetworkMessage
        {
            public RoomInfo Info;
        }
    }
}
