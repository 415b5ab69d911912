#nullable enable
using System;
using System.Buffers.Binary;

namespace Kagami.Transport
{
    /// <summary>The frames that follow a datagram's segments, behind a serial that shows duplicates.</summary>
    internal sealed class UnreliableChannel
    {
        public const int SerialSize = 4;

        /// <summary>What fits in a datagram with a serial and a two-byte frame header.</summary>
        public const int LargestPayload = Segment.BytesPerDatagram - SerialSize - 2;

        private const int Remembered = 64;

        private uint lastSent, highest;
        private ulong seen; // bit i stands for highest-i

        public ByteQueue Outbox { get; } = new ByteQueue();

        /// <summary>Moves as many frames as fit into the datagram, and reports whether any did.</summary>
        public bool Pack(ByteQueue datagram)
        {
            int room = Envelope.LargestDatagram - datagram.Count - SerialSize, total = 0;
            for (int size; (size = Frames.Cut(Outbox.Span.Slice(total), out _, out _)) > 0 && total + size <= room;)
            {
                total += size;
            }
            if (total > 0)
            {
                BinaryPrimitives.WriteUInt32LittleEndian(datagram.Extend(SerialSize), ++lastSent);
                datagram.Add(Outbox.Span.Slice(0, total));
                Outbox.Skip(total);
            }
            return total > 0;
        }

        /// <summary>Returns the frames behind a serial: none if it has been seen, or is too old to tell.</summary>
        public ReadOnlySpan<byte> Unpack(ReadOnlySpan<byte> tail)
        {
            uint serial = BinaryPrimitives.ReadUInt32LittleEndian(tail);
            int ahead = (int)(serial - highest);
            if (ahead > 0)
            {
                (highest, seen) = (serial, ahead < Remembered ? seen << ahead : 0);
            }
            uint behind = highest - serial;
            ulong bit = behind < Remembered ? 1UL << (int)behind : 0;
            bool fresh = (bit & ~seen) != 0;
            seen |= bit;
            return fresh ? tail.Slice(SerialSize) : default;
        }
    }
}
