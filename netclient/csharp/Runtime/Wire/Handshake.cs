#nullable enable
using System;
using System.Collections.Generic;
using System.Text;

namespace Kagami.Wire
{
    /// <summary>Lets a client resume its session, or follow a transfer.</summary>
    internal static class Ticket
    {
        private const int Length = 16;

        /// <summary>Returns null for none, which is no bytes or all zeros.</summary>
        public static byte[]? Read(ref WireReader reader)
        {
            byte[] ticket = reader.Bytes().ToArray();
            if (ticket.Length is not (0 or Length))
            {
                throw Faults.Malformed($"a ticket of {ticket.Length} bytes");
            }

            return Array.Exists(ticket, b => b != 0) ? ticket : null;
        }
    }

    /// <summary>A client's first payload.</summary>
    internal struct Hello
    {
        public string Route;
        public string GameVersion;
        public ReadOnlyMemory<byte> Credentials;

        /// <summary>A client that resumes has one, and says the tick of its last frame.</summary>
        public byte[]? Ticket;
        public ulong Tick;

        public readonly WireWriter Write(WireWriter writer)
        {
            writer.Begin(ClientPayload.Hello).Byte(Protocol.Version).Byte(Protocol.CurrentProfile);
            writer.Text(Route).Text(GameVersion).Bytes(Credentials.Span);
            return Ticket == null ? writer : writer.Bytes(Ticket).Uvarint(Tick);
        }
    }

    internal sealed class FieldSpec
    {
        public FieldSpec(ref WireReader reader)
        {
            Name = reader.Text();
            Layout = new Layout((Kind)reader.Byte(), (Kind)reader.Byte(), (Kind)reader.Byte());
            byte flags = reader.Byte();
            Audience = (Access)flags & (Access.Owner | Access.Team);
            OwnerWrites = (flags & TypeSpec.OwnerWritesFlag) != 0;
        }

        public string Name { get; }

        public Layout Layout { get; }

        /// <summary>None stands for every observer.</summary>
        public Access Audience { get; }

        public bool OwnerWrites { get; }
    }

    internal sealed class TypeSpec
    {
        public const int OwnerWritesFlag = 4;
        private const int HistoryFlag = 8;

        public TypeSpec(ref WireReader reader)
        {
            Name = reader.Text();
            byte flags = reader.Byte();
            OwnerMoves = (flags & OwnerWritesFlag) != 0;
            History = (flags & HistoryFlag) != 0;
            for (int n = reader.Below(Protocol.MaxFields + 1, "the number of fields"); n > 0; n--)
            {
                Fields.Add(new FieldSpec(ref reader));
            }
        }

        public string Name { get; }

        public bool OwnerMoves { get; }

        /// <summary>The server can rewind it, and so wants a stamp with each call.</summary>
        public bool History { get; }

        public List<FieldSpec> Fields { get; } = new();
    }

    /// <summary>The server's first payload. What later versions append is ignored.</summary>
    internal sealed class Welcome
    {
        public Welcome(ArraySegment<byte> payload)
        {
            var reader = new WireReader(payload);
            var kind = (ServerPayload)reader.Byte();
            if (kind != ServerPayload.Welcome)
            {
                throw Faults.Malformed($"the first payload has kind {(int)kind}, not that of a welcome");
            }

            ulong version = reader.Uvarint();
            if (version != Protocol.Version)
            {
                throw new ConnectionClosedException(CloseReason.Version, $"protocol {version} meets protocol {Protocol.Version}");
            }

            if ((reader.Uvarint() & Protocol.CurrentProfile) == 0)
            {
                throw new ConnectionClosedException(
                    CloseReason.Version, "the server speaks only the first release's profile of the protocol: update it");
            }
            TickRate = reader.Below(Protocol.MaxTickRate + 1, "the tick rate");
            Plane = (GroundPlane)reader.Below(2, "the plane");
            Quantum = reader.Float64();
            InputBytes = reader.Below(Protocol.MaxInputBytes + 1, "the input limit");
            Tick = reader.Uvarint();
            Scene = reader.Text();
            if (TickRate == 0 || !(Quantum >= Protocol.MinQuantum && Quantum <= Protocol.MaxQuantum))
            {
                throw Faults.Malformed($"tick rate {TickRate} with quantum {Quantum}");
            }
            for (int n = reader.Below(Protocol.MaxSchemaNames + 1, "the number of types"); n > 0; n--)
            {
                Types.Add(new TypeSpec(ref reader));
            }

            for (int n = reader.Below(Protocol.MaxSchemaNames + 1, "the number of messages"); n > 0; n--)
            {
                Messages.Add(reader.Text());
            }

            if (reader.More)
            {
                Ticket = Wire.Ticket.Read(ref reader);
                ResumeWindow = reader.Below(Protocol.MaxResumeMilliseconds + 1, "the resume window") * Nanoseconds.Millisecond;
            }
        }

        public int TickRate { get; }

        public GroundPlane Plane { get; }

        public double Quantum { get; }

        /// <summary>The largest payload that the server accepts.</summary>
        public int InputBytes { get; }

        public ulong Tick { get; }

        public string Scene { get; }

        public List<TypeSpec> Types { get; } = new();

        public List<string> Messages { get; } = new();

        /// <summary>Null unless the session can resume.</summary>
        public byte[]? Ticket { get; }

        public long ResumeWindow { get; }
    }

    /// <summary>Ends the client's transfer, if it has one. With a ticket it starts another.</summary>
    internal sealed class TransferOrder
    {
        public TransferOrder(ref WireReader reader)
        {
            Number = reader.Uvarint();
            Ticket = Wire.Ticket.Read(ref reader);
            if (Ticket != null)
            {
                Address = Encoding.UTF8.GetString(ReadPlace(ref reader));
                Route = Encoding.UTF8.GetString(ReadPlace(ref reader));
                Timeout = reader.Below(Protocol.MaxTransferMilliseconds + 1, "a transfer's time-out") * Nanoseconds.Millisecond;
            }
        }

        /// <summary>What the client's answer quotes.</summary>
        public ulong Number { get; }

        public byte[]? Ticket { get; }

        public string Address { get; } = "";

        public string Route { get; } = "";

        /// <summary>How long to wait for the target once the source is gone.</summary>
        public long Timeout { get; }

        /// <summary>Reads one part of where a transfer or a redirect leads.</summary>
        public static ArraySegment<byte> ReadPlace(ref WireReader reader)
        {
            ArraySegment<byte> place = reader.Bytes();
            return place.Count <= Protocol.MaxPlaceBytes
                ? place
                : throw Faults.Malformed($"an address, a route or credentials of over {Protocol.MaxPlaceBytes} bytes");
        }
    }
}
