#nullable enable
using System;
using System.Text;
using Kagami.Wire;

namespace Kagami.Serialization
{
    /// <summary>Writes MessagePack in its shortest forms, at one depth of nesting.</summary>
    internal readonly struct MessagePackWriter
    {
        public readonly WireWriter Output;
        private readonly int depth;

        public MessagePackWriter(WireWriter output, int depth = 0) => (Output, this.depth) = (output, depth);

        public void Nil() => Output.Byte(0xc0);

        public void Boolean(bool value) => Output.Byte(value ? (byte)0xc3 : (byte)0xc2);

        public void Unsigned(ulong value)
        {
            int size = value <= byte.MaxValue ? 0 : value <= ushort.MaxValue ? 1 : value <= uint.MaxValue ? 2 : 3;
            if (value < 0x80)
            {
                Output.Byte((byte)value);
            }
            else
            {
                Coded(0xcc + size, value, 1 << size);
            }
        }

        public void Signed(long value)
        {
            int size = value >= sbyte.MinValue ? 0 : value >= short.MinValue ? 1 : value >= int.MinValue ? 2 : 3;
            if (value >= 0)
            {
                Unsigned((ulong)value);
            }
            else if (value >= -32)
            {
                Output.Byte((byte)value);
            }
            else
            {
                Coded(0xd0 + size, (ulong)value, 1 << size);
            }
        }

        public void Float32(float value) => Coded(0xca, (uint)BitConverter.SingleToInt32Bits(value), 4);

        public void Float64(double value) => Coded(0xcb, (ulong)BitConverter.DoubleToInt64Bits(value), 8);

        public void String(string value)
        {
            int length = Encoding.UTF8.GetByteCount(value);
            if (length < 32)
            {
                Output.Byte((byte)(0xa0 | length));
            }
            else
            {
                Length(0xd9, length);
            }

            Encoding.UTF8.GetBytes(value, Output.Extend(length));
        }

        public void Binary(ReadOnlySpan<byte> value)
        {
            Length(0xc4, value.Length);
            Output.Raw(value);
        }

        public void Time(DateTimeOffset value)
        {
            ulong seconds = (ulong)value.ToUnixTimeSeconds(), nanoseconds = (ulong)(value.UtcTicks % TimeSpan.TicksPerSecond) * 100;
            if (seconds >> 34 != 0)
            {
                Output.Byte(0xc7).Byte(12);
                Coded(0xff, nanoseconds, 4);
                BigEndian(seconds, 8);
                return;
            }
            ulong both = (nanoseconds << 34) | seconds;
            Output.Byte(both <= uint.MaxValue ? (byte)0xd6 : (byte)0xd7);
            Coded(0xff, both, both <= uint.MaxValue ? 4 : 8);
        }

        /// <summary>Writes an array's header, and returns the writer of its items.</summary>
        public MessagePackWriter Array(int count) => Container(0x90, 0xdc, count);

        /// <summary>Writes a map's header, and returns the writer of its keys and values.</summary>
        public MessagePackWriter Map(int count) => Container(0x80, 0xde, count);

        /// <summary>Lowers the count in a map's header, which keeps its width.</summary>
        public void Recount(int headerAt, int count)
        {
            Span<byte> header = Output.Written.AsSpan(headerAt);
            if (header[0] < 0x90)
            {
                header[0] = (byte)(0x80 | count);
            }
            else if (header[0] == 0xde)
            {
                System.Buffers.Binary.BinaryPrimitives.WriteUInt16BigEndian(header[1..], (ushort)count);
            }
            else
            {
                System.Buffers.Binary.BinaryPrimitives.WriteInt32BigEndian(header[1..], count);
            }
        }

        private MessagePackWriter Container(int fixedCode, int code, int count)
        {
            if (depth == MessagePackReader.MaxDepth)
            {
                throw new ArgumentException($"The value contains itself, or is nested more than {depth} deep.");
            }

            if (count < 16)
            {
                Output.Byte((byte)(fixedCode | count));
            }
            else if (count <= ushort.MaxValue)
            {
                Coded(code, (ulong)count, 2);
            }
            else
            {
                Coded(code + 1, (ulong)count, 4);
            }

            return new MessagePackWriter(Output, depth + 1);
        }

        private void Length(int code, int length)
        {
            int size = length <= byte.MaxValue ? 0 : length <= ushort.MaxValue ? 1 : 2;
            Coded(code + size, (ulong)length, 1 << size);
        }

        private void Coded(int code, ulong number, int width)
        {
            Output.Byte((byte)code);
            BigEndian(number, width);
        }

        private void BigEndian(ulong number, int width)
        {
            while (width-- > 0)
            {
                Output.Byte((byte)(number >> (8 * width)));
            }
        }
    }
}
