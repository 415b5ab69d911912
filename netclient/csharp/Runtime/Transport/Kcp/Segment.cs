#nullable enable
using System;
using static System.Buffers.Binary.BinaryPrimitives;

namespace Kagami.Transport
{
    internal enum KcpCommand : byte { Data = 81, Acknowledge = 82, AskWindow = 83, TellWindow = 84 }

    /// <summary>A view of the KCP segment that some bytes start with.</summary>
    internal readonly ref struct Segment
    {
        public const int HeaderSize = 24;
        public const int BytesPerDatagram = 1189;
        public const int MostData = BytesPerDatagram - HeaderSize;

        /// <summary>The receive window, in segments.</summary>
        public const int Window = 256;

        /// <summary>A stamp is 24 bits of the sender's clock. Its echo has above them how long it was held.</summary>
        public const int ClockBits = 24;
        public const uint ClockMask = (1 << ClockBits) - 1;

        private readonly ReadOnlySpan<byte> bytes;

        public Segment(ReadOnlySpan<byte> bytes) => this.bytes = bytes;

        public KcpCommand Command => (KcpCommand)bytes[4];
        public ushort Report => ReadUInt16LittleEndian(bytes.Slice(6));
        public uint Stamp => ReadUInt32LittleEndian(bytes.Slice(8));
        public uint Number => ReadUInt32LittleEndian(bytes.Slice(12));

        /// <summary>The first number that the sender lacks: KCP's "una".</summary>
        public uint FirstMissing => ReadUInt32LittleEndian(bytes.Slice(16));
        public ReadOnlySpan<byte> Data => bytes.Slice(HeaderSize, Length);
        public ReadOnlySpan<byte> Rest => bytes.Slice(HeaderSize + Length);

        private int Length => ReadInt32LittleEndian(bytes.Slice(20));

        /// <summary>Whether the bytes are nothing but well-formed segments, of conversation 0 and with no fragments.</summary>
        public static bool AreValid(ReadOnlySpan<byte> bytes)
        {
            while (!bytes.IsEmpty)
            {
                var segment = new Segment(bytes);
                if (bytes.Length < HeaderSize || ReadUInt32LittleEndian(bytes) != 0 || bytes[5] != 0
                    || segment.Command is < KcpCommand.Data or > KcpCommand.TellWindow
                    || (uint)segment.Length > bytes.Length - HeaderSize
                    || (segment.Command == KcpCommand.Data) != (segment.Length > 0))
                {
                    return false;
                }
                bytes = segment.Rest;
            }
            return true;
        }
    }

    /// <summary>One datagram's segments in the making.</summary>
    internal sealed class SegmentWriter
    {
        private readonly byte[] bytes = new byte[Segment.BytesPerDatagram];
        private int length;
        private ushort report;
        private uint firstMissing;

        public ReadOnlySpan<byte> Written => bytes.AsSpan(0, length);

        /// <summary>How much data one more segment can hold. It is negative when not even a header fits.</summary>
        public int Room => Segment.MostData - length;

        public void Start(ushort report, uint firstMissing) => (length, this.report, this.firstMissing) = (0, report, firstMissing);

        public void Add(KcpCommand command, uint stamp, uint number, ReadOnlySpan<byte> data = default)
        {
            Span<byte> segment = bytes.AsSpan(length, Segment.HeaderSize + data.Length);
            WriteUInt32LittleEndian(segment, 0);
            WriteUInt16LittleEndian(segment.Slice(4), (ushort)command);
            WriteUInt16LittleEndian(segment.Slice(6), report);
            WriteUInt32LittleEndian(segment.Slice(8), stamp);
            WriteUInt32LittleEndian(segment.Slice(12), number);
            WriteUInt32LittleEndian(segment.Slice(16), firstMissing);
            WriteInt32LittleEndian(segment.Slice(20), data.Length);
            data.CopyTo(segment.Slice(Segment.HeaderSize));
            length += segment.Length;
        }
    }
}
