#nullable enable
using System;
using System.Buffers.Binary;

namespace Kagami.Transport
{
    /// <summary>The packets that wait for the game, and then the reason why no more will come. Its owner locks it.</summary>
    internal sealed class Inbox
    {
        // Each packet is stored after its length, its channel and its time of arrival.
        private const int Header = 4 + 1 + 8;

        private readonly int limit;

        // The game reads one queue while the network fills the other, so a received payload stays in place.
        private ByteQueue filling = new ByteQueue(), draining = new ByteQueue();

        public Inbox(int limit) => this.limit = limit;

        /// <summary>The first reason that was given. It is set while packets may still wait.</summary>
        public CloseError? Reason { get; private set; }

        public bool IsEmpty => filling.Count + draining.Count == 0;

        /// <summary>Returns the reason to close, if the packet does not fit.</summary>
        public CloseError? Add(FrameKind kind, ReadOnlySpan<byte> payload, double now)
        {
            if (Reason != null)
            {
                return null;
            }
            if (filling.Count + draining.Count + Header + payload.Length > limit)
            {
                return new CloseError(CloseReason.TooSlow, $"over {limit} bytes waited to be received");
            }
            Span<byte> header = filling.Extend(Header);
            BinaryPrimitives.WriteInt32LittleEndian(header, payload.Length);
            header[4] = (byte)(kind == FrameKind.Unreliable ? Channel.Unreliable : Channel.Reliable);
            BinaryPrimitives.WriteInt64LittleEndian(header.Slice(5), BitConverter.DoubleToInt64Bits(now));
            filling.Add(payload);
            return null;
        }

        public bool TryTake(double now, out Packet packet)
        {
            if (IsEmpty)
            {
                packet = default;
                return false;
            }
            if (draining.Count == 0)
            {
                (filling, draining) = (draining, filling);
            }
            Span<byte> header = draining.Span;
            int length = BinaryPrimitives.ReadInt32LittleEndian(header);
            double arrived = BitConverter.Int64BitsToDouble(BinaryPrimitives.ReadInt64LittleEndian(header.Slice(5)));
            packet = new Packet(draining.Segment.Slice(Header, length), (Channel)header[4], Millis.ToTimeSpan(now - arrived));
            draining.Skip(Header + length);
            return true;
        }

        /// <summary>Takes no more packets, and reports whether this is the first reason.</summary>
        public bool End(CloseError reason)
        {
            bool first = Reason == null;
            Reason ??= reason;
            return first;
        }

        public void Discard()
        {
            filling.Clear();
            draining.Clear();
        }
    }
}
