#nullable enable
using System;
using System.Buffers.Binary;
using System.IO;
using System.Security.Cryptography;

namespace Kagami.Transport
{
    /// <summary>
    /// A WebSocket's binary messages, joined end to end (RFC 6455, section 5).
    /// The platform's WebSocket classes are asynchronous only, and allocate for each message.
    /// </summary>
    internal sealed class WebSocketStream : DuplexStream
    {
        private const int Continuation = 0, Text = 1, Binary = 2, Goodbye = 8, Ping = 9, Pong = 10;
        private const int Final = 0x80, Masked = 0x80, Reserved = 0x70;
        private const int LongestShort = 125, TwoByteLength = 126, EightByteLength = 127;

        private readonly Stream inner;
        private readonly BufferedStream input;
        private readonly RandomNumberGenerator random = RandomNumberGenerator.Create();
        private readonly byte[] scratch = new byte[LongestShort];
        private readonly byte[] mask = new byte[4];
        private readonly ByteQueue output = new ByteQueue();
        private long unread; // of the current frame
        private bool midMessage;

        public WebSocketStream(Stream inner) => (this.inner, input) = (inner, new BufferedStream(inner));

        public override int Read(byte[] buffer, int offset, int count)
        {
            while (unread == 0)
            {
                ReadHeader();
            }
            int read = input.Read(buffer, offset, (int)Math.Min(count, unread));
            unread -= read;
            return read;
        }

        public override void Write(byte[] buffer, int offset, int count)
        {
            for (int at = 0; at < count; at += ushort.MaxValue)
            {
                WriteFrame(Binary, buffer.AsSpan(offset + at, Math.Min(count - at, ushort.MaxValue)));
            }
        }

        protected override void Dispose(bool disposing)
        {
            input.Dispose();
            random.Dispose();
            base.Dispose(disposing);
        }

        private static LinkException Malformed(string what) => new LinkException(CloseReason.Protocol, what);

        /// <summary>Reads a frame's header, and all of a control frame.</summary>
        private void ReadHeader()
        {
            ReadOnlySpan<byte> header = ReadExactly(2);
            int first = header[0], second = header[1], opcode = first & 0x0f;
            bool final = (first & Final) != 0;
            long length = second switch
            {
                TwoByteLength => BinaryPrimitives.ReadUInt16BigEndian(ReadExactly(2)),
                EightByteLength => BinaryPrimitives.ReadInt64BigEndian(ReadExactly(8)),
                _ => second,
            };
            if ((first & Reserved) != 0 || (second & Masked) != 0 || length < 0 || (opcode >= Goodbye && (!final || length > LongestShort)))
            {
                throw Malformed("a malformed WebSocket frame");
            }
            switch (opcode)
            {
                case Binary when !midMessage:
                case Continuation when midMessage:
                    (unread, midMessage) = (length, !final);
                    break;
                case Ping:
                    WriteFrame(Pong, ReadExactly((int)length));
                    break;
                case Pong:
                    ReadExactly((int)length);
                    break;
                case Goodbye:
                    throw new EndOfStreamException("the WebSocket was closed with no reason given");
                default:
                    throw Malformed(opcode == Text ? "a WebSocket text message" : "a WebSocket frame that is unknown or out of place");
            }
        }

        private ReadOnlySpan<byte> ReadExactly(int count)
        {
            for (int at = 0; at < count;)
            {
                int read = input.Read(scratch, at, count - at);
                at += read > 0 ? read : throw new EndOfStreamException("the link ended with no goodbye");
            }
            return scratch.AsSpan(0, count);
        }

        private void WriteFrame(int opcode, ReadOnlySpan<byte> payload)
        {
            lock (output) // the reader answers pings
            {
                output.Clear();
                Span<byte> header = output.Extend(2);
                header[0] = (byte)(Final | opcode);
                header[1] = (byte)(Masked | Math.Min(payload.Length, TwoByteLength));
                if (payload.Length > LongestShort)
                {
                    BinaryPrimitives.WriteUInt16BigEndian(output.Extend(2), (ushort)payload.Length);
                }
                random.GetBytes(mask);
                output.Add(mask);
                Span<byte> masked = output.Extend(payload.Length);
                for (int i = 0; i < payload.Length; i++)
                {
                    masked[i] = (byte)(payload[i] ^ mask[i & 3]);
                }
                inner.Write(output.Segment.Array, output.Segment.Offset, output.Count);
            }
        }
    }
}
