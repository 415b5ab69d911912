#nullable enable
using System;
using System.Buffers.Binary;
using System.Text;

namespace Kagami.Wire
{
    /// <summary>The errors for what a server sends. The session catches them, and ends with them.</summary>
    internal static class Faults
    {
        public static ConnectionClosedException Malformed(string text) => new(CloseReason.Protocol, text);

        public static ConnectionClosedException TooLarge(string text) => new(CloseReason.TooLarge, text);

        public static ConnectionClosedException Truncated() => Malformed("the input ends too soon or holds an overlong number");
    }

    /// <summary>Consumes a server's bytes, and throws one of <see cref="Faults"/> if they run out.</summary>
    internal struct WireReader
    {
        private readonly byte[] data;
        private readonly int end;
        private int at;

        public WireReader(ArraySegment<byte> bytes)
        {
            data = bytes.Array ?? Array.Empty<byte>();
            at = bytes.Offset;
            end = at + bytes.Count;
        }

        public readonly bool More => at < end;

        /// <summary>What has yet to be read.</summary>
        public readonly ArraySegment<byte> Rest => new ArraySegment<byte>(data, at, end - at);

        public readonly byte Peek() => at < end ? data[at] : throw Faults.Truncated();

        public readonly void ExpectEnd()
        {
            if (More)
            {
                throw Faults.Malformed($"{end - at} bytes are left over");
            }
        }

        public ArraySegment<byte> Take(ulong count)
        {
            if (count > (ulong)(end - at))
            {
                throw Faults.Truncated();
            }

            at += (int)count;
            return new ArraySegment<byte>(data, at - (int)count, (int)count);
        }

        public byte Byte() => at < end ? data[at++] : throw Faults.Truncated();

        public ulong Uvarint()
        {
            ulong value = 0;
            for (int shift = 0; ; shift += 7)
            {
                byte next = Byte();
                if (shift == 63 && next > 1)
                {
                    throw Faults.Truncated();
                }

                value |= (ulong)(next & 0x7f) << shift;
                if (next < 0x80)
                {
                    return value;
                }
            }
        }

        public long Varint()
        {
            ulong zigzag = Uvarint();
            return (long)(zigzag >> 1) ^ -(long)(zigzag & 1);
        }

        /// <summary>Reads a uvar that must be less than a limit, and names it in the error.</summary>
        public int Below(int limit, string what)
        {
            ulong value = Uvarint();
            return value < (ulong)limit ? (int)value : throw Faults.Malformed($"{what} is {value}, and must be below {limit}");
        }

        public uint UInt32() => BinaryPrimitives.ReadUInt32LittleEndian(Take(4));

        public float Float32() => BitConverter.Int32BitsToSingle((int)UInt32());

        public double Float64() => BitConverter.Int64BitsToDouble(BinaryPrimitives.ReadInt64LittleEndian(Take(8)));

        public ArraySegment<byte> Bytes() => Take(Uvarint());

        public string Text() => Encoding.UTF8.GetString(Bytes());

        /// <summary>Passes a value, and returns its bytes.</summary>
        public ArraySegment<byte> Value(Kind kind)
        {
            int start = at;
            switch (kind)
            {
                case Kind.None:
                    break;
                case <= Kind.Ref:
                    Uvarint();
                    break;
                case >= Kind.String:
                    Bytes();
                    break;
                default:
                    Take(kind switch { Kind.Float32 => 4UL, Kind.Float64 => 8UL, Kind.Vec3 => 24UL, _ => 32UL });
                    break;
            }
            return new ArraySegment<byte>(data, start, at - start);
        }

        /// <summary>Reads a record's mask: seven bits a byte, with the eighth set on all but the last.</summary>
        public ArraySegment<byte> Mask()
        {
            int start = at;
            while (Byte() >= 0x80)
            {
            }
            return new ArraySegment<byte>(data, start, at - start);
        }
    }
}
