#nullable enable
using System;
using System.Buffers.Binary;

namespace Kagami.Transport
{
    internal enum DatagramKind : byte { None, Hello, Cookie, Welcome, Data, Reset, Challenge, Response }

    internal delegate void DatagramSink(ArraySegment<byte> datagram);

    /// <summary>What every datagram starts with: its kind, and the handshake's nonce or the connection's token.</summary>
    internal static class Envelope
    {
        public const int IdSize = 8, Size = 1 + IdSize, CookieSize = 24, LargestDatagram = 1200;

        /// <summary>Returns None for a datagram that is too short, too long or for somebody else.</summary>
        public static DatagramKind Open(ReadOnlySpan<byte> datagram, ulong id, out ReadOnlySpan<byte> body)
        {
            bool ours = datagram.Length is >= Size and <= LargestDatagram && BinaryPrimitives.ReadUInt64LittleEndian(datagram.Slice(1)) == id;
            body = ours ? datagram.Slice(Size) : default;
            return ours ? (DatagramKind)datagram[0] : DatagramKind.None;
        }

        public static void Start(ByteQueue datagram, DatagramKind kind, ulong id)
        {
            datagram.Clear();
            datagram.Extend(1)[0] = (byte)kind;
            BinaryPrimitives.WriteUInt64LittleEndian(datagram.Extend(IdSize), id);
        }

        public static CloseError ReasonOfReset(ReadOnlySpan<byte> body) =>
            body.IsEmpty ? new CloseError(CloseReason.Network, "the server no longer knows this connection") : Frames.DecodeReason(body);
    }
}
