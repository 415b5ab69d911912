#nullable enable
using System;
using System.Buffers.Binary;
using System.Text;

namespace Kagami.Wire
{
    /// <summary>A buffer that grows, and is used again.</summary>
    internal sealed class WireWriter
    {
        private const int KeptBytes = 1 << 20;

        private byte[] data = Array.Empty<byte>();

        public int Length { get; private set; }

        public int Capacity => data.Length;

        /// <summary>The bytes, until the next write.</summary>
        public ArraySegment<byte> Written => new ArraySegment<byte>(data, 0, Length);

        /// <summary>Empties the buffer, and gives up the room that only a burst needed.</summary>
        public WireWriter Clear()
        {
            if (data.Length > KeptBytes && data.Length / 16 > Length)
            {
                data = Array.Empty<byte>();
            }

            Length = 0;
            return this;
        }

        /// <summary>Empties the buffer, and starts a payload.</summary>
        public WireWriter Begin(ClientPayload kind) => Clear().Byte((byte)kind);

        public void Truncate(int length) => Length = length;

        public void Remove(int start, int count)
        {
            Buffer.BlockCopy(data, start + count, data, start, Length - start - count);
            Length -= count;
        }

        /// <summary>Appends room for the caller to fill.</summary>
        public Span<byte> Extend(int count)
        {
            if (count > data.Length - Length)
            {
                Array.Resize(ref data, Math.Max(checked(Length + count), Math.Max(64, 2 * data.Length)));
            }

            Length += count;
            return new Span<byte>(data, Length - count, count);
        }

        public WireWriter Byte(byte value)
        {
            Extend(1)[0] = value;
            return this;
        }

        public WireWriter Raw(ReadOnlySpan<byte> bytes)
        {
            bytes.CopyTo(Extend(bytes.Length));
            return this;
        }

        public WireWriter Uvarint(ulong value)
        {
            for (; value >= 0x80; value >>= 7)
            {
                Byte((byte)(value | 0x80));
            }

            return Byte((byte)value);
        }

        public WireWriter Varint(long value) => Uvarint((ulong)((value << 1) ^ (value >> 63)));

        public WireWriter UInt16(ushort value) => Byte((byte)value).Byte((byte)(value >> 8));

        public WireWriter Float32(float value)
        {
            BinaryPrimitives.WriteInt32LittleEndian(Extend(4), BitConverter.SingleToInt32Bits(value));
            return this;
        }

        public WireWriter Float64(double value)
        {
            BinaryPrimitives.WriteInt64LittleEndian(Extend(8), BitConverter.DoubleToInt64Bits(value));
            return this;
        }

        public WireWriter Bytes(ReadOnlySpan<byte> bytes) => Uvarint((ulong)bytes.Length).Raw(bytes);

        public WireWriter Text(string text)
        {
            int count = Encoding.UTF8.GetByteCount(text);
            Encoding.UTF8.GetBytes(text, Uvarint((ulong)count).Extend(count));
            return this;
        }

        /// <summary>Puts the length of what was written from an offset on in front of it.</summary>
        public void PrefixLength(int start) => PrefixUvarint(start, (ulong)(Length - start));

        /// <summary>Inserts a uvar at an offset.</summary>
        public void PrefixUvarint(int start, ulong value)
        {
            int end = Length;
            int prefix = Uvarint(value).Length - end;
            Buffer.BlockCopy(data, start, data, start + prefix, end - start);
            Length = start;
            Uvarint(value).Length = end + prefix;
        }
    }
}
