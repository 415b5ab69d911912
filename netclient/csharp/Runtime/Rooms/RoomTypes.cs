#nullable enable
using System;
using System.Collections.Generic;

namespace Kagami.Rooms
{
    /// <summary>Why a lobby has failed a request. The numbers also travel as the code of a refusal or a kick.</summary>
    public enum LobbyReason
    {
        /// <summary>No room or party has that id or code.</summary>
        NotFound = -1000,

        /// <summary>The room or the party has too few free seats.</summary>
        Full = -1001,
        Locked = -1002,

        /// <summary>The server has all the rooms that it may.</summary>
        TooManyRooms = -1003,

        /// <summary>The user or the address has all the seats that it may.</summary>
        TooManySeats = -1004,

        /// <summary>Too many requests, or too many wrong codes.</summary>
        TooFrequent = -1005,

        /// <summary>The options or the filter are out of range.</summary>
        Invalid = -1006,

        /// <summary>The game failed to set the room up.</summary>
        Internal = -1007,

        /// <summary>The seat has expired or was given up, or its room has gone.</summary>
        NoSeat = -1008,

        /// <summary>The user has come back to the seat on another connection.</summary>
        Replaced = -1009,

        /// <summary>The player did not ready up in time.</summary>
        NotReady = -1010,

        /// <summary>In a cluster: the room's node does not answer, or no node takes new rooms.</summary>
        Unavailable = -1011,
    }

    /// <summary>A lobby or a room has refused the client, for a reason of its own and not the game's.</summary>
    public sealed class LobbyException : Exception
    {
        /// <summary>The codes from the first reason down to this are kept for lobbies.</summary>
        private const int LastCode = -1099;

        private LobbyException(LobbyReason reason, string text, Exception cause) : base($"{reason}: {Json.Quote(text)}", cause) =>
            Reason = reason;

        public LobbyReason Reason { get; }

        /// <summary>Gives a failed request or a closed connection the reason of its code, if that is a lobby's.</summary>
        internal static Exception? Of(Exception? error)
        {
            (int code, string text) = error switch
            {
                RequestFailedException failed => (failed.Code, failed.Text),
                ConnectionClosedException closed => (closed.Error.Code, closed.Error.Text),
                _ => (0, ""),
            };
            return code is >= LastCode and <= (int)LobbyReason.NotFound ? new LobbyException((LobbyReason)code, text, error!) : error;
        }
    }

    /// <summary>A room at one moment.</summary>
    public sealed class RoomInfo
    {
        public string Id { get; internal set; } = "";

        /// <summary>Lets others join a private room. It is empty for a public one.</summary>
        public string Code { get; internal set; } = "";

        public int Seats { get; internal set; }

        /// <summary>The seats that are taken, or reserved for somebody on the way.</summary>
        public int Players { get; internal set; }

        /// <summary>The players who have readied up.</summary>
        public int Ready { get; internal set; }

        public bool IsLocked { get; internal set; }

        public bool IsStarted { get; internal set; }

        /// <summary>The game's own, such as a mode, a map or a name.</summary>
        public IReadOnlyDictionary<string, string> Data { get; internal set; } = new Dictionary<string, string>();
    }

    /// <summary>Asks for a room. What is not set takes the server's default.</summary>
    public sealed class RoomOptions
    {
        /// <summary>Asks for fewer seats than the server's default.</summary>
        public int Seats { get; set; }

        /// <summary>Keeps the room out of lists and matchmaking. Others join it by its code.</summary>
        public bool Private { get; set; }

        /// <summary>Becomes a new room's data.</summary>
        public IDictionary<string, string> Data { get; } = new Dictionary<string, string>();
    }

    /// <summary>Selects rooms to list: by default, all public ones.</summary>
    public sealed class RoomFilter
    {
        /// <summary>Selects the rooms that have all of these keys, with these values.</summary>
        public IDictionary<string, string> Data { get; } = new Dictionary<string, string>();

        /// <summary>Selects the rooms that are not locked, and have seats for the client and the party that it leads.</summary>
        public bool Open { get; set; }

        /// <summary>Selects the rooms in which the user has a seat, private ones included.</summary>
        public bool Mine { get; set; }

        /// <summary>The <see cref="RoomPage.Next"/> of the page before.</summary>
        public ulong After { get; set; }
    }

    /// <summary>A part of a list of rooms, oldest first.</summary>
    public sealed class RoomPage : INetworkMessage
    {
        public IReadOnlyList<RoomInfo> Rooms { get; internal set; } = Array.Empty<RoomInfo>();

        /// <summary>The <see cref="RoomFilter.After"/> of the next page, or 0 if this is the last.</summary>
        public ulong Next { get; internal set; }
    }

    /// <summary>A group of clients that take their seats together.</summary>
    public sealed class Party : INetworkMessage
    {
        /// <summary>Lets others join the party.</summary>
        public string Code { get; internal set; } = "";

        public int Members { get; internal set; }

        /// <summary>Whether this client leads it.</summary>
        public bool IsLeader { get; internal set; }
    }
}
