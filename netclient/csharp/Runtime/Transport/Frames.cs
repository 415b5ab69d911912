#nullable enable
using System;
using System.Buffers.Binary;
using System.Text;

namespace Kagami.Transport
{
    internal enum FrameKind { Reliable, Unreliable, Receipt, Close }

    /// <summary>The frames that every transport carries. docs/wire-transports.md has the layouts.</summary>
    internal static class Frames
    {
        public const int ReceiptSize = 8;
        private const int LongestHeader = 4;
        private const int ReasonHeader = 5;
        private const int LongestText = 512;

        /// <summary>"KGMI" and the version.</summary>
        public static ReadOnlySpan<byte> Greeting => new byte[] { 0x4b, 0x47, 0x4d, 0x49, 1 };

        public static FrameKind KindOf(Channel channel, ReadOnlySpan<byte> payload) =>
            payload.Length > Packet.MaxPayload ? throw new ArgumentException($"a payload of {payload.Length} bytes is over the limit of {Packet.MaxPayload}", nameof(payload))
            : channel == Channel.Unreliable ? FrameKind.Unreliable
            : FrameKind.Reliable;

        public static void Add(ByteQueue queue, FrameKind kind, ReadOnlySpan<byte> body)
        {
            int header = (body.Length << 2) | (int)kind;
            for (; header >= 0x80; header >>= 7)
            {
                queue.Extend(1)[0] = (byte)(header | 0x80);
            }
            queue.Extend(1)[0] = (byte)header;
            queue.Add(body);
        }

        /// <summary>Returns the size of the frame that bytes start with, or 0 if it is not all there.</summary>
        /// <exception cref="LinkException">The header is malformed, or claims too much.</exception>
        public static int Cut(ReadOnlySpan<byte> bytes, out FrameKind kind, out ReadOnlySpan<byte> body)
        {
            kind = default;
            body = default;
            int header = 0, at = 0;
            do
            {
                if (at == LongestHeader)
                {
                    throw new LinkException(CloseReason.Protocol, "a frame header of over 4 bytes");
                }
                if (at == bytes.Length)
                {
                    return 0;
                }
                header |= (bytes[at] & 0x7f) << (7 * at);
            }
            while (bytes[at++] >= 0x80);

            kind = (FrameKind)(header & 3);
            int length = header >> 2;
            int limit = kind switch { FrameKind.Receipt => ReceiptSize, FrameKind.Close => ReasonHeader + LongestText, _ => Packet.MaxPayload };
            if (length > limit)
            {
                throw new LinkException(CloseReason.TooLarge, $"a frame of {length} bytes, where the limit is {limit}");
            }
            if (length > bytes.Length - at)
            {
                return 0;
            }
            body = bytes.Slice(at, length);
            return at + length;
        }

        public static byte[] EncodeReason(CloseError error)
        {
            byte[] text = Encoding.UTF8.GetBytes(error.Text);
            int length = Math.Min(text.Length, LongestText);
            while (length < text.Length && (text[length] & 0xc0) == 0x80)
            {
                length--; // cut between characters
            }
            byte[] body = new byte[ReasonHeader + length];
            body[0] = (byte)error.Reason;
            BinaryPrimitives.WriteInt32LittleEndian(body.AsSpan(1), error.Code);
            Array.Copy(text, 0, body, ReasonHeader, length);
            return body;
        }

        /// <summary>A malformed reason ends the connection all the same.</summary>
        public static CloseError DecodeReason(ReadOnlySpan<byte> body) => body.Length is < ReasonHeader or > ReasonHeader + LongestText
            ? new CloseError(CloseReason.Protocol, $"a close reason of {body.Length} bytes")
            : new CloseError((CloseReason)body[0], Encoding.UTF8.GetString(body.Slice(ReasonHeader)), BinaryPrimitives.ReadInt32LittleEndian(body.Slice(1)));
    }
}
